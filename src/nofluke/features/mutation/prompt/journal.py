"""A journal that keeps nothing, so that no trial of a cut prompt can reach history, blockers or labels."""

import asyncio
from collections.abc import Mapping

from nofluke.core.ledger import Observation
from nofluke.core.trial import Outcome, Result, Trial


class UnstoredJournal:
    """Gives the runner the observations that it needs, and forgets each trial."""

    def add_trial(self, trial: Trial) -> Observation:
        return Observation(0, trial.slot, trial.status, outcomes={}, scores={})

    def add_results(self, observation: Observation, results: Mapping[str, Result]) -> Observation:
        outcomes = {name: _outcome_of(result) for name, result in results.items()}
        return observation._replace(outcomes={**observation.outcomes, **outcomes})

    def trial(self, number: int) -> Trial:
        raise LookupError("only a resumed run, or a judge that compares with a baseline, reads a trial back")

    def earlier_verdict(self, number: int, judge: str, item: str) -> Result | None:
        return None

    async def keep_up(self) -> None:
        await asyncio.sleep(0)  # lets a signal in where the target never waits


def _outcome_of(result: Result) -> Outcome:
    """No release is decided here, so a judge without a licence is taken at its word, as in a try."""
    if result.ruling and result.ruling.labelled_by is None:
        return Outcome(result.ruling.verdict)
    return result.outcome
