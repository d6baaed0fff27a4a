"""The command `nofluke plan`."""

import typer

from nofluke.cli.options import (
    Concurrency,
    Holdout,
    Json,
    Profile,
    Repeats,
    StoreOption,
    SuiteArgument,
    SuiteOption,
    Targets,
    one_suite,
)

app = typer.Typer()


@app.command()
def plan(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    target: Targets = None,
    repeats: Repeats = None,
    profile: Profile = None,
    concurrency: Concurrency = None,
    holdout: Holdout = False,
    store: StoreOption = None,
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
    request = RunRequest(suite, store, flags)
    estimate = wait_with_progress(lambda listener: plan(request, listener), [json])
    deliver_listing(estimate, plan_lines(estimate), json)
