"""The pass rate of one judged criterion, corrected for the judge's errors.

Labels on a random sample show how often the judge passes what people fail, and the reverse. From those,
`stats/correction.py` estimates the rate that people would have given. This module chooses the labels (this
run's if it has enough, and otherwise those of earlier runs) and then adds back the trials that the judge
never decided, such as crashes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nofluke.core.gate import CaseSample
from nofluke.core.judge import Confusion, JudgeRecord
from nofluke.core.target_report import CorrectedRate
from nofluke.core.trial import Outcome
from nofluke.stats.correction import Corrected, by_other_labels, by_own_labels, independent_share
from nofluke.stats.intervals import clopper_pearson

MOSTLY_LABELLED = 0.9  # below this, the rows that people skipped could bias a random sample
_DECIDED = (Outcome.PASS, Outcome.FAIL)
_ROUNDING = 1e-9


@dataclass(slots=True)
class _Counts:
    """A run's trials, for one judged criterion."""

    judged: Counter[Outcome] = field(default_factory=Counter)  # by the judge's own verdict
    unjudged: Counter[Outcome] = field(default_factory=Counter)  # crashes and undecided trials, by outcome
    drawn: int = 0  # of the judged trials, those that were drawn at random for labelling
    labels: Confusion = field(default_factory=lambda: Confusion(0, 0, 0, 0))  # on the drawn trials
    overruled: int = 0  # the judge passed them, and a person did not


class _Correction(NamedTuple):
    """The corrected rate among the trials that the judge decided, and the labels that it rests on."""

    rate: Corrected
    labels_from: str
    labels: Confusion


def corrected_rate(
    samples: Sequence[CaseSample], tail: float, *, gating: bool, whole: bool
) -> CorrectedRate | str:
    """The corrected rate, or a phrase that says why there is none. Each sample must read one check.

    With `gating`, the verdicts of a judge without a licence are missing evidence. `whole` says that the
    samples are all the criterion's cases; the labels of other runs cannot speak for a selection of them.
    """
    judge = _only_judge(samples)
    if judge is None:
        return "a corrected rate takes one criterion of one judge"
    counts = _count_trials(samples, judge, gating=gating)
    if not counts.judged.total():
        return "no verdict of the judge counts"
    correction = _correction(samples, counts, judge, tail, whole=whole)
    if isinstance(correction, str):
        return correction
    return _over_all_trials(correction, counts, tail)


def _only_judge(samples: Sequence[CaseSample]) -> JudgeRecord | None:
    fingerprints = {
        check.judge for sample in samples for check in sample.case.checks if check.name in sample.checks
    }
    if len(fingerprints) != 1:
        return None
    return (samples[0].judges or {}).get(str(fingerprints.pop()))


def _count_trials(samples: Sequence[CaseSample], judge: JudgeRecord, *, gating: bool) -> _Counts:
    counts, drawn_numbers, labelled = _Counts(), set(judge.drawn), []
    for sample in samples:
        counts.unjudged[Outcome.ERROR] += sample.not_run
        for trial in sample.trials:
            from_judge = (trial.judge_verdicts or {}).get(sample.checks[0])
            outcome = trial.outcome(sample.checks)  # a person's label, where there is one
            if not from_judge or from_judge.verdict not in _DECIDED or (gating and outcome not in _DECIDED):
                counts.unjudged[outcome] += 1
                continue
            counts.judged[from_judge.verdict] += 1
            judge_passed = from_judge.verdict is Outcome.PASS
            if judge_passed and outcome is Outcome.FAIL:
                counts.overruled += 1
            if trial.number in drawn_numbers:
                counts.drawn += 1
                if from_judge.labelled:
                    labelled.append((outcome is Outcome.PASS, judge_passed, 1.0))
    counts.labels = Confusion.of(labelled)
    return counts


def _correction(
    samples: Sequence[CaseSample], counts: _Counts, judge: JudgeRecord, tail: float, *, whole: bool
) -> _Correction | str:
    """The correction by the best labels that there are, or why none will do."""
    passed, judged = counts.judged[Outcome.PASS], counts.judged.total()
    is_mostly_labelled = counts.drawn > 0 and counts.labels.total >= MOSTLY_LABELLED * counts.drawn
    # Held-back cases are never drawn for labelling, so with them the draw is no sample of the whole run.
    if is_mostly_labelled and not any(sample.case.holdout for sample in samples):
        return _Correction(by_own_labels(passed, judged, counts.labels, tail), "this run", counts.labels)
    if counts.labels.total and not is_mostly_labelled:
        unlabelled = counts.drawn - round(counts.labels.total)
        return f"{unlabelled} of the {counts.drawn} trials drawn from this run have no label yet"

    earlier_labels = Confusion(*judge.sampled) if judge.sampled else None
    if not whole or earlier_labels is None or not earlier_labels.total:
        return "a corrected rate takes labels on a random sample, from `nofluke judge sample`"
    # Trials that repeat an output share the judge's error on it, so each is worth less than a whole trial.
    repeats_of_output = Counter(
        (sample.case.id, trial.output_hash)
        for sample in samples
        for trial in sample.trials
        if trial.judge_verdicts
    )
    worth = independent_share(list(repeats_of_output.values()))
    passed -= counts.overruled  # the earlier labels cannot know of failures that people have found since
    rate = by_other_labels(passed * worth, judged * worth, earlier_labels, tail)
    return _Correction(rate, "other runs", earlier_labels)


def _over_all_trials(correction: _Correction, counts: _Counts, tail: float) -> CorrectedRate:
    """Mixes the corrected rate of the judged trials with the plain outcomes of the rest."""
    trials = counts.judged.total() + counts.unjudged.total()
    judged_share = counts.judged.total() / trials
    passed_share = counts.unjudged[Outcome.PASS] / trials
    failed_share = counts.unjudged[Outcome.FAIL] / trials
    # The share of trials that crash or give no evidence is an estimate too, and could truly be larger.
    lost_share = 1 - judged_share - passed_share
    more_lost = 0.0
    if lost_share > _ROUNDING:
        more_lost = clopper_pearson(lost_share, trials, tail).high - lost_share
    rate = correction.rate
    return CorrectedRate(
        value=None if rate.value is None else rate.value * judged_share + passed_share,
        low=max(0.0, rate.low * (judged_share - more_lost) + passed_share),
        high=1 - (1 - rate.high) * judged_share - clopper_pearson(failed_share, trials, tail).low,
        labels_from=correction.labels_from,
        labels=round(correction.labels.total),
    )
