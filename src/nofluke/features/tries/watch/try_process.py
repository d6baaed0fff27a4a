"""A process that gets ready, waits for one request, runs that try, and ends."""

import asyncio
import contextlib
import importlib
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from nofluke.capture.audit_events import listening
from nofluke.core.errors import NoflukeError, describe
from nofluke.core.processes import end_process_tree, make_printing_safe
from nofluke.core.secrets import Secrets
from nofluke.features.tries.command import run_try
from nofluke.features.tries.request import TryListener, TryRequest
from nofluke.features.tries.result import TriedTrial, TryEnd
from nofluke.features.tries.watch.files import AUDIT_EVENTS, FileReporter
from nofluke.features.tries.watch.messages import Announced, Done, Libraries, SpentSoFar
from nofluke.readers.code.project_files import file_of, is_installed, is_project
from nofluke.readers.environment import dotenv_applied

_SECONDS_TO_EXIT = 3.0  # for a process whose connection has closed, so that its exit code is known


class TryProcess:
    """The process as the watcher sees it. Make it early, so that its imports are done when it is needed."""

    def __init__(self, libraries: Sequence[str], suite_folder: Path) -> None:
        # A fork starts with nofluke imported. Windows has none, and on macOS it is not safe.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._connection, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(other_end, libraries, suite_folder))
        self._process.start()
        other_end.close()

    def start_try(self, request: TryRequest) -> None:
        self._send(request)

    def cancel(self) -> None:
        """Asks the try to store what it has and to end."""
        self._send(None)

    def _send(self, message: TryRequest | None) -> None:
        with contextlib.suppress(OSError):  # the process is gone, which `receive` will show
            self._connection.send(message)

    def receive(self, timeout: float) -> Any:
        """The next message, or None if none comes in time. Raises ProcessEnded."""
        try:
            return self._connection.recv() if self._connection.poll(timeout) else None
        except (EOFError, OSError):
            self._process.join(_SECONDS_TO_EXIT)
            raise ProcessEnded(self._process.exitcode) from None

    def has_message(self) -> bool:
        return bool(self._connection.poll())

    def kill(self) -> None:
        """Ends the process, and any program that its target started."""
        assert self._process.pid is not None
        end_process_tree(self._process.pid, has_exited=not self._process.is_alive())
        self._process.kill()  # it may not have made its own group yet
        self._process.join()
        self._connection.close()


class ProcessEnded(Exception):
    """The process ended in the middle of its try, as after a crash in a library. It holds the exit code."""


def _serve(connection: Any, libraries: Sequence[str], suite_folder: Path) -> None:
    """What the process does: it imports the libraries, waits for its request, and runs that."""
    make_printing_safe()
    if os.name == "posix":
        os.setsid()  # so that `end_process_tree` ends this process with its children, and nothing else
    # On Windows, Ctrl-C still reaches it. The watcher decides when it stops.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_exit_with_watcher, daemon=True).start()
    with contextlib.suppress(NoflukeError), dotenv_applied(suite_folder):  # the try will report a bad .env
        _import_libraries(libraries)
    with contextlib.suppress(EOFError):
        if request := connection.recv():
            _try_once(connection, request, suite_folder)


def _exit_with_watcher() -> None:
    watcher = multiprocessing.parent_process()
    assert watcher is not None
    multiprocessing.connection.wait([watcher.sentinel])
    end_process_tree(os.getpid())
    os._exit(1)


def _import_libraries(modules: Sequence[str]) -> None:
    before = set(sys.modules)
    for name in modules:
        with contextlib.suppress(Exception):  # the try imports it again, and reports the error if it matters
            importlib.import_module(name)
    # A library may load the project's plugins, which could be edited before the try starts.
    for name in set(sys.modules) - before:
        file = file_of(sys.modules[name])
        if file and is_project(file):
            del sys.modules[name]


def _try_once(connection: Any, request: TryRequest, suite_folder: Path) -> None:
    listener = _Relay(connection)
    try:
        with listening(AUDIT_EVENTS, listener.files.on_audit_event):
            with dotenv_applied(suite_folder):
                listener.variables_at_start = dict(os.environ)
            asyncio.run(_try_until_cancelled(connection, request, listener))
    except asyncio.CancelledError:
        pass
    except Exception as error:
        secrets = Secrets()
        secrets.add_named(os.environ)
        message = str(error) if isinstance(error, NoflukeError) else f"Internal error: {describe(error)}"
        listener.announce(secrets.hide(message))
    sys.stdout.flush()
    listener.send(Done())


async def _try_until_cancelled(connection: Any, request: TryRequest, listener: "_Relay") -> None:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None

    def cancel_on_message() -> None:
        with contextlib.suppress(EOFError, OSError, RuntimeError):  # the try has ended meanwhile
            connection.recv()
            listener.report_spending()  # in case the try takes so long to stop that it is killed
            loop.call_soon_threadsafe(task.cancel)

    threading.Thread(target=cancel_on_message, daemon=True).start()
    await run_try(request, listener)


class _Relay(TryListener):
    """Passes all that it hears on to the watcher."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._sending = threading.RLock()  # files are opened in many threads
        self.files = FileReporter(self.send)
        self.variables_at_start: dict[str, str] = {}
        self._spent_so_far: Callable[[], tuple[int, float]] | None = None

    def send(self, message: object) -> None:
        with self._sending:
            self._connection.send(message)

    def announce(self, message: str) -> None:
        self.send(Announced(message))

    def tried(self, trial: TriedTrial) -> None:
        self.send(trial)
        self.report_spending()

    def running(self, spent_so_far: Callable[[], tuple[int, float]]) -> None:
        self._spent_so_far = spent_so_far

    def report_spending(self) -> None:
        if self._spent_so_far:
            self.send(SpentSoFar(*self._spent_so_far()))

    def read_files(self, paths: Sequence[Path]) -> None:
        for path in paths:  # those that a worker process read have not been seen here
            self.files.report_read(path)

    def ended(self, end: TryEnd) -> None:
        self.send(end)
        self.send(Libraries(self._modules_to_import_ahead()))

    def _modules_to_import_ahead(self) -> list[str]:
        """The installed modules that this try loaded.

        Code that sets a variable may rely on doing so before a library's import. Then only ours are listed.
        """
        has_set_variables = dict(os.environ) != self.variables_at_start
        installed = [
            name
            for name, module in list(sys.modules.items())
            if (file := file_of(module)) and is_installed(file)
        ]
        importable = [name for name in installed if not name.endswith("__main__")]  # those run a program
        return (
            [name for name in importable if name.startswith("nofluke.")] if has_set_variables else importable
        )
