"""Read a filled sheet into the labels file."""

import difflib
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.judge import label_name
from nofluke.core.places import suggest
from nofluke.core.trial import Slot, Trial
from nofluke.core.values import Fields, as_text, loose, quote
from nofluke.core.workspace import shown
from nofluke.engine.prepare.case_checks import criterion_name
from nofluke.features.calibration.outputs import JudgedSuite
from nofluke.features.calibration.sheets import cell_text
from nofluke.features.calibration.typed_verdicts import verdict_in
from nofluke.readers.cases import tags_in
from nofluke.readers.labels import Item, Label, Record, append_labels
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES
from nofluke.readers.rows import read_plain_rows

_COLUMNS = ("id", "criterion", "input", "output", "transcript", "compared_with", "verdict", "rater", "note")
_RATERS_COLUMN = re.compile(r"verdict\W*[\s_:(-](\w[^)]*)\)?", re.IGNORECASE)


class Added(NamedTuple):
    new: int
    changed: int
    unchanged: int
    blank: int
    written: int
    disputed: int
    raters: list[str]


async def add_labels(suite: JudgedSuite, file: Path, rater: str | None, *, adjudicate: bool) -> Added:
    """A mistake in any row stores nothing."""
    labels, workspace, now = (
        suite.prepared.judges.labels,
        suite.workspace,
        datetime.now(UTC).isoformat(timespec="seconds"),
    )
    found: dict[tuple[str, str], Label] = {}
    items, blank = {}, 0
    for row, place in read_plain_rows(file, _COLUMNS):
        verdicts = _verdicts(row, rater or file.stem, place)
        blank += not verdicts
        for name, passed in verdicts.items():
            item = _drawn(row, suite, place) if _text(row, "id") else _written(row, suite, place)
            items[item.id] = item
            label = Label(item.id, name, passed, adjudicate, workspace.secrets.hide(_text(row, "note")), now)
            if found.setdefault((item.id, name), label).passed != passed:
                raise SuiteError(
                    f"{name} gives this output both verdicts. Keep one row, or fill in `rater`", place
                )
    if not found:
        raise SuiteError("no row has a verdict. Write pass or fail in the verdict column", shown(file))
    before = {
        (item, name): getattr(labels.rulings.get(item), "passed", None)
        if adjudicate
        else labels.votes.get(item, {}).get(name)
        for item, name in found
    }
    written = [item for item in items.values() if (item.suite, item.id) not in labels.items]
    fresh = [label for key, label in found.items() if before[key] != label.passed]
    if not rater and any(
        label.rater == file.stem.casefold() and before[label.item, label.rater] is not None for label in fresh
    ):
        raise SuiteError(
            "this would change labels from a sheet of the same name. Say whose these are: --rater "
            f"NAME, or --rater {file.stem} to correct them",
            shown(file),
        )
    noted = [
        label
        for key, label in found.items()
        if before[key] == label.passed and label.note not in ("", labels.notes.get(key))
    ]
    records: list[Record] = [*written, *fresh, *noted]
    append_labels(workspace.root, records)
    for record in records:
        labels.take(record)
    new = list(before.values()).count(None)
    disputed = len(labels.disputed(workspace.suite_file))
    return Added(
        new,
        len(fresh) - new,
        len(found) - len(fresh),
        blank,
        len(written),
        disputed,
        sorted({name for _, name in found}),
    )


def _text(row: Fields, *names: str) -> str:
    return next((as_text(row[name]).strip() for name in names if row.get(name) is not None), "")


def _verdicts(row: Fields, usual_rater: str, place: str) -> dict[str, bool]:
    """By rater. Several can share a sheet, in columns such as `verdict Ana`."""
    columns = {name: named[1].strip() for name in row if (named := _RATERS_COLUMN.fullmatch(name))}
    if "verdict" in row:
        columns["verdict"] = _text(row, "rater") or usual_rater
    if not columns:
        raise SuiteError(f"there is no verdict column. The columns are: {', '.join(row)}", place)
    found = {rater.casefold(): verdict_in(row[column], column, place) for column, rater in columns.items()}
    return {rater: passed for rater, passed in found.items() if passed is not None}


def _drawn(row: Fields, suite: JudgedSuite, place: str) -> Item:
    item = suite.prepared.judges.labels.items.get((suite.workspace.suite_file, _text(row, "id").lower()))
    if item is None:
        raise SuiteError(
            f"the id {quote(row['id'])} is from no sheet of this suite. For an answer of your own, leave the "
            "id blank",
            place,
        )
    # Spreadsheets rewrite numbers, dates and characters outside their encoding, but no plain words.
    now, then = (
        re.sub(r"[^a-z]", "", text.lower()) for text in (_text(row, "output"), cell_text(item.shown.output))
    )
    is_words = item.shown.output.isascii() and not re.search(r"\d", item.shown.output[:30])
    if "output" in row and now != then and (is_words or not _mostly_alike(now, then)):
        raise SuiteError(
            "this output is not the one that was drawn. To add it as your own, clear its id", place
        )
    return item


def _mostly_alike(now: str, then: str) -> bool:
    return (
        max(len(now), len(then)) <= 5
        or difflib.SequenceMatcher(None, now[:2000], then[:2000], False).ratio() > 0.9
    )


def _written(row: Fields, suite: JudgedSuite, place: str) -> Item:
    output = next((name for name in ("output", *ANSWER_NAMES["output"]) if name in row), None)
    if output is None:
        raise SuiteError("a row with no id is an answer of your own, and needs an `output`", place)
    case, workspace = _case_of(row, output, suite), suite.workspace
    name, key, check = _criterion(_text(row, "criterion"), case, suite, place)
    check.prepare(workspace)
    rival = Trial(Slot("", "", 0), output=row["compared_with"]) if _text(row, "compared_with") else None
    if (
        check.compared_with(case, rival) is not None
        and rival is None
        and (check.needs_rival or case.expected is None)
    ):
        raise SuiteError("this criterion compares two answers. Put the other under `compared_with`", place)
    material = check.material(case, Trial(Slot("", "", 0), output=row[output]), rival)
    material = material._replace(transcript=workspace.secrets.hide(_text(row, "transcript")))
    wording, hide = check.criteria[key], workspace.secrets.hide_in
    return Item(
        material.item(wording),
        workspace.suite_file,
        label_name(name, key),
        hide(wording),
        "written",
        hide(dict(case.values())),
        material,
    )


def _case_of(row: Fields, output: str, suite: JudgedSuite) -> Case:
    """The suite's case with this input, if there is one, under the row's other columns."""
    text = _text(row, "input", *CASE_NAMES["input"])
    cases = (ready.case for ready in suite.prepared.cases.values())
    known = next((case.values() for case in cases if as_text(case.input).strip() == text), Fields(input=text))
    ours = {*map(loose, (*_COLUMNS, output, "blocker", "holdout", "checks"))}
    for name, value in row.items():
        if loose(name) not in ours and not _RATERS_COLUMN.fullmatch(name) and value not in (None, ""):
            name = known.spelling(name) or next((own for own in CASE_NAMES if own == loose(name)), name)
            known[name] = tags_in(value) if name == "tags" else value
    return Case.build(known)


def _criterion(wanted: str, case: Case, suite: JudgedSuite, place: str) -> tuple[str, str, Judged]:
    choices, problem = [], None
    for name, declared in suite.prepared.judges.declared:
        try:
            check = declared.filled_in(case)
        except SuiteError as error:
            problem = f"for {name}, {error.problem}"
        else:
            choices += [(name, key, check) for key in check.criteria]
    found = [
        (name, key, check)
        for name, key, check in choices
        if not wanted or loose(wanted) in map(loose, (key, criterion_name(name, key), check.criteria[key]))
    ]
    if len(found) == 1 and (wanted or not problem):
        return found[0]
    names = [criterion_name(name, key) for name, key, _ in choices]
    raise SuiteError(
        problem or f"name one criterion in the criterion column. {suggest(wanted, names)}", place
    )
