"""The command `nofluke choose`."""

import sys
from typing import Annotated

import typer

from nofluke.cli.options import (
    Concurrency,
    Holdout,
    Json,
    Profile,
    StoreOption,
    SuiteArgument,
    SuiteOption,
    one_suite,
)

app = typer.Typer()


@app.command(
    epilog="Exit codes: 0 chosen, 1 every target failed a blocker, 2 bad input, 3 undecided, "
    "5 could not finish."
)
def choose(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    margin: Annotated[
        str | None,
        typer.Option(metavar="RATE", help="How far below the best pass rate is good enough. By default, 5%."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="WHAT", help="What to save: cost, the default, or latency.")
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Choose among these targets only; repeatable.")
    ] = None,
    repeats: Annotated[
        str | None, typer.Option(metavar="N", help="The most rounds. By default the suite's repeats, or 10.")
    ] = None,
    profile: Profile = None,
    concurrency: Concurrency = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Fixes the order of trials.")] = None,
    holdout: Holdout = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish the latest unfinished choice.")] = False,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Find the cheapest target whose pass rate is close to the best."""
    from nofluke.cli.output import deliver_listing, ready_for_json, wait_with_progress
    from nofluke.core.run_flags import RunFlags
    from nofluke.engine.request import RunRequest
    from nofluke.features.choose import command
    from nofluke.features.choose.options import parse_by, parse_margin
    from nofluke.features.choose.render import choice_lines

    flags = RunFlags(
        profile=profile,
        targets=tuple(target or ()),
        repeats=repeats,
        concurrency=concurrency,
        seed=seed,
        holdout=holdout,
        margin=None if margin is None else parse_margin(margin),
        by=None if by is None else parse_by(by).value,
    )
    request = RunRequest(one_suite(suite, suite_option), store, flags, resume=resume)
    json_path = ready_for_json(json)
    choice = wait_with_progress(lambda listener: command.choose(request, listener), [json_path])
    deliver_listing(choice, choice_lines(choice), json_path)
    sys.exit(choice.exit_code)
