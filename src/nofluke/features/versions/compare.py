"""`nofluke compare A B`: the report of the stored run B, with A as its baseline.

B's record is changed in memory until it looks like a run that had this baseline all along, and then
goes through the usual report. The stored B stays as it is.
"""

import dataclasses
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_end import RunEnd
from nofluke.core.run_flags import RunFlags
from nofluke.core.snapshot import Snapshot
from nofluke.engine.baselines import TodaysSuite, baseline_snapshot, one_target, with_baseline
from nofluke.engine.history.snapshots import lacks_checks
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.report.build import build_report
from nofluke.engine.report.patterns.find import pattern_finder
from nofluke.engine.request import Listener, PathLike
from nofluke.gates.max_drop import MaxDrop
from nofluke.gates.samples import samples_of
from nofluke.gates.stored import gates_of, without_outcomes
from nofluke.readers.baseline import read_baseline
from nofluke.store.store import Store
from nofluke.suitefile.load import DEFAULT_NAME

_HOW_TO_CHOOSE = "RUN:TARGET"


class _Baseline(NamedTuple):
    name: str  # for the report
    snapshot: Snapshot


async def compare(
    first: str,
    second: str,
    max_drop: str | None,
    suite: PathLike | None,
    store: PathLike | None,
    listener: Listener,
) -> Report:
    """Compares the candidate `second` with the baseline `first`. `max_drop` adds a gate to the run's own.

    Each side is RUN or RUN:TARGET, and the first may also be a baseline file.
    """
    if Path(second).is_file() and Path(second).suffix:  # noqa: ASYNC240
        raise SuiteError(
            f"{second} is a file, and the candidate must be a stored run. To compare two files of answers, "
            "run a suite with `targets: {old: {recorded: FILE}, new: {recorded: FILE}}` and `baseline: old`"
        )
    run_name, _, target_name = second.partition(":")
    with stored_run(run_name, suite, store, rechecks=False) as (open_store, run):
        candidate = one_target(run, target_name or None, _HOW_TO_CHOOSE)
        baseline = _find_baseline(first, run, candidate, open_store)
        as_made = run
        run = _with_only(candidate, run, open_store)
        if max_drop is not None:
            run = _with_max_drop(run, max_drop)

        # The suite is loaded only if the baseline must be rechecked, so two runs compare without it.
        suite = suite or run.flags.suite or DEFAULT_NAME
        if lacks_checks(run, baseline.snapshot) and Path(suite).exists():  # noqa: ASYNC240
            async with open_suite(suite, store, listener) as opened:
                flags = RunFlags(profile=run.flags.profile, holdout=run.flags.holdout)
                prepared = prepare(opened.load(flags), opened.workspace, flags, calling=False)
                todays_suite = TodaysSuite(prepared, opened.workspace)
                run = await with_baseline(run, baseline.name, baseline.snapshot, open_store, todays_suite)
        else:
            run = await with_baseline(run, baseline.name, baseline.snapshot, open_store, suite=None)

        end = _without_old_comparisons(run, open_store.end_of(run))
        return build_report(
            run,
            end,
            open_store.ledger(run),
            lambda number: open_store.checked_trial(run, number),
            pattern_finder(open_store, run),
            as_made=as_made,
        )


def _find_baseline(side: str, candidate_run: Run, candidate: TargetRecord, store: Store) -> _Baseline:
    if Path(side).is_file():
        return _Baseline(side, read_baseline(Path(side)))
    run_name, _, target_name = side.partition(":")
    run = store.run(run_name, candidate_run.suite, rechecks=False)
    if not target_name and any(target.name == candidate.name for target in run.targets):
        target_name = candidate.name  # by default, a target is compared with its own earlier self
    snapshot = baseline_snapshot(store, run, target_name or None, _HOW_TO_CHOOSE)
    if run.id == candidate_run.id and snapshot.target == candidate.name:
        raise SuiteError(f"both sides are run {run.id}. Name another run, or another of its targets")
    name = run.id if len(run.targets) == 1 else f"{run.id}:{snapshot.target}"
    return _Baseline(name, snapshot)


def _with_only(candidate: TargetRecord, run: Run, store: Store) -> Run:
    """The run as if it had been of this one target, with a fixed number of trials for each case."""
    if run.auto or store.end_of(run).continuations:
        # Its plan holds only the opening rounds. The baseline counts every trial, so this side must too.
        samples = samples_of(candidate, run.cases, store.ledger(run).observations.values())
        planned = {sample.case.id: len(sample.trials) + sample.not_run for sample in samples}
        candidate = dataclasses.replace(candidate, planned=planned)
    notes = [
        f"The target {target.name} of run {run.id}, which is not the one compared."
        for target in run.candidates
        if target.name != candidate.name
    ]
    return dataclasses.replace(
        run, targets=[candidate], auto=None, warnings=[], not_assessed=[*notes, *run.not_assessed]
    )


def _with_max_drop(run: Run, max_drop: str) -> Run:
    if not any(check.gives_verdict for case in run.cases for check in case.checks):
        raise SuiteError(
            "--max-drop is for the pass rate, and this run has only scores. Put a gate in the suite"
        )
    gate = MaxDrop(max_drop, name="--max-drop")
    return dataclasses.replace(run, gates=[*run.gates, gate.entry()])


def _without_old_comparisons(run: Run, end: RunEnd) -> RunEnd:
    """The run's end, without what `repeats: auto` and stored gates found against another baseline."""
    end = without_outcomes(end)
    comparing_gates = {gate.name for gate in gates_of(run, end) if gate.gate_traits.needs_baseline}
    settled = {
        target: {gate: findings for gate, findings in by_gate.items() if gate not in comparing_gates}
        for target, by_gate in end.settled.items()
    }
    return dataclasses.replace(end, settled=settled, forecast=None)
