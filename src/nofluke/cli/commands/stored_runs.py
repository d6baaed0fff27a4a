"""The commands `nofluke show`, `nofluke report` and `nofluke dismiss`.

Each command imports its feature only when it is called, so that `nofluke --help` starts quickly.
"""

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
    run_or_suite,
)

app = typer.Typer()


@app.command()
def show(
    words: Annotated[list[str], typer.Argument(metavar="[RUN] CASE", help="A case's id, or its start.")],
    suite: SuiteOption = None,
    store: StoreOption = None,
    reveal: Reveal = False,
) -> None:
    """Print a case's trials in full."""
    from nofluke.features.stored_runs.show import case_lines

    if len(words) > 2:
        raise typer.BadParameter("give a case, or a run and a case")
    case = words[-1]
    run = words[0] if len(words) == 2 else None
    run, suite = run_or_suite(run, suite)
    for line in case_lines(run, case, suite, store, reveal=reveal):
        print(line)


@app.command()
def report(
    run: RunName = None,
    suite: SuiteOption = None,
    store: StoreOption = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
    reveal: Reveal = False,
) -> None:
    """Draw a stored run's report again."""
    from nofluke.cli.output import ReportOutputs
    from nofluke.features.stored_runs.redraw import redraw_report

    if reveal and html:
        raise typer.BadParameter("an HTML report never holds held-back text. Leave out --html or --reveal")
    run, suite = run_or_suite(run, suite)
    outputs = ReportOutputs(json, junit, markdown, html, suite, store)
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
