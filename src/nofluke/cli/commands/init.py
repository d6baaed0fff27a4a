"""The command `nofluke init`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(),
    template: Annotated[
        str | None, typer.Option(metavar="NAME", help="classifier, rag, agent or conversation.")
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Make cases of real inputs.")
    ] = None,
    ci: Annotated[
        str | None, typer.Option("--ci", metavar="NAME", help="Write a workflow: github or gitlab.")
    ] = None,
    agent: Annotated[
        bool, typer.Option("--agent", help="Write a skill for Claude Code, Codex and Cursor.")
    ] = False,
) -> None:
    """Write a starter suite that runs at once, with no key."""
    import shlex

    from nofluke.features.init.new_project import init

    written, notes = init(folder, template, inputs, ci, agent=agent)
    print(f"Wrote {', '.join(map(str, written))}.")
    for note in notes:
        print(note)
    if any(path.name == "nofluke.yaml" for path in written):
        command = ["nofluke", "run"]
        if folder != Path():
            command.append(str(folder))
        print(f"Next: {shlex.join(command)}")
