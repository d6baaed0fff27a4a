"""The steps of `nofluke baseline --collect`, from a suite to a written file.

The new trials form one stored run. It has no gates and decides nothing, and the next use of the command pools
it like any other. So a command that was stopped is simply run again.
"""

import dataclasses
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.limits import MOST_COLLECTED_ROUNDS
from nofluke.core.report import Report
from nofluke.core.run import Purpose, Run
from nofluke.core.run_end import Stop
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import DEFAULT_REPEATS, SavedBaseline, Suite
from nofluke.core.units import listed
from nofluke.core.workspace import Workspace, shown
from nofluke.engine.execute.execution import execute
from nofluke.engine.execute.schedule import RunSchedule
from nofluke.engine.execute.start import store_new_run
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.history.pooling import snapshot_to_pool
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.report.dependence import dependence_of
from nofluke.engine.request import Listener, PathLike, RunRequest
from nofluke.features.versions.baseline_file import DEFAULT_FILE, confirm_replaceable, write_baseline_file
from nofluke.features.versions.collect import wording
from nofluke.features.versions.collect.pool import Pool
from nofluke.features.versions.collect.rounds import DeepeningSchedule
from nofluke.features.versions.collect.sources import Sources, why_broken
from nofluke.gates.samples import samples_of
from nofluke.store.store import Store

_DECIDES_NOTHING = "These are rounds of `nofluke baseline --collect`, so no gate reads them."


class _Deepened(NamedTuple):
    pool: Pool
    report: Report | None = None  # of the new run, if one was needed


async def collect_baseline(request: RunRequest, output: PathLike | None, listener: Listener) -> list[str]:
    """Writes a baseline that is deep enough for the suite's margins, and returns the lines that say so.

    If the budget or the limit of rounds comes first, it writes what there is, and the lines say that.
    """
    flags = request.flags_to_store()
    async with open_suite(request.suite, request.store, listener) as opened:
        workspace = opened.workspace
        suite = opened.load(flags)
        named_file = _file_named_by(suite, workspace)
        path = workspace.starting_folder / output if output else named_file or workspace.root / DEFAULT_FILE
        confirm_replaceable(path)
        prepared = prepare(_with_one_target(suite, flags), workspace, flags)
        run = _describe(prepared, flags, workspace)

        with Store(opened.store, "create") as store:
            sources = Sources(run, prepared.files[run.targets[0].name], store)
            found = sources.find(_first_with_content(path, named_file))
            usual_repeats = DEFAULT_REPEATS if suite.repeats == "auto" else suite.repeats
            pool = Pool(found, run, prepared.gates, usual_repeats)
            for line in (*sources.notes, *wording.opening_lines(pool)):
                listener.announce(line)
            pool, report = await _deepened(pool, prepared, store, workspace, listener)

        write_baseline_file(path, pool.snapshot)
        return list(wording.closing_lines(pool, report, shown(path), is_named=path == named_file))


def _file_named_by(suite: Suite, workspace: Workspace) -> Path | None:
    if isinstance(suite.baseline, SavedBaseline) and suite.baseline.file:
        return workspace.root / suite.baseline.file
    return None


def _first_with_content(*paths: Path | None) -> Path | None:
    return next((path for path in paths if path and path.is_file() and path.stat().st_size), None)


def _with_one_target(suite: Suite, flags: RunFlags) -> Suite:
    """The suite with only the target whose baseline is wanted, and nothing that adds trials of its own."""
    targets = suite.named_targets()
    names = list(flags.targets) or [name for name in targets if name != suite.baseline] or list(targets)
    if len(names) > 1:
        raise SuiteError(f"a baseline is of one target. Choose one of {listed(names)} with --target")
    (name,) = names
    if not targets[name].live:
        raise SuiteError(
            "recorded answers are the same every time, so --collect cannot add any. "
            "Use `nofluke run`, and then `nofluke baseline`"
        )
    changes = {
        "targets": {name: targets[name]},
        "baseline": SavedBaseline.build({"file": DEFAULT_FILE}),  # never read; a gate with a margin needs one
        "drift": "off",
        "repeats": 1,
    }
    return suite.model_copy(update=changes).chosen_from([name])


def _describe(prepared: Prepared, flags: RunFlags, workspace: Workspace) -> Run:
    flags = dataclasses.replace(flags, concurrency=prepared.suite.concurrency)
    run = describe_run(prepared, flags, workspace)
    # As a batch of its own, it is passed over wherever the runs of `nofluke noise` are.
    return dataclasses.replace(
        run, purpose=Purpose.BASELINE, noise_batch=run.id, gates=[], warnings=[_DECIDES_NOTHING]
    )


async def _deepened(
    earlier: Pool, prepared: Prepared, store: Store, workspace: Workspace, listener: Listener
) -> _Deepened:
    """The pool with the trials that it lacked. Raises RunStopped if they cannot make a baseline."""
    first_step = earlier.next_step()
    if not first_step:
        return _Deepened(earlier)
    planned = {case: min(first_step.get(case, 0), MOST_COLLECTED_ROUNDS) for case in prepared.cases}
    run = with_file_changes(earlier.run, prepared, store)
    run = dataclasses.replace(run, targets=[dataclasses.replace(run.targets[0], planned=planned)])
    earlier = earlier.for_run(run)

    listener.announce(wording.calls_to_come(earlier, prepared))
    listener.announce(wording.limits(earlier, prepared))
    draws = DeepeningSchedule(earlier, lambda pool: listener.announce(wording.calls_to_come(pool, prepared)))
    without_gates = dataclasses.replace(prepared, gates=[])
    store_new_run(run, store, workspace)
    report = await execute(run, without_gates, RunSchedule(draws, None), store, workspace, listener)
    return _Deepened(_with_new_trials(earlier, report, store), report)


def _with_new_trials(earlier: Pool, report: Report, store: Store) -> Pool:
    run = earlier.run
    (target,) = run.targets
    if report.stop is Stop.FAULT:
        raise RunStopped(
            f"{report.stop_reason} No baseline was written. Fix that, and run this command again."
        )
    observations = store.ledger(run).observations.values()
    samples = samples_of(target, run.cases, observations)
    if why := why_broken(samples):
        raise RunStopped(f"No baseline was written: {why}. {wording.where_to_look(run)}")
    if dependence := dependence_of(run, target, samples):
        raise SuiteError(
            f"no baseline was written, since the trials of run {run.id} are not independent: "
            f"{dependence.sign}. {dependence.fix}"
        )

    files_read = store.end_of(run).files_read.get(target.name, {})
    new = dataclasses.replace(snapshot_to_pool(run, target, observations), files=files_read)
    pool = earlier.with_newer(new)
    if untried := [case.label for case in run.cases if pool.trials[case.id] == 0]:
        cause = report.stop_reason or wording.where_to_look(run)
        raise RunStopped(
            f"No baseline was written, since there is no answer yet for {listed(untried)}. {cause} "
            "The trials so far are kept, and this command goes on from them."
        )
    return pool
