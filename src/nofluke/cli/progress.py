"""Shows a job's progress: a bar on a terminal, and a plain line now and then anywhere else."""

import contextlib
import os
import sys
import time
from typing import TYPE_CHECKING, Self

from nofluke.core.report import Report
from nofluke.core.units import counted
from nofluke.engine.request import Listener
from nofluke.render.printable import one_line

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_REDRAWS = 0.1
_SECONDS_BETWEEN_LINES = 10.0


class ConsoleListener(Listener):
    """Writes to standard error, since standard output may carry a report. Use it in a `with` block."""

    def __init__(self) -> None:
        self.partial_report: Report | None = None  # set if the run is interrupted
        self._on_terminal = sys.stderr.isatty() and not os.environ.get("CI")
        self._bar: Progress | None = None
        self._next_update = 0.0  # on the monotonic clock
        self._calls_a_target = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def announce(self, message: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # `| head` must not end a run
            print(one_line(message), file=sys.stderr, flush=True)

    def interrupted(self, report: Report) -> None:
        self.partial_report = report

    def starting(self, *, calls_a_target: bool) -> None:
        self._calls_a_target = calls_a_target

    def progress(self, done: int, expected: int) -> None:
        now = time.monotonic()
        if now < self._next_update:
            return
        if self._on_terminal:
            self._next_update = now + _SECONDS_BETWEEN_REDRAWS
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], completed=done, total=expected)
            return
        self._next_update = now + _SECONDS_BETWEEN_LINES
        if done:
            self.announce(f"{done:,} of {expected:,} trials done")
        elif self._calls_a_target:
            self.announce(f"Running up to {counted(expected, 'trial')}")
        else:
            self.announce(f"Checking {counted(expected, 'saved answer')}. No target is called")


def _start_bar() -> "Progress":
    # Only a terminal needs rich, so other runs do not pay for importing it.
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), "trials", TimeElapsedColumn(), "left", TimeRemainingColumn()
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # a target's prints go above the bar, unless they are piped
    )
    bar.add_task("")
    bar.start()
    return bar
