"""A step that a report suggests, as data, so that whatever shows it can choose by kind and not by wording."""

from enum import StrEnum
from typing import NamedTuple


class AdviceKind(StrEnum):
    """What a piece of advice asks the reader to do."""

    WATCH_CANARY = "watch_canary"
    RUN_ALL_TARGETS = "run_all_targets"
    START_AGAIN = "start_again"
    FINISH_RUN = "finish_run"
    RETRY_TRIALS = "retry_trials"
    RECORD_TOOLS = "record_tools"
    VERIFY_RECORDINGS = "verify_recordings"
    CALIBRATE_JUDGE = "calibrate_judge"
    REVIEW_VERDICTS = "review_verdicts"
    ADD_CALLS = "add_calls"
    TOO_CLOSE_TO_LIMIT = "too_close_to_limit"
    ADD_REPEATS = "add_repeats"
    ADD_BASELINE_REPEATS = "add_baseline_repeats"
    ADD_CASES = "add_cases"
    RECORD_ANSWERS = "record_answers"
    FIX_CRASHES = "fix_crashes"
    LIST_SOURCES = "list_sources"
    DISMISS_FAILURE = "dismiss_failure"
    READ_CASE = "read_case"
    RUN_ONE_TARGET = "run_one_target"
    CHOOSE_TARGET = "choose_target"


class Advice(NamedTuple):
    """One next step. Where there is a command, `text` leads up to it and has no full stop."""

    kind: AdviceKind
    text: str
    command: str | None = None  # quoted for a shell

    @property
    def sentence(self) -> str:
        """The step as `Report.next_steps` words it."""
        return f"{self.text}: {self.command}" if self.command else self.text
