"""A model's vote on one criterion, and how the votes of a panel become one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.trial import Outcome


class Vote(NamedTuple):
    """What a model, or a whole panel, says of one criterion.

    An unfinished calibration keeps votes on disk by position, so a new field goes last, with a default.
    """

    outcome: Outcome
    reason: str
    confidence: float | None = None
    # For a comparison: what the model chose in the first order and in the second, such as ("A", "B").
    choices_by_order: tuple[tuple[str, str], ...] = ()
    code: str = ""  # the result's reason code, where there is more to say than the outcome

    @classmethod
    def error(cls, reason: str, code: str) -> "Vote":
        """The lack of a vote, which is missing evidence."""
        return cls(Outcome.ERROR, reason, code=code)


def combine_votes(votes: Sequence[Vote]) -> Vote:
    """The vote of a panel. It passes or fails only if every model voted, and all agree."""
    cast = [vote for vote in votes if vote.outcome is not Outcome.ERROR]
    choices_by_order = tuple(pair for vote in cast for pair in vote.choices_by_order)
    counts = Counter(vote.outcome for vote in cast)
    # A split comes before an error, since the missing vote could not undo it.
    if len(counts) > 1:
        reasons = {vote.outcome: vote.reason for vote in cast}
        sides = [f"{count} {outcome.upper()} ({reasons[outcome]})" for outcome, count in counts.items()]
        reason = f"the votes are split: {'; '.join(sides)}"
        return Vote(Outcome.UNCERTAIN, reason, None, choices_by_order, "votes_split")
    if len(cast) < len(votes):
        return next(vote for vote in votes if vote.outcome is Outcome.ERROR)
    least_confident = min(cast, key=lambda vote: vote.confidence or 0)
    return least_confident._replace(choices_by_order=choices_by_order)
