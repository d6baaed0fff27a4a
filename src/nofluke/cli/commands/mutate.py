"""The command `nofluke mutate`."""

from typing import Annotated

import typer

from nofluke.cli.options import Json, Profile, RunName, StoreOption, SuiteOption, run_or_suite

app = typer.Typer()

Require = Annotated[bool, typer.Option("--require", help="Exit 1 if a broken version would still ship.")]
Allow = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A mutant that is meant to survive, under --require; repeatable."),
]


@app.command()
def mutate(
    run: RunName = None,
    require: Require = False,
    allow: Allow = None,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Spoil stored answers, to see which broken versions would still ship."""
    from nofluke.cli.output import deliver_listing, wait_with_progress
    from nofluke.core.run_flags import RunFlags
    from nofluke.engine.request import RunRequest
    from nofluke.features.mutation.command import exit_code_if_required, mutate
    from nofluke.render.mutation_lines import mutation_lines

    run, suite = run_or_suite(run, suite)
    request = RunRequest(suite, store, RunFlags(profile=profile))
    report = wait_with_progress(lambda listener: mutate(run, request, listener, allow or ()), [json])
    deliver_listing(report, mutation_lines(report), json)
    if require:
        raise typer.Exit(exit_code_if_required(report))
