"""Walks the expected data and an answer side by side, and finds each value right, missing, invented or wrong.

A *value* is what the walk ends at: text, a number, true or false, null, or an empty object or list. Null and
an absent key both say "there is none", so they match each other. An empty list says "I looked, and there are
no items", so it is a value like any other.
"""

import contextlib
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from nofluke.checks.fields.names import ANY_ITEM, ROOT, Place, path_of_key
from nofluke.checks.fields.pairing import Fit, Pairs, Sketch, best_pairs
from nofluke.checks.fields.values import ValueMatcher, comparable, data_in_text, is_number
from nofluke.core.check_errors import CannotCheck
from nofluke.core.limits import MOST_PAIRING_STEPS

MistakeKind = Literal["wrong", "missing", "invented"]


class Mistake(NamedTuple):
    """One place at which the answer differs. A whole missing object is one mistake, about several values."""

    kind: MistakeKind
    place: Place
    expected: Any
    given: Any
    paths: list[str]  # one for each value that it is about


@dataclass(slots=True)
class Findings:
    """The number of values that are right, and the mistakes."""

    right: int = 0
    mistakes: list[Mistake] = field(default_factory=list)

    @property
    def mistaken_values(self) -> int:
        return sum(len(mistake.paths) for mistake in self.mistakes)

    def add(self, mistake: Mistake) -> None:
        if mistake.paths:  # with none, all that it is about is ignored
            self.mistakes.append(mistake)


class Comparison:
    """Compares one answer with the expected data. It keeps what it works out, so make one for each."""

    def __init__(self, matcher: ValueMatcher, ignored: Collection[str], *, any_order: bool) -> None:
        """`ignored` holds paths. Whatever lies under one of them is ignored too."""
        self._matcher = matcher
        self._ignored = ignored
        self._any_order = any_order
        self._paths: dict[tuple[str, str], str] = {}
        # Without this, lists inside lists would be paired again at every level above them.
        self._pairs: dict[tuple[int, int], Pairs] = {}
        self._paired_lists: list[Any] = []  # held, so that no other list gets an id that `_pairs` knows
        self._steps = 0
        self._open_pairings = 0

    def findings(self, expected: Any, given: Any) -> Findings:
        """Both sides must have been through `comparable`. Raises CannotCheck if pairing takes too long."""
        found = Findings()
        self._compare(expected, given, ROOT, (), found)
        return found

    def paths_in(self, data: Any) -> list[str]:
        """The path of each value in the data that is not ignored."""
        if ROOT in self._ignored:
            return []
        return [path for path, _ in self._values(data, ROOT)]

    # ---- The walk

    def _compare(self, expected: Any, given: Any, path: str, place: Place, found: Findings) -> None:
        self._count_step()
        if not _has_parts(expected):
            self._compare_value(expected, given, path, place, found)
        elif isinstance(expected, dict) and isinstance(given, dict):
            self._compare_objects(expected, given, path, place, found)
        elif isinstance(expected, list) and isinstance(given, list):
            self._compare_lists(expected, given, path, place, found)
        else:
            kind: MistakeKind = "missing" if given is None else "wrong"
            found.add(Mistake(kind, place, expected, given, self._paths_at_stake(expected, path)))

    def _compare_value(self, expected: Any, given: Any, path: str, place: Place, found: Findings) -> None:
        """Any mistake here counts against the expected field, even where the answer has parts below it."""
        kind: MistakeKind = "wrong"
        if given is None:
            kind, count = "missing", int(expected is not None)
        elif expected is None:
            kind, count = "invented", len(self._paths_at_stake(given, path))
        elif isinstance(expected, dict) and isinstance(given, dict):
            kind, count = "invented", len(self._invented_members(expected, given, path))
        elif isinstance(expected, list) and isinstance(given, list):
            kind, count = "invented", len(self._paths_at_stake(given, path)) if given else 0
        elif isinstance(expected, str) and isinstance(given, dict | list):
            count = int(not self._spells(expected, given, path))
        else:
            count = int(not self._matcher.matches(expected, given))
        if count:
            found.add(Mistake(kind, place, expected, given, [path] * count))
        else:
            found.right += 1

    def _spells(self, text: str, given: Any, path: str) -> bool:
        """Whether expected text spells the given list or object, as a table's cell for one field does."""
        with contextlib.suppress(ValueError):
            data = data_in_text(text)
            if isinstance(data, dict | list):
                found = Findings()
                self._compare(comparable(data), given, path, (), found)
                return not found.mistakes
        return False

    def _compare_objects(
        self, expected: dict[str, Any], given: dict[str, Any], path: str, place: Place, found: Findings
    ) -> None:
        for key, member_path in self._members(expected, path):
            # Leaving out a null is no mistake. It earns nothing, or `{}` would score well on sparse data.
            if key in given or expected[key] is not None:
                self._compare(expected[key], given.get(key), member_path, (*place, key), found)
        for key, paths in self._invented_members(expected, given, path).items():
            found.add(Mistake("invented", (*place, key), None, given[key], paths))

    def _invented_members(
        self, expected: dict[str, Any], given: dict[str, Any], path: str
    ) -> dict[str, list[str]]:
        """For each key that only the answer has a value for, the paths of the values under it."""
        if given.keys() <= expected.keys():
            return {}
        return {
            key: paths
            for key, member_path in self._members(given, path)
            if key not in expected and given[key] is not None
            if (paths := self._paths_at_stake(given[key], member_path))
        }

    def _compare_lists(
        self, expected: list[Any], given: list[Any], path: str, place: Place, found: Findings
    ) -> None:
        item_path = path + ANY_ITEM
        if self._any_order:
            pairs = self._pairs_in_any_order(expected, given, item_path)
        else:
            pairs = {index: index for index in range(min(len(expected), len(given)))}
        for index, item in enumerate(expected):
            if index in pairs:
                self._compare(item, given[pairs[index]], item_path, (*place, pairs[index]), found)
            else:
                # Indexes in a reason are the answer's, in which an unordered item has no place of its own.
                item_place = (*place, None if self._any_order else index)
                found.add(Mistake("missing", item_place, item, None, self._paths_at_stake(item, item_path)))
        taken = set(pairs.values())
        for index, item in enumerate(given):
            if index not in taken:
                paths = self._paths_at_stake(item, item_path)
                found.add(Mistake("invented", (*place, index), None, item, paths))

    # ---- Lists in any order

    def _pairs_in_any_order(self, expected: list[Any], given: list[Any], item_path: str) -> Pairs:
        def fit_of(index: int, partner: int) -> Fit:
            found = Findings()
            self._compare(expected[index], given[partner], item_path, (), found)
            return Fit(found.right, found.mistaken_values)

        key = (id(expected), id(given))
        if key not in self._pairs:
            expected_sketches = [self._sketch(item, item_path) for item in expected]
            given_sketches = [self._sketch(item, item_path) for item in given]
            self._open_pairings += 1
            self._pairs[key] = best_pairs(expected_sketches, given_sketches, fit_of)
            self._open_pairings -= 1
            self._paired_lists.append(expected)
        return self._pairs[key]

    def _sketch(self, item: Any, path: str) -> Sketch:
        likenesses: Counter[Hashable] = Counter()
        numbers = []
        for value_path, value in self._values(item, path):
            if value is not None and not isinstance(value, dict | list):
                likenesses[value_path, self._matcher.likeness(value)] += 1
            if is_number(value):
                numbers.append((value_path, value))
        return Sketch(frozenset(likenesses.items()), [number for _, number in sorted(numbers)], item)

    def _count_step(self) -> None:
        """Only pairing is limited, since all other work grows no faster than the answer."""
        if not self._open_pairings:
            return
        self._steps += 1
        if self._steps > MOST_PAIRING_STEPS:
            raise CannotCheck(
                f"too many items differ to pair them in any order: the limit is {MOST_PAIRING_STEPS:,} "
                "comparisons. Sort the lists and drop `any_order`, or check a part with `at`",
                code="too_many_items",
            )

    # ---- The values under a path

    def _paths_at_stake(self, data: Any, path: str) -> list[str]:
        """The values that count when a whole part is missing or invented. Nulls do if it has no others."""
        values = list(self._values(data, path))
        filled = [value_path for value_path, value in values if value is not None]
        return filled or [value_path for value_path, _ in values]

    def _values(self, data: Any, path: str) -> Iterator[tuple[str, Any]]:
        self._count_step()
        if not _has_parts(data):
            yield path, data
        elif isinstance(data, dict):
            for key, member_path in self._members(data, path):
                yield from self._values(data[key], member_path)
        else:
            item_path = path + ANY_ITEM
            for item in data:
                yield from self._values(item, item_path)

    def _members(self, data: dict[str, Any], path: str) -> Iterator[tuple[str, str]]:
        """The keys that are not ignored, each with its path."""
        for key in data:
            member_path = self._paths.get((path, key))
            if member_path is None:
                member_path = self._paths[path, key] = path_of_key(path, key)
            if member_path not in self._ignored:
                yield key, member_path


def _has_parts(data: Any) -> bool:
    return isinstance(data, dict | list) and len(data) > 0
