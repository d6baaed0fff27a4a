"""The command `nofluke mutate`."""

from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from nofluke.cli.options import Json, Profile, RunName, StoreOption, SuiteOption, run_or_suite

if TYPE_CHECKING:
    from nofluke.engine.request import RunRequest

app = typer.Typer()

Require = Annotated[
    bool,
    typer.Option("--require", help="Exit 1 if a broken version would still ship, or a rule is not noticed."),
]
Allow = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A mutant that is meant to survive, under --require; repeatable."),
]
Prompt = Annotated[
    bool,
    typer.Option("--prompt", help="Call the target with each rule of its system prompt left out in turn."),
]
PromptTarget = Annotated[str | None, typer.Option(metavar="NAME", help="With --prompt, whose prompt.")]
PromptSeed = Annotated[
    int | None, typer.Option(metavar="N", help="With --prompt, fixes the order of trials.")
]
PromptConcurrency = Annotated[
    int | None, typer.Option(metavar="N", help="With --prompt, calls in flight at once.")
]
PromptHoldout = Annotated[bool, typer.Option("--holdout", help="With --prompt, run the held-back cases too.")]


@app.command()
def mutate(
    run: RunName = None,
    require: Require = False,
    allow: Allow = None,
    prompt: Prompt = False,
    target: PromptTarget = None,
    seed: PromptSeed = None,
    concurrency: PromptConcurrency = None,
    holdout: PromptHoldout = False,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
    json: Json = None,
) -> None:
    """Spoil stored answers, to see which broken versions would still ship."""
    from nofluke.cli.output import deliver_listing, listing_width, ready_for_json, wait_with_progress
    from nofluke.core.run_flags import RunFlags
    from nofluke.engine.request import RunRequest

    run, suite = run_or_suite(run, suite)
    if prompt:
        if run or allow:
            raise typer.BadParameter(
                "--prompt makes new trials and no mutants, so it takes no run or --allow. "
                "It takes no file either, since the suite's target names the prompt"
            )
        targets = () if target is None else (target,)
        flags = RunFlags(
            profile=profile, targets=targets, seed=seed, concurrency=concurrency, holdout=holdout
        )
        _leave_out_rules(RunRequest(suite, store, flags), json, require=require)
    if holdout or any(value is not None for value in (target, seed, concurrency)):
        raise typer.BadParameter("--target, --seed, --concurrency and --holdout go with --prompt")

    from nofluke.features.mutation.command import exit_code_if_required, mutate
    from nofluke.render.mutation_lines import mutation_lines

    request = RunRequest(suite, store, RunFlags(profile=profile))
    json_path = ready_for_json(json)
    report = wait_with_progress(lambda listener: mutate(run, request, listener, allow or ()), [json_path])
    deliver_listing(report, mutation_lines(report, listing_width(json_path)), json_path)
    if require:
        raise typer.Exit(exit_code_if_required(report, allow or ()))


def _leave_out_rules(request: "RunRequest", json: str | None, *, require: bool) -> NoReturn:
    from nofluke.cli.output import deliver_listing, listing_width, ready_for_json, wait_with_progress
    from nofluke.features.mutation.prompt.command import leave_out_rules
    from nofluke.render.mutation_lines import prompt_rules_lines

    json_path = ready_for_json(json)
    result = wait_with_progress(lambda listener: leave_out_rules(request, listener), [json_path])
    deliver_listing(result.report, prompt_rules_lines(result.report, listing_width(json_path)), json_path)
    raise typer.Exit(result.exit_code(require=require))
