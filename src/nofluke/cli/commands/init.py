"""The command `nofluke init`."""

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

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write it.")] = Path(),
    template: Annotated[
        str | None, typer.Option(metavar="NAME", help="classifier, rag, agent or conversation.")
    ] = None,
    source: SourceOption = None,
    prompt: PromptOption = None,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:MODEL", help="Drafts from documents and the prompt.")
    ] = None,
    base_url: BaseUrlOption = None,
    count: Annotated[
        int | None,
        typer.Option(
            "--count",
            "-n",
            metavar="N",
            min=1,
            max=MOST_DRAFTED,
            help="The most questions from documents (20) and cases from logs (50).",
        ),
    ] = None,
    ci: Annotated[
        str | None, typer.Option("--ci", metavar="NAME", help="Write a workflow: github or gitlab.")
    ] = None,
    agent: Annotated[
        bool, typer.Option("--agent", help="Write a skill for Claude Code, Codex and Cursor.")
    ] = False,
) -> None:
    """Write a starter suite, or draft one from your documents, prompt or logs."""
    import shlex

    from nofluke.core.errors import SuiteError
    from nofluke.features.drafting.request import DraftRequest
    from nofluke.features.drafting.result import Draft
    from nofluke.features.init.new_project import init
    from nofluke.suitefile.new_files import NewFiles

    is_drafted = bool(source or prompt)
    if (model or base_url or count) and not is_drafted:
        raise SuiteError("say what to draft from: --from PATH, --prompt FILE or both")
    draft = Draft()

    def drafted_files() -> NewFiles:
        from nofluke.cli.output import wait_with_progress
        from nofluke.features.drafting.new_suite import draft_suite

        nonlocal draft
        request = DraftRequest(source, prompt, model, base_url, count)
        files, draft = wait_with_progress(lambda listener: draft_suite(folder, request, listener))
        return files

    written, notes = init(folder, template, drafted_files if is_drafted else None, ci, agent=agent)
    print_notes([f"Wrote {', '.join(map(str, written))}.", *notes])
    place = [] if folder == Path() else [str(folder)]
    if draft.awaits_acceptance:
        suite = f" --suite {shlex.join(place)}" if place else ""
        print("What the model wrote gates nothing until a person accepts it. Read it first.")
        print(f"Next: nofluke cases accept --all --by NAME{suite}")
        profile = ["--profile", draft.first_profile] if draft.first_profile else []
        print(f"Then: {shlex.join(['nofluke', 'run', *place, *profile])}")
    elif any(path.name == "nofluke.yaml" for path in written):
        print(f"Next: {shlex.join(['nofluke', 'run', *place])}")
    stop_if_unfinished(draft.stopped)
