"""Serves the app to this machine's user alone.

The store holds every input and output, and the app can write labels and sign-offs. Listening only on
127.0.0.1 is not enough to protect that, since other users of the machine, and any page in the user's
browser, can reach that address. So each request must carry the token that `nofluke view` printed, and
must come from the app's own pages.

`/` is the one page. Each route under `/api/` calls one function, and returns its result as JSON.
"""

import asyncio
import contextlib
import secrets
import socket
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from aiohttp import web
from pydantic import validate_call

from nofluke.core.errors import NoflukeError, SuiteError, describe
from nofluke.render.html.page import app_page
from nofluke.views.app.viewer import Viewer
from nofluke.views.parts.encoding import view_json
from nofluke.views.parts.words import sentence
from nofluke.web.routes import routes_of

_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",  # the page's address holds the token
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_TOKEN_BYTES = 24


async def serve(suite: str | None, store: str | None, port: int, on_ready: Callable[[str], None]) -> None:
    """Serves until it is cancelled. Port 0 is any free one, and `on_ready` gets the address to open."""
    with contextlib.closing(Viewer(suite, store)) as viewer:
        # The socket comes first, since the handler must know the real port.
        try:
            listening = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise SuiteError(f"port {port} cannot be used: {error.strerror}. Choose another --port") from None
        _, port = listening.getsockname()
        token = secrets.token_urlsafe(_TOKEN_BYTES)

        application = web.Application()
        application.router.add_route("*", "/{path:.*}", _Handler(viewer, port, token).handle)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, listening).start()
            on_ready(f"http://127.0.0.1:{port}/?token={token}")
            await asyncio.Future()  # which nothing completes
        finally:
            await runner.cleanup()


class _Handler:
    """Answers every request, so that no route can be reached without the checks."""

    def __init__(self, viewer: Viewer, port: int, token: str) -> None:
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._token = token
        self._page = app_page()
        # `validate_call` turns a query's text into the types that a method declares, and refuses the rest.
        self._endpoints = {route: validate_call(function) for route, function in routes_of(viewer).items()}

    async def handle(self, request: web.Request) -> web.Response:
        if not self._is_from_own_page(request):
            return _error("this app answers only its own pages, on this machine", HTTPStatus.FORBIDDEN)
        if not self._has_token(request):
            return _error(
                "open the address that `nofluke view` printed, with its token", HTTPStatus.FORBIDDEN
            )
        if request.method == "GET" and request.path == "/":
            return web.Response(text=self._page, content_type="text/html", headers=_HEADERS)
        endpoint = self._endpoints.get((request.method, request.path.removeprefix("/api/")))
        if endpoint is None:
            return _error("there is nothing at this address", HTTPStatus.NOT_FOUND)
        return await _call(endpoint, request)

    def _is_from_own_page(self, request: web.Request) -> bool:
        # Another site can point its own name at 127.0.0.1, but its requests then carry that name as Host.
        if request.headers.get("Host") not in self._hosts:
            return False
        origin = request.headers.get("Origin")  # a browser sends none for the page itself
        return origin is None or origin == f"http://{request.host}"

    def _has_token(self, request: web.Request) -> bool:
        in_header = request.headers.get("Authorization", "").removeprefix("Bearer ")
        given = in_header or request.query.get("token", "")
        return secrets.compare_digest(given.encode("utf-8", "replace"), self._token.encode())


async def _call(endpoint: Callable[..., Any], request: web.Request) -> web.Response:
    try:
        given = await request.json() if request.method == "POST" else dict(request.query)
        arguments = {name: value for name, value in given.items() if name != "token"}
        text = await asyncio.to_thread(lambda: view_json(endpoint(**arguments)))  # it blocks on the store
        return web.json_response(text=text, headers=_HEADERS)
    except SuiteError as error:
        return _error(str(error), HTTPStatus.BAD_REQUEST)
    except NoflukeError as error:
        return _error(str(error), HTTPStatus.SERVICE_UNAVAILABLE)
    except (ValueError, AttributeError, OverflowError) as error:
        # Bad JSON or a wrong argument, a body that is no object, or a number too large for the store.
        return _error(f"this request cannot be read: {describe(error)}", HTTPStatus.BAD_REQUEST)


def _error(message: str, status: HTTPStatus) -> web.Response:
    """A page shows `sentence`. `error` is worded as the terminal would have it."""
    answer = {"error": message, "sentence": sentence(message)}
    return web.json_response(answer, status=status, headers=_HEADERS)
