"""The commands `nofluke run` and `nofluke recheck`."""

from typing import Annotated

import typer

from nofluke.cli.options import (
    Concurrency,
    Holdout,
    Html,
    Json,
    Junit,
    Markdown,
    Profile,
    Repeats,
    RunName,
    StoreOption,
    SuiteArgument,
    SuiteOption,
    Targets,
    one_suite,
    run_or_suite,
)

app = typer.Typer()


@app.command()
def run(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    target: Targets = None,
    repeats: Repeats = None,
    profile: Profile = None,
    concurrency: Concurrency = None,
    holdout: Holdout = False,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Fixes the order of trials and context.seed.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Finish the latest unfinished run.")] = False,
    record: Annotated[bool, typer.Option("--record", help="Save the results of marked tools.")] = False,
    replay: Annotated[
        bool, typer.Option("--replay", help="Serve them instead of calling the tools.")
    ] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the trials on a Dask cluster, or on local:N.")
    ] = None,
    store: StoreOption = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
) -> None:
    """Run a suite and decide: SHIP, HOLD or INCONCLUSIVE."""
    from nofluke.cli.output import ReportOutputs
    from nofluke.core.run_flags import RunFlags
    from nofluke.engine.request import RunRequest
    from nofluke.engine.run import run_suite

    suite = one_suite(suite, suite_option)
    flags = RunFlags(
        profile=profile,
        targets=tuple(target or ()),
        repeats=repeats,
        concurrency=concurrency,
        seed=seed,
        holdout=holdout,
        record=record,
        replay=replay,
    )
    request = RunRequest(suite, store, flags, resume=resume, cluster=cluster)
    outputs = ReportOutputs(json, junit, markdown, html, suite, store)
    outputs.run_and_deliver(lambda listener: run_suite(request, listener))


@app.command()
def recheck(
    run: RunName = None,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
) -> None:
    """Apply today's checks and gates to stored outputs."""
    from nofluke.cli.output import ReportOutputs
    from nofluke.core.run_flags import RunFlags
    from nofluke.engine.recheck import recheck
    from nofluke.engine.request import RunRequest

    run, suite = run_or_suite(run, suite)
    request = RunRequest(suite, store, RunFlags(profile=profile))
    outputs = ReportOutputs(json, junit, markdown, html, suite, store)
    outputs.run_and_deliver(lambda listener: recheck(run, request, listener))
