"""The parts of `Check` that few kinds override. Each has the default that suits an ordinary check.

Plugins override these by name, so none may be renamed. A new fact about checks does not belong here: make it
a field of `CheckTraits`.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from nofluke.core.check_traits import CheckTraits
from nofluke.core.declared_check import DeclaredCheck
from nofluke.core.templates import Escape


class CheckHooks(DeclaredCheck):
    """The base of `Check` that holds its rarely used declarations. Subclass `Check`, not this."""

    # Applied to a case's data where a template puts it inside the text of the check's value.
    escape: ClassVar[Escape | None] = None
    # False where `judge` ignores its case, so that a canary need not build one for each request.
    reads_case: ClassVar[bool] = True
    # Where the report says that a failing trial went wrong: retrieval, actions, answer or other.
    stage: ClassVar[str] = "answer"

    @property
    def check_traits(self) -> CheckTraits:
        """What a run must know to treat an unusual check rightly."""
        return CheckTraits(is_upper_limit=self.kind.startswith("max_"))

    # ---- Judges override these.

    # True only of a `JudgeCheck`, whose verdicts come from a model and not from `judge`.
    is_judge_check: ClassVar[bool] = False

    @property
    def value_in_name(self) -> Any:
        """What a default name shows of the check's value, to tell it from others of its kind."""
        return next(iter(self.entry().values()))

    # ---- Numbers. `Score` sets most of these from its options.

    @property
    def gives_verdict(self) -> bool:
        """Whether it passes or fails. A score with no limit does not, and rate gates leave it out."""
        return True

    @property
    def gives_score(self) -> bool:
        """Whether its results carry a number."""
        return False

    @property
    def score_range(self) -> tuple[float, float] | None:
        """The lowest and the highest that the number can be, or None if that is not known."""
        return None

    @property
    def lower_is_better(self) -> bool:
        return False

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the other checks whose numbers it reads, as `trial.scores`."""
        return ()

    def as_score(self) -> Self:
        """This check, told that a gate or a composite reads it as a number."""
        return self

    # ---- Refusals

    @property
    def expects_refusal(self) -> bool:
        """Whether a refusal is the right answer. On any other case, a provider's refusal fails the trial."""
        return False

    def requires(self) -> Sequence[Any]:
        """The values that the output must hold.

        A case that requires a value like the private ones is a positive control for a test of leaks.
        """
        return ()
