"""`nofluke cases add`: makes cases of what went wrong, so that later runs test for it.

Adding is a preview followed by one write, so the two cannot disagree. `sources.py` reads the cases from the
store, `source_suite.py` finds their suite, `new_rows.py` makes the rows, and `rehearsal.py` tries them.
"""

import contextlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.suite_cases import load_cases
from nofluke.engine.request import Listener, PathLike
from nofluke.features.cases.destination import Destination, Row, append_cases, as_read_back, destination_of
from nofluke.features.cases.new_rows import NewRow, fields_to_keep, new_rows, without_logged_answers
from nofluke.features.cases.rehearsal import Rehearsal
from nofluke.features.cases.request import AddRequest
from nofluke.features.cases.result import AddedCases, CasesPreview, NewCase
from nofluke.features.cases.source_suite import suite_to_add_to
from nofluke.features.cases.sources import offer_for
from nofluke.features.cases.suite_files import load_without_keys, profiles_in, suite_files_in
from nofluke.readers.cases import read_cases

# An error's own words may quote the case.
_CONCEALED_PROBLEM = "the suite cannot take a held-back case as it is"


class _Addition(NamedTuple):
    """A preview, and what it takes to carry it out."""

    preview: CasesPreview
    destination: Destination
    rows: list[Row]
    workspace: Workspace


async def preview_cases(
    suite: PathLike | None, store: PathLike | None, request: AddRequest, listener: Listener
) -> CasesPreview:
    """What `add_cases` would do with the same arguments. It adds nothing, and calls no model or target.

    Example:
        preview = await preview_cases(None, None, AddRequest(canary=True), Listener())
        incomplete = [case.id for case in preview.cases if "expected" in case.needs]
    """
    async with _addition(suite, store, request, listener) as addition:
        return addition.preview


async def add_cases(
    suite: PathLike | None, store: PathLike | None, request: AddRequest, listener: Listener
) -> AddedCases:
    """Appends the requested cases to a file, but for those that the suite has already.

    If a suite that reads the file could not run with them, it raises SuiteError and adds none.
    """
    async with _addition(suite, store, request, listener) as addition:
        preview = addition.preview
        if preview.refusal:
            raise SuiteError(preview.refusal)
        if addition.rows:
            append_cases(addition.destination, addition.rows, addition.workspace)
    return AddedCases(
        path=preview.path,
        ids=[case.id for case in preview.cases],
        duplicates=preview.duplicates,
        without_input=preview.without_input,
        is_listed=preview.is_listed,
        lacking=sorted({name for case in preview.cases for name in case.needs}),
        warnings=preview.warnings,
        why_empty=preview.why_empty,
    )


@contextlib.asynccontextmanager
async def _addition(
    suite: PathLike | None, store: PathLike | None, request: AddRequest, listener: Listener
) -> AsyncIterator[_Addition]:
    offer = offer_for(request, suite, store)
    suite_file = suite_to_add_to(suite, request, offer.source)
    async with open_suite(suite_file, store, listener) as opened:
        loaded, workspace = load_without_keys(suite_file, with_targets=False), opened.workspace
        workspace.attachments = loaded.attachments
        destination = destination_of(loaded, suite_file, request.to, workspace)
        existing = _existing_cases(loaded, destination, workspace)
        offered = without_logged_answers(offer.cases, loaded) if request.canary else offer.cases

        # A workspace of their own, since preparing a suite changes what its workspace redacts.
        rehearsing = Workspace(workspace.root, announce=workspace.announce, share_loop=False)
        rehearsing.will_call = False
        async with rehearsing.cleanup:
            readers = _suites_reading(destination.path, suite_file, rehearsing)
            # A draft is tried on the suite that it is meant for, to say what it has yet to be given.
            rehearsals = _rehearsals(readers or [loaded], rehearsing)
            also_read = [name for rehearsal in rehearsals for name in rehearsal.fields_read]
            kept_fields = fields_to_keep(loaded, existing, also_read)
            new = new_rows(offered, existing, kept_fields, request, workspace.secrets)
            rows = [new_row.row for new_row in new.rows]
            cases = _cases_in_suite(rows, loaded, destination, workspace)
            blank_on_purpose = {"expected"} if request.expected == "" else set()
            tried = [
                _tried_case(new_row, case, rehearsals, blank_on_purpose)
                for new_row, case in zip(new.rows, cases, strict=True)
            ]
            together = []
            if readers and cases and not any(case.needs or case.problem for case in tried):
                together = [rehearsal.whole_suite(cases) for rehearsal in rehearsals]
        problem = next((outcome.problem for outcome in together if outcome.problem), None)
        if problem and any(new_row.is_concealed for new_row in new.rows):
            problem = _CONCEALED_PROBLEM
        preview = CasesPreview(
            path=destination.path,
            suite=opened.name,
            cases=tried,
            duplicates=new.duplicates,
            without_input=new.without_input,
            is_listed=destination.is_listed or bool(readers),
            problem=problem,
            warnings=list(dict.fromkeys(warning for outcome in together for warning in outcome.warnings)),
            why_empty=offer.why_empty,
        )
        yield _Addition(preview, destination, rows, workspace)


def _existing_cases(suite: Suite, destination: Destination, workspace: Workspace) -> list[Case]:
    """The suite's cases, and those of a destination that the suite does not read yet."""
    cases = []
    if suite.cases is not None:
        cases += read_cases(suite.cases, workspace, suite.place_of("cases"), may_be_empty=True)
    if not destination.is_listed and destination.path.is_file():
        cases += read_cases(destination.path, workspace, None, may_be_empty=True)
    return cases


def _suites_reading(case_file: Path, suite_file: Path, workspace: Workspace) -> list[Suite]:
    """The suite and its neighbours that read this file, each under every profile with which it does."""
    neighbours = [file for file in suite_files_in(workspace.root) if file.name != suite_file.name]
    suites = []
    for file in [workspace.root / suite_file.name, *neighbours]:
        for profile in [None, *profiles_in(file)]:
            with contextlib.suppress(SuiteError):  # then it could not run before either
                suite = _with_targets_if_valid(file, profile)
                if destination_of(suite, file, case_file, workspace).is_listed:
                    suites.append(suite)
    return suites


def _with_targets_if_valid(suite_file: Path, profile: str | None) -> Suite:
    try:
        return load_without_keys(suite_file, profile, with_targets=True)
    except SuiteError:
        return load_without_keys(suite_file, profile, with_targets=False)


def _rehearsals(suites: Sequence[Suite], workspace: Workspace) -> list[Rehearsal]:
    rehearsals = []
    for suite in suites:
        with contextlib.suppress(SuiteError):  # then it could not run before either
            rehearsals.append(Rehearsal(suite, workspace))
    return rehearsals


def _cases_in_suite(
    rows: Sequence[Row], suite: Suite, destination: Destination, workspace: Workspace
) -> list[Case]:
    """The rows as a run would have them: read from the file, and with the suite's share held back."""
    if not rows:
        return []
    cases = as_read_back(destination, rows, workspace)
    return load_cases(suite.model_copy(update={"cases": cases}), {}, {}, workspace)


def _tried_case(
    new_row: NewRow, case: Case, rehearsals: Sequence[Rehearsal], blank_on_purpose: set[str]
) -> NewCase:
    obstacles = [rehearsal.obstacles(case, blank_on_purpose) for rehearsal in rehearsals]
    needs = sorted({name for found in obstacles for name in found.needs})
    problem = next((found.problem for found in obstacles if found.problem), None)
    if new_row.is_concealed:
        problem = new_row.problem or (_CONCEALED_PROBLEM if problem else None)
        return NewCase(new_row.shown_id, None, None, holdout=True, needs=needs, problem=problem)
    row = new_row.row
    return NewCase(
        id=new_row.shown_id,
        input=_input_text(row),
        expected=as_text(row["expected"]) if "expected" in row else None,
        holdout=case.holdout,
        needs=needs,
        problem=new_row.problem or problem,
        failure=new_row.failure,
    )


def _input_text(row: Row) -> str:
    """The input, or for a conversation each of the user's messages on a line."""
    turns = row.get("turns", [])
    messages = turns if isinstance(turns, list) else [turns]
    if "input" in row and messages[:1] != [row["input"]]:
        messages = [row["input"], *messages]
    return "\n".join(map(as_text, messages))
