"""Warnings that a target's answers make its results weaker than they look."""

from collections.abc import Iterator, Sequence

from nofluke.core.gate import CaseSample
from nofluke.core.returned_data import UNREAD_OBJECT
from nofluke.core.run import TargetRecord
from nofluke.core.trial import Status
from nofluke.core.units import counted
from nofluke.engine.report.dependence import Dependence


def answer_warnings(
    target: TargetRecord, samples: Sequence[CaseSample], dependence: Dependence | None
) -> Iterator[str]:
    """Warnings of answers that depend on each other, never vary, were not read, were cut off or are empty."""
    answers = [trial for sample in samples for trial in sample.trials if trial.status is Status.ANSWERED]
    if dependence:
        yield (
            f"{target.name}: {dependence.sign}. So the trials are not independent, and the intervals are "
            f"too narrow. {dependence.fix}"
        )
    elif target.live and answers and _repeats_never_vary(samples):
        # Nothing else points to a cache, so the target may just be deterministic.
        yield (
            f"{target.name}: all repeats of each case are identical. If a fixed seed or a cache does that "
            "here but not in production, the intervals are too narrow."
        )
    gaps = dict.fromkeys(answer.gap for answer in answers if answer.gap)
    if unread := next((gap for gap in gaps if gap.endswith(UNREAD_OBJECT)), None):
        yield f"{target.name}: {unread}."
    if cut_off := sum(answer.cut_off for answer in answers):
        yield f"{target.name}: {counted(cut_off, 'answer was', 'answers were')} cut off at the token limit."
    if blank := sum(answer.is_blank for answer in answers):
        yield (
            f"{target.name}: {counted(blank, 'answer was', 'answers were')} empty or null, "
            "which a negative check passes."
        )


def _repeats_never_vary(samples: Sequence[CaseSample]) -> bool:
    """Whether most cases were repeated, and each of those gave the same output every time."""
    repeated = [sample for sample in samples if len(sample.trials) > 1]
    if len(repeated) <= len(samples) / 2:
        return False
    return all(len({trial.output_hash for trial in sample.trials}) == 1 for sample in repeated)
