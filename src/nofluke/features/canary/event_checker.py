"""Events enter the pipeline at its checking step."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from nofluke.capture.trial_capture import outside_trials
from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError, TargetFailed
from nofluke.core.judge import Spent
from nofluke.core.run import CaseRecord, Journal, Ledger, Observation
from nofluke.core.suite import Suite
from nofluke.core.trial import Outcome, Reply, Result, Slot, Status, Trial
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.case_checks import EventBinder
from nofluke.engine.prepare.judge_licences import apply_licences, doubted_outputs
from nofluke.readers.answers import reply_of
from nofluke.readers.cases import tags_in
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, Row
from nofluke.readers.replies import trial_from
from nofluke.runner.judge_results import Judging
from nofluke.runner.runner import ReadyCase, Runner, Work
from nofluke.runner.schedules import FixedSchedule

T = TypeVar("T")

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
        for error in self._shared.unbound.values() if self._shared else ():
            raise error  # it depends on no request, so the suite is at fault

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
            for number, (trial, gaps) in waiting:
                found[number] = _with_gaps(await _checked(number, trial, runner, notes, ready, records), gaps)

        with outside_trials():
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
    ) -> tuple[Trial, dict[str, Result]]:
        """The request as a trial, and an error for each check or field that could not be used.

        The rest is still checked, so that no flaw in a row hides a blocker's failure.
        """
        slot = Slot("", _NO_CASE if self._shared else id_, 0)
        if UNREADABLE in row:
            return Trial(slot, Status.UNAVAILABLE, "the line cannot be read"), {}
        gaps: dict[str, Result] = {}
        bound = self._shared or self._binder.bind(
            _from_usable_fields(lambda part: _case_of(part, id_), row, gaps)
        )
        gaps.update({name: Result.error(error.problem) for name, error in bound.unbound.items()})
        if not bound.ready.checks and not bound.unbound:
            return Trial(slot, Status.UNAVAILABLE, "no check applies to it"), gaps
        ready[slot.case], records[slot.case] = bound.ready, bound.record
        return _from_usable_fields(lambda part: _trial_of(part, slot), row, gaps), gaps


def _from_usable_fields(build: Callable[[Mapping[str, Any]], T], row: Row, gaps: dict[str, Result]) -> T:
    """Builds from the row, or else from those of its fields that work. The others are added to `gaps`."""
    with contextlib.suppress(SuiteError, ValueError):
        return build(row)
    usable: dict[str, Any] = {}
    gaps.update({f"the field {name}": Result.error(problem) for name, problem in row.unreadable.items()})
    for name, value in row.items():
        if name in row.unreadable:
            continue
        try:
            build({**usable, name: value})
        except (SuiteError, ValueError) as error:
            gaps[f"the field {name}"] = Result.error(str(error))
        else:
            usable[name] = value
    return build(usable)


def _trial_of(row: Mapping[str, Any], slot: Slot) -> Trial:
    try:
        return trial_from(reply_of(row), slot)
    except TargetFailed as crash:
        shown = trial_from(cast(Reply, crash.shown), slot)
        return dataclasses.replace(shown, status=Status.CRASHED, problem=str(crash))


def case_fields(row: Mapping[str, Any]) -> dict[str, Any]:
    """Never its `checks`: a log must not be able to name code to run."""
    return {
        name: value
        for name, value in row.items()
        if name not in ANSWER_NAMES and name not in ("checks", "holdout")
    }


def _case_of(row: Mapping[str, Any], id_: str) -> Case:
    fields = {
        name: value
        for name, value in case_fields(row).items()
        if name not in CASE_NAMES or value not in (None, "")
    }
    return Case.build({**fields, "id": id_, "tags": tags_in(fields.get("tags"))})


def _with_gaps(found: Checked, gaps: Mapping[str, Result]) -> Checked:
    """A request that was only partly checked can fail, but cannot pass."""
    if not gaps:
        return found
    outcome = Outcome.FAIL if found.outcome is Outcome.FAIL else Outcome.ERROR
    return found._replace(outcome=outcome, results={**gaps, **found.results})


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
