"""The command `nofluke publish`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def publish(
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For GitHub's job summary and comment.")
    ] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="To alert NOFLUKE_WEBHOOK on drift.")
    ] = None,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="Each name keeps one comment.")
    ] = "nofluke",
) -> None:
    """Take a run's reports to the pull request and to a webhook."""
    import asyncio

    from nofluke.features.publish.destinations import publish
    from nofluke.render.printable import one_line

    for line in asyncio.run(publish(markdown, json, name)):
        print(one_line(line))
