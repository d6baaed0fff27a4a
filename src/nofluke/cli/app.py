"""Puts the commands together as `nofluke`.

To add a command, write a file under `commands/`, mount its `app` at the end of this file, and put the
command's name in `TASKS`.
"""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from nofluke.cli.commands import (
    calibration,
    canary,
    cases,
    choose,
    grants,
    init,
    maintenance,
    mcp_server,
    mutate,
    plan,
    promptfoo,
    publish,
    recordings,
    run,
    scan,
    schema,
    stored_runs,
    tries,
    versions,
    view,
)

# The headings of `nofluke --help`, each with its commands. A command that is missing here is not listed.
TASKS = {
    "Start here": "init try run view",
    "Understand a run": "plan show report recheck dismiss",
    "Compare versions": "compare choose baseline history noise",
    "Build the suite": "cases mutate judge recordings convert schema",
    "In production": "canary grant",
    "CI and coding agents": "publish assess mcp",
    "The store": "export import prune migrate",
}
_LONGEST_SUMMARY = 80  # characters of a command's one-line help


class _HelpByTask(TyperGroup):
    """A group whose help lists the commands under the headings in `TASKS`, and then the options."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))  # one column width for all the sections
        for task, names in TASKS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(_LONGEST_SUMMARY))
                for name in names.split()
            ]
            with formatter.section(task):
                formatter.write_dl(rows)
        super().format_options(ctx, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Leaves out the usual flat list, since `format_options` has listed the commands."""


app = typer.Typer(
    cls=_HelpByTask,
    help="Test an AI feature whose output changes on every run, and decide whether it ships.",
    epilog="Exit codes: 0 ship, 1 hold, 2 bad input, 3 inconclusive, 4 canary, 5 could not finish.",
    no_args_is_help=True,
    rich_markup_mode=None,  # plain help, which is drawn by the methods above
    pretty_exceptions_enable=False,  # `process.invoke` reports errors, with secrets hidden
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"nofluke {version('nofluke')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass  # it only declares --version, whose callback does the work


# Without a name, a file's commands join the top level.
app.add_typer(init.app)
app.add_typer(tries.app)
app.add_typer(run.app)
app.add_typer(view.app)
app.add_typer(plan.app)
app.add_typer(stored_runs.app)
app.add_typer(versions.app)
app.add_typer(choose.app)
app.add_typer(cases.app, name="cases")
app.add_typer(mutate.app)
app.add_typer(calibration.app, name="judge")
app.add_typer(recordings.app, name="recordings")
app.add_typer(promptfoo.app)
app.add_typer(schema.app)
app.add_typer(canary.app)
app.add_typer(grants.app)
app.add_typer(publish.app)
app.add_typer(scan.app)
app.add_typer(mcp_server.app)
app.add_typer(maintenance.app)
