"""Where failed trials went wrong, and what trials left untested."""

from collections import Counter
from collections.abc import Iterator, Sequence

from nofluke.core.check import Check
from nofluke.core.gate import CaseSample
from nofluke.core.run import CheckRecord
from nofluke.core.trial import Outcome
from nofluke.core.units import counted, listed

STAGES = ("retrieval", "actions", "answer", "other")


def stage_of(check: CheckRecord) -> str:
    kind = Check.installed(check.kind)
    return kind.stage if kind else Check.stage


def at_fault(samples: Sequence[CaseSample]) -> dict[str, int]:
    """A wrong document explains what follows from it, so each trial counts at its first stage."""
    counts: Counter[str] = Counter()
    if all(
        stage_of(check) in ("answer", "other")
        for check in {c for sample in samples for c in sample.case.checks}
    ):
        return {}
    for sample in samples:
        stages = {check.name: stage_of(check) for check in sample.case.checks}
        for trial in sample.trials:
            failed = [
                stages[name]
                for name, found in trial.outcomes.items()
                if found is Outcome.FAIL and name in stages
            ]
            counts.update([min(failed, key=STAGES.index)] if failed else [])
    checked = {stage_of(check) for sample in samples for check in sample.case.checks}
    return {stage: counts[stage] for stage in STAGES if stage in checked}


def gaps(target: str, samples: Sequence[CaseSample]) -> Iterator[str]:
    found: dict[str, Counter[str]] = {}
    for sample in samples:
        for trial in sample.trials:
            if trial.gap:
                found.setdefault("a trial was incomplete" if sample.case.holdout else trial.gap, Counter())[
                    sample.case.label
                ] += 1
    for gap, cases in found.items():
        yield f"{target}: in {counted(cases.total(), 'trial')} of {listed(list(cases), 3)}, {gap}."
