"""Events enter the pipeline at its checking step."""

import asyncio
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError, TargetFailed
from nofluke.core.judging import Spent
from nofluke.core.run import CaseRecord, Journal, Ledger, Observation
from nofluke.core.scene import offstage
from nofluke.core.suite import Suite
from nofluke.core.trial import Outcome, Reply, Result, Slot, Status, Trial
from nofluke.core.workspace import Workspace
from nofluke.readers.answers import reply_of
from nofluke.readers.cases import tags_in
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, Row
from nofluke.readers.replies import trial_from
from nofluke.runner.judging import Judging
from nofluke.runner.runner import ReadyCase, Runner, Work
from nofluke.runner.schedules import FixedSchedule
from nofluke.workflows.setup.binding import EventBinder
from nofluke.workflows.setup.licensing import apply_licences, doubted_outputs

UNREADABLE = "unreadable line"  # the only field of a row that stands for one, besides its version
_NO_CASE = "request"


class Checked(NamedTuple):
    outcome: Outcome
    blocker: str | None  # the one that failed
    trial: Trial
    results: Mapping[str, Result]


class _Notes:
    """A journal that keeps one batch's results, since only the failures are stored."""

    def __init__(self) -> None:
        self.results: dict[int, Mapping[str, Result]] = {}

    def add_results(self, observation: Observation, results: Mapping[str, Result]) -> Observation:
        self.results[observation.number] = results
        return observation._replace(outcomes={name: result.outcome for name, result in results.items()})

    def earlier_verdict(self, number: int, judge: str, item: str) -> None:
        return None


class EventChecker:
    def __init__(self, suite: Suite, workspace: Workspace) -> None:
        self._suite, self._workspace, self._binder = suite, workspace, EventBinder(suite, workspace)
        self._spent = Spent()
        self.warnings: dict[str, None] = {}
        self._shared = None if self._binder.reads_cases else self._binder.bind(Case(id=_NO_CASE))

    async def check(self, rows: Sequence[Row], judged: Sequence[bool]) -> list[Checked]:
        """A row that is not `judged` meets only the checks that ask no model."""
        ready: dict[str, ReadyCase] = {}
        records: dict[str, CaseRecord] = {}
        trials = [self._trial(row, str(index), ready, records) for index, row in enumerate(rows)]
        marked = list(records.values())
        judges = apply_licences(ready, marked, self._binder.judged, self._workspace)
        self.warnings.update(dict.fromkeys(judges.warnings))
        for id_ in (str(index) for index, wanted in enumerate(judged) if not wanted and str(index) in ready):
            plain = {
                name: check for name, check in ready[id_].checks.items() if not isinstance(check, Judged)
            }
            ready[id_] = dataclasses.replace(ready[id_], checks=plain, judged=())
        judging = Judging(judges.records, judges.labels.verdicts(), doubted=doubted_outputs(judges.labels))
        notes, spent = _Notes(), Ledger(calls=self._spent.calls, cost=self._spent.cost)
        work = Work(self._suite, {}, ready, 0, judging)
        runner = Runner(work, FixedSchedule(iter(()), 0), cast(Journal, notes), spent, lambda *_: None)
        waiting, found = iter(enumerate(trials)), dict[int, Checked]()

        async def serve() -> None:
            for number, trial in waiting:
                found[number] = await _checked(number, trial, runner, notes, ready, records)

        with offstage():
            await asyncio.gather(*(serve() for _ in range(self._suite.concurrency)))
        rulings = [
            [r.ruling.spent for r in results.values() if r.ruling]
            for results in notes.results.values()
            if judges.records
        ]
        self._spent = self._spent.plus(
            (sum(map(bool, rulings)), 0, 0, sum(s.cost for each in rulings for s in each))
        )
        return [found[number] for number in range(len(rows))]

    def _trial(
        self, row: Row, id_: str, ready: dict[str, ReadyCase], records: dict[str, CaseRecord]
    ) -> Trial:
        slot = Slot("", _NO_CASE if self._shared else id_, 0)
        if UNREADABLE in row:
            return Trial(slot, Status.UNAVAILABLE, "the line cannot be read")
        try:
            ready[slot.case], records[slot.case] = self._shared or self._binder.bind(_case_of(row, id_))
            return trial_from(reply_of(row), slot)
        except TargetFailed as crash:
            return dataclasses.replace(
                trial_from(cast(Reply, crash.shown), slot), status=Status.CRASHED, problem=str(crash)
            )
        except (SuiteError, ValueError) as error:
            return Trial(slot, Status.UNAVAILABLE, str(error))


def case_fields(row: Row) -> dict[str, Any]:
    """Never its `checks`: a log must not be able to name code to run."""
    return {
        name: value
        for name, value in row.items()
        if name not in ANSWER_NAMES and name not in ("checks", "holdout")
    }


def _case_of(row: Row, id_: str) -> Case:
    fields = {
        name: value
        for name, value in case_fields(row).items()
        if name not in CASE_NAMES or value not in (None, "")
    }
    return Case.build({**fields, "id": id_, "tags": tags_in(fields.get("tags"))})


async def _checked(
    number: int,
    trial: Trial,
    runner: Runner,
    notes: _Notes,
    ready: Mapping[str, ReadyCase],
    records: Mapping[str, CaseRecord],
) -> Checked:
    if trial.status is Status.UNAVAILABLE:
        return Checked(Outcome.ERROR, None, trial, {})
    seen = await runner.check(Observation(number, trial.slot, trial.status, {}, {}), trial)
    outcome, blocker = seen.outcome(ready[trial.slot.case].checks), None
    if outcome is Outcome.FAIL:
        blocking = records[trial.slot.case].blocking_checks
        blocker = next(
            (check.name for check in blocking if seen.outcomes.get(check.name) is Outcome.FAIL), None
        )
    return Checked(outcome, blocker, trial, notes.results.get(number, {}))
