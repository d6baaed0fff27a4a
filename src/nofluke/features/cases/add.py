"""`nofluke cases add`: makes cases of what went wrong, so that later runs test for it."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from nofluke.core.case import TRIAL_SETUP_FIELDS, Case, id_for
from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.templates import names_in
from nofluke.core.values import Fields
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.request import Listener, PathLike
from nofluke.features.cases.destination import Destination, Row, append_cases, destination_of
from nofluke.features.cases.duplicates import question_key
from nofluke.features.cases.request import AddRequest
from nofluke.features.cases.result import AddedCases
from nofluke.features.cases.sources import offered_cases
from nofluke.readers.cases import read_cases, tags_in
from nofluke.suitefile.load import load_suite

_ALWAYS_KEPT = {"input", "expected", "tags", *TRIAL_SETUP_FIELDS}
# A new case gets its own id and origin. `live` would have `recordings verify` run it against the real tools.
_NEVER_KEPT = {"id", "origin", "live"}


async def add_cases(
    suite: PathLike | None, store: PathLike | None, request: AddRequest, listener: Listener
) -> AddedCases:
    """Appends the requested cases to a file, but for those that the suite has already."""
    sources = [request.input is not None, bool(request.run or request.case), request.canary]
    if sources.count(True) != 1:
        raise SuiteError(
            "give an input, --run for a run's failures, --case for one of its trials, or --canary"
        )
    async with open_suite(suite, store, listener) as opened:
        assert isinstance(opened.source, Path)
        loaded, workspace = load_suite(opened.source, with_targets=False), opened.workspace
        destination = destination_of(loaded, opened.source, request.to, workspace)
        existing = _existing_cases(loaded, destination, workspace)
        used_by_checks = names_in([check.given() for check in loaded.checks])
        kept_fields = _fields_to_keep(loaded, existing, used_by_checks)

        questions = {question_key(case.values()) for case in existing}
        existing_ids = {case.id for case in existing}
        rows, duplicates, without_input = [], 0, 0
        for offered in offered_cases(request, opened.store, opened.source):
            # Secrets are hidden before the row is made too, since its id shows the start of its input.
            values = workspace.secrets.hide_in(dict(offered.values))
            row = _row_of(values, offered.origin, kept_fields, request)
            question = question_key(row)
            if question is None:
                without_input += 1
            elif question in questions or row["id"] in existing_ids:
                duplicates += 1
            else:
                questions.add(question)
                rows.append(workspace.secrets.hide_in(row))
        if rows:
            append_cases(destination, rows, workspace)
    lacking = [name for name in used_by_checks - {"tags"} if any(name not in Fields(row) for row in rows)]
    return AddedCases(
        path=destination.path,
        ids=[row["id"] for row in rows],
        duplicates=duplicates,
        without_input=without_input,
        is_listed=destination.is_listed,
        lacking=sorted(lacking),
    )


def _existing_cases(suite: Suite, destination: Destination, workspace: Workspace) -> list[Case]:
    """The suite's cases, and those of a destination that the suite does not read yet."""
    cases = []
    if suite.cases is not None:
        cases += read_cases(suite.cases, workspace, suite.place_of("cases"), may_be_empty=True)
    if not destination.is_listed and destination.path.is_file():
        cases += read_cases(destination.path, workspace, None, may_be_empty=True)
    return cases


def _fields_to_keep(suite: Suite, existing: Sequence[Case], used_by_checks: set[str]) -> set[str]:
    """The fields that the suite has a use for. A production event holds others, such as its output."""
    in_other_cases = {name for case in existing for name in case.fields}
    in_conditions = {name for check in suite.checks for name in check.when or ()}
    return (_ALWAYS_KEPT | used_by_checks | in_other_cases | in_conditions) - _NEVER_KEPT


def _row_of(values: Mapping[str, Any], origin: str, kept_fields: Collection[str], request: AddRequest) -> Row:
    """A new case as it is written to the file: its id first, and its marks and origin last."""
    fields = {
        name: value for name, value in values.items() if name in kept_fields and value not in (None, "", [])
    }
    if request.expected is not None:
        fields["expected"] = request.expected
    tags = [*tags_in(fields.pop("tags", None)), *request.tags]
    row = {"id": id_for(fields.get("input", fields.get("turns"))), **fields}
    if tags:
        row["tags"] = list(dict.fromkeys(tags))
    if request.blocker:
        row["blocker"] = True
    if holdout := request.holdout or values.get("holdout"):
        row["holdout"] = holdout
    row["origin"] = origin
    return row
