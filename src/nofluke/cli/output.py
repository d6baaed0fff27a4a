"""Where a report goes."""

import contextlib
import os
import sys
from collections.abc import Callable, Collection, Coroutine, Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn, TextIO, TypeVar

from nofluke.api.run import wait_for
from nofluke.cli.progress import ConsoleListener
from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.report import Report, as_json
from nofluke.engine.request import Listener
from nofluke.render.junit import junit as draw_junit
from nofluke.render.markdown import markdown as draw_markdown
from nofluke.render.terminal import summary

STDOUT = "-"

T = TypeVar("T")


def write_stdout(text: str) -> None:
    """A file format is UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def wait_with_progress(
    job: Callable[[Listener], Coroutine[Any, Any, T]],
    paths: Collection[str | None],
    on_interrupt: Callable[[Report], T] | None = None,
) -> T:
    with ConsoleListener() as listener, _stdout_to_stderr() if STDOUT in paths else contextlib.nullcontext():
        try:
            return wait_for(job(listener))
        except KeyboardInterrupt:
            if listener.partial is None or on_interrupt is None:
                raise RunStopped("Interrupted. Every finished trial is saved.") from None
            return on_interrupt(listener.partial)


def deliver_listing(value: Any, lines: Iterable[str], json_path: str | None) -> None:
    if json_path is not None:
        _write(json_path, as_json(value) + "\n")
    print("\n".join(lines), file=sys.stderr if json_path == STDOUT else sys.stdout)


class Outputs:
    def __init__(
        self,
        json: str | None,
        junit: str | None,
        markdown: str | None,
        html: str | None,
        suite: str | None,
        store: str | None,
    ) -> None:
        def draw_html(report: Report) -> str:
            from nofluke.views.html_report import html_report

            return html_report(report, suite, store)

        formats = [
            (json, lambda report: report.to_json() + "\n"),
            (junit, draw_junit),
            (markdown, draw_markdown),
            (html, draw_html),
        ]
        wanted = [(path, draw) for path, draw in formats if path is not None]
        self._files: dict[str, Callable[[Report], str]] = dict(wanted)
        self._folder = Path.cwd()
        if len(self._files) < len(wanted):
            raise SuiteError("two reports would go to the same place. Give each its own path")
        for path in self._files.keys() - {STDOUT}:
            _confirm_writable(Path(path))
            if Path(path).is_file():
                Path(path).write_text("")  # an old SHIP must not pass for this run's result

    def finish(self, job: Callable[[Listener], Coroutine[Any, Any, Report]]) -> NoReturn:
        """Run a job that ends in a report, and exit with its code."""
        self.deliver(wait_with_progress(job, self._files, on_interrupt=lambda partial: partial))

    def deliver(self, report: Report) -> NoReturn:
        screen = sys.stderr if STDOUT in self._files else sys.stdout
        try:
            os.chdir(self._folder)  # a call that timed out is still running, and may have left it
            for path, draw in self._files.items():
                _write(path, draw(report))
        finally:
            with contextlib.suppress(BrokenPipeError):  # `| head` must not change the exit code
                print(
                    summary(report, colour=_takes_colour(screen), wrap=screen.isatty()),
                    end="",
                    file=screen,
                    flush=True,
                )
        sys.exit(report.exit_code)


def _takes_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return stream.isatty() and (os.name != "nt" or "WT_SESSION" in os.environ)


def _confirm_writable(path: Path) -> None:
    """Before the run, so that a slip in a path costs no calls."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise SuiteError(
            "a report cannot be written here. Name a file in a folder that you can write to", str(path)
        )


def _write(path: str, text: str) -> None:
    try:
        if path == STDOUT:
            write_stdout(text)
        else:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text, "utf-8")
    except OSError as error:
        raise RunStopped(
            f"{path} cannot be written: {error.strerror}. `nofluke report` draws it again."
        ) from None


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """What a target prints, even from C or a child process, must not end up in the report."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
