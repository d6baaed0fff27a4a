"""What `min_mean` and `max_drop` share: the `score` option, and parts of their reasons."""

from collections.abc import Sequence

from pydantic import Field, model_validator

from nofluke.core.gate import CaseSample
from nofluke.core.gate_abilities import EarlyStoppingGate, ForecastingGate
from nofluke.core.moments import Moments
from nofluke.core.option_types import Label
from nofluke.core.units import counted
from nofluke.gates.measures import TOO_FEW_CASES
from nofluke.stats.intervals import FEWEST_CASES_FOR_T

_BASIS_NOTES = {"suite": "", "traffic": " for inputs like these", "observed": ", on the counted figure alone"}


class ScoreGate(EarlyStoppingGate, ForecastingGate):
    """The base of the gates that can read a named score."""

    score: Label | None = Field(None, description="The name of a score.")

    @model_validator(mode="after")
    def _reads_one_thing(self) -> "ScoreGate":
        if self.checks and (self.score or self.gate_traits.needs_score):
            raise ValueError("a gate on a score reads no other checks. Use `score:` without `checks:`")
        return self

    def _closing_notes(self, moments: Sequence[Moments]) -> str:
        """The end of a reason: how many trials had no score, and what the verdict speaks about."""
        missing = sum(case.missing for case in moments)
        missing_note = f"; no evidence from {counted(missing, 'trial')}" if missing else ""
        return missing_note + _BASIS_NOTES[self.basis]

    def _too_few_cases(self, samples: Sequence[CaseSample]) -> str | None:
        """Why a score with no range could get no interval from these cases, or None if it could."""
        if self.basis == "observed" or len(samples) >= FEWEST_CASES_FOR_T:
            return None
        return TOO_FEW_CASES
