"""Puts the commands together as `nofluke`.

To add a command, write a file under `commands/`, list it in `_FILES`, and put the
command's name in `TASKS`.
"""

import importlib
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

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
# Each file of `commands/`, with its commands.
_FILES = {
    "init": "init",
    "tries": "try",
    "run": "run recheck",
    "view": "view",
    "plan": "plan",
    "stored_runs": "show report dismiss",
    "versions": "compare baseline history noise",
    "choose": "choose",
    "cases": "cases",
    "mutate": "mutate",
    "calibration": "judge",
    "recordings": "recordings",
    "promptfoo": "convert",
    "schema": "schema",
    "canary": "canary",
    "grants": "grant",
    "publish": "publish",
    "scan": "assess",
    "mcp_server": "mcp",
    "maintenance": "export import prune migrate",
}
_GROUPS = ("cases", "judge", "recordings")  # their files' commands go under this word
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


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"nofluke {version('nofluke')}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass  # it only declares --version, whose callback does the work


def build_app(command: str | None = None) -> typer.Typer:
    """The program. Given the name of a command, it has only that command's file, and so starts sooner."""
    app = typer.Typer(
        cls=_HelpByTask,
        help="Test an AI feature whose output changes on every run, and decide whether it ships.",
        epilog="Exit codes: 0 ship, 1 hold, 2 bad input, 3 inconclusive, 4 canary, 5 could not finish.",
        no_args_is_help=True,
        rich_markup_mode=None,  # plain help, which is drawn by the methods above
        pretty_exceptions_enable=False,  # `process.invoke` reports errors, with secrets hidden
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_global_options)
    named_files = [file for file, names in _FILES.items() if command in names.split()]
    for file in named_files or _FILES:
        commands = importlib.import_module(f"nofluke.cli.commands.{file}").app
        if _FILES[file] in _GROUPS:
            app.add_typer(commands, name=_FILES[file])
        else:
            app.add_typer(commands)
    return app
