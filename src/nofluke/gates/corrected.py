"""The pass rate of one judged criterion, corrected for the judge's errors."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.gate import CaseSample
from nofluke.core.judge import Confusion, JudgeRecord
from nofluke.core.report import CorrectedRate
from nofluke.core.trial import Outcome
from nofluke.stats.correction import by_other_labels, by_own_labels, independent_share
from nofluke.stats.intervals import clopper_pearson

MOSTLY_LABELLED = 0.9  # below this, the rows that people skipped could bias a random sample
_DECIDED = (Outcome.PASS, Outcome.FAIL)


class _Counts(NamedTuple):
    judged: Counter[Outcome]
    others: Counter[Outcome]  # crashes, and trials that the judge did not decide
    labels: Confusion
    drawn: int
    overruled: int  # the judge passed them, and a person did not


def corrected_rate(
    samples: Sequence[CaseSample], tail: float, *, gating: bool, whole: bool
) -> CorrectedRate | str:
    """The rate, or why there is none. Each sample reads one check; `whole` says that none was left out."""
    judges = {
        check.judge for sample in samples for check in sample.case.checks if check.name in sample.checks
    }
    if len(judges) != 1 or not (known := (samples[0].judges or {}).get(str(*judges))):
        return "a corrected rate takes one criterion of one judge"
    counts = _count(samples, known, gating=gating)
    passed, judged = counts.judged[Outcome.PASS], counts.judged.total()
    if not judged:
        return "no verdict of the judge counts"
    own = counts.drawn and counts.labels.total >= MOSTLY_LABELLED * counts.drawn
    if own and not any(sample.case.holdout for sample in samples):
        source, labels, found = "this run", counts.labels, by_own_labels(passed, judged, counts.labels, tail)
    elif counts.labels.total and not own:
        left = counts.drawn - round(counts.labels.total)
        return f"{left} of the {counts.drawn} trials drawn from this run have no label yet"
    elif whole and known.sampled and (labels := Confusion(*known.sampled)).total:
        outputs = Counter((s.case.id, trial.output_hash) for s in samples for trial in s.trials if trial.said)
        worth = independent_share(list(outputs.values()))
        passed -= counts.overruled  # the old labels cannot know of failures that people found since
        source, found = "other runs", by_other_labels(passed * worth, judged * worth, labels, tail)
    else:
        return "a corrected rate takes labels on a random sample, from `nofluke judge sample`"
    trials = judged + counts.others.total()
    part, passes, fails = judged / trials, *(counts.others[side] / trials for side in _DECIDED)
    lost = 1 - part - passes
    more_lost = clopper_pearson(lost, trials, tail).high - lost if lost > 1e-9 else 0.0
    return CorrectedRate(
        None if found.value is None else found.value * part + passes,
        max(0.0, found.low * (part - more_lost) + passes),
        1 - (1 - found.high) * part - clopper_pearson(fails, trials, tail).low,
        source,
        round(labels.total),
    )


def _count(samples: Sequence[CaseSample], known: JudgeRecord, *, gating: bool) -> _Counts:
    judged, others = Counter[Outcome](), Counter({Outcome.ERROR: sum(sample.not_run for sample in samples)})
    numbers, labels, drawn, overruled = set(known.drawn), [], 0, 0
    for sample in samples:
        for trial in sample.trials:
            said, outcome = (trial.said or {}).get(sample.checks[0]), trial.outcome(sample.checks)
            if said is None or said.verdict not in _DECIDED or (gating and outcome not in _DECIDED):
                others[outcome] += 1
                continue
            judged[said.verdict] += 1
            drawn += trial.number in numbers
            overruled += said.verdict is Outcome.PASS and outcome is Outcome.FAIL
            if trial.number in numbers and said.labelled:
                labels.append((outcome is Outcome.PASS, said.verdict is Outcome.PASS, 1.0))
    return _Counts(judged, others, Confusion.of(labels), drawn, overruled)
