"""Gives a run a saved baseline: a stored run, or a file that `nofluke baseline` wrote.

A saved baseline is a snapshot, so it holds counts only for the checks of its own day. If the checks
have changed since, and its outputs are still in the store, they are rechecked, so that both sides of
the comparison meet the same checks. If that cannot be done, the report says why.
"""

import dataclasses
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.gate import CaseSample
from nofluke.core.places import suggest
from nofluke.core.run import Purpose, Run, TargetRecord
from nofluke.core.run_end import Stop
from nofluke.core.run_flags import RunFlags
from nofluke.core.snapshot import CaseCounts, Snapshot
from nofluke.core.suite_sections import SavedBaseline
from nofluke.core.units import listed
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.stored_outputs import cases_with_same_input, check_again, describe_recheck
from nofluke.engine.history.pooling import pooled, snapshot_to_pool
from nofluke.engine.history.snapshots import is_same_case, lacks_checks, snapshot_of
from nofluke.engine.history.thin_baseline import missing_file_warning, thin_baseline_warnings
from nofluke.engine.prepare.error_places import placed
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.report.dependence import stored_dependence
from nofluke.engine.request import Listener
from nofluke.gates.implied import has_broken_steps
from nofluke.gates.samples import samples_of
from nofluke.readers.baseline import read_baseline
from nofluke.store.store import Store


class TodaysSuite(NamedTuple):
    """The loaded suite whose checks a baseline's outputs can be rechecked with."""

    prepared: Prepared
    workspace: Workspace


async def with_saved_baseline(
    run: Run, prepared: Prepared, store: Store, workspace: Workspace, *, rechecks: bool = True
) -> Run:
    """The run with the file or stored run that its suite names under `baseline:`, if it names one.

    Without `rechecks`, a baseline that lacks some of today's checks is taken as it is.
    """
    declared = prepared.suite.baseline
    if not isinstance(declared, SavedBaseline):
        return run
    with placed(declared.place):
        if declared.file is None:
            baseline_run = store.run(declared.run, run.suite)
            snapshot = baseline_snapshot(store, baseline_run, declared.target, "`target:`")
        elif (workspace.root / declared.file).exists():
            snapshot = read_baseline(workspace.root / declared.file)
        else:
            # No error, since it takes a run to make the file. But with a baseline's name and no
            # snapshot, this run cannot ship.
            warning = missing_file_warning(run, declared.file)
            return dataclasses.replace(run, baseline=declared.file, warnings=[*run.warnings, warning])
    name = declared.file or snapshot.run
    run = await with_baseline(
        run, name, snapshot, store, TodaysSuite(prepared, workspace) if rechecks else None
    )
    warnings = thin_baseline_warnings(run, prepared.gates, is_a_file=declared.file is not None)
    return dataclasses.replace(run, warnings=[*run.warnings, *warnings])


async def with_baseline(
    run: Run, name: str, snapshot: Snapshot, store: Store, suite: TodaysSuite | None
) -> Run:
    """The run with this snapshot as its baseline, rechecked with `suite` if it lacks some of the checks."""
    why_not_rechecked = None
    if lacks_checks(run, snapshot):
        if why_gone := _why_outputs_are_gone(snapshot, store):
            why_not_rechecked = why_gone
        elif suite is None:
            why_not_rechecked = "no suite file holds those checks. Name one with --suite"
        else:
            snapshot = await _rechecked(snapshot, suite, store)
            if lacks_checks(run, snapshot):  # under `nofluke compare`, the run may be older than the file
                why_not_rechecked = "the suite file no longer holds those checks"

    notes = list(run.not_assessed)
    if why_not_rechecked:
        notes.append(
            f"The checks differ from the baseline's, which cannot be rechecked: {why_not_rechecked}."
        )
    warnings = [*run.warnings, *_dependence_warnings(snapshot, store)]
    return dataclasses.replace(
        run, baseline=name, saved_baseline=snapshot, not_assessed=notes, warnings=warnings
    )


def _why_outputs_are_gone(snapshot: Snapshot, store: Store) -> str | None:
    """Why some of the snapshot's outputs are not in the store, or None if all are."""
    stored = set(store.run_ids())
    if absent := [run_id for run_id in snapshot.run_ids if run_id not in stored]:
        if len(absent) == 1:
            return f"its run, {absent[0]}, is not in this store"
        return f"its runs {listed(absent, 3)} are not in this store"
    if any(map(store.past.is_pruned, snapshot.run_ids)):
        return "its outputs were pruned"
    return None


def _dependence_warnings(snapshot: Snapshot, store: Store) -> list[str]:
    """A warning if the baseline's run is in the store, and `nofluke baseline` would refuse it."""
    if snapshot.run not in store.run_ids(snapshot.run):
        return []
    dependence = stored_dependence(store, store.run(snapshot.run), snapshot.target)
    if dependence is None:
        return []
    return [
        f"In the baseline, run {snapshot.run}, {dependence.sign}. So its trials are not independent, and the "
        "comparison can hide a drop or invent one. Use another run as the baseline."
    ]


def baseline_snapshot(store: Store, run: Run, target_name: str | None, how_to_choose: str) -> Snapshot:
    """One target's results in a stored run. Raises SuiteError if the run is not fit to be a baseline."""
    target = one_target(run, target_name, how_to_choose)
    samples = _stored_samples(store, run, target)
    if store.end_of(run).stop is not Stop.FINISHED or any(sample.not_run for sample in samples):
        raise SuiteError(f"run {run.id} is unfinished, so it cannot be a baseline. Finish it with --resume")
    if not all(sample.trials for sample in samples):  # `repeats: auto` can decide before it reaches them all
        raise SuiteError(
            f"run {run.id} did not draw every case, so it cannot be a baseline. Run with --repeats 10"
        )
    if any(map(has_broken_steps, samples)):  # saved counts would show them as the target's own failures
        raise SuiteError(
            f"saved steps broke in run {run.id}, so it cannot be a baseline. Mend the page, or use --replan"
        )
    return snapshot_of(run, target, samples)


def one_target(run: Run, name: str | None, how_to_choose: str) -> TargetRecord:
    """The run's target of this name, or without a name its only candidate.

    `how_to_choose` is the flag or key that the error message offers for naming one.
    """
    matches = run.candidates if name is None else [target for target in run.targets if target.name == name]
    if len(matches) == 1:
        return matches[0]
    problem = f'has no target "{name}"' if name else f"has several targets. Name one with {how_to_choose}"
    hint = suggest(name or "", [target.name for target in run.targets])
    raise SuiteError(f"run {run.id} {problem}. {hint}")


async def _rechecked(snapshot: Snapshot, suite: TodaysSuite, store: Store) -> Snapshot:
    """The snapshot with new counts for its unchanged cases. The rest stay, to show as edited or removed."""
    if snapshot.pooled:
        new_counts = await _pooled_counts_rechecked(snapshot, suite, store)
    else:
        source = store.run(snapshot.run)
        recheck = _describe_recheck(source, suite)
        await _check_again(recheck, source, suite, store)
        target = one_target(recheck, snapshot.target, how_to_choose="")
        new_counts = snapshot_of(recheck, target, _stored_samples(store, recheck, target)).cases
    cases = dict(snapshot.cases)
    for case in suite.prepared.records:
        if case.label in new_counts and is_same_case(case, snapshot):
            # `content` is a hash of the fields in the snapshot's own `reads`, so the old one stays.
            content = snapshot.cases[case.label].content
            cases[case.label] = dataclasses.replace(new_counts[case.label], content=content)
    return dataclasses.replace(snapshot, cases=cases)


async def _pooled_counts_rechecked(
    snapshot: Snapshot, suite: TodaysSuite, store: Store
) -> dict[str, CaseCounts]:
    """The counts of all the pooled runs under today's checks, by the case's label."""
    rechecked: list[tuple[Run, TargetRecord]] = []
    for source in map(store.run, snapshot.pooled):
        recheck = _describe_recheck(source, suite)
        targets = [target for target in recheck.targets if target.fingerprint == snapshot.fingerprint]
        asked_today = {case for target in targets for case in cases_with_same_input(target, source, recheck)}
        if asked_today.isdisjoint(slot.case for slot in store.ledger(source).observations):
            continue  # it gave only cases that have since been edited or removed
        await _check_again(recheck, source, suite, store)
        rechecked += [(recheck, target) for target in targets]
    if not rechecked:
        return {}
    parts = [
        snapshot_to_pool(run, target, store.ledger(run).observations.values()) for run, target in rechecked
    ]
    return pooled(parts, *rechecked[0]).cases  # every recheck has today's cases and checks


def _describe_recheck(source: Run, suite: TodaysSuite) -> Run:
    return dataclasses.replace(
        describe_recheck(source, suite.prepared, RunFlags(), suite.workspace),
        purpose=Purpose.BASELINE_RECHECK,
        variations=None,
        started=source.started,  # so that it is never the latest run
    )


async def _check_again(recheck: Run, source: Run, suite: TodaysSuite, store: Store) -> None:
    # The user did not ask for this run, so its progress is not shown.
    await check_again(recheck, source, suite.prepared, store, suite.workspace, Listener())


def _stored_samples(store: Store, run: Run, target: TargetRecord) -> list[CaseSample]:
    return samples_of(target, run.cases, store.ledger(run).observations.values())
