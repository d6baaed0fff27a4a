"""`nofluke cases …`"""

from pathlib import Path
from typing import Annotated

import typer

from nofluke.cli.options import SuiteArgument

app = typer.Typer(help="Grow a suite's cases.", no_args_is_help=True)


@app.command()
def suggest(
    suite: SuiteArgument = None,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:MODEL", help="By default, the suite's judge.")
    ] = None,
    count: Annotated[
        int, typer.Option("--count", "-n", metavar="N", min=1, max=1000, help="How many to propose.")
    ] = 20,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A new YAML file.")] = Path(
        "suggested-cases.yaml"
    ),
) -> None:
    """Have a model propose paraphrases and edge cases."""
    from nofluke.cli.output import wait_with_progress
    from nofluke.core.units import counted
    from nofluke.workflows.suggest import suggest_cases

    written = wait_with_progress(lambda listener: suggest_cases(suite, model, count, output, listener), [])
    print(f"Wrote {counted(written, 'model-written case')} to {output}.")
    print("List it under `cases:`. A case runs once a person puts their name under its `accepted_by`.")
