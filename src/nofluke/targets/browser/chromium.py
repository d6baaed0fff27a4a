"""Finds and starts Chromium, in such a way that it can reach only the app."""

import contextlib
import os
import shutil
import socket
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any
from urllib.parse import urlsplit

from nofluke.core.errors import RunStopped, SuiteError

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_HOW_TO_GET_ONE = (
    "Install one with `apt install chromium` or `playwright install chromium`, or set NOFLUKE_CHROMIUM"
)


def installed_chromium() -> str | None:
    """The path of a Chromium on this machine. None leaves it to Playwright to find one of its own."""
    if chosen := os.environ.get("NOFLUKE_CHROMIUM"):
        path = shutil.which(chosen)
        if path is None:
            raise SuiteError(f"NOFLUKE_CHROMIUM names {chosen}, which is not a program. {_HOW_TO_GET_ONE}")
        return path
    for program in _PROGRAMS:
        if path := shutil.which(program):
            return path
    return None


def origin_of(url: str) -> str:
    """An address's `scheme://host:port`. The port is always written, so that origins compare as text."""
    parts = urlsplit(url)
    is_ipv6 = ":" in (parts.hostname or "")
    host = f"[{parts.hostname}]" if is_ipv6 else parts.hostname
    default_port = 443 if parts.scheme == "https" else 80
    return f"{parts.scheme}://{host}:{parts.port or default_port}"


async def launch_chromium(program: str | None, origins: Sequence[str], cleanup: AsyncExitStack) -> Any:
    """A Playwright browser that can reach only these origins, and that `cleanup` closes."""
    from playwright.async_api import Error, async_playwright

    flags = _flags_that_block_other_origins(origins, cleanup)
    playwright = await cleanup.enter_async_context(async_playwright())
    try:
        # Ctrl-C is the run's to handle, so that it can save its trials before the browser goes.
        browser = await playwright.chromium.launch(executable_path=program, args=flags, handle_sigint=False)
    except Error as error:
        raise RunStopped(
            f"Chromium did not start: {error.message.splitlines()[0]}. {_HOW_TO_GET_ONE}."
        ) from None

    async def close() -> None:
        with contextlib.suppress(Exception):  # it may have died already
            await browser.close()

    cleanup.push_async_callback(close)
    return browser


def _flags_that_block_other_origins(origins: Sequence[str], cleanup: AsyncExitStack) -> list[str]:
    """Flags that send every other origin to a dead proxy, which also stops redirects and sockets."""
    # The port is bound, so that no other program can take it, but nothing listens on it.
    dead_proxy = cleanup.enter_context(socket.socket())
    dead_proxy.bind(("127.0.0.1", 0))
    _, port = dead_proxy.getsockname()
    hosts = ";".join(origin.partition("://")[2] for origin in origins)
    return [
        f"--proxy-server=127.0.0.1:{port}",
        f"--proxy-bypass-list=<-loopback>;{hosts}",  # without <-loopback>, all of localhost is let through
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    ]
