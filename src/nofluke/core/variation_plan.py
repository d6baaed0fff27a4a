"""The varied trials that a run sets out to make, as it stores them.

Each has a derived slot (see `derivation.py`), and is compared with trials of its case as it was written. With
fixed repeats those are the run's own. Under `repeats: auto` the number of the run's own depends on their
results, which would spoil an exact test, so further ones are made under the name `as_written`.
"""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nofluke.core.derivation import derived_slot, derived_target
from nofluke.core.trial import Slot
from nofluke.core.values import quote

AS_WRITTEN = "as_written"

_LONGEST_QUOTE = 200


class Origin(NamedTuple):
    """What a derived target's name stands for."""

    target: str
    variation: str


@dataclass(frozen=True)
class VariationPlan:
    """Which cases each candidate meets under each variation, and with what input."""

    repeats: int
    has_own_as_written: bool  # it makes trials as written too, and does not use the run's own
    # By variation and case: the fields that differ in each repeat, or None for a repeat that it leaves
    # alone. Where all repeats are alike there is one entry.
    changes: dict[str, dict[str, list[dict[str, Any] | None]]]
    cases: dict[str, dict[str, list[str]]]  # the ids of those that are run, by candidate and variation
    notes: dict[str, dict[str, str]]  # why some or all are not, by candidate and variation
    answer_paths: list[str]  # each `at` of the checks

    @functools.cached_property
    def origins(self) -> dict[str, Origin]:
        """By the name of each derived target."""
        names = [*self.changes, AS_WRITTEN] if self.has_own_as_written else list(self.changes)
        return {derived_target(target, name): Origin(target, name) for target in self.cases for name in names}

    def changed_fields(self, slot: Slot) -> Mapping[str, Any]:
        """The case's fields that differ in a derived slot's trial."""
        by_repeat = self.changes.get(self.origins[slot.target].variation, {}).get(slot.case)
        return (by_repeat[slot.repeat % len(by_repeat)] if by_repeat else None) or {}

    def repeats_of(self, variation: str, case: str) -> list[int]:
        """The repeats in which the variation changes the case."""
        by_repeat = self.changes[variation][case]
        return [repeat for repeat in range(self.repeats) if by_repeat[repeat % len(by_repeat)]]

    @functools.cached_property
    def slots(self) -> dict[Slot, list[Slot]]:
        """Every derived slot, under the slot that it is derived from."""
        slots: dict[Slot, list[Slot]] = {}
        for own, variation in self._derivations():
            if own not in slots:
                slots[own] = [derived_slot(own, AS_WRITTEN)] if self.has_own_as_written else []
            slots[own].append(derived_slot(own, variation))
        return slots

    def _derivations(self) -> Iterator[tuple[Slot, str]]:
        for target, by_variation in self.cases.items():
            for variation, cases in by_variation.items():
                for case in cases:
                    for repeat in self.repeats_of(variation, case):
                        yield Slot(target, case, repeat), variation

    def slots_of(self, target: str | None = None) -> list[Slot]:
        """The derived slots of one candidate, or of all."""
        return [slot for own, slots in self.slots.items() if target in (None, own.target) for slot in slots]

    def describe(self, slot: Slot, *, is_held_back: bool) -> str:
        """A derived slot for a reason, such as `under the variation upper_case, given "HELLO"`."""
        variation = self.origins[slot.target].variation
        if variation == AS_WRITTEN:
            return "as written, beside the variations"
        if is_held_back:
            return f"under the variation {variation}"
        said = what_was_said(self.changed_fields(slot))
        return f"under the variation {variation}, given {quote(said, _LONGEST_QUOTE)}"


def field_that_was_said(changed_fields: Mapping[str, Any]) -> str:
    """The one of the changed fields that holds the user's words."""
    return next(
        (name for name in ("turns", "input") if name in changed_fields), next(iter(changed_fields), "")
    )


def what_was_said(changed_fields: Mapping[str, Any]) -> Any:
    return changed_fields.get(field_that_was_said(changed_fields))
