"""Starts Chromium and the app, and sees to it that neither outlives the run."""

import asyncio
import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import IO, Any
from urllib.parse import urlsplit

from nofluke.core.errors import NoflukeError, RunStopped, SuiteError
from nofluke.core.processes import end_process_tree
from nofluke.core.units import seconds
from nofluke.core.workspace import Workspace
from nofluke.providers.http import Client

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


# Its input closes when this process dies, even by SIGKILL.
_WATCHDOG = "import os, sys; sys.stdin.read(); os.killpg(int(sys.argv[1]), 9)"


def installed_chromium() -> str | None:
    """None leaves it to Playwright to find one of its own."""
    if chosen := os.environ.get("NOFLUKE_CHROMIUM"):
        if not shutil.which(chosen):
            raise SuiteError(f"NOFLUKE_CHROMIUM names {chosen}, which is not a program. {_HOW_TO_GET_ONE}")
        return shutil.which(chosen)
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    return f"{parts.scheme}://{host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


async def launch(program: str | None, origins: Sequence[str], cleanup: AsyncExitStack) -> Any:
    """Every other origin goes to a proxy that never answers, which also stops redirects and sockets."""
    from playwright.async_api import Error, async_playwright

    nowhere = cleanup.enter_context(socket.socket())
    nowhere.bind(("127.0.0.1", 0))
    hosts = ";".join(origin.partition("://")[2] for origin in origins)
    flags = [
        f"--proxy-server=127.0.0.1:{nowhere.getsockname()[1]}",
        f"--proxy-bypass-list=<-loopback>;{hosts}",
    ]
    flags.append("--force-webrtc-ip-handling-policy=disable_non_proxied_udp")
    playwright = await cleanup.enter_async_context(async_playwright())
    try:
        browser = await playwright.chromium.launch(executable_path=program, args=flags, handle_sigint=False)
    except Error as error:
        raise RunStopped(
            f"Chromium did not start: {error.message.splitlines()[0]}. {_HOW_TO_GET_ONE}."
        ) from None

    async def close() -> None:
        with contextlib.suppress(Exception):
            await browser.close()

    cleanup.push_async_callback(close)
    return browser


async def start_app(
    command: Sequence[str], ready: str, port: int, patience: float, workspace: Workspace
) -> None:
    if await _answers(ready, workspace):
        raise RunStopped(
            f"Something already answers at {ready}, and it may not be today's app. Stop it, or use "
            f"{{{{ port }}}}."
        )
    log = workspace.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    app = _spawn(command, port, log, workspace)
    deadline = time.monotonic() + patience
    while not await _answers(ready, workspace):
        if app.poll() is not None or time.monotonic() > deadline:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 1000))
            what = (
                f"did not answer at {ready} in {seconds(patience)}"
                if app.poll() is None
                else f"ended with exit code {app.returncode}"
            )
            raise RunStopped(f"The app {what}. {log.read().decode('utf-8', 'replace').strip()}")
        await asyncio.sleep(0.05)


def _spawn(
    command: Sequence[str], port: int, log: IO[bytes], workspace: Workspace
) -> subprocess.Popen[bytes]:
    program = sys.executable if command[0] == "python" else command[0]
    try:
        app = subprocess.Popen(
            [program, *command[1:]],
            cwd=workspace.root,
            env={**os.environ, "PORT": str(port)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    except OSError as error:
        raise RunStopped(f"The app {command[0]} cannot be started: {error.strerror}") from None
    if sys.platform != "win32":
        command = [sys.executable, "-ISc", _WATCHDOG, str(app.pid)]
        watchdog = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )
        workspace.cleanup.callback(watchdog.wait)
        workspace.cleanup.callback(watchdog.kill)
    workspace.cleanup.callback(app.wait)
    workspace.cleanup.callback(end_process_tree, app.pid)
    return app


async def _answers(url: str, workspace: Workspace) -> bool:
    try:
        async with asyncio.timeout(5):
            return (await Client.of(workspace).send("GET", url, {}, None)).status < 500
    except RunStopped:  # a redirect
        return True
    except (NoflukeError, TimeoutError):
        return False
