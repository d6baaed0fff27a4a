"""Arguments and flags that several commands share, as types for their parameters.

Typer names a flag after the command's parameter, so `json: Json` gives `--json`. A switch spells its name
out, or Typer would add a `--no-…` form.
"""

from pathlib import Path
from typing import Annotated

import typer

# Which suite, run and store a command acts on.
SuiteArgument = Annotated[str | None, typer.Argument(metavar="[SUITE]", help="By default, nofluke.yaml.")]
RunName = Annotated[
    str | None,
    typer.Argument(metavar="[RUN]", help="A run's id, or its start or end. By default, the latest."),
]
SuiteOption = Annotated[str | None, typer.Option("--suite", metavar="FILE", help="The suite file.")]
StoreOption = Annotated[
    str | None,
    typer.Option(
        metavar="PLACE",
        help="A folder or postgresql://…. By default NOFLUKE_STORE, or .nofluke beside the suite.",
    ),
]

# What a run does.
Profile = Annotated[str | None, typer.Option(metavar="NAME", help="Apply one of the suite's profiles.")]
Targets = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only this target; repeatable.")]
OneTarget = Annotated[str | None, typer.Option(metavar="NAME", help="Only this target.")]
Repeats = Annotated[str | None, typer.Option(metavar="N", help="Trials of each case, or auto.")]
Concurrency = Annotated[int | None, typer.Option(metavar="N", help="Calls in flight at once.")]
Replan = Annotated[
    bool, typer.Option("--replan", help="Find new steps for a browser's goals, and show the difference.")
]
Holdout = Annotated[bool, typer.Option("--holdout", help="Run the held-back cases too.")]

# What a command shows, and where it writes it. Reports count the looks at held-back cases, since each
# makes them less of a fresh test.
Reveal = Annotated[bool, typer.Option("--reveal", help="Show held-back cases too. It counts as a look.")]
Json = Annotated[
    str | None, typer.Option(metavar="PATH", help="Write the result as JSON; - is standard output.")
]
Junit = Annotated[str | None, typer.Option(metavar="PATH", help="Write it as JUnit XML.")]
Html = Annotated[str | None, typer.Option(metavar="PATH", help="Write it as one HTML file, with its trials.")]
Markdown = Annotated[str | None, typer.Option(metavar="PATH", help="Write it as Markdown.")]
Trials = Annotated[
    str | None, typer.Option(metavar="PATH", help="Write a row for each trial, as .csv, .jsonl or .xlsx.")
]


def run_or_suite(run: str | None, suite: str | None) -> tuple[str | None, str | None]:
    """The run and the suite that were meant, since `nofluke report other.yaml` names a suite, not a run."""
    if run and not suite and _is_suite_path(run):
        return None, run
    return run, suite


def _is_suite_path(word: str) -> bool:
    return word.endswith((".yaml", ".yml")) or Path(word, "nofluke.yaml").is_file()


def one_suite(argument: str | None, option: str | None) -> str | None:
    """The suite that was named, for a command that takes it as its argument or as --suite."""
    if argument and option:
        raise typer.BadParameter("name the suite once, as the argument or with --suite")
    return argument or option
