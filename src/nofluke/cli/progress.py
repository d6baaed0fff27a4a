"""A bar on a terminal, and a plain line now and then anywhere else."""

import contextlib
import os
import sys
import time
from typing import TYPE_CHECKING, Self

from nofluke.core.report import Report
from nofluke.core.units import counted
from nofluke.engine.request import Listener
from nofluke.render.outline import one_line

if TYPE_CHECKING:
    from rich.progress import Progress

_BAR_EVERY = 0.1
_LINE_EVERY = 10.0


class ConsoleListener(Listener):
    def __init__(self) -> None:
        self.partial: Report | None = None
        self._on_terminal = sys.stderr.isatty() and not os.environ.get("CI")
        self._bar: Progress | None = None
        self._due = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def announce(self, message: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # `| head` must not end a run
            print(one_line(message), file=sys.stderr, flush=True)

    def interrupted(self, report: Report) -> None:
        self.partial = report

    def progress(self, done: int, expected: int) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + (_BAR_EVERY if self._on_terminal else _LINE_EVERY)
        if self._on_terminal:
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], completed=done, total=expected)
        else:
            self.announce(
                f"{done:,} of {expected:,} trials done"
                if done
                else f"Running up to {counted(expected, 'trial')}"
            )


def _start_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), "trials", TimeElapsedColumn(), "left", TimeRemainingColumn()
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    )
    bar.add_task("")
    bar.start()
    return bar
