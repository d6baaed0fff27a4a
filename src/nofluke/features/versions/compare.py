"""Compare two stored runs: the second's report, with the first as its baseline."""

import dataclasses
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.core.run import Run, RunEnd
from nofluke.core.run_flags import RunFlags
from nofluke.core.snapshot import Snapshot
from nofluke.engine.baselines import one_target, set_beside, snapshot_in
from nofluke.engine.history.snapshots import lacks_checks
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.report.build import build_report
from nofluke.engine.request import Listener, PathLike
from nofluke.gates.samples import samples_of
from nofluke.gates.scores import MaxDrop
from nofluke.gates.stored import gates_of, without_outcomes
from nofluke.readers.baseline import read_baseline
from nofluke.store.store import Store
from nofluke.suitefile.load import DEFAULT_NAME

_HOW_TO_CHOOSE = "RUN:TARGET"


async def compare(
    first: str,
    second: str,
    max_drop: str | None,
    suite: PathLike | None,
    store: PathLike | None,
    listener: Listener,
) -> Report:
    """Each side is RUN or RUN:TARGET. The first may be a baseline file."""
    name, _, target = second.partition(":")
    with stored_run(name, suite, store, rechecks=False) as (opened_store, run):
        candidate = one_target(run, target or None, _HOW_TO_CHOOSE)
        label, snapshot = _first_side(first, run, candidate.name, opened_store)
        if run.auto:  # the first side counts every draw, so this side must too
            samples = samples_of(candidate, run.cases, opened_store.ledger(run).observations.values())
            candidate = dataclasses.replace(
                candidate, planned={s.case.id: len(s.trials) + s.not_run for s in samples}
            )
        others = [found.name for found in run.judged if found.name != candidate.name]
        notes = [f"The target {other} of run {run.id}, which is not the one compared." for other in others]
        run = dataclasses.replace(
            run,
            targets=[candidate],
            gates=_gates(run, max_drop),
            warnings=[],
            not_assessed=[*notes, *run.not_assessed],
        )
        suite = suite or run.flags.suite or DEFAULT_NAME
        if lacks_checks(run, snapshot) and Path(suite).exists():  # noqa: ASYNC240
            async with open_suite(suite, store, listener) as found:
                flags = RunFlags(profile=run.flags.profile, holdout=run.flags.holdout)
                prepared = prepare(found.load(flags), found.workspace, flags, calling=False)
                run = await set_beside(run, label, snapshot, prepared, opened_store, found.workspace)
        else:
            run = await set_beside(run, label, snapshot, None, opened_store, None)
        end, ledger = _without_its_own_baseline(run, opened_store.end_of(run)), opened_store.ledger(run)
        return build_report(
            dataclasses.replace(run, auto=None), end, ledger, lambda n: opened_store.evidence(run, n)
        )


def _without_its_own_baseline(run: Run, end: RunEnd) -> RunEnd:
    """What `repeats: auto` and stored gates found against another baseline says nothing about this one."""
    end = without_outcomes(end)
    paired = {gate.name for gate in gates_of(run, end) if gate.needs_baseline}
    settled = {
        target: {name: found for name, found in gates.items() if name not in paired}
        for target, gates in end.settled.items()
    }
    return dataclasses.replace(end, settled=settled)


def _first_side(words: str, second: Run, candidate: str, store: Store) -> tuple[str, Snapshot]:
    if Path(words).is_file():
        return words, read_baseline(Path(words))
    name, _, target = words.partition(":")
    run = store.run(name, second.suite, rechecks=False)
    namesake = candidate if any(found.name == candidate for found in run.targets) else None
    snapshot = snapshot_in(store, run, target or namesake, _HOW_TO_CHOOSE)
    if (run.id, snapshot.target) == (second.id, candidate):
        raise SuiteError(f"both sides are run {run.id}. Name another run, or another of its targets")
    return run.id if len(run.targets) == 1 else f"{run.id}:{snapshot.target}", snapshot


def _gates(run: Run, max_drop: str | None) -> list[dict[str, object]]:
    if max_drop is None:
        return run.gates
    if not any(check.gives_verdict for case in run.cases for check in case.checks):
        raise SuiteError(
            "--max-drop is for the pass rate, and this run has only scores. Put a gate in the suite"
        )
    return [*run.gates, MaxDrop(max_drop, name="--max-drop").entry()]
