"""Waits for a command's job, and delivers its result to the screen and to files.

A path of `-` sends that format to standard output. Everything else then goes to standard error, so
that the output can be piped.
"""

import contextlib
import os
import sys
from collections.abc import Callable, Collection, Coroutine, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from nofluke.api.event_loop import wait_for
from nofluke.cli.progress import ConsoleListener
from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.report import Report, as_json
from nofluke.engine.request import Listener
from nofluke.render.styles import takes_colour

if TYPE_CHECKING:
    from nofluke.features.stored_runs.trials.table import TrialTable

STDOUT = "-"
STDOUT_DESCRIPTOR, _STDERR_DESCRIPTOR = 1, 2

T = TypeVar("T")
_Writer = Callable[[str, Report], None]  # writes one format of a report to a path


def wait_with_progress(
    job: Callable[[Listener], Coroutine[Any, Any, T]],
    paths: Collection[str | None] = (),
    on_interrupt: Callable[[Report], T] | None = None,
) -> T:
    """Runs an async job with its progress on the console, and returns its result.

    `paths` are where the command will write that result. After Ctrl-C, `on_interrupt` makes a result
    from the report of the trials so far. Without it, or without such a report, this raises RunStopped.
    """
    redirection = stdout_to_stderr() if STDOUT in paths else contextlib.nullcontext()
    with ConsoleListener() as listener, redirection:
        try:
            return wait_for(job(listener))
        except KeyboardInterrupt:
            if listener.partial_report is None or on_interrupt is None:
                raise RunStopped("Interrupted. Every finished trial is saved.") from None
            return on_interrupt(listener.partial_report)


def deliver_listing(value: Any, lines: Iterable[str], json_path: str | None) -> None:
    """Delivers a result that is not a Report: `lines` to the screen, and `value` as JSON if asked for."""
    if json_path is not None:
        write_file(json_path, as_json(value) + "\n")
    with contextlib.suppress(BrokenPipeError):  # `| head` must not change the exit code
        print("\n".join(lines), file=sys.stderr if json_path == STDOUT else sys.stdout)


def listing_width(json_path: str | None) -> int | None:
    """The width to wrap a listing at, or None if it goes to a pipe or a file."""
    from nofluke.render.terminal import screen_width

    screen = sys.stderr if json_path == STDOUT else sys.stdout
    return screen_width() if screen.isatty() else None


class ReportOutputs:
    """The places that a Report goes to: the screen, and a path for each format that was asked for.

    Make it before the job starts. It refuses a bad path then, so that the slip costs no calls.
    `suite` and `store` say where to find the run's trials. `reveal` lets `trials` hold held-back text.
    """

    def __init__(
        self,
        json: str | None,
        junit: str | None,
        markdown: str | None,
        html: str | None,
        suite: str | None,
        store: str | None,
        *,
        trials: str | None = None,
        reveal: bool = False,
        is_comparison: bool = False,
    ) -> None:
        def draw_html(report: Report) -> str:
            from nofluke.views.html_report import html_report

            return html_report(report, suite, store, is_comparison=is_comparison)

        def draw_junit(report: Report) -> str:
            from nofluke.render.junit import junit as junit_report

            return junit_report(report)

        def draw_markdown(report: Report) -> str:
            from nofluke.render.markdown import markdown as markdown_report

            return markdown_report(report)

        def write_trials(path: str, report: Report) -> None:
            from nofluke.engine.history.stored_runs import stored_run
            from nofluke.features.stored_runs.trials.table import trial_table

            with stored_run(report.run, suite, store) as (open_store, run):
                _write_trials(path, trial_table(open_store, run, reveal=reveal))

        formats: list[tuple[str, str | None, _Writer]] = [
            ("--json", json, _writer_of(lambda report: report.to_json() + "\n")),
            ("--junit", junit, _writer_of(draw_junit)),
            ("--markdown", markdown, _writer_of(draw_markdown)),
            ("--html", html, _writer_of(draw_html)),
            ("--trials", trials, write_trials),
        ]
        wanted = [(path, write) for _, path, write in formats if path is not None]
        # As they would be typed again, for a command that should write the same reports.
        self.flags = tuple(word for flag, path, _ in formats if path is not None for word in (flag, path))
        self._write_by_path: dict[str, _Writer] = dict(wanted)
        self._starting_folder = Path.cwd()
        if len(self._write_by_path) < len(wanted):
            raise SuiteError("two reports would go to the same place. Give each its own path")
        if trials is not None and trials != STDOUT:
            from nofluke.cli.trials_path import confirm_trials_path

            confirm_trials_path(Path(trials), suite)
        for path in self._write_by_path.keys() - {STDOUT}:
            clear_for_result(Path(path))

    def run_and_deliver(self, job: Callable[[Listener], Coroutine[Any, Any, Report]]) -> NoReturn:
        """Runs a job that ends in a report, and delivers the report, even a partial one after Ctrl-C."""
        report = wait_with_progress(job, self._write_by_path, on_interrupt=lambda partial: partial)
        self.deliver(report)

    def deliver(self, report: Report) -> NoReturn:
        """Writes the files, prints the summary, and exits with the report's code."""
        from nofluke.render.terminal import summary

        screen = sys.stderr if STDOUT in self._write_by_path else sys.stdout
        try:
            # A call that timed out is still running, and may have changed the working folder.
            os.chdir(self._starting_folder)
            for path, write in self._write_by_path.items():
                write(path, report)
        finally:  # the user sees the decision even if a file cannot be written
            with contextlib.suppress(BrokenPipeError):  # `| head` must not change the exit code
                text = summary(report, colour=takes_colour(screen), wrap=screen.isatty())
                print(text, end="", file=screen, flush=True)
        sys.exit(report.exit_code)


def write_stdout(text: str) -> None:
    """Writes a file format to standard output, as UTF-8 whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def confirm_writable(path: Path) -> None:
    """Raises SuiteError unless the path is a writable file, or could be made under a writable folder."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    is_right_kind = not path.is_dir() if nearest == path else nearest.is_dir()
    if not is_right_kind or not os.access(nearest, os.W_OK):
        raise SuiteError(
            "a report cannot be written here. Name a file in a folder that you can write to", str(path)
        )


def clear_for_result(path: Path) -> None:
    """Confirms that the path is writable, and empties it, lest an old result pass for the new one."""
    confirm_writable(path)
    if path.is_file():
        path.write_bytes(b"")


def ready_for_json(json: str | None) -> str | None:
    """Where the JSON goes. A bad path is refused now, so that the slip costs no calls."""
    if json is None or json == STDOUT:
        return json
    path = Path(json)
    clear_for_result(path)
    return str(path.absolute())  # a target may change the working folder


def _writer_of(draw: Callable[[Report], str]) -> _Writer:
    return lambda path, report: write_file(path, draw(report))


def write_file(path: str, text: str) -> None:
    with _stopping_if_unwritable(path):
        if path == STDOUT:
            write_stdout(text)
        else:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text, "utf-8")


def _write_trials(path: str, table: "TrialTable") -> None:
    from nofluke.features.stored_runs.trials.files import json_lines, write_table

    with _stopping_if_unwritable(path):
        if path == STDOUT:
            with contextlib.suppress(BrokenPipeError):  # `| head` must not change the exit code
                for line in json_lines(table):
                    write_stdout(line)
        else:
            for note in write_table(Path(path), table):
                print(f"{path}: {note}", file=sys.stderr)


@contextlib.contextmanager
def _stopping_if_unwritable(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunStopped(
            f"{path} cannot be written: {error.strerror}. `nofluke report` draws it again."
        ) from None


@contextlib.contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Keeps what a target prints out of a report on standard output.

    C code and child processes never see `sys.stdout`, so the file descriptor is redirected too.
    """
    sys.stdout.flush()
    real_stdout = os.dup(STDOUT_DESCRIPTOR)
    os.dup2(_STDERR_DESCRIPTOR, STDOUT_DESCRIPTOR)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(real_stdout, STDOUT_DESCRIPTOR)
        os.close(real_stdout)
