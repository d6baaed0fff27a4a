"""Trials that are derived from a run's own, to test the suite and the feature beyond the cases as written.

There are two families of kinds. A *mutant* spoils a trial after it was made, to learn whether the checks
would notice. A *variation* changes what the user says before a trial is made, to learn whether the feature
minds. Both are derived in the same way:

- A kind is given a `Source`, whose random numbers depend only on the seed, the kind, the case and the repeat.
- It returns None where it does not apply. That, or a result equal to the original, derives no trial.
- The derived trial takes the slot of its original, under a target's name of its own, such as `bot+typos`.
  Rates, history and baselines go by the target's name, so they leave it out.
"""

import random
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.kind_registry import KindRegistry
from nofluke.core.kinds import Kind
from nofluke.core.option_types import Label, Labels
from nofluke.core.trial import Slot, Trial


@dataclass(frozen=True, slots=True)
class Source:
    """What a mutant or a variation may use, besides the trial or the text that it changes."""

    case: Case
    repeat: int  # from 0
    random: random.Random  # the only source of chance, so that the same seed derives the same trials
    # For a mutant: passing trials of other cases, and the target's system prompt if it is known.
    other_trials: Sequence[Trial] = field(default=(), kw_only=True)
    system_prompt: str | None = field(default=None, kw_only=True)
    expects_refusal: bool = field(default=False, kw_only=True)  # so a refusal is no fault on this trial


class Derivation(Kind):
    """The base of mutants and variations."""

    def source(self, case: Case, repeat: int, seed: int, **known: Any) -> Source:
        """The source for one trial. The target has no part in it, so two versions meet the same change."""
        return Source(case, repeat, random.Random(repr((seed, self.kind, case.id, repeat))), **known)


class Mutant(Derivation):
    """One way in which a feature breaks. `nofluke mutate` applies every kind to a run's passing trials.

    ```python
    class Shouted(Mutant, kind="shouted"):
        \"\"\"The answer is in capitals.\"\"\"

        def spoil(self, trial, source):
            return dataclasses.replace(trial, output=trial.text.upper())
    ```
    """

    family: ClassVar[str] = "mutant"
    registry: ClassVar[MutableMapping[str, Any]] = KindRegistry()

    def spoil(self, trial: Trial, source: Source) -> Trial | None:
        """The trial as the broken feature would have made it, or None if this kind does not apply."""
        raise NotImplementedError

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> Mapping[str, Any] | None:
        """A check that passes the one trial and fails the other, as a suite file would hold it."""
        return None


class Variation(Derivation):
    """A harmless change to what the user says. A suite lists those that it wants under `variations:`.

    ```python
    class Signed(Variation, kind="signed"):
        \"\"\"The message ends with a phone's signature.\"\"\"

        def vary(self, text, source):
            return f"{text} Sent from my phone"
    ```
    """

    family: ClassVar[str] = "variation"
    registry: ClassVar[MutableMapping[str, Any]] = KindRegistry()
    # In a conversation, whether it changes only the opening message, as a greeting does.
    opening_only: ClassVar[bool] = False

    name: Label | None = Field(None, description="What reports call it. By default, its kind.")
    field: Labels = Field((), description="The fields that hold the user's words, if not `input` or `turns`.")

    @property
    def key(self) -> str:
        """What reports and derived trials call this variation. No two of a suite may share it."""
        return self.name or self.kind or type(self).__name__

    def for_cases(self, cases: Sequence[Case]) -> Self:
        """The variation to use on a suite with these cases, for a kind that learns from the others."""
        return self

    def for_checks(self, checks: Sequence[Check]) -> Self:
        """The variation to use on a suite with these checks, for a kind whose change could contradict one."""
        return self

    def vary(self, text: str, source: Source) -> str | None:
        """One message with the change made, or None if this kind does not apply to it."""
        raise NotImplementedError

    def other_changes(self, case: Case, varied: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """The fields that must change along with those `varied`, or None to leave this case alone."""
        return {}


def derived_target(target: str, derivation: str) -> str:
    """The name under which a target's derived trials are kept."""
    return f"{target}+{derivation}"


def derived_slot(slot: Slot, derivation: str) -> Slot:
    """The slot of the trial that is derived from this slot's."""
    return slot._replace(target=derived_target(slot.target, derivation))
