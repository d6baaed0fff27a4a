"""Apply today's checks and gates to a stored run's outputs."""

import dataclasses
import json

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.core.run import CaseRecord, Run, TargetRecord
from nofluke.core.secrets import Secrets
from nofluke.core.suite import Suite
from nofluke.core.units import counted, listed
from nofluke.core.values import Fields, fingerprint
from nofluke.runner.runner import Work
from nofluke.runner.schedules import FixedSchedule
from nofluke.store.codec import hidden_values
from nofluke.store.store import Store
from nofluke.workflows.executing import execute, new_run, under_way
from nofluke.workflows.opening import Listener, PathLike, opened
from nofluke.workflows.preparing import prepare
from nofluke.workflows.run import chosen_options


async def recheck(
    run_name: str | None,
    suite: Suite | PathLike | None,
    store: PathLike | None,
    profile: str | None,
    listener: Listener,
) -> Report:
    async with opened(suite, store, listener, share_loop=False) as found:
        workspace = found.workspace
        with Store(found.store) as opened_store:
            source = opened_store.run(run_name, found.name, rechecks=False)
            options = chosen_options(suite, store, {"profile": profile or source.options.get("profile")})
            prepared = prepare(found.load(options), workspace, calling=False)
            usable = {
                target.name: _same_question(target, source, prepared.records, workspace.secrets)
                for target in source.targets
            }
            if not any(usable.values()):
                raise SuiteError(f"run {source.id} answered none of today's cases. Use `nofluke run`")
            targets = [_planned_for_today(target, prepared.records) for target in source.targets]
            kept = [
                o
                for o in opened_store.ledger(source).observations.values()
                if o.slot.case in usable[o.slot.target]
            ]
            run = dataclasses.replace(
                new_run(prepared, targets, options, workspace.root),
                seed=source.seed,
                origin=source.origin,
                recheck_of=source.id,
                not_assessed=_left_out(source, prepared.records, usable),
            )
            opened_store.add_run(
                run, under_way(run, opened_store), workspace.secrets, [o.number for o in kept]
            )
            run = opened_store.run(run.id)
            schedule = FixedSchedule(iter([[observation.slot for observation in kept]]), len(kept))
            work = Work(prepared.suite, {}, prepared.cases, run.seed)
            return await execute(run, work, schedule, opened_store, workspace, listener)


def _same_question(target: TargetRecord, source: Run, today: list[CaseRecord], secrets: Secrets) -> set[str]:
    """The cases for which the target would be sent today what it was sent then."""

    def question(values: Fields) -> str:
        names = (
            [name for name in values if name not in ("expected", "tags")]
            if target.reads is None
            else target.reads
        )
        return fingerprint({name: values.get(name) for name in ["input", *names]})

    then = {case.id: question(case.values) for case in source.cases if case.id in target.planned}
    return {
        case.id
        for case in today
        if then.get(case.id)
        == question(Fields(json.loads(json.dumps(hidden_values(case.values, secrets), default=str))))
    }


def _planned_for_today(target: TargetRecord, today: list[CaseRecord]) -> TargetRecord:
    usual = min(target.planned.values())
    return dataclasses.replace(
        target, planned={case.id: target.planned.get(case.id, usual) for case in today}
    )


def _left_out(source: Run, today: list[CaseRecord], usable: dict[str, set[str]]) -> list[str]:
    notes = [f"Today's code: these are the outputs of run {source.id}."]
    if unanswered := [case.id for case in today if any(case.id not in cases for cases in usable.values())]:
        notes.append(
            f"{counted(len(unanswered), 'case')} added or edited since that run: {listed(unanswered)}."
        )
    ids = {case.id for case in today}
    if removed := [case.id for case in source.cases if case.id not in ids]:
        notes.append(f"{counted(len(removed), 'case')} removed since that run: {listed(removed)}.")
    return notes
