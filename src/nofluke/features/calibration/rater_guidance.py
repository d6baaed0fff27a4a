"""What the judge is told besides the criterion, so that a person who labels is told the same.

It is read from today's suite and not from the labels file, since today's judge is the one to be calibrated.
"""

from collections import defaultdict
from typing import NamedTuple

from nofluke.checks.judges.base import JudgeCheck
from nofluke.core.judge import label_name
from nofluke.features.calibration.suite import JudgedSuite
from nofluke.readers.labels import Item


class Guidance(NamedTuple):
    """The product's task, and the examples of a criterion in one wording."""

    task: str = ""
    wording: str = ""
    pass_examples: tuple[str, ...] = ()
    fail_examples: tuple[str, ...] = ()


class RaterGuidance:
    """The guidance for each criterion of a suite. Templates can make it differ from case to case."""

    def __init__(self, suite: JudgedSuite) -> None:
        self._secrets = suite.workspace.secrets
        self._by_criterion: dict[str, dict[str, Guidance]] = defaultdict(dict)  # and then by case id
        of_checks: dict[tuple[int, str], Guidance] = {}  # most cases share their checks
        for case_id, ready in suite.prepared.cases.items():
            for record in ready.judge_records:
                check = ready.judges[record.name]
                key = (id(check), record.criterion)
                if key not in of_checks:
                    of_checks[key] = self._guidance_in(check, record.criterion)
                self._by_criterion[label_name(record.group, record.criterion)][case_id] = of_checks[key]

    def _guidance_in(self, check: JudgeCheck, key: str) -> Guidance:
        hide = self._secrets.hide
        return Guidance(
            task=hide(check.task or ""),
            wording=hide(check.criteria[key]),
            pass_examples=tuple(map(hide, check.criterion_examples(key, passing=True))),
            fail_examples=tuple(map(hide, check.criterion_examples(key, passing=False))),
        )

    def for_item(self, item: Item) -> Guidance:
        """The item's guidance, which is empty where the suite no longer says what it would be."""
        by_case = self._by_criterion.get(item.criterion, {})
        guidance = by_case.get(str(item.case.get("id")))
        if guidance is None:
            # Its case is gone, or a person wrote it. Another case's serves only if all have the same.
            distinct = set(by_case.values())
            guidance = distinct.pop() if len(distinct) == 1 else Guidance()
        if guidance.wording != item.wording:
            return Guidance(task=guidance.task)  # the examples are of another wording
        return guidance
