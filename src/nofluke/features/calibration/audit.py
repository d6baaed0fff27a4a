"""`nofluke judge audit`: compares columns of verdicts in any table, with no suite.

A cell is a pass or a failure. With `--swapped`, each row is a comparison instead, and a cell names the
winner, 1 or 2. Each judge then has a second column, with its verdict when the two were shown the other way
round. The same analysis serves both, with a win for output 1 standing for a pass.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.checks.judges.settings import DEFAULT_ERROR_LIMIT
from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.values import Fields, as_text, loose, shorten
from nofluke.core.workspace import shown
from nofluke.features.calibration.analysis import (
    Rated,
    Slice,
    audit_of,
    between_people,
    slices_of,
    verdict_word,
)
from nofluke.features.calibration.flags import comma_separated
from nofluke.features.calibration.result import Audit, Disagreement, JudgeAudit
from nofluke.features.calibration.typed_verdicts import first_wins, verdict_in
from nofluke.gates.licence import Limits
from nofluke.readers.labels import majority
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES
from nofluke.readers.rows import read_plain_rows
from nofluke.stats.agreement import share

_LIMITS = Limits(DEFAULT_ERROR_LIMIT, DEFAULT_ERROR_LIMIT)
_LONGEST_EXCERPT = 500


class _Columns(NamedTuple):
    """The columns that the flags name."""

    people: list[str]
    judges: list[str]
    swapped: list[str]  # one for each of `judges`, or none at all
    slices: list[str]

    @property
    def verdicts(self) -> list[str]:
        return [*self.people, *self.judges, *self.swapped]


class _Row(NamedTuple):
    id: str
    verdicts: dict[str, bool]  # by column, without the blanks
    slices: list[Slice]
    input: str | None
    output: str | None


class _LabelledRow(NamedTuple):
    row: _Row
    people_passed: bool


def audit(file: Path, human: str, judge: str, swapped: str | None, by: str | None) -> Audit:
    """Audits each judge of a table against the majority of its people. The arguments list columns."""
    columns = _Columns(*map(comma_separated, (human, judge, swapped, by)))
    _confirm_columns(columns)
    rows = _read_table(file, columns)
    all_votes, labelled, disputed = [], [], []
    for row in rows:
        votes = {person: row.verdicts[person] for person in columns.people if person in row.verdicts}
        all_votes.append(votes)
        if verdict := majority(votes):
            labelled.append(_LabelledRow(row, verdict.passed))
        elif votes:
            disputed.append(row.id)
    audits = {}
    for column, swapped_column in itertools.zip_longest(columns.judges, columns.swapped):
        if swapped_column:
            audits[column] = _audit_comparisons(labelled, column, swapped_column, len(rows))
        else:
            audits[column] = _audit_verdicts(labelled, column, len(rows))
    return Audit(audits, between_people(all_votes), disputed)


def _confirm_columns(columns: _Columns) -> None:
    if not columns.people or not columns.judges:
        raise SuiteError("--human and --judge each take the names of columns, with commas between")
    if columns.swapped and len(columns.swapped) != len(columns.judges):
        raise SuiteError("--swapped takes one column for each of --judge")
    if len(set(map(loose, columns.verdicts))) < len(columns.verdicts):
        raise SuiteError("a column is named twice, and would only agree with itself. Name each once")


def _read_table(file: Path, columns: _Columns) -> list[_Row]:
    wanted = [*columns.verdicts, *columns.slices]
    rows = []
    seen_columns = Fields()  # in JSON Lines, no one row need have them all
    for cells, place in read_plain_rows(file, wanted):
        seen_columns.update(cells)
        row = _Row(
            verdicts=_verdicts_in(cells, columns, place),
            slices=slices_of(cells, columns.slices),
            id=_excerpt(cells, "id") or place,
            input=_excerpt(cells, "input", *CASE_NAMES["input"]),
            output=_excerpt(cells, "output", *ANSWER_NAMES["output"]),
        )
        rows.append(row)
    for name in wanted:
        outermost_name = name.partition(".")[0]  # "scores.judge" is a path into a column
        if name not in seen_columns and outermost_name not in seen_columns:
            raise SuiteError(f'there is no column "{name}". {suggest(name, seen_columns)}', shown(file))
    return rows


def _verdicts_in(cells: Fields, columns: _Columns, place: str) -> dict[str, bool]:
    read_cell = first_wins if columns.swapped else verdict_in
    verdicts = {}
    for column in columns.verdicts:
        verdict = read_cell(_cell(cells, column), column, place)
        if verdict is not None:
            verdicts[column] = verdict
    # A tie in only one order is a change of mind, so it counts as a win for the other side.
    for both_orders in zip(columns.judges, columns.swapped, strict=False):
        for column, other_order in itertools.permutations(both_orders):
            if other_order in verdicts and loose(as_text(_cell(cells, column))) in ("tie", "0"):
                verdicts[column] = not verdicts[other_order]
    return verdicts


def _cell(cells: Fields, name: str) -> Any:
    try:
        return cells.dig(name)
    except KeyError:
        return None


def _excerpt(cells: Fields, *names: str) -> str | None:
    """The start of the first of these columns that the row has."""
    return next((shorten(as_text(cells[name]), _LONGEST_EXCERPT) for name in names if name in cells), None)


def _audit_verdicts(labelled: Sequence[_LabelledRow], column: str, row_count: int) -> JudgeAudit:
    rated = []
    for row, people_passed in labelled:
        if column in row.verdicts:
            judge_passed = row.verdicts[column]
            words = verdict_word(people_passed), verdict_word(judge_passed)
            details = Disagreement(row.id, *words, row.input, row.output)
            rated.append(Rated(people_passed, judge_passed, details, row.slices))
    return audit_of(rated, row_count - len(rated), _LIMITS)


def _audit_comparisons(
    labelled: Sequence[_LabelledRow], column: str, swapped_column: str, row_count: int
) -> JudgeAudit:
    """Each of the two orders gives a verdict of its own, with half the weight."""
    complete = [entry for entry in labelled if {column, swapped_column} <= entry.row.verdicts.keys()]
    rated = []
    same_winner = wins_for_first_place = 0
    for row, people_chose_1 in complete:
        chose_1, chose_1_when_swapped = row.verdicts[column], row.verdicts[swapped_column]
        for judge_chose_1 in (chose_1, chose_1_when_swapped):
            winners = _winner(people_chose_1), _winner(judge_chose_1)
            details = Disagreement(row.id, *winners, row.input, row.output)
            rated.append(Rated(people_chose_1, judge_chose_1, details, row.slices, weight=0.5))
        if chose_1 == chose_1_when_swapped:
            same_winner += 1
        if chose_1:
            wins_for_first_place += 1
        if not chose_1_when_swapped:  # output 2 was then shown first
            wins_for_first_place += 1
    by_verdict = audit_of(rated, row_count - len(complete), _LIMITS)
    if not complete:
        return by_verdict
    # The two verdicts on a pair are not independent, so the bounds count each pair once.
    agreement = share((by_verdict.agreement or 0) * len(complete), len(complete))
    return dataclasses.replace(
        by_verdict,
        items=len(complete),
        agreement_low=agreement.low,
        agreement_high=agreement.high,
        order_consistency=same_winner / len(complete),
        first_position_rate=wins_for_first_place / len(rated),
    )


def _winner(chose_1: bool) -> str:
    return "1" if chose_1 else "2"
