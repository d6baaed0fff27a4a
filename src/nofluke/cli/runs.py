"""The commands that run a suite and read its result."""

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
    Reveal,
    RunName,
    Store,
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
    store: Store = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
) -> None:
    """Run a suite and decide: SHIP, HOLD or INCONCLUSIVE."""
    from nofluke.cli.output import Outputs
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
    Outputs(json, junit, markdown, html, suite, store).finish(lambda listener: run_suite(request, listener))


@app.command()
def plan(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    target: Targets = None,
    repeats: Repeats = None,
    profile: Profile = None,
    concurrency: Concurrency = None,
    holdout: Holdout = False,
    store: Store = None,
    json: Json = None,
) -> None:
    """Say what a run would take and could show. It calls nothing."""
    from nofluke.cli.output import deliver_listing, wait_with_progress
    from nofluke.core.run_flags import RunFlags
    from nofluke.engine.request import RunRequest
    from nofluke.features.plan.estimate import plan
    from nofluke.features.plan.render import plan_lines

    suite = one_suite(suite, suite_option)
    flags = RunFlags(
        profile=profile,
        targets=tuple(target or ()),
        repeats=repeats,
        concurrency=concurrency,
        holdout=holdout,
    )
    found = wait_with_progress(lambda listener: plan(RunRequest(suite, store, flags), listener), [json])
    deliver_listing(found, plan_lines(found), json)


@app.command()
def show(
    words: Annotated[list[str], typer.Argument(metavar="[RUN] CASE", help="A case's id, or its start.")],
    suite: SuiteOption = None,
    store: Store = None,
    reveal: Reveal = False,
) -> None:
    """Print a case's trials in full."""
    from nofluke.features.stored_runs.show import case_lines

    if len(words) > 2:
        raise typer.BadParameter("give a case, or a run and a case")
    run, suite = run_or_suite(words[0] if len(words) == 2 else None, suite)
    for line in case_lines(run, words[-1], suite, store, reveal=reveal):
        print(line)


@app.command()
def report(
    run: RunName = None,
    suite: SuiteOption = None,
    store: Store = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
    reveal: Reveal = False,
) -> None:
    """Draw a stored run's report again."""
    from nofluke.cli.output import Outputs
    from nofluke.features.stored_runs.redraw import redraw_report

    if reveal and html:
        raise typer.BadParameter("an HTML report never holds held-back text. Leave out --html or --reveal")
    run, suite = run_or_suite(run, suite)
    Outputs(json, junit, markdown, html, suite, store).deliver(
        redraw_report(run, suite, store, reveal=reveal)
    )


@app.command()
def view(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    store: Store = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="By default, a free one.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the address.")] = False,
) -> None:
    """Browse runs, label outputs and sign off, in a local web app."""
    import asyncio
    import contextlib
    import sys
    import threading
    import webbrowser

    from nofluke.web.server import serve

    suite = one_suite(suite, suite_option)

    def ready(address: str) -> None:
        print(f"Open {address}\nCtrl-C ends it.", flush=True)
        if sys.stdout.isatty() and not no_open:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve(suite, store, port, ready))


@app.command()
def recheck(
    run: RunName = None,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: Store = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
) -> None:
    """Apply today's checks and gates to stored outputs."""
    from nofluke.cli.output import Outputs
    from nofluke.core.run_flags import RunFlags
    from nofluke.engine.recheck import recheck
    from nofluke.engine.request import RunRequest

    run, suite = run_or_suite(run, suite)
    Outputs(json, junit, markdown, html, suite, store).finish(
        lambda listener: recheck(run, RunRequest(suite, store, RunFlags(profile=profile)), listener)
    )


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
    store: Store = None,
) -> None:
    """Set aside a blocker's failure, on the record."""
    from nofluke.features.stored_runs.dismiss import dismiss_failures
    from nofluke.render.outline import one_line

    if len(words or ()) > 2:
        raise typer.BadParameter("give a run, a case, or both")
    for failure in dismiss_failures(words or [], check, by, reason, suite, store):
        print(
            one_line(
                f"Dismissed {failure.check.name} on {failure.case}, from run {failure.run}: {failure.reason}"
            )
        )
    print("Later runs name the dismissal. A new failure holds the release again.")
