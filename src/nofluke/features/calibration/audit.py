"""`nofluke judge audit`: compares columns of verdicts in any table, with no suite.

A cell is a pass or a failure. With `--swapped`, each row is a comparison instead, and a cell names the
winner, 1 or 2. Each judge then has a second column, with its verdict when the two were shown the other way
round. The same analysis serves both, with a win for output 1 standing for a pass.
Any other verdicts are categories, which `categories/` compares.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nofluke.checks.judges.settings import DEFAULT_ERROR_LIMIT
from nofluke.core.errors import SuiteError
from nofluke.core.values import as_text, loose
from nofluke.features.calibration.analysis import (
    Rated,
    Slice,
    audit_of,
    between_people,
    verdict_word,
)
from nofluke.features.calibration.audit_table import Columns, TableRow, read_table
from nofluke.features.calibration.categories.analysis import audit_categories
from nofluke.features.calibration.categories.category_set import (
    found_categories,
    is_a_scale,
    listed_categories,
    notes_on_pass_and_fail,
)
from nofluke.features.calibration.flags import comma_separated
from nofluke.features.calibration.result import Audit, CategoryAudit, Disagreement, JudgeAudit
from nofluke.features.calibration.typed_verdicts import first_wins, is_blank, is_pass_or_fail, verdict_in
from nofluke.gates.licence import Limits
from nofluke.readers.labels import majority
from nofluke.stats.agreement import share

_LIMITS = Limits(DEFAULT_ERROR_LIMIT, DEFAULT_ERROR_LIMIT)


class _Row(NamedTuple):
    id: str
    verdicts: dict[str, bool]  # by column, without the blanks
    slices: list[Slice]
    input: str | None
    output: str | None


class _LabelledRow(NamedTuple):
    row: _Row
    people_passed: bool


def audit(
    file: Path, human: str, judge: str, swapped: str | None, by: str | None, categories: str | None = None
) -> Audit | CategoryAudit:
    """Audits each judge of a table against the majority of its people. The arguments list names."""
    columns = Columns(*map(comma_separated, (human, judge, swapped, by)))
    _confirm_columns(columns)
    table = read_table(file, columns)
    if categories is not None:
        return audit_categories(table, columns, listed_categories(comma_separated(categories), table))
    if columns.swapped:
        return _audit_two_verdicts(table, columns)
    if _is_pass_or_fail_table(table) and not is_a_scale(table, columns):
        notes = list(notes_on_pass_and_fail(table, columns))
        return dataclasses.replace(_audit_two_verdicts(table, columns), notes=notes)
    return audit_categories(table, columns, found_categories(table, columns))


def _audit_two_verdicts(table: Sequence[TableRow], columns: Columns) -> Audit:
    rows = [_Row(row.id, _verdicts_in(row, columns), row.slices, row.input, row.output) for row in table]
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


def _confirm_columns(columns: Columns) -> None:
    if not columns.people or not columns.judges:
        raise SuiteError("--human and --judge each take the names of columns, with commas between")
    if columns.swapped and len(columns.swapped) != len(columns.judges):
        raise SuiteError("--swapped takes one column for each of --judge")
    if len(set(map(loose, columns.verdicts))) < len(columns.verdicts):
        raise SuiteError("a column is named twice, and would only agree with itself. Name each once")


def _is_pass_or_fail_table(table: Sequence[TableRow]) -> bool:
    return all(is_blank(cell) or is_pass_or_fail(cell) for row in table for cell in row.cells.values())


def _verdicts_in(row: TableRow, columns: Columns) -> dict[str, bool]:
    read_cell = first_wins if columns.swapped else verdict_in
    verdicts = {}
    for column in columns.verdicts:
        verdict = read_cell(row.cells[column], column, row.place)
        if verdict is not None:
            verdicts[column] = verdict
    # A tie in only one order is a change of mind, so it counts as a win for the other side.
    for both_orders in zip(columns.judges, columns.swapped, strict=False):
        for column, other_order in itertools.permutations(both_orders):
            if other_order in verdicts and loose(as_text(row.cells[column])) in ("tie", "0"):
                verdicts[column] = not verdicts[other_order]
    return verdicts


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
