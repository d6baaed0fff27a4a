"""Run a suite, or finish a run."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.core.run import Observation, Run
from nofluke.core.suite import Suite
from nofluke.core.trial import Slot
from nofluke.core.units import counted, listed
from nofluke.gates.samples import read_by, samples_of
from nofluke.runner.runner import Work
from nofluke.runner.schedules import FixedSchedule, rounds
from nofluke.store.database import database_file
from nofluke.store.store import Store
from nofluke.workflows.executing import execute, new_run, under_way
from nofluke.workflows.opening import Listener, Opened, PathLike, opened
from nofluke.workflows.preparing import Prepared, prepare, target_record
from nofluke.workflows.standing import lapsed_failures


async def run_suite(
    suite: Suite | PathLike | None,
    store: PathLike | None,
    listener: Listener,
    *,
    resume: bool = False,
    share_loop: bool = False,
    **choices: Any,
) -> Report:
    """`choices` are profile, targets, repeats, concurrency and seed. None means not chosen."""
    options = chosen_options(suite, store, choices)
    async with opened(suite, store, listener, share_loop=share_loop) as found:
        workspace = found.workspace
        unfinished = _unfinished(found) if resume else None
        options = {**unfinished.options, **options} if unfinished else options
        prepared = prepare(found.load(options), workspace)
        targets = [
            target_record(name, target, prepared, workspace) for name, target in prepared.targets.items()
        ]
        run = new_run(prepared, targets, options, workspace.root)
        run = dataclasses.replace(run, not_assessed=list(_rows_left_out(prepared)))
        for warning in run.warnings:
            listener.announce(f"Warning: {workspace.secrets.hide(warning)}")
        with Store(found.store, create=True) as opened_store:
            if unfinished:
                _refuse_changes(unfinished, run)
                if (latest := opened_store.run_ids(suite=run.suite, rechecks=False)[0]) != unfinished.id:
                    listener.announce(f"Warning: resuming run {unfinished.id}, though run {latest} is newer.")
                opened_store.end_run(unfinished, under_way(unfinished, opened_store), resumable=True)
            else:
                run = dataclasses.replace(run, warnings=[*run.warnings, *lapsed_failures(run, opened_store)])
                opened_store.add_run(run, under_way(run, opened_store), workspace.secrets)
            run = opened_store.run((unfinished or run).id)  # as stored, without secrets
            work = Work(prepared.suite, prepared.targets, prepared.cases, run.seed)
            return await execute(run, work, _schedule(run, prepared), opened_store, workspace, listener)


def chosen_options(
    suite: Suite | PathLike | None, store: PathLike | None, choices: dict[str, Any]
) -> dict[str, Any]:
    paths = {"suite": None if isinstance(suite, Suite) else suite, "store": store}
    given = {key: value for key, value in choices.items() if value is not None and value != []}
    return {**given, **{key: str(path) for key, path in paths.items() if path is not None}}


def _unfinished(found: Opened) -> Run:
    if database_file(found.store).is_file():
        with Store(found.store) as store:
            if run := store.latest_unfinished(found.name):
                return run
    raise SuiteError(f"there is no unfinished run of {found.name} to resume. Leave out --resume to start one")


def _refuse_changes(unfinished: Run, today: Run) -> None:
    changed = [part for part, value in unfinished.fingerprints.items() if today.fingerprints[part] != value]
    changed += ["seed"] if today.options.get("seed", unfinished.seed) != unfinished.seed else []
    if changed:
        raise SuiteError(
            f"the suite has changed since run {unfinished.id} began (its {' and '.join(changed)}), "
            "so its trials "
            "cannot be mixed with new ones. Undo the change, or leave out --resume to start again"
        )


def _rows_left_out(prepared: Prepared) -> Iterator[str]:
    for name, target in prepared.targets.items():
        if strays := [case for case in target.answers() if case not in prepared.cases]:
            yield f"{name}: the rows of {counted(len(strays), 'id')} belong to no case: {listed(strays)}."


def _schedule(run: Run, prepared: Prepared) -> FixedSchedule:
    def reruns(results: Sequence[Observation]) -> list[Slot]:
        slots = []
        for target in (target for target in run.targets if target.live):
            samples, wanted = samples_of(target, run.cases, results), dict[str, int]()
            for gate in prepared.gates:
                for sample in read_by(gate, samples):
                    wanted[sample.case.id] = max(wanted.get(sample.case.id, 0), gate.reruns(sample))
            slots += [
                slot._replace(rerun=True)
                for batch in rounds({target.name: wanted}, run.seed)
                for slot in batch
            ]
        return slots

    planned = {target.name: target.planned for target in run.targets}
    later_attempts = [
        Slot(name, case, repeat, attempt)
        for name, target in prepared.targets.items()
        for case, positions in target.answers().items()
        for repeat, attempt in positions
        if attempt > 1 and case in prepared.cases
    ]
    expected = sum(sum(counts.values()) for counts in planned.values()) + len(later_attempts)
    return FixedSchedule(itertools.chain(rounds(planned, run.seed), [later_attempts]), expected, reruns)
