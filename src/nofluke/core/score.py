"""Checks that measure a number. With a limit, they also pass or fail."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.trial import Result
from nofluke.core.units import Amount, Number, Percentage
from nofluke.core.workspace import Workspace


def _pair(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("write [lowest, highest]")
    return value


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("write [lowest, highest]")
    return ends


Range = Annotated[
    tuple[Number, Number], BeforeValidator(_pair), AfterValidator(_rising), WithJsonSchema({"type": "array"})
]


def refuse_percentages(ends: tuple[float, float] | None, *limits: float | None) -> None:
    if ends and ends != (0, 1) and any(isinstance(limit, Percentage) for limit in limits):
        raise SuiteError(
            f"this score runs from {ends[0]:g} to {ends[1]:g}. Write the limit in its own units, without %"
        )


class Score(Check):
    """A new kind writes `judge`, and returns `self.result(number)`. Gates take higher as better."""

    min: Amount | None = Field(None, description="A trial that scores under this fails.")
    max: Amount | None = Field(None, description="A trial that scores over this fails.")
    range: Range | None = Field(
        None, description="[lowest, highest] that the score can be, if that is known."
    )

    @property
    def gives_score(self) -> bool:
        return True

    @property
    def gives_verdict(self) -> bool:
        return self.min is not None or self.max is not None

    @property
    def score_range(self) -> tuple[float, float] | None:
        return self.range

    @property
    def lower_is_better(self) -> bool:
        return self.max is not None and self.min is None

    def prepare(self, workspace: Workspace) -> None:
        refuse_percentages(self.score_range, self.min, self.max)
        if self.blocker and not self.gives_verdict:
            raise SuiteError(
                "a score with no limit cannot fail, so it cannot be a blocker. Add `min:` or `max:`"
            )
        if self.score_range and self.gives_verdict and all(map(self._within_limits, self.score_range)):
            low, high = self.score_range
            raise SuiteError(f"every score from {low:g} to {high:g} meets this limit, so it cannot fail")

    def _within_limits(self, score: float) -> bool:
        return (self.min is None or score >= self.min) and (self.max is None or score <= self.max)

    def result(self, score: float, about: str = "scored") -> Result:
        if (ends := self.score_range) and not ends[0] <= score <= ends[1]:
            return Result.error(f"{about} {score:g}, outside its range of {ends[0]:g} to {ends[1]:g}")
        limits = [
            f"{word} {limit:g}" for word, limit in (("min", self.min), ("max", self.max)) if limit is not None
        ]
        reason = f"{about} {score:.6g}" + (f" ({', '.join(limits)})" if limits else "")
        return Result.of(self._within_limits(score), reason, score=score)
