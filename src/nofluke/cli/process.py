"""The process round a command: streams, signals, errors and the exit code."""

import functools
import gc
import io
import os
import signal
import sys
import threading
from typing import Any, NoReturn

import typer.main

from nofluke.cli.app import app
from nofluke.core.errors import (
    EXIT_BAD_INPUT,
    EXIT_STOPPED,
    OUT_OF_FILES,
    NoflukeError,
    SuiteError,
    describe,
    is_out_of_files,
)

_COLLECT_AFTER = 50_000, 50, 100  # the defaults rescan a run's records again and again
_LONGEST_EXIT = 3.0


class _ExitGuard:
    """Keeps `os._exit` in users' code, which nothing can catch, from choosing this process's exit code."""

    def __init__(self) -> None:
        self.code: int | None = None  # once the command has ended
        self.exit_now = os._exit
        self._process = os.getpid()
        os._exit = self._guarded_exit

    def _guarded_exit(self, status: int) -> NoReturn:
        if os.getpid() != self._process:  # a forked child
            self.exit_now(status)
        if self.code is None:
            os.write(2, f"The run did not finish: something called os._exit({status}).\n".encode())
        self.exit_now(EXIT_STOPPED if self.code is None else self.code)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGTERM", "SIGHUP"):  # a cancelled CI job, and a closed terminal
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is not signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda *_: signal.raise_signal(signal.SIGINT))
    gc.set_threshold(*_COLLECT_AFTER)
    # Idle threads of NumPy's and SciPy's BLAS otherwise spin for a tenth of a second each.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    exit_guard = _ExitGuard()
    exit_guard.code = code = invoke(sys.argv[1:])
    gc.freeze()  # nothing is gained by collecting at exit
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` must not change the exit code
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Python waits at exit for threads that a stuck target left behind.
    watchdog = threading.Timer(_LONGEST_EXIT, exit_guard.exit_now, [code])
    watchdog.daemon = True
    watchdog.start()
    sys.exit(code)


@functools.cache
def _command() -> Any:
    return typer.main.get_command(app)


def invoke(arguments: list[str]) -> int:
    """Run a command and return its exit code."""
    try:
        _command()(arguments, prog_name="nofluke")
    except SystemExit as exit:
        return EXIT_STOPPED if exit.code == 130 else int(exit.code or 0)
    except NoflukeError as error:
        _complain(str(error))
        return EXIT_BAD_INPUT if isinstance(error, SuiteError) else EXIT_STOPPED
    except Exception as error:
        if os.environ.get("NOFLUKE_DEBUG"):
            raise
        internal = (
            f"Internal error: {describe(error)}. Saved trials are kept. NOFLUKE_DEBUG=1 shows the traceback."
        )
        _complain(OUT_OF_FILES if is_out_of_files(error) else internal)
    return EXIT_STOPPED


def _complain(message: str) -> None:
    from nofluke.core.secrets import Secrets
    from nofluke.render.outline import printable

    secrets = Secrets()
    secrets.add_named(os.environ)
    print(printable(secrets.hide(message)), file=sys.stderr)
