"""The commands `nofluke show`, `nofluke report` and `nofluke dismiss`.

Each command imports its feature only when it is called, so that `nofluke --help` starts quickly.
"""

import contextlib
from typing import Annotated

import typer

from nofluke.cli.options import (
    Html,
    Json,
    Junit,
    Markdown,
    Reveal,
    RunName,
    StoreOption,
    SuiteOption,
    Trials,
    run_or_suite,
)

app = typer.Typer()


@app.command()
def show(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RUN] [CASE]", help="A case's id, or its start. By default, list them all."),
    ] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only trials that did not pass.")] = False,
    check: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only trials that did not pass this check; repeatable."),
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only cases with this tag; repeatable.")
    ] = None,
    suite: SuiteOption = None,
    store: StoreOption = None,
    reveal: Reveal = False,
) -> None:
    """List a run's outputs, or print a case's trials in full."""
    from nofluke.features.stored_runs.show import case_lines, run_lines
    from nofluke.features.stored_runs.trials.stream import TrialFilter

    run, case = _run_and_case(words or [], suite, store)
    run, suite = run_or_suite(run, suite)
    wanted = TrialFilter(failed, tuple(check or ()), tuple(tag or ()))
    if case is None:
        lines = run_lines(run, suite, store, reveal=reveal, wanted=wanted)
    else:
        lines = case_lines(run, case, suite, store, reveal=reveal, wanted=wanted)
    with contextlib.suppress(BrokenPipeError):  # `| head` is no failure
        for line in lines:
            print(line)


def _run_and_case(words: list[str], suite: str | None, store: str | None) -> tuple[str | None, str | None]:
    """Reads `[RUN] [CASE]`. A lone word is a case, unless it names none and does name a run or a suite."""
    from nofluke.features.stored_runs.show import names_a_case, names_a_run

    if len(words) > 2:
        raise typer.BadParameter("give a run, a case, or both")
    if len(words) == 2:
        return words[0], words[1]
    if not words:
        return None, None
    (word,) = words
    is_suite = run_or_suite(word, suite) == (None, word)
    if (is_suite or names_a_run(word, suite, store)) and not names_a_case(word, suite, store):
        return word, None
    return None, word


@app.command()
def report(
    run: RunName = None,
    suite: SuiteOption = None,
    store: StoreOption = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
    trials: Trials = None,
    reveal: Reveal = False,
) -> None:
    """Draw a stored run's report again."""
    from nofluke.cli.output import ReportOutputs
    from nofluke.features.stored_runs.redraw import redraw_report

    if reveal and html:
        raise typer.BadParameter("an HTML report never holds held-back text. Leave out --html or --reveal")
    run, suite = run_or_suite(run, suite)
    outputs = ReportOutputs(json, junit, markdown, html, suite, store, trials=trials, reveal=reveal)
    outputs.deliver(redraw_report(run, suite, store, reveal=reveal))


@app.command()
def dismiss(
    by: Annotated[str, typer.Option(metavar="NAME", help="Who takes this decision.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the failure should not hold the release.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RUN] [CASE]", help="By default, every case of the latest run."),
    ] = None,
    check: Annotated[str | None, typer.Option(metavar="NAME", help="Only this check's failures.")] = None,
    suite: SuiteOption = None,
    store: StoreOption = None,
) -> None:
    """Set aside a blocker's failure, on the record."""
    from nofluke.features.stored_runs.dismiss import dismiss_failures
    from nofluke.render.printable import one_line

    words = words or []
    if len(words) > 2:
        raise typer.BadParameter("give a run, a case, or both")
    for failure in dismiss_failures(words, check, by, reason, suite, store):
        line = f"Dismissed {failure.check.name} on {failure.case}, from run {failure.run}: {failure.reason}"
        print(one_line(line))
    print("Later runs name the dismissal. A new failure holds the release again.")
