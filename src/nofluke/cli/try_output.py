"""Prints a try's answers as they arrive, and writes its `--json`."""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import NoReturn, TextIO

from nofluke.api.event_loop import wait_for
from nofluke.cli.output import STDOUT, STDOUT_DESCRIPTOR, ready_for_json, stdout_to_stderr, write_file
from nofluke.core.errors import EXIT_STOPPED
from nofluke.core.report import as_json
from nofluke.core.run_end import Stop
from nofluke.core.run_flags import RunFlags
from nofluke.engine.request import RunRequest
from nofluke.features.tries.command import run_try
from nofluke.features.tries.lines import Tally, closing_lines, trial_lines
from nofluke.features.tries.request import TryListener, TryRequest
from nofluke.features.tries.result import TriedTrial, TryEnd, TryResult
from nofluke.render.printable import one_line
from nofluke.render.styles import BOLD, styled, takes_colour


def try_and_print(request: TryRequest, json_path: str | None, *, watch: bool) -> NoReturn:
    """Runs a try, or one after each save. Failed checks do not change the exit code, which is no decision."""
    flags = RunRequest(request.suite, request.store).flags_to_store()
    with _json_writer(json_path) as write_json, contextlib.suppress(KeyboardInterrupt):
        printer = TryPrinter(sys.stdout, flags, write_json, is_watching=watch)
        if watch:
            from nofluke.features.tries.watch.loop import Watcher

            Watcher(request, printer).watch()
        else:
            wait_for(run_try(request, printer))
    sys.exit(0 if watch or printer.has_finished else EXIT_STOPPED)


@contextlib.contextmanager
def _json_writer(path: str | None) -> Iterator[Callable[[str], None] | None]:
    """What writes the JSON. If that goes to standard output, all else goes to standard error meanwhile."""
    path = ready_for_json(path)
    if path is None:
        yield None
    elif path != STDOUT:
        yield functools.partial(write_file, path)
    else:
        with os.fdopen(os.dup(STDOUT_DESCRIPTOR), "w", encoding="utf-8") as real_stdout, stdout_to_stderr():
            yield lambda text: print(text, end="", file=real_stdout, flush=True)


class TryPrinter(TryListener):
    """Writes to `screen`. Under `--watch` it serves one try after another."""

    def __init__(
        self, screen: TextIO, flags: RunFlags, write_json: Callable[[str], None] | None, *, is_watching: bool
    ) -> None:
        """`flags` name the suite and the store, for the commands that it suggests."""
        self._screen, self._flags = screen, flags
        self._write_json, self._is_watching = write_json, is_watching
        self._colour = takes_colour(screen)
        self._tally = Tally()
        self._trials: list[TriedTrial] = []
        self.has_finished = False

    def announce(self, message: str) -> None:
        self._print(one_line(message))

    def tried(self, trial: TriedTrial) -> None:
        self._tally.add(trial)
        if self._write_json:
            self._trials.append(trial)
        if trial.checks_changed:  # or else the screen shows it already
            self._print("\n".join(trial_lines(trial, colour=self._colour)) + "\n")

    def ended(self, end: TryEnd) -> None:
        for line in closing_lines(end, self._tally, self._flags, is_watching=self._is_watching):
            self._print(one_line(line))
        if self._write_json:
            result = TryResult.of(end, self._trials)
            self._write_json(as_json(result) + "\n")
        self.has_finished = end.stop is Stop.FINISHED

    def restarted(self, cause: str) -> None:
        self._tally, self._trials = Tally(), []
        self._print(
            "\n" + styled(f"{time.strftime('%X')}  {one_line(cause)}", BOLD, colour=self._colour) + "\n"
        )

    def _print(self, text: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # `| head` must not lose a paid answer
            print(text, file=self._screen, flush=True)
