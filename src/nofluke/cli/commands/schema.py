"""The command `nofluke schema`."""

import typer

app = typer.Typer()


@app.command()
def schema() -> None:
    """Print the suite file's JSON Schema, for editors."""
    from nofluke.cli.output import write_stdout
    from nofluke.suitefile.schema import schema_text

    write_stdout(schema_text())
