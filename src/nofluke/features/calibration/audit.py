"""Audit any table of verdicts, with no suite."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.checks.judges.settings import USUAL_LIMIT
from nofluke.core.case import labels_of
from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.values import Fields, as_text, loose, shorten
from nofluke.core.workspace import shown
from nofluke.features.calibration.analysis import Rated, audit_of, between_people, word
from nofluke.features.calibration.result import Audit, Disagreement, JudgeAudit
from nofluke.features.calibration.typed_verdicts import first_wins, verdict_in
from nofluke.gates.licence import Limits
from nofluke.readers.labels import majority
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES
from nofluke.readers.rows import read_plain_rows
from nofluke.stats.agreement import share

_LIMITS = Limits(USUAL_LIMIT, USUAL_LIMIT)
_EXCERPT = 500


class _Row(NamedTuple):
    id: str
    verdicts: dict[str, bool]  # by column, without blanks
    slices: list[tuple[str, str]]
    input: str | None
    output: str | None


def audit(file: Path, human: str, judge: str, swapped: str | None, by: str | None) -> Audit:
    people, judges, swaps, fields = (_columns(text) for text in (human, judge, swapped, by))
    if not people or not judges:
        raise SuiteError("--human and --judge each take the names of columns, with commas between")
    if swaps and len(swaps) != len(judges):
        raise SuiteError("--swapped takes one column for each of --judge")
    if len(set(map(loose, [*people, *judges, *swaps]))) < len(people) + len(judges) + len(swaps):
        raise SuiteError("a column is named twice, and would only agree with itself. Name each once")
    rows = _read(file, [*people, *judges, *swaps], fields, list(zip(judges, swaps, strict=False)))
    votes = [{name: row.verdicts[name] for name in people if name in row.verdicts} for row in rows]
    agreed = [(row, found.passed) for row, own in zip(rows, votes, strict=True) if (found := majority(own))]
    audits = {
        name: _audit(agreed, [name, *swaps[index : index + 1]], len(rows))
        for index, name in enumerate(judges)
    }
    disputed = [row.id for row, own in zip(rows, votes, strict=True) if own and not majority(own)]
    return Audit(audits, between_people(votes), disputed)


def _columns(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def _read(file: Path, columns: list[str], fields: list[str], pairs: list[tuple[str, str]]) -> list[_Row]:
    read, rows, seen = first_wins if pairs else verdict_in, [], Fields()
    for row, place in read_plain_rows(file, [*columns, *fields]):
        seen.update(row)
        verdicts = {
            name: found for name in columns if (found := read(_cell(row, name), name, place)) is not None
        }
        for first, second in ((a, b) for pair in pairs for a, b in (pair, pair[::-1])):
            if second in verdicts and loose(as_text(_cell(row, first))) in ("tie", "0"):
                verdicts[first] = not verdicts[second]  # a tie in one order only is a change of mind
        slices = [(field, name) for field in fields for name in dict.fromkeys(labels_of(row, field))]
        texts = (_text(row, name, *{**CASE_NAMES, **ANSWER_NAMES}[name]) for name in ("input", "output"))
        rows.append(_Row(_text(row, "id") or place, verdicts, slices, *texts))
    for name in (*columns, *fields):
        if name not in seen and name.partition(".")[0] not in seen:
            raise SuiteError(f'there is no column "{name}". {suggest(name, seen)}', shown(file))
    return rows


def _cell(row: Fields, name: str) -> Any:
    try:
        return row.dig(name)
    except KeyError:
        return None


def _text(row: Fields, *names: str) -> str | None:
    return next((shorten(as_text(row[name]), _EXCERPT) for name in names if name in row), None)


def _audit(agreed: Sequence[tuple[_Row, bool]], orders: list[str], rows: int) -> JudgeAudit:
    """With two orders, each gives a verdict of its own, and output 1 winning stands for a pass."""
    name = word if len(orders) == 1 else lambda first: "1" if first else "2"
    whole = [(row, person) for row, person in agreed if all(order in row.verdicts for order in orders)]
    rated = [
        Rated(
            person,
            judge,
            Disagreement(row.id, name(person), name(judge), row.input, row.output),
            row.slices,
            1 / len(orders),
        )
        for row, person in whole
        for judge in map(row.verdicts.__getitem__, orders)
    ]
    found = audit_of(rated, rows - len(whole), _LIMITS)
    if len(orders) == 1 or not whole:
        return found
    pairs = [(row.verdicts[orders[0]], row.verdicts[orders[1]]) for row, _ in whole]
    # A pair's two verdicts are not independent, so bounds count each pair once.
    agreement = share((found.agreement or 0) * len(whole), len(whole))
    return dataclasses.replace(
        found,
        items=len(whole),
        agreement_low=agreement.low,
        agreement_high=agreement.high,
        order_consistency=sum(first == second for first, second in pairs) / len(pairs),
        first_position_rate=sum(first + (not second) for first, second in pairs) / (2 * len(pairs)),
    )
