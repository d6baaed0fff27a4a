"""A weighted mean of other checks, declared under `scores:`."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import Field, field_validator

from nofluke.core.case import Case
from nofluke.core.option_types import Amount
from nofluke.core.places import PlacedDict, place_of
from nofluke.core.score import Score
from nofluke.core.trial import Evidence, Result, Trial

_DECIMALS = 12  # a mean is rounded, so that float error cannot carry it across a limit


# This has no `kind=`, since it cannot be listed under `checks:`. The name of the class takes the kind's place
# in its fingerprint, so it must not change.
class Composite(Score):
    """A score that is the weighted mean of other checks, its *parts*. A plain check counts as 1 or 0.

    The runner applies the parts first, and hands their numbers over as `trial.scores`.
    """

    needs = Evidence.NOTHING  # it reads only its parts' numbers, and each part has its own needs

    weights: dict[str, Amount] = Field(description="A weight for each score or check, by name.")

    @classmethod
    def title(cls) -> str:
        return "a score"

    @classmethod
    def declared(cls, name: str, entry: Any, place: str | None) -> "Composite":
        """The composite for an entry of `scores:`, which is the weights alone or `{weights: …, min: …}`.

        `place` is the entry's `file:line`, for messages.
        """
        has_options = isinstance(entry, Mapping) and "weights" in entry
        written = entry if has_options else {"weights": entry}
        options = PlacedDict(written, place_of(entry) or place)
        options["name"] = name
        return cls.build(options)

    @field_validator("weights")
    @classmethod
    def _require_positive_weights(cls, weights: dict[str, float]) -> dict[str, float]:
        # A weight that is no float is a template, such as "{{ weight }}". Weights must not vary by case.
        if not weights or not all(isinstance(weight, float) and weight > 0 for weight in weights.values()):
            raise ValueError("give each part a weight above 0, like {relevance: 80%, freshness: 20%}")
        return weights

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the checks that it is the mean of."""
        return tuple(self.weights)

    def weighted_mean(self, values: Mapping[str, float]) -> float:
        """The weighted mean of a value for each part."""
        total = math.fsum(weight * values[name] for name, weight in self.weights.items())
        return round(total / math.fsum(self.weights.values()), _DECIMALS)

    def judge(self, case: Case, trial: Trial) -> Result:
        unscored = [name for name in self.weights if name not in trial.scores]
        if unscored:
            return Result.error(f"there is no score for {', '.join(unscored)}", code="part_not_scored")
        return self.result(self.weighted_mean(trial.scores))
