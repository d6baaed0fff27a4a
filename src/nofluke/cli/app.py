"""All the commands. Each imports what it needs when it runs, so that --help is quick."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from nofluke.cli.commands import (
    calibration,
    canary,
    cases,
    grants,
    init,
    maintenance,
    mcp_server,
    plan,
    promptfoo,
    publish,
    recordings,
    run,
    scan,
    schema,
    stored_runs,
    versions,
    view,
)

TASKS = {
    "Start here": "init run view",
    "Understand a run": "plan show report recheck dismiss",
    "Compare versions": "compare baseline history noise",
    "Build the suite": "cases judge recordings convert schema",
    "In production": "canary grant",
    "CI and coding agents": "publish assess mcp",
    "The store": "export import prune migrate",
}


class _ByTask(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """The commands come first, and the options after them."""
        width = max(map(len, self.commands))
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.commands[name].get_short_help_str(80))
                        for name in names.split()
                    ]
                )
        super().format_options(ctx, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        pass


app = typer.Typer(
    cls=_ByTask,
    help="Test an AI feature whose output changes on every run, and decide whether it ships.",
    epilog="Exit codes: 0 ship, 1 hold, 2 bad input, 3 inconclusive, 4 canary, 5 could not finish.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"nofluke {version('nofluke')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


for _module in (
    init,
    run,
    view,
    plan,
    stored_runs,
    versions,
    promptfoo,
    schema,
    canary,
    grants,
    publish,
    scan,
    mcp_server,
    maintenance,
):
    app.add_typer(_module.app)
app.add_typer(calibration.app, name="judge")
app.add_typer(cases.app, name="cases")
app.add_typer(recordings.app, name="recordings")
