"""The command `nofluke try`."""

from typing import Annotated

import typer

from nofluke.cli.options import (
    Concurrency,
    Json,
    Profile,
    Replan,
    StoreOption,
    SuiteArgument,
    SuiteOption,
    Targets,
    one_suite,
)
from nofluke.core.errors import SuiteError

app = typer.Typer()

# The flags that only a try takes. `nofluke run` points here when it is given one.
FLAGS_OF_TRY = ("--case", "--tag", "--failed", "--limit", "--input", "--watch")


@app.command(
    "try", epilog="Exit codes: 0 finished, whatever the checks said, 2 bad input, 5 could not finish."
)
def try_cases(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    case: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A case's id, or a pattern like 'refund-*'; repeatable."),
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only cases with this tag; repeatable.")
    ] = None,
    failed: Annotated[
        bool, typer.Option("--failed", help="Only cases that failed in the last run or try.")
    ] = False,
    limit: Annotated[int | None, typer.Option(metavar="N", help="At most the first N cases.")] = None,
    typed_input: Annotated[
        list[str] | None, typer.Option("--input", metavar="TEXT", help="An input of your own; repeatable.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Try again whenever you save a file.")] = False,
    target: Targets = None,
    repeats: Annotated[
        str | None, typer.Option(metavar="N", help="Trials of each case. By default, one.")
    ] = None,
    profile: Profile = None,
    concurrency: Concurrency = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Fixes context.seed.")] = None,
    replan: Replan = False,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Run some cases once and see each answer. It decides nothing."""
    from nofluke.cli.try_output import try_and_print
    from nofluke.core.run_flags import RunFlags
    from nofluke.features.tries.request import Selection, TryRequest

    if replan and watch:
        raise SuiteError("choose one of --replan and --watch, or each save would plan every goal again")
    flags = RunFlags(
        profile=profile,
        targets=tuple(target or ()),
        repeats=repeats,
        concurrency=concurrency,
        seed=seed,
        replan=replan,
    )
    selection = Selection(tuple(case or ()), tuple(tag or ()), failed, limit, tuple(typed_input or ()))
    try_and_print(TryRequest(one_suite(suite, suite_option), store, flags, selection), json, watch=watch)
