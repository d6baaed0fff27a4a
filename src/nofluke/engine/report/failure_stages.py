"""Where failed trials went wrong: in retrieval, in the agent's actions, or in the answer."""

from collections import Counter
from collections.abc import Sequence

from nofluke.core.check import Check
from nofluke.core.gate import CaseSample
from nofluke.core.run import CheckRecord
from nofluke.core.trial import Outcome

STAGES = ("retrieval", "actions", "answer", "other")  # in the order that a trial goes through them


def stage_of(check: CheckRecord) -> str:
    """The stage that a check's kind looks at. A kind that is not installed has the default."""
    kind = Check.installed_kind(check.kind)
    return kind.stage if kind else Check.stage


def failures_by_stage(samples: Sequence[CaseSample]) -> dict[str, int]:
    """The number of failed trials for each stage that some check looks at.

    A wrong document explains what follows from it, so each trial counts only at its first failed stage.
    The result is empty if no check looks at a stage before the answer, as there is nothing to tell apart.
    """
    checks = {check for sample in samples for check in sample.case.checks}
    stage_by_check = {check: stage_of(check) for check in checks}
    checked_stages = set(stage_by_check.values())
    if checked_stages <= {"answer", "other"}:
        return {}
    counts: Counter[str] = Counter()
    for sample in samples:
        stage_by_name = {check.name: stage_by_check[check] for check in sample.case.checks}
        for trial in sample.trials:
            failed_stages = [
                stage for name, stage in stage_by_name.items() if trial.outcomes.get(name) is Outcome.FAIL
            ]
            if failed_stages:
                counts[min(failed_stages, key=STAGES.index)] += 1
    return {stage: counts[stage] for stage in STAGES if stage in checked_stages}
