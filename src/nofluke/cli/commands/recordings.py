"""`nofluke recordings …`"""

from typing import Annotated

import typer

from nofluke.cli.options import Json, Profile, SuiteArgument, SuiteOption, one_suite

app = typer.Typer(help="Keep recorded tool results true.", no_args_is_help=True)


@app.command()
def verify(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="TOOL", help="Run this tool despite its side effects; repeatable."),
    ] = None,
    profile: Profile = None,
    json: Json = None,
) -> None:
    """Run the cases marked live on the real tools. Exit code 1 means that a reply's shape has changed."""
    from nofluke.cli.output import deliver_listing, wait_with_progress
    from nofluke.features.recordings.verify import verify
    from nofluke.render.outline import one_line

    check = wait_with_progress(
        lambda listener: verify(one_suite(suite, suite_option), profile, allow or (), listener), [json]
    )
    lines = [
        "The recordings still hold."
        if check.passed
        else "The live check failed, so a replayed run cannot ship.",
        *(f"  {line}" for line in (*check.differences, *check.problems)),
        *[f"Compared: {', '.join(check.compared)}."] * bool(check.compared),
        *[f"Not compared, for side effects or for lack of a live reply: {', '.join(check.skipped)}."]
        * bool(check.skipped),
        *["Next: nofluke run --record, then verify again."] * bool(check.differences),
    ]
    deliver_listing(check, map(one_line, lines), json)
    raise typer.Exit(0 if check.passed else 1 if check.differences else 3)
