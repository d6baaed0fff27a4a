"""The command `nofluke recordings verify`."""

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
    from nofluke.features.recordings.render import exit_code_of, live_check_lines
    from nofluke.features.recordings.verify import verify

    suite = one_suite(suite, suite_option)
    check = wait_with_progress(lambda listener: verify(suite, profile, allow or (), listener), [json])
    deliver_listing(check, live_check_lines(check), json)
    raise typer.Exit(exit_code_of(check))
