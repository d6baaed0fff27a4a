"""The command `nofluke canary`."""

from pathlib import Path
from typing import Annotated

import typer

from nofluke.cli.options import (
    Json,
    Profile,
    StoreOption,
    SuiteArgument,
    SuiteOption,
    one_suite,
)

app = typer.Typer()


@app.command()
def canary(
    events: Annotated[
        Path, typer.Option(metavar="FILE", help="Recorded rows or traces, each with a version.")
    ],
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Read the file as it grows, until it is decided.")
    ] = False,
    act: Annotated[bool, typer.Option("--act", help="Run the rollback if it is due.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Follow, and keep watch after promotion.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="This is a new rollout under an old name.")] = False,
    profile: Profile = None,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Watch a rollout. Exit codes: 0 promote, 1 roll back, 3 continue."""
    from nofluke.cli.output import deliver_listing, wait_with_progress
    from nofluke.features.canary.render import rollout_lines
    from nofluke.features.canary.watch import Options, canary

    suite = one_suite(suite, suite_option)
    options = Options(events, follow=follow or watch, act=act, watch=watch, reset=reset, profile=profile)
    rollout = wait_with_progress(lambda listener: canary(suite, store, options, listener), [json])
    deliver_listing(rollout, rollout_lines(rollout), json)
    raise typer.Exit(rollout.exit_code)
