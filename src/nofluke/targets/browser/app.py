"""Starts the app that a `browser` target names under `start:`, and sees that it does not outlive the run."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from nofluke.core.errors import NoflukeError, RunStopped, SuiteError
from nofluke.core.processes import UTF8_PIPES, end_process_tree, own_process_group
from nofluke.core.programs import confirm_safe_arguments, program_file
from nofluke.core.units import seconds
from nofluke.core.workspace import Workspace
from nofluke.providers.http import Client

_POLL_SECONDS = 0.05
_REQUEST_TIMEOUT = 5  # seconds, for one look at whether the app is up
_LOG_BYTES_SHOWN = 1000  # from the end, where the reason for a failure is
# A program that kills the app's process group once its own input closes. That happens when this process
# dies, even by SIGKILL, after which no clean-up of ours would run.
_WATCHDOG = "import os, sys; sys.stdin.read(); os.killpg(int(sys.argv[1]), 9)"


def free_port() -> int:
    """A loopback port that nothing is using at the moment."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        _, port = probe.getsockname()
        return int(port)


def confirm_startable(command: Sequence[str], workspace: Workspace) -> None:
    """Raises SuiteError if the app's program cannot be found, or cannot be given these arguments."""
    confirm_safe_arguments(_program_of(command, workspace), command[1:])


def _program_of(command: Sequence[str], workspace: Workspace) -> Path:
    name = command[0]
    if name == "python":  # stands for the Python that runs nofluke
        return Path(sys.executable)
    program = program_file(name, workspace.root)
    if program is None:
        raise SuiteError(f'start: the program "{name}" cannot be started. Check its path')
    return program


async def start_app(
    command: Sequence[str], ready_url: str, port: int, timeout: float, workspace: Workspace
) -> None:
    """Starts the app, and waits until `ready_url` answers. Raises RunStopped, with the end of its log."""
    if await _is_up(ready_url, workspace):
        raise RunStopped(
            f"Something already answers at {ready_url}, and it may not be today's app. Stop it, or use "
            "{{ port }}."
        )
    log = workspace.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    app = _spawn(command, port, log, workspace)
    deadline = time.monotonic() + timeout
    while not await _is_up(ready_url, workspace):
        if app.poll() is not None:
            raise RunStopped(f"The app ended with exit code {app.returncode}. {_tail_of(log)}")
        if time.monotonic() > deadline:
            raise RunStopped(f"The app did not answer at {ready_url} in {seconds(timeout)}. {_tail_of(log)}")
        await asyncio.sleep(_POLL_SECONDS)


def _tail_of(log: IO[bytes]) -> str:
    size = log.seek(0, os.SEEK_END)
    log.seek(max(0, size - _LOG_BYTES_SHOWN))
    return log.read().decode("utf-8", "replace").strip()


def _spawn(
    command: Sequence[str], port: int, log: IO[bytes], workspace: Workspace
) -> subprocess.Popen[bytes]:
    program = os.fspath(_program_of(command, workspace))  # by its bare name, Windows would not find npm.cmd
    try:
        app = subprocess.Popen(
            [program, *command[1:]],
            cwd=workspace.root,
            env={**os.environ, **UTF8_PIPES, "PORT": str(port)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **own_process_group(),  # so that its children can be ended as a group
        )
    except OSError as error:
        raise RunStopped(f"The app {command[0]} cannot be started: {error.strerror}") from None
    # Clean-up runs in reverse order: the app is ended and waited for, and then its watchdog.
    if sys.platform != "win32":  # which has no `os.killpg`
        watchdog = subprocess.Popen(
            # -I and -S keep the user's environment and libraries out of the watchdog.
            [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(app.pid)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            **own_process_group(),  # so that a signal to our own group does not end it too
        )
        workspace.cleanup.callback(watchdog.wait)
        workspace.cleanup.callback(watchdog.kill)
    workspace.cleanup.callback(app.wait)
    workspace.cleanup.callback(end_process_tree, app.pid)
    return app


async def _is_up(url: str, workspace: Workspace) -> bool:
    """Whether something answers at the address. Any reply will do, even a 404, except a server error."""
    try:
        async with asyncio.timeout(_REQUEST_TIMEOUT):
            response = await Client.of(workspace).send("GET", url, {}, None)
    except RunStopped:  # the client refuses a redirect, but only a running app can send one
        return True
    except (NoflukeError, TimeoutError):
        return False
    return response.status < 500
