"""A suite's judges, and a stored run's outputs as those judges would see them."""

import contextlib
import dataclasses
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.errors import NoflukeError, SuiteError
from nofluke.core.judge import Material
from nofluke.core.places import suggest
from nofluke.core.run import CheckRecord, Observation, Run
from nofluke.core.run_flags import RunFlags
from nofluke.core.trial import Outcome, Status
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.stored_outputs import cases_with_same_input
from nofluke.engine.prepare.open_suite import OpenSuite, open_suite
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.request import Listener, PathLike
from nofluke.runner.judge_results import material_for, rival_slot
from nofluke.store.codec import as_stored
from nofluke.store.store import Store


@dataclass(frozen=True, slots=True)
class JudgedSuite:
    found: OpenSuite
    prepared: Prepared
    profile: str | None

    @property
    def workspace(self) -> Workspace:
        return self.found.workspace


@contextlib.asynccontextmanager
async def judged_suite(
    suite: PathLike | None, store: PathLike | None, profile: str | None, listener: Listener, *, calls: bool
) -> AsyncIterator[JudgedSuite]:
    async with open_suite(suite, store, listener) as found:
        found.workspace.will_call = calls
        flags = RunFlags(profile=profile or None)
        prepared = prepare(found.load(flags), found.workspace, flags, calling=False)
        if not prepared.judges.declared:
            raise SuiteError("this suite has no judge. Add a check such as `rubric: Stays polite`")
        yield JudgedSuite(found, prepared, profile)


class Output(NamedTuple):
    trial: Observation
    case: Case
    check: Judged
    record: CheckRecord
    verdict: Outcome  # of today's judge; an error where it gave none


class Outputs:
    """The first attempts of a run, on the cases that are the same today and not held back."""

    def __init__(self, suite: JudgedSuite, store: Store, name: str | None) -> None:
        self._prepared, self._store, self._secrets = suite.prepared, store, suite.workspace.secrets
        self.run: Run = store.run(name, suite.found.name)
        if store.past.is_pruned(self.run.id):
            raise SuiteError(f"the outputs of run {self.run.id} were pruned. Use `nofluke run`")
        self._trials = store.ledger(self.run).observations

    def by_criterion(self, wanted: str | None) -> dict[str, list[Output]]:
        """By the judge's fingerprint."""
        records = [record for ready in self._prepared.cases.values() for record in ready.judged]
        if wanted and not any(record.answers_to(wanted) for record in records):
            raise SuiteError(
                f'there is no judged check "{wanted}". {suggest(wanted, [r.name for r in records])}'
            )
        groups: dict[str, list[Output]] = {}
        for output in self._all():
            if wanted is None or output.record.answers_to(wanted):
                groups.setdefault(str(output.record.judge), []).append(output)
        if not groups:
            raise SuiteError(f"run {self.run.id} has no answer to today's judged cases. Use `nofluke run`")
        return groups

    def _all(self) -> Iterator[Output]:
        run = self.run
        today = as_stored(dataclasses.replace(run, cases=self._prepared.records), self._secrets)
        usable = {target.name: cases_with_same_input(target, run, today) for target in run.targets}
        then = {(case.id, check.judge): check.name for case in run.cases for check in case.checks}
        for slot, trial in sorted(self._trials.items()):
            if (
                trial.status is not Status.ANSWERED
                or slot.rerun
                or slot.attempt > 1
                or slot.case not in usable[slot.target]
            ):
                continue
            ready = self._prepared.cases[slot.case]
            for record in ready.judged:
                check, said = (
                    ready.checks[record.name],
                    (trial.said or {}).get(then.get((slot.case, record.judge), "")),
                )
                if isinstance(check, Judged) and not (record.relative and slot.target == run.baseline):
                    yield Output(trial, ready.case, check, record, said.verdict if said else Outcome.ERROR)

    def material(self, output: Output) -> Material | None:
        """None where there is nothing for a judge to read."""
        slot, rival = output.trial.slot, None
        for target in self.run.targets if output.check.needs_rival else ():
            if target.name == self.run.baseline:
                wanted = rival_slot(
                    slot, target.name, target.planned.get(slot.case, 0), self._trials.__contains__
                )
                rival = self._trials.get(wanted)
        try:
            own, other = (
                found and self._store.evidence(self.run, found.number)[0] for found in (output.trial, rival)
            )
            return material_for(output.check, output.case, own, other) if own else None
        except (AssertionError, NoflukeError):
            return None
