"""Tells which of the cases' fields are really about their answers.

A file of recorded answers is often its own list of cases, so a column such as `passed` becomes a field of the
case. It would be the strongest pattern of all, and say nothing. A stored run does not say which fields its
checks read, and files often hold the verdict twice, so such a field is known by its values and its name.
"""

import re
from collections import defaultdict
from collections.abc import Mapping

from nofluke.core.trial import Outcome, Trial
from nofluke.core.values import as_number, yes_or_no
from nofluke.engine.report.patterns.case_fields import Column, plain_fields
from nofluke.engine.report.patterns.chosen_trials import ChosenTrials

_VERDICTS = (Outcome.PASS, Outcome.FAIL)
_NAMES_A_VERDICT = re.compile("verdict|reward", re.IGNORECASE)
_MAY_NAME_A_VERDICT = re.compile(
    "pass|fail|correct|success|result|outcome|status|score|grade|rating|judg|eval|reason", re.IGNORECASE
)


class AnswerFields:
    """Takes the chosen trials one at a time, to learn which of the columns came with the answers."""

    def __init__(self, columns: Mapping[str, Column], chosen: ChosenTrials, *, are_lost: bool) -> None:
        """With `are_lost`, as in a pruned run of recorded answers, almost any column may have."""
        self._columns, self._chosen = columns, chosen
        self._came_with_answers = set(columns) - {"expected", "tags"} if are_lost else set()
        self._differ_between_repeats: set[str] = set()

    def add(self, position: int, trial: Trial) -> None:
        if not trial.fields:
            return
        case = self._chosen.case_positions[position]
        for name, _ in plain_fields(trial.fields):
            if name in self._columns:
                self._came_with_answers.add(name)
                if case not in self._columns[name]:  # a case keeps only the fields on which its rows agree
                    self._differ_between_repeats.add(name)

    def columns_about_cases(self) -> dict[str, Column]:
        """The columns that are neither a verdict nor different from one repeat to the next."""
        return {
            name: column
            for name, column in self._columns.items()
            if name not in self._differ_between_repeats
            and not (name in self._came_with_answers and _restates_verdict(name, column, self._chosen))
        }


def _restates_verdict(name: str, column: Column, chosen: ChosenTrials) -> bool:
    """Whether a field that came with the answers is a check's verdict or score.

    A field such as a topic is not, even if every case with one of its values fails.
    """
    if _NAMES_A_VERDICT.search(name) or _is_a_score(column, chosen):
        return True
    values = {values[0] for values in column.values()}
    looks_like_one = _MAY_NAME_A_VERDICT.search(name) or all(yes_or_no(value) is not None for value in values)
    return bool(looks_like_one) and _settles_a_check(column, chosen)


def _is_a_score(column: Column, chosen: ChosenTrials) -> bool:
    """Whether the field equals the score of one check, in every trial that has both."""
    is_equal: dict[str, bool] = {}  # by check
    for trial, case in zip(chosen.trials, chosen.case_positions, strict=True):
        if case in column:
            for check, score in trial.scores.items():
                if is_equal.get(check, True):
                    is_equal[check] = score == as_number(column[case][0])
    return any(is_equal.values())


def _settles_a_check(column: Column, chosen: ChosenTrials) -> bool:
    """Whether some check that both passes and fails has only one outcome for each value of the field.

    A case keeps only the fields on which its rows agree, so a verdict is missing from the cases that both
    pass and fail, and may have a single value in the rest.
    """
    outcomes: dict[str, dict[str, set[Outcome]]] = defaultdict(lambda: defaultdict(set))  # by check and value
    seen: dict[str, set[Outcome]] = defaultdict(set)  # by check
    for trial, case in zip(chosen.trials, chosen.case_positions, strict=True):
        for check, outcome in trial.outcomes.items():
            if outcome in _VERDICTS:
                seen[check].add(outcome)
                if case in column:
                    outcomes[check][column[case][0]].add(outcome)
    return any(
        len(seen[check]) > 1 and all(len(found) == 1 for found in by_value.values())
        for check, by_value in outcomes.items()
    )
