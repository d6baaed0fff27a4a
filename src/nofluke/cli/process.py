"""The process that a command runs in: its streams, signals, errors and exit code.

CI reads the exit code as the decision, and users' code runs in this same process. So nothing but a
decision may choose the code: not a crash, a closed pipe, a stuck thread or a target's `os._exit(0)`.
"""

import functools
import gc
import os
import signal
import sys
import threading
from typing import Any, NoReturn

from nofluke.core.errors import (
    EXIT_BAD_INPUT,
    EXIT_STOPPED,
    OUT_OF_FILES,
    NoflukeError,
    SuiteError,
    describe,
    is_out_of_files,
)
from nofluke.core.garbage_collection import begin_start_up
from nofluke.core.processes import make_printing_safe

_MOST_SECONDS_TO_EXIT = 3.0
_TYPERS_CODE_FOR_CTRL_C = 130


class _ExitGuard:
    """Keeps `os._exit` in users' code, which nothing can catch, from choosing this process's exit code."""

    def __init__(self) -> None:
        self.code: int | None = None  # once the command has ended
        self.exit_now = os._exit  # the real one
        self._process_id = os.getpid()
        os._exit = self._guarded_exit

    def _guarded_exit(self, status: int) -> NoReturn:
        if os.getpid() != self._process_id:  # a forked child may exit as it likes
            self.exit_now(status)
        if self.code is None:
            os.write(2, f"The run did not finish: something called os._exit({status}).\n".encode())
            self.exit_now(EXIT_STOPPED)
        self.exit_now(self.code)


def main() -> NoReturn:
    """The `nofluke` program: sets up the process, runs one command, and exits with its code."""
    begin_start_up()
    make_printing_safe()
    _treat_termination_as_ctrl_c()
    # Idle threads of NumPy's and SciPy's BLAS otherwise spin for a tenth of a second each.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    exit_guard = _ExitGuard()
    code = invoke(sys.argv[1:])
    exit_guard.code = code
    _exit_promptly(code, exit_guard)


def invoke(arguments: list[str]) -> int:
    """Runs a command in this process, prints any error as one message, and returns the exit code."""
    try:
        _click_command(arguments[0] if arguments else None)(arguments, prog_name="nofluke")
    except SystemExit as exit:  # how every command ends, the successful ones too
        if exit.code == _TYPERS_CODE_FOR_CTRL_C:
            return EXIT_STOPPED
        return int(exit.code or 0)
    except NoflukeError as error:
        _print_error(str(error))
        return EXIT_BAD_INPUT if isinstance(error, SuiteError) else EXIT_STOPPED
    except Exception as error:  # Python would exit with 1, which means HOLD
        if os.environ.get("NOFLUKE_DEBUG"):
            raise
        if is_out_of_files(error):
            _print_error(OUT_OF_FILES)
        else:
            _print_error(
                f"Internal error: {describe(error)}. Saved trials are kept. "
                "NOFLUKE_DEBUG=1 shows the traceback."
            )
    return EXIT_STOPPED


def _treat_termination_as_ctrl_c() -> None:
    """Lets a run save its trials when a CI job is cancelled (SIGTERM) or a terminal closes (SIGHUP)."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)  # Windows has SIGBREAK in place of SIGHUP
        if number is not None and signal.getsignal(number) is not signal.SIG_IGN:  # ignored under nohup
            signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))


def _exit_promptly(code: int, exit_guard: _ExitGuard) -> NoReturn:
    gc.freeze()  # nothing is gained by collecting at exit
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` must not change the exit code, as Python's own last flush would
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Python waits at exit for threads that a stuck target left behind.
    watchdog = threading.Timer(_MOST_SECONDS_TO_EXIT, exit_guard.exit_now, [code])
    watchdog.daemon = True
    watchdog.start()
    sys.exit(code)


@functools.cache
def _click_command(first_word: str | None) -> Any:
    """The app as Click runs it. Tests invoke it many times in one process, so it is built once."""
    import typer.main  # only after `begin_start_up`

    from nofluke.cli.app import build_app

    return typer.main.get_command(build_app(first_word))


def _print_error(message: str) -> None:
    """Prints a message without the environment's secrets, which an unexpected error may quote."""
    from nofluke.core.secrets import Secrets
    from nofluke.render.printable import printable

    secrets = Secrets()
    secrets.add_named(os.environ)
    print(printable(secrets.hide(message)), file=sys.stderr)
