"""The command `nofluke convert`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def convert(
    config: Annotated[Path, typer.Argument(help="A promptfoo configuration.")] = Path("promptfooconfig.yaml"),
) -> None:
    """Write a promptfoo configuration as nofluke.yaml, beside it."""
    from nofluke.core.units import counted
    from nofluke.features.promptfoo.convert import convert
    from nofluke.render.printable import one_line

    result = convert(config)
    print(
        f"Wrote {', '.join(map(str, result.written))}: {counted(result.targets, 'target')} and "
        f"{counted(result.cases, 'case')}."
    )
    blanks = [f"{result.written[0]}:{line}, for {provider}" for line, provider in result.blanks.items()]
    sections = {
        "There is no such provider here. Before a run, write provider:model in place of FILL_IN at": blanks,
        "Not carried over. Each is a `todo` check, which cannot pass until you replace it": result.missing,
        "Different here": result.notes,
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}:")
            for line in lines:
                print(f"  - {one_line(line)}")
