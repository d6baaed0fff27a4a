"""The commands `nofluke compare`, `nofluke baseline`, `nofluke history` and `nofluke noise`."""

from pathlib import Path
from typing import Annotated

import typer

from nofluke.cli.options import (
    Concurrency,
    Holdout,
    Html,
    Json,
    Junit,
    Markdown,
    OneTarget,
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
def compare(
    first: Annotated[
        str, typer.Argument(metavar="[A]", help="The baseline: RUN, RUN:TARGET or a baseline file.")
    ] = "previous",
    second: Annotated[
        str, typer.Argument(metavar="[B]", help="The candidate: RUN or RUN:TARGET.")
    ] = "latest",
    max_drop: Annotated[
        str | None, typer.Option(metavar="RATE", help="Gate the pass rate's fall, like 5%.")
    ] = None,
    suite: SuiteOption = None,
    store: StoreOption = None,
    json: Json = None,
    junit: Junit = None,
    markdown: Markdown = None,
    html: Html = None,
) -> None:
    """Compare two stored runs, case by case."""
    from nofluke.cli.output import ReportOutputs
    from nofluke.features.versions.compare import compare

    outputs = ReportOutputs(json, junit, markdown, html, suite, store, is_comparison=True)
    outputs.run_and_deliver(lambda listener: compare(first, second, max_drop, suite, store, listener))


@app.command()
def baseline(
    run: RunName = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default the suite's, or baseline.json."),
    ] = None,
    target: OneTarget = None,
    suite: SuiteOption = None,
    store: StoreOption = None,
    collect: Annotated[
        bool,
        typer.Option(
            "--collect",
            help="Pool this version's stored runs, and run more until the margins can be decided.",
        ),
    ] = False,
    profile: Profile = None,
    concurrency: Concurrency = None,
    holdout: Holdout = False,
) -> None:
    """Save a run's counts as a small file to commit."""
    from nofluke.core.run_flags import RunFlags
    from nofluke.render.printable import one_line

    if run and run.endswith(".json"):  # `nofluke baseline main.json` names the file to write, not a run
        output = output or Path(run)
        run = None
    run, suite = run_or_suite(run, suite)
    flags = RunFlags(profile=profile, concurrency=concurrency, holdout=holdout)
    if collect and run:
        raise typer.BadParameter("--collect finds the runs by itself, so name none")
    if not collect and flags.given():
        raise typer.BadParameter(f"--{next(iter(flags.given()))} goes with --collect")

    if collect:
        from nofluke.cli.output import wait_with_progress
        from nofluke.engine.request import RunRequest
        from nofluke.features.versions.collect.command import collect_baseline

        request = RunRequest(suite, store, flags.overridden_by(RunFlags(targets=(target,) if target else ())))
        lines = wait_with_progress(lambda listener: collect_baseline(request, output, listener))
    else:
        from nofluke.features.versions.save_baseline import write_baseline

        path, snapshot, warnings = write_baseline(run, target, output, suite, store)
        wrote = f"Wrote {path} from run {snapshot.run}. Commit it, and name it under `baseline: {{file: …}}`."
        lines = [wrote, *warnings]
    print("\n".join(map(one_line, lines)))


@app.command()
def history(
    case: Annotated[str | None, typer.Argument(metavar="[CASE]", help="Only this case.")] = None,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="How many entries.")] = 30,
    target: OneTarget = None,
    suite: SuiteOption = None,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Show the suite's and each case's rate over time."""
    from nofluke.cli.output import deliver_listing
    from nofluke.features.versions.history import history
    from nofluke.features.versions.render import history_lines

    case, suite = run_or_suite(case, suite)  # as with a run, the argument may be a suite's path
    suite_history = history(case, target, last, suite, store)
    deliver_listing(suite_history, history_lines(suite_history), json)


@app.command()
def noise(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    runs: Annotated[int, typer.Option(metavar="N", help="How many times to run the suite.")] = 5,
    target: Targets = None,
    repeats: Repeats = None,
    profile: Profile = None,
    concurrency: Concurrency = None,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Measure how far the figures move with nothing changed."""
    from nofluke.cli.output import deliver_listing, wait_with_progress
    from nofluke.core.run_flags import RunFlags
    from nofluke.engine.request import RunRequest
    from nofluke.features.versions.noise import measure_noise
    from nofluke.features.versions.render import noise_lines

    suite = one_suite(suite, suite_option)
    flags = RunFlags(profile=profile, targets=tuple(target or ()), repeats=repeats, concurrency=concurrency)
    request = RunRequest(suite, store, flags)
    measured = wait_with_progress(lambda listener: measure_noise(request, runs, listener), [json])
    deliver_listing(measured, noise_lines(measured), json)
