"""The report as one HTML file, which needs no server: a run's page, and as many of its trials as fit.

A large run does not fit in a file that a browser can open. So trials go in by importance until the room is
used up, and the page says what was left out.
"""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.core.report import Report
from nofluke.core.trial import Outcome, Status
from nofluke.core.units import counted
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.render.html.page import report_page
from nofluke.store.store import Store
from nofluke.views.files.content import FileContent
from nofluke.views.files.packer import FilePacker
from nofluke.views.parts.encoding import view_json
from nofluke.views.run.case_results import CaseResults
from nofluke.views.run.page import RunPage, run_page
from nofluke.views.run.shown_run import shown_run
from nofluke.views.trial.excerpt import Excerpt, excerpt_of
from nofluke.views.trial.stored import OpenTrial, open_trials
from nofluke.views.trial.view import TrialView, trial_view

_MOST_BYTES = 9_000_000  # of data
_MOST_BYTES_OF_ROWS = 6_000_000
_FIRST_ROWS = 50  # the rows that a reader is sure to come to
_MOST_MISFITS = 200  # after this many trials were too large for the room that is left, the file is full


@dataclass(frozen=True, slots=True)
class PackedTrial:
    view: TrialView  # without its instructions
    instructions: int | None = None  # their place in the file's list, since many trials share them


@dataclass(frozen=True, slots=True)
class ReportFile:
    """A trial's key is its number or, if it is of another run than the page's, "RUN:NUMBER"."""

    page: RunPage
    excerpts: dict[str, Excerpt]
    trials: dict[str, PackedTrial]
    instructions: list[str]
    unsearchable: str  # sentences on what the file leaves out, or empty
    files: dict[str, FileContent]  # the images and documents of its trials, by digest


class _TrialId(NamedTuple):
    run: str | None  # None for the page's
    number: int

    @property
    def key(self) -> str:
        return f"{self.run}:{self.number}" if self.run else str(self.number)


def html_report(
    report: Report, suite: PathLike | None, store: PathLike | None, *, is_comparison: bool = False
) -> str:
    """The page that `--html` writes, for a run in the store that `suite` and `store` name."""
    with Store(store_location(suite, store)) as open_store:
        shown = shown_run(open_store, open_store.run(report.run), report, is_comparison=is_comparison)
        page = run_page(open_store, shown)
        all_trials = sum(len(results.trials) for row in page.table.rows for results in row.results)
        page = _without_rows_that_do_not_fit(page)
        packer = _Packer(open_store, page.run, room=_MOST_BYTES - _size(page))
        # The table needs its excerpts, but they must leave room for the trials that failed.
        packer.add_excerpts(itertools.chain(_quoted_trials(page), _answers(page)), room=packer.room // 2)
        in_table = [results for row in page.table.rows for results in row.results]
        by_importance = _trials_by_importance([*in_table, *_varied(page)])
        packer.add_trials(itertools.chain(_quoted_trials(page), by_importance))
        packer.add_files()

    varied = {str(number) for results in _varied(page) for number in results.trials}
    searched = {key: trial for key, trial in packer.trials.items() if key not in varied}
    unsearchable = f"{_unsearchable(searched, all_trials)} {packer.files.left_out()}".strip()
    instructions = list(packer.instructions)
    file = ReportFile(page, packer.excerpts, packer.trials, instructions, unsearchable, packer.files.contents)
    return report_page(report, f"{page.verdict.badge.words}: {report.suite}", view_json(file))


def _unsearchable(trials: Mapping[str, PackedTrial], all_trials: int) -> str:
    own = [packed.view for key, packed in trials.items() if key.isdecimal()]
    sentences = []
    if left_out := all_trials - len(own):
        sentences.append(
            f"To stay small, this file leaves out the transcripts of {left_out:,} of "
            f"{counted(all_trials, 'trial')}, passing ones first, and cannot search them."
        )
    if cut := sum(view.is_cut for view in own):
        sentences.append(f"This file has only the start of {counted(cut, 'long trial')} to search.")
    if sentences:
        sentences.append("`nofluke view` searches everything.")
    return " ".join(sentences)


def _size(view: object) -> int:
    return len(view_json(view).encode())


def _without_rows_that_do_not_fit(page: RunPage) -> RunPage:
    rows = page.table.rows
    sizes = itertools.accumulate(map(_size, rows))
    kept = len(list(itertools.takewhile(lambda size: size <= _MOST_BYTES_OF_ROWS, sizes)))
    if kept == len(rows):
        return page
    note = f"To stay small, this table holds and counts only the weakest {kept:,} of {len(rows):,} cases."
    return dataclasses.replace(page, table=dataclasses.replace(page.table, rows=rows[:kept], note=note))


def _quoted_trials(page: RunPage) -> Iterator[_TrialId]:
    """The trials that a reader meets first: in the top rows, and in the other sections."""
    for row in page.table.rows[:_FIRST_ROWS]:
        yield from (_TrialId(None, results.worst) for results in row.results if results.worst)
    for failures in page.failures:
        trial_sets = [group.trials for group in failures.groups] + [
            found.trials for found in failures.patterns
        ]
        yield from (_TrialId(None, number) for trials in trial_sets for number in trials.trials[:1])
    for labels in page.labels:
        yield from (_TrialId(None, trials.trials[0]) for trials in labels.sets)
    for fields in page.fields:
        yield from (_TrialId(None, row.example.trial) for row in fields.rows if row.example)
    yield from (
        _TrialId(None, results.worst)
        for results in _varied(page)
        if results.worst and results.failed_a_blocker
    )
    if page.tolerance:
        yield from (_TrialId(None, number) for number in page.tolerance.failures)
    groups = [group for compared in page.comparisons for group in compared.groups]
    sides = [side for group in groups for case in group.cases for side in case.sides]
    yield from (_TrialId(side.results.run, side.trial) for side in sides if side.results and side.trial)
    # A baseline from another run has no row, so its other trials are reached only from here.
    in_other_run = [side.results for side in sides if side.results and side.results.run]
    for results in in_other_run[:_FIRST_ROWS]:
        yield from (_TrialId(results.run, number) for number in results.trials[:_FIRST_ROWS])


def _varied(page: RunPage) -> list[CaseResults]:
    """The varied trials that the page has links to."""
    cases = [case for view in page.variations for row in view.rows for case in row.cases]
    cases += [case for view in page.variations for case in view.blocked_as_written]
    return [case.results for case in cases]


def _answers(page: RunPage) -> Iterator[_TrialId]:
    """The trials whose outputs the table shows: every case's first answer before any case's second."""
    answers = [results.answers for row in page.table.rows for results in row.results]
    for of_one_rank in itertools.zip_longest(*answers):
        yield from (_TrialId(None, answer.trial) for answer in of_one_rank if answer)


def _trials_by_importance(all_results: Iterable[CaseResults]) -> Iterator[_TrialId]:
    """Those that did not pass, one for each case and then the rest. Then the passes, in the same way."""
    cells = [results for results in all_results if results.worst]
    numbers = itertools.chain(
        (results.worst for results in cells if results.kind != "always"),
        (
            number
            for results in cells
            for letter, number in zip(results.letters, results.trials, strict=True)
            if letter != "P"
        ),
        (results.worst for results in cells),
        (number for results in cells for number in results.trials),
    )
    return (_TrialId(None, number) for number in numbers if number)


def _has_passed(opened: OpenTrial) -> bool:
    is_answered = opened.trial.status is Status.ANSWERED
    return is_answered and all(result.outcome is Outcome.PASS for result in opened.results.values())


class _Packer:
    """Takes excerpts, trials and their files until its room, in bytes, is used up."""

    def __init__(self, store: Store, run_id: str, room: int) -> None:
        self._store = store
        self._read_run = functools.cache(lambda other_id: store.run(other_id or run_id))
        self.room = room
        self.excerpts: dict[str, Excerpt] = {}
        self.trials: dict[str, PackedTrial] = {}
        self.instructions: dict[str, int] = {}  # each one's place
        self.files = FilePacker(most_reserved=room // 2)
        # The trials that have files. They are read again for those, which may be too large to hold meanwhile.
        self._failed_with_files: list[_TrialId] = []
        self._others_with_files: list[_TrialId] = []

    def add_excerpts(self, wanted: Iterable[_TrialId], room: int) -> None:
        for trial_id, trial in self._read(wanted):
            excerpt = excerpt_of(*trial)
            size = _size({trial_id.key: excerpt})
            if size > room:
                return
            self.excerpts[trial_id.key] = excerpt
            room -= size
            self.room -= size

    def add_trials(self, wanted: Iterable[_TrialId]) -> None:
        misfits = 0
        for trial_id, trial in self._read(wanted):
            if not self._add_trial(trial_id.key, trial):  # a later, smaller trial may still fit
                misfits += 1
            elif files := trial.files:
                self.files.expect(files)
                with_files = self._others_with_files if _has_passed(trial) else self._failed_with_files
                with_files.append(trial_id)
            if misfits > _MOST_MISFITS:
                return

    def add_files(self) -> None:
        """Fills what room is left with the files of the trials that are in, the failed ones' first."""
        trials = self._read([*self._failed_with_files, *self._others_with_files])
        files = (file for _, trial in trials for file in trial.files)
        self.files.add(files, self.room)

    def _add_trial(self, key: str, trial: OpenTrial) -> bool:
        view = trial_view(*trial)
        instructions = view.instructions
        place = self.instructions.get(instructions, len(self.instructions)) if instructions else None
        packed = PackedTrial(dataclasses.replace(view, instructions=""), place)
        new_excerpts = {} if key in self.excerpts else {key: excerpt_of(*trial)}
        new_instructions = "" if instructions in self.instructions else instructions
        size = _size([key, packed, new_excerpts, new_instructions])
        if size > self.room - self.files.reserved:
            return False
        self.room -= size
        self.trials[key] = packed
        self.excerpts.update(new_excerpts)
        if place is not None:
            self.instructions[instructions] = place
        return True

    def _read(self, wanted: Iterable[_TrialId]) -> Iterator[tuple[_TrialId, OpenTrial]]:
        for run_id, of_one_run in itertools.groupby(dict.fromkeys(wanted), key=lambda trial: trial.run):
            numbers = [trial.number for trial in of_one_run]
            for number, trial in open_trials(self._store, self._read_run(run_id), numbers):
                yield _TrialId(run_id, number), trial
