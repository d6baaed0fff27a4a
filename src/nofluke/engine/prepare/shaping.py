"""Knows which labels shaped a criterion through `nofluke judge align`, and so cannot test it.

All the tuning labels of an alignment count as having shaped its proposal, and not only the few that became
examples. Those were chosen for being the judge's errors, so the rest would make it look better than it is.

A proposal may be applied, pasted by hand, or edited afterwards, and nothing can tell how much of it a
criterion holds. So an alignment notes the criteria as they stood before it, and any other version of the
criterion that it was about is taken to be shaped by it.
"""

from typing import TYPE_CHECKING, NamedTuple

from nofluke.core.values import fingerprint
from nofluke.readers.labels import Alignment, Item, Labels

if TYPE_CHECKING:
    from nofluke.checks.judges.base import JudgeCheck


def criterion_fingerprint(declared: "JudgeCheck", key: str) -> str:
    """A hash of a criterion's wording and examples as written. Its name and its model are no part of it."""
    criteria = declared.written_criteria
    if criteria is None or key not in criteria:  # a case's field may give the keys
        return fingerprint(declared.kind, declared.main_value)
    return fingerprint(criteria[key])


class _Influence(NamedTuple):
    """What one alignment read, and what it cannot have shaped."""

    alignment: Alignment
    item_ids: set[str]
    outputs: set[tuple[str, str]]  # of those items, each with its input
    earlier_criteria: set[str]


class Shaping:
    """The alignments of a labels file."""

    def __init__(self, labels: Labels) -> None:
        self._influences = []
        earlier_criteria: set[str] = set()
        for alignment in sorted(labels.alignments, key=lambda alignment: alignment.made):
            # These add up, so that a return to the first wording is free of the later alignments too.
            earlier_criteria = earlier_criteria | set(alignment.earlier_criteria)
            ids = set(alignment.tuning_items)
            outputs = {_output_of(item) for item in labels.items.values() if item.id in ids}
            self._influences.append(_Influence(alignment, ids, outputs, earlier_criteria))

    def has_shaped(self, item: Item, name: str, declared: "JudgeCheck", key: str) -> bool:
        """Whether this item's output shaped one of today's criteria, which labels know as `name`."""
        return any(
            _output_of(item) in influence.outputs
            and _is_about(influence, item, name, declared, key)
            and criterion_fingerprint(declared, key) not in influence.earlier_criteria
            for influence in self._influences
        )

    def alignments_about(self, item: Item, name: str, declared: "JudgeCheck", key: str) -> list[Alignment]:
        """The alignments of the criterion that this item is labelled under, oldest first."""
        return [
            influence.alignment
            for influence in self._influences
            if _is_about(influence, item, name, declared, key)
        ]


def _output_of(item: Item) -> tuple[str, str]:
    return item.shown.input.strip(), item.shown.output.strip()


def _is_about(influence: _Influence, item: Item, name: str, declared: "JudgeCheck", key: str) -> bool:
    """Whether an alignment was about a criterion, which may have been renamed or copied since."""
    alignment = influence.alignment
    if item.id in influence.item_ids:
        return True
    if alignment.suite == item.suite and alignment.criterion in (name, item.criterion):
        return True
    criterion = (declared.written_criteria or {}).get(key)
    if criterion is None:
        return False
    proposed = {alignment.wording, *alignment.passing, *alignment.failing}
    return not proposed.isdisjoint([criterion["criterion"], *criterion["pass"], *criterion["fail"]])
