"""A weighted mean of other checks, declared under `scores:`."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import Field, field_validator

from nofluke.core.case import Case
from nofluke.core.places import PlacedDict, place_of
from nofluke.core.score import Score
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import Amount


class Composite(Score):
    needs = Evidence.NOTHING

    weights: dict[str, Amount] = Field(description="A weight for each score or check, by name.")

    @classmethod
    def title(cls) -> str:
        return "a score"

    @classmethod
    def declared(cls, name: str, entry: Any, place: str | None) -> "Composite":
        """From the weights alone, or from a mapping that has them under `weights` beside a limit."""
        spelled_out = isinstance(entry, Mapping) and "weights" in entry
        options = PlacedDict(entry if spelled_out else {"weights": entry}, place_of(entry) or place)
        options["name"] = name
        return cls.build(options)

    @field_validator("weights")
    @classmethod
    def _all_count(cls, weights: dict[str, float]) -> dict[str, float]:
        if not weights or not all(isinstance(weight, float) and weight > 0 for weight in weights.values()):
            raise ValueError("give each part a weight above 0, like {relevance: 80%, freshness: 20%}")
        return weights

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self.weights)

    def blend(self, values: Mapping[str, float]) -> float:
        total = math.fsum(weight * values[name] for name, weight in self.weights.items())
        return round(total / math.fsum(self.weights.values()), 12)

    def judge(self, case: Case, trial: Trial) -> Result:
        if absent := [name for name in self.weights if name not in trial.scores]:
            return Result.error(f"there is no score for {', '.join(absent)}")
        return self.result(self.blend(trial.scores))
