"""The commands that a report or a try tells the user to type next."""

import shlex

from nofluke.core.run import Run
from nofluke.core.run_end import RunEnd
from nofluke.core.run_flags import RunFlags


def more_command(run: Run, end: RunEnd) -> str | None:
    """The command that makes the calls of the run's forecast, or None if they are unlikely to help."""
    if end.forecast is None or end.forecast.is_unlikely_to_help:
        return None
    words = ["nofluke", "run", *_suite_argument(run.flags), *_store_option(run.flags)]
    return shlex.join([*words, "--more", str(end.forecast.calls), *end.report_flags])


def run_command(flags: RunFlags, *options: str, record: bool = False) -> str:
    """`nofluke run` for a new run of the same cases and targets. `record` records where that run replayed."""
    words = ["nofluke", "run", *_suite_argument(flags)]
    if flags.holdout:
        words.append("--holdout")
    if flags.replay:
        words.append("--record" if record else "--replay")
    if flags.profile is not None:
        words += ["--profile", flags.profile]
    for target in flags.targets:
        words += ["--target", target]
    return shlex.join([*words, *_store_option(flags), *options])


def resume_command(flags: RunFlags) -> str:
    """`nofluke run --resume`, which takes the other flags from the stored run."""
    return shlex.join(["nofluke", "run", *_suite_argument(flags), *_store_option(flags), "--resume"])


def command_line(flags: RunFlags, *words: str) -> str:
    """Any command but `run`. These take the suite as an option."""
    suite_option = [] if flags.suite is None else ["--suite", flags.suite]
    return shlex.join(["nofluke", *words, *suite_option, *_store_option(flags)])


def _suite_argument(flags: RunFlags) -> list[str]:
    return [] if flags.suite is None else [flags.suite]


def _store_option(flags: RunFlags) -> list[str]:
    return [] if flags.store is None else ["--store", flags.store]
