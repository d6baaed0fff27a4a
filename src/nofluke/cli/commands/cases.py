"""The commands `nofluke cases add`, `suggest`, `accept` and `reject`."""

from pathlib import Path
from typing import Annotated

import typer

from nofluke.cli.drafting import (
    MOST_DRAFTED,
    BaseUrlOption,
    PromptOption,
    SourceOption,
    print_notes,
    stop_if_unfinished,
)
from nofluke.cli.options import Json, StoreOption, SuiteArgument, SuiteOption, one_suite

app = typer.Typer(help="Grow a suite's cases.", no_args_is_help=True)

DEFAULT_SUGGESTIONS = Path("suggested-cases.yaml")
_HOW_TO_ACCEPT = (
    "List it under `cases:`. A model-written case runs once a person has read and accepted it: "
    "nofluke cases accept --all --by NAME"
)


@app.command()
def add(
    text: Annotated[str | None, typer.Argument(metavar="[INPUT]", help="An input to add.")] = None,
    expected: Annotated[str | None, typer.Option(metavar="TEXT", help="The right answer.")] = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="Add this run's failures; or `latest`.")
    ] = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="Add this one trial's case.")] = None,
    canary: Annotated[bool, typer.Option("--canary", help="Add the latest canary's failures.")] = False,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Tag them; repeatable.")
    ] = None,
    blocker: Annotated[
        bool, typer.Option("--blocker", help="One failure on them holds the release.")
    ] = False,
    holdout: Annotated[bool, typer.Option("--holdout", help="Hold them back from tuning.")] = False,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The file to add to. By default, the suite's cases.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be added and what it lacks; write nothing.")
    ] = False,
    suite: SuiteOption = None,
    store: StoreOption = None,
) -> None:
    """Add an input, a stored trial, or the failures of a run or a canary."""
    from nofluke.cli.case_prompts import can_ask, with_values_asked_for
    from nofluke.cli.output import wait_with_progress
    from nofluke.features.cases.add import add_cases, preview_cases
    from nofluke.features.cases.request import AddRequest
    from nofluke.render.printable import one_line

    request = AddRequest(
        input=text,
        run=run,
        case=case,
        canary=canary,
        expected=expected,
        tags=tag or (),
        blocker=blocker,
        holdout=holdout,
        to=to,
    )
    if dry_run:
        preview = wait_with_progress(lambda listener: preview_cases(suite, store, request, listener))
        print(*map(one_line, preview.lines()), sep="\n")
        return
    if can_ask():
        request = with_values_asked_for(suite, store, request)
    added = wait_with_progress(lambda listener: add_cases(suite, store, request, listener))
    print(added.described)


@app.command()
def suggest(
    suite: SuiteArgument = None,
    suite_option: SuiteOption = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="PROVIDER:MODEL", help="Writes the cases. By default, the suite's judge."),
    ] = None,
    source: SourceOption = None,
    prompt: PromptOption = None,
    base_url: BaseUrlOption = None,
    size: Annotated[
        int | None,
        typer.Option(
            "--count",
            "--size",
            "-n",
            metavar="N",
            min=1,
            max=MOST_DRAFTED,
            help="How many to propose: 20, or 50 from logs.",
        ),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A new YAML file.")
    ] = DEFAULT_SUGGESTIONS,
) -> None:
    """Draft more cases: paraphrases, or from documents, a prompt or logs."""
    from nofluke.cli.output import wait_with_progress
    from nofluke.core.units import counted
    from nofluke.features.drafting.more_cases import draft_cases
    from nofluke.features.drafting.paraphrases import suggest_paraphrases
    from nofluke.features.drafting.request import DraftRequest

    suite = one_suite(suite, suite_option)
    request = DraftRequest(source, prompt, model, base_url, size)
    if not (source or prompt):
        written = wait_with_progress(lambda listener: suggest_paraphrases(suite, request, output, listener))
        print(f"Wrote {counted(written, 'model-written case')} to {output}.")
        print(_HOW_TO_ACCEPT)
        return
    draft = wait_with_progress(lambda listener: draft_cases(suite, request, output, listener))
    print_notes([f"Wrote {counted(len(draft.cases), 'case')} to {output}.", *draft.notes])
    print(_HOW_TO_ACCEPT if draft.written_cases else "List it under `cases:`.")
    stop_if_unfinished(draft.stopped)


_Ids = Annotated[
    list[str] | None, typer.Argument(metavar="[ID]...", help="Cases and checks, as the listing names them.")
]
_All = Annotated[bool, typer.Option("--all", help="Everything that waits.")]
_OtherFiles = Annotated[
    list[Path] | None,
    typer.Option("--file", metavar="FILE", help="Cases that the suite does not list yet; repeatable."),
]


@app.command()
def accept(
    ids: _Ids = None,
    everything: _All = False,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who accepts. By default, git's user.name.")
    ] = None,
    files: _OtherFiles = None,
    suite: SuiteOption = None,
    json: Json = None,
) -> None:
    """Accept cases and checks that a model wrote. With no ids and no --all, list them."""
    from nofluke.cli.acceptance import list_or_decide
    from nofluke.features.cases.acceptance.decide import Decision

    decision = Decision(accepts=True, ids=ids or (), takes_all=everything, person=by, files=files or ())
    list_or_decide(suite, decision, json)


@app.command()
def reject(
    ids: _Ids = None,
    everything: _All = False,
    files: _OtherFiles = None,
    suite: SuiteOption = None,
    json: Json = None,
) -> None:
    """Delete cases and checks that a model wrote and nobody has accepted."""
    from nofluke.cli.acceptance import list_or_decide
    from nofluke.features.cases.acceptance.decide import Decision

    list_or_decide(
        suite, Decision(accepts=False, ids=ids or (), takes_all=everything, files=files or ()), json
    )
