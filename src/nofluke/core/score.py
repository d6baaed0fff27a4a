"""The base class of checks that measure a number. With a limit, they also pass or fail."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.option_types import Amount, Number, Percentage
from nofluke.core.trial import Result
from nofluke.core.workspace import Workspace


def _require_a_pair(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("write [lowest, highest]")
    return value


def _require_lowest_first(ends: tuple[float, float]) -> tuple[float, float]:
    lowest, highest = ends
    if lowest >= highest:
        raise ValueError("write [lowest, highest]")
    return ends


Range = Annotated[
    tuple[Number, Number],
    BeforeValidator(_require_a_pair),
    AfterValidator(_require_lowest_first),
    WithJsonSchema({"type": "array"}),
]


def refuse_percentages(score_range: tuple[float, float] | None, *limits: float | None) -> None:
    """Raises SuiteError for a limit written with % on a score that does not run from 0 to 1.

    80% is read as 0.8, which nearly every score from 0 to 100 would meet.
    """
    if not score_range or score_range == (0, 1):
        return
    if any(isinstance(limit, Percentage) for limit in limits):
        lowest, highest = score_range
        raise SuiteError(
            f"this score runs from {lowest:g} to {highest:g}. Write the limit in its own units, without %"
        )


class Score(Check):
    """A new kind writes `judge`, and returns `self.result(number)`. Gates take higher as better.

    Example:
        class WordCount(Score, kind="word_count"):
            def judge(self, case: Case, trial: Trial) -> Result:
                return self.result(len(trial.text.split()), "the number of words is")
    """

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
        """Refuses limits that could never fail. A kind that overrides this calls it too."""
        refuse_percentages(self.score_range, self.min, self.max)
        if self.blocker and not self.gives_verdict:
            raise SuiteError(
                "a score with no limit cannot fail, so it cannot be a blocker. Add `min:` or `max:`"
            )
        if self.score_range and self.gives_verdict:
            lowest, highest = self.score_range
            if not self._broken_limit(lowest) and not self._broken_limit(highest):
                raise SuiteError(
                    f"every score from {lowest:g} to {highest:g} meets this limit, so it cannot fail"
                )

    def result(self, score: float, about: str = "scored") -> Result:
        """The result for a number. `about` is the words before it in the reason, like "similarity is"."""
        if score_range := self.score_range:
            lowest, highest = score_range
            # Intervals are computed from the range, so a number outside it must not be counted.
            if not lowest <= score <= highest:
                reason = f"{about} {score:g}, outside its range of {lowest:g} to {highest:g}"
                return Result.error(reason, code="score_out_of_range")
        limits = []
        if self.min is not None:
            limits.append(f"min {self.min:g}")
        if self.max is not None:
            limits.append(f"max {self.max:g}")
        reason = f"{about} {score:.6g}"
        if limits:
            reason += f" ({', '.join(limits)})"
        code = self._broken_limit(score)
        return Result.of(not code, reason, code=code, score=score)

    def _broken_limit(self, score: float) -> str:
        """The reason code for the limit that a score breaks, or "" if it breaks none."""
        # Written with `not`, so that NaN breaks any limit.
        if self.min is not None and not score >= self.min:
            return "score_too_low"
        if self.max is not None and not score <= self.max:
            return "score_too_high"
        return ""
