"""The command `nofluke assess`."""

from pathlib import Path
from typing import Annotated

import typer

from nofluke.cli.options import (
    Json,
)

app = typer.Typer()


@app.command()
def assess(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The project.")] = Path(), json: Json = None
) -> None:
    """List a project's AI parts, and which have evidence. It only reads."""
    from nofluke.cli.output import deliver_listing
    from nofluke.features.scan.project import assess
    from nofluke.features.scan.render import assessment_lines

    assessment = assess(folder)
    deliver_listing(assessment, assessment_lines(assessment), json)
