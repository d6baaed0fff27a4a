"""Serves the app to this machine's user alone."""

import asyncio
import contextlib
import secrets
import socket
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from aiohttp import web
from pydantic import validate_call

from nofluke.core.errors import NoflukeError, SuiteError, describe
from nofluke.render.html.page import page
from nofluke.views.viewer import Viewer

_READS = ("runs", "run", "trial", "search", "history", "canaries")
_WRITES = ("review", "label", "add_case", "sign_off")  # opening the queue draws its sample
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def _application(viewer: Viewer, port: int, token: str) -> web.Application:
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
    scripts = [(files("nofluke.web") / name).read_text("utf-8") for name in ("review.js", "app.js")]
    shell = page("nofluke", scripts, connects=True)
    calls = {"GET": _READS, "POST": _WRITES}
    jobs = {
        (method, name): validate_call(getattr(viewer, name))
        for method, names in calls.items()
        for name in names
    }

    async def answer(request: web.Request) -> web.Response:
        given = request.headers.get("Authorization", "").removeprefix("Bearer ") or request.query.get(
            "token", ""
        )
        if (
            request.headers.get("Host") not in hosts
            or request.headers.get("Origin", f"http://{request.host}") != f"http://{request.host}"
        ):
            return _reply("this app answers only its own pages, on this machine", 403)
        if not secrets.compare_digest(given.encode("utf-8", "replace"), token.encode()):
            return _reply("open the address that `nofluke view` printed, with its token", 403)
        if (request.method, request.path) == ("GET", "/"):
            return web.Response(text=shell, content_type="text/html", headers=_HEADERS)
        if (job := jobs.get((request.method, request.path.removeprefix("/api/")))) is None:
            return _reply("there is nothing at this address", 404)
        try:
            arguments = await request.json() if request.method == "POST" else dict(request.query)
            return _reply(
                await asyncio.to_thread(job, **{k: v for k, v in arguments.items() if k != "token"})
            )
        except NoflukeError as error:
            return _reply(str(error), 400 if isinstance(error, SuiteError) else 503)
        except (ValueError, AttributeError, OverflowError) as error:
            return _reply(f"this request cannot be read: {describe(error)}", 400)

    application = web.Application()
    application.router.add_route("*", "/{path:.*}", answer)
    return application


def _reply(value: Any, status: int = 200) -> web.Response:
    return web.json_response(value if status == 200 else {"error": value}, status=status, headers=_HEADERS)


async def serve(suite: str | None, store: str | None, port: int, ready: Callable[[str], None]) -> None:
    """Until it is cancelled."""
    with contextlib.closing(Viewer(suite, store)) as viewer:
        try:
            listening = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise SuiteError(f"port {port} cannot be used: {error.strerror}. Choose another --port") from None
        port, token = listening.getsockname()[1], secrets.token_urlsafe(24)
        runner = web.AppRunner(_application(viewer, port, token), access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, listening).start()
            ready(f"http://127.0.0.1:{port}/?token={token}")
            await asyncio.Future()
        finally:
            await runner.cleanup()
