"""One HTTP client for a run. It never retries, redirects or keeps cookies."""

import functools
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from nofluke.core.errors import RunStopped, TargetFailed, Unavailable, describe
from nofluke.core.limits import LARGEST_REPLY, megabytes
from nofluke.core.values import shorten
from nofluke.core.workspace import Workspace
from nofluke.providers.waits import asked_wait


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content_type: str
    text: str
    sent_as: int | None = None  # the status that it really came with, for an error inside a 200
    described_as: str | None = None  # for one that is known only from an SDK's exception
    ends_by_closing: bool = False  # it has no stated length, so a broken connection looks like its end

    def summary(self) -> str:
        opening = f"HTTP {self.sent_as} with an error" if self.sent_as else f"HTTP {self.status}"
        own = f"{opening}: {shorten(' '.join(self.text[:4000].split()), 400)}".rstrip(": ")
        return self.described_as or own

    def unavailable(self) -> Unavailable:
        wait = asked_wait(self.status, self.headers, self.text) if self.status >= 400 else None
        outage = Unavailable(self.summary(), retry_after=wait, rate_limited=self.status == 429)
        outage.is_down = self.status in (502, 503, 504) and self.sent_as is None
        return outage


def check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a full address that starts with http:// or https://")
    return url


class Client:
    @classmethod
    def of(cls, workspace: Workspace) -> "Client":
        def make() -> "Client":
            client = cls()
            workspace.cleanup.push_async_callback(client.close)
            return client

        return workspace.shared("http", make)

    def __init__(self) -> None:
        import aiohttp

        self._aiohttp = aiohttp
        self._session: aiohttp.ClientSession | None = None
        self._route = functools.cache(_route)
        self._address = functools.lru_cache(256)(self._parsed)

    def _parsed(self, url: str) -> tuple[Any, dict[str, Any]]:
        from yarl import URL

        return URL(url), self._route(*urlsplit(url)[:2])

    async def send(self, method: str, url: str, headers: Mapping[str, str], body: Any) -> Response:
        """Raises Unavailable if the connection breaks. The caller sets the timeout."""
        aiohttp = self._aiohttp
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=None),
            )
        data = None if body is None else json.dumps(body).encode()
        if data is not None:
            headers = {"content-type": "application/json", **{k.lower(): v for k, v in headers.items()}}
        try:
            address, route = self._address(url)
            async with self._session.request(
                method, address, data=data, headers=headers, allow_redirects=False, **route
            ) as response:
                content = bytearray()
                while not response.content.at_eof():
                    content += await response.content.readany()
                    if len(content) > LARGEST_REPLY:
                        raise TargetFailed(f"the reply is larger than {megabytes(LARGEST_REPLY)}")
        except (aiohttp.ClientError, OSError) as error:
            outage = Unavailable(f"the connection failed: {describe(error)}")
            outage.is_down = True
            raise outage from None
        if 300 <= response.status < 400:
            moved = response.headers.get("location", "another address")
            raise RunStopped(
                f"HTTP {response.status}: redirected to {moved}. Put the final address in the suite"
            )
        media, charset = _media_type(response.headers.get("content-type", ""))
        has_length = "content-length" in response.headers or "transfer-encoding" in response.headers
        text = _decode(content, charset)
        return Response(response.status, response.headers, media, text, ends_by_closing=not has_length)

    async def close(self) -> None:
        if self._session:
            await self._session.close()


@functools.lru_cache(64)
def _media_type(header: str) -> tuple[str, str | None]:
    charset = re.search(r'charset="?([\w-]+)', header, re.IGNORECASE)
    return header.partition(";")[0].strip().lower(), charset[1] if charset else None


def _decode(content: bytearray, charset: str | None) -> str:
    try:
        return content.decode(charset or "utf-8", "replace").removeprefix("\ufeff")
    except LookupError:
        return content.decode("utf-8", "replace")


def _route(scheme: str, host: str) -> dict[str, Any]:
    """The proxy and certificates from the environment. aiohttp's `trust_env` rereads them on every call."""
    import ssl
    import urllib.request

    route: dict[str, Any] = {"ssl": ssl.create_default_context()} if scheme == "https" else {}
    proxy = urllib.request.getproxies().get(scheme)
    if proxy and not urllib.request.proxy_bypass(host.rpartition("@")[2]):
        route["proxy"] = proxy if "://" in proxy else f"http://{proxy}"
    return route
