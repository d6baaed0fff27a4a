"""Decides which values in a table's columns of verdicts are its categories.

Any value could be one, so a slip would lower the agreement without a word. Unless `--categories` lists them,
a likely misspelling and a column of free text are refused, and a value that only one column uses is named.
"""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_CATEGORY, MOST_CATEGORIES
from nofluke.core.places import suggest
from nofluke.core.units import counted, listed
from nofluke.core.values import as_number, as_text, quote
from nofluke.features.calibration.audit_table import Columns, TableRow
from nofluke.features.calibration.typed_verdicts import is_blank, is_pass_or_fail, passes

_TIES = {"tie", "draw"}
# These mean "no verdict" beside pass and fail, but a scale may have them: none, minor, major.
_BLANK_OR_CATEGORY = {"none", "na", "uncertain", "unsure", "skip", "error", "-", "--"}
_SEPARATOR_INSIDE = re.compile(r"(?<=\w)[\s_-]+(?=\w)")  # not at an end, where "A-" is not "A"
_ONE_OF_A_SERIES = re.compile(r"(\d| \w)$")  # "level 3" and "model c" are close to their siblings by design
_LIKENESS_OF_A_MISSPELLING = 0.75
_MOST_USES_OF_A_MISSPELLING = 2
_MOST_VALUES_OF_ONE_ROW = 10  # a column with more, in most of its cells, is free text
_OR_LIST_THEM = "or list the categories with --categories"


@dataclass(frozen=True, slots=True)
class CategorySet:
    """A table's categories, and what the user should know of how they were found."""

    names_by_key: dict[str, str]  # in the order of the confusion table
    notes: list[str]

    def name_of(self, cell: Any) -> str | None:
        """The category that a cell of the table holds, or None for a blank."""
        return self.names_by_key.get(_key_of(cell))


@dataclass(slots=True)
class _Value:
    """One value, in all its spellings, and where the table has it."""

    name: str  # as it was first spelt
    place: str  # where that was
    uses: Counter[str] = field(default_factory=Counter)  # by column
    rows: int = 0

    @property
    def first_column(self) -> str:
        return next(iter(self.uses))

    def is_used_by(self, columns: Sequence[str]) -> bool:
        return any(column in self.uses for column in columns)

    def is_on_both_sides(self, columns: Columns) -> bool:
        return self.is_used_by(columns.people) and self.is_used_by(columns.judges)

    def refusal(self, problem: str) -> SuiteError:
        return SuiteError(f"{self.first_column}: {quote(self.name)} {problem}", self.place)


def listed_categories(names: Sequence[str], rows: Sequence[TableRow]) -> CategorySet:
    """The categories of `--categories`. Raises SuiteError for any other value that is not blank."""
    names_by_key = {_key_of(name): name for name in names}
    if len(names_by_key) < len(names) or not 2 <= len(names) <= MOST_CATEGORIES:
        raise SuiteError(f"--categories takes 2 to {MOST_CATEGORIES} different names, with commas between")
    for key, value in _values_in(rows).items():
        if key not in names_by_key and not is_blank(value.name):
            raise value.refusal(f"is not among --categories. {suggest(value.name, names)}")
    return CategorySet(names_by_key, notes=[])


def found_categories(rows: Sequence[TableRow], columns: Columns) -> CategorySet:
    """The categories that the cells hold. Raises SuiteError where they are more likely a mistake."""
    values = {}
    notes = []
    for key, value in _values_in(rows).items():
        if not is_blank(value.name) or (key in _BLANK_OR_CATEGORY and value.is_on_both_sides(columns)):
            values[key] = value
        elif key in _BLANK_OR_CATEGORY:
            notes.append(_note_on_blank(value))
    merged_into = {}
    for keys in _each_sides_own_words(values, columns):
        notes.append(_note_on_synonyms([values[key] for key in keys]))
        for key in keys[1:]:
            values[keys[0]].uses += values[key].uses
            values[keys[0]].rows += values.pop(key).rows
            merged_into[key] = keys[0]
    _refuse_free_text(list(values.values()), columns)
    _refuse_slips(values)
    _refuse_unless_comparable(list(values.values()), columns)
    notes.extend(_notes_on_values_of_one_column(list(values.values()), columns))
    names_by_key = {key: values[key].name for key in sorted(values, key=_numbers_first)}
    names_by_key.update({key: values[first].name for key, first in merged_into.items()})
    return CategorySet(names_by_key, notes)


def is_a_scale(rows: Sequence[TableRow], columns: Columns) -> bool:
    """Whether people and judges alike tell "good" from "ok", which are otherwise two words for a pass."""
    values = _values_in(rows)
    return all(key in values and values[key].is_on_both_sides(columns) for key in ("good", "ok"))


def notes_on_pass_and_fail(rows: Sequence[TableRow], columns: Columns) -> Iterator[str]:
    """Names the values that might be categories, in a table that is read as pass and fail."""
    values = _values_in(rows)
    for key, value in values.items():
        if key in _BLANK_OR_CATEGORY and value.is_on_both_sides(columns):
            yield _note_on_blank(value)
    for verdict in (True, False):
        words = [value for value in values.values() if passes(value.name) is verdict]
        if any(sum(column in word.uses for word in words) > 1 for column in columns.verdicts):
            yield _note_on_synonyms(words)


def _each_sides_own_words(values: dict[str, _Value], columns: Columns) -> list[list[str]]:
    """The keys for pass, and those for fail, where people write "yes", say, and the judges "true"."""
    if any(as_number(key) not in (None, 0, 1) for key in values):
        return []  # 0 and 1 are then grades
    groups = []
    for verdict in (True, False):
        words = {key: value for key, value in values.items() if passes(value.name) is verdict}
        of_people = {key for key, word in words.items() if word.is_used_by(columns.people)}
        of_judges = {key for key, word in words.items() if word.is_used_by(columns.judges)}
        if of_people and of_judges and of_people.isdisjoint(of_judges):
            groups.append(list(words))
    return groups


def _note_on_blank(value: _Value) -> str:
    return (
        f"{quote(value.name)} is read as no verdict, in {counted(value.uses.total(), 'cell')}. "
        "If it is a category, list them with --categories."
    )


def _note_on_synonyms(words: Sequence[_Value]) -> str:
    return f"{_quoted(words)} are read as one verdict. If they differ, list the categories with --categories."


def _key_of(cell: Any) -> str:
    """What the spellings of one category share: `Not-Sure` and `not sure`, or `1` and `1.0`."""
    number = as_number(cell)
    if number is not None:
        return repr(number + 0)  # adding 0 turns -0.0 into 0.0
    text = unicodedata.normalize("NFKC", as_text(cell)).casefold().strip().rstrip(".。")
    return _SEPARATOR_INSIDE.sub(" ", text)


def _name_of(cell: Any) -> str:
    """The cell as it was typed, except that a whole number which a spreadsheet saved as `1.0` is `1`."""
    number = as_number(cell)
    return str(int(number)) if number is not None and number.is_integer() else as_text(cell).strip()


def _numbers_first(key: str) -> tuple[bool, float, str]:
    number = as_number(key)
    return number is None, number or 0, key


def _values_in(rows: Sequence[TableRow]) -> dict[str, _Value]:
    """Every value by its key, blanks included."""
    values: dict[str, _Value] = {}
    for row in rows:
        keys_in_row = set()
        for column, cell in row.cells.items():
            if isinstance(cell, list | dict):
                raise SuiteError(
                    f"{column}: {quote(cell)} is not a verdict. Write one word or number", row.place
                )
            key = _key_of(cell)
            if key not in values:
                values[key] = _Value(_name_of(cell), row.place)
            values[key].uses[column] += 1
            keys_in_row.add(key)
        for key in keys_in_row:
            values[key].rows += 1
    return values


def _refuse_free_text(values: Sequence[_Value], columns: Columns) -> None:
    for value in values:
        if len(value.name) > LONGEST_CATEGORY:
            raise value.refusal(
                f"is not a verdict. A category has at most {LONGEST_CATEGORY} characters. "
                "Name the column that holds the verdict alone"
            )
    for column in columns.verdicts:
        cells = sum(value.uses[column] for value in values)
        of_one_row = [value for value in values if value.rows == 1 and column in value.uses]
        if len(of_one_row) > max(_MOST_VALUES_OF_ONE_ROW, cells / 2):
            raise SuiteError(
                f"{column} looks like free text or scores: {len(of_one_row):,} of its {cells:,} values are "
                f"in no other row, such as {_quoted(of_one_row)}. Name a column of verdicts, {_OR_LIST_THEM}",
                of_one_row[0].place,
            )
    if len(values) > MOST_CATEGORIES:
        rarest = sorted(values, key=lambda value: value.rows)
        raise SuiteError(
            f"the verdicts have {len(values):,} different values, and the limit is {MOST_CATEGORIES} "
            f"categories. Merge the rarest: {_quoted(rarest)}",
            rarest[0].place,
        )


def _refuse_slips(values: dict[str, _Value]) -> None:
    """Refuses a rare value of one column that is close to a commoner one, or is alone among pass and fail."""
    for key, value in values.items():
        uses = value.uses.total()
        is_rare = len(value.uses) == 1 and uses <= _MOST_USES_OF_A_MISSPELLING
        if not is_rare or key in _TIES or as_number(key) is not None or _ONE_OF_A_SERIES.search(key):
            continue
        # A slip changes the length by one letter at most. A prefix, as in "irrelevant", is no slip.
        commoner = [
            other for other in values if values[other].uses.total() > uses and abs(len(other) - len(key)) <= 1
        ]
        if nearest := difflib.get_close_matches(key, commoner, n=1, cutoff=_LIKENESS_OF_A_MISSPELLING):
            meant = quote(values[nearest[0]].name)
            raise value.refusal(f"is not a verdict. Did you mean {meant}? Correct it, {_OR_LIST_THEM}")
        not_pass_or_fail = [other for other in values.values() if not is_pass_or_fail(other.name)]
        if uses == 1 and not_pass_or_fail == [value]:
            raise value.refusal(f"is not a verdict. Write pass or fail, leave it blank, {_OR_LIST_THEM}")


def _refuse_unless_comparable(values: Sequence[_Value], columns: Columns) -> None:
    if len(values) == 1:  # such as a mark beside each failure, with the passes left blank
        raise values[0].refusal(f"is the only verdict. Write pass or fail in each cell, {_OR_LIST_THEM}")
    of_people = [value for value in values if value.is_used_by(columns.people)]
    for column in columns.judges:
        of_judge = [value for value in values if column in value.uses]
        if of_people and of_judge and not any(column in value.uses for value in of_people):
            raise SuiteError(
                f"{column} says {_quoted(of_judge)}, but the people say {_quoted(of_people)}. "
                f"Give both the same verdicts, {_OR_LIST_THEM}",
                of_judge[0].place,
            )


def _notes_on_values_of_one_column(values: Sequence[_Value], columns: Columns) -> Iterator[str]:
    for column in columns.verdicts:
        its_own = [value for value in values if list(value.uses) == [column]]
        if its_own:
            with_places = [f"{quote(value.name)} ({value.place})" for value in its_own]
            yield (
                f"Only {column} says {listed(with_places, MOST_CATEGORIES)}. "
                "Each such value counts as a category of its own, so check its spelling."
            )


def _quoted(values: Sequence[_Value]) -> str:
    return listed([quote(value.name) for value in values], limit=3)
