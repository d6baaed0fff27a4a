"""The steps of `nofluke baseline --collect`, from a suite to a written file.

The new trials form one stored run. It has no gates and decides nothing, and the next use of the command pools
it like any other. So a command that was stopped is simply run again.
"""

import dataclasses
from pathlib import Path

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.limits import MOST_COLLECTED_ROUNDS
from nofluke.core.matrix import names_in_groups
from nofluke.core.report import Report
from nofluke.core.run import PastResults, Purpose, Run
from nofluke.core.run_end import Stop
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import DEFAULT_REPEATS, Suite
from nofluke.core.suite_sections import SavedBaseline
from nofluke.core.units import listed
from nofluke.core.workspace import Workspace, shown
from nofluke.engine.execute.execution import execute
from nofluke.engine.execute.schedule import RunSchedule
from nofluke.engine.execute.start import store_new_run
from nofluke.engine.history.earlier_runs import flaky_history
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.history.pooling import snapshot_to_pool
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.request import Listener, PathLike, RunRequest
from nofluke.features.versions.baseline_file import DEFAULT_FILE, confirm_replaceable, write_baseline_file
from nofluke.features.versions.collect import wording
from nofluke.features.versions.collect.dependent_runs import DependenceCheck
from nofluke.features.versions.collect.pool import Pool
from nofluke.features.versions.collect.rounds import DeepeningSchedule
from nofluke.features.versions.collect.sources import Sources, why_broken
from nofluke.gates.samples import samples_of
from nofluke.store.store import Store

_DECIDES_NOTHING = "These are rounds of `nofluke baseline --collect`, so no gate reads them."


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

            report = None
            if pool.next_step():
                pool = pool.for_run(_planned_run(pool, prepared, store))
                report = await _run_rounds(pool, prepared, store, workspace, listener)
                _confirm_usable(pool.run, report, sources.dependence, store)
                pool = _with_new_trials(pool, report, store)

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
    names = (
        names_in_groups(flags.targets, suite.groups)
        or [name for name in targets if name != suite.baseline]
        or list(targets)
    )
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
    run = describe_run(prepared, flags, workspace)
    # As a batch of its own, it is passed over wherever the runs of `nofluke noise` are.
    return dataclasses.replace(
        run, purpose=Purpose.BASELINE, noise_batch=run.id, gates=[], warnings=[_DECIDES_NOTHING]
    )


def _planned_run(pool: Pool, prepared: Prepared, store: Store) -> Run:
    """The new run, with its first step as its plan, and with the history that would show up a cache."""
    run = with_file_changes(pool.run, prepared, store)
    first_step = pool.next_step()
    planned = {case: min(first_step.get(case, 0), MOST_COLLECTED_ROUNDS) for case in prepared.cases}
    target = dataclasses.replace(run.targets[0], planned=planned)
    # Where the store lacks the pooled runs, their counts are all the history that there is.
    with_pool = dataclasses.replace(run, saved_baseline=pool.snapshot)
    flaky = flaky_history(with_pool, target, store.past, prepared.files[target.name])
    return dataclasses.replace(run, targets=[target], past=PastResults(flaky={target.name: flaky}))


async def _run_rounds(
    earlier: Pool, prepared: Prepared, store: Store, workspace: Workspace, listener: Listener
) -> Report:
    run = earlier.run
    listener.announce(wording.calls_to_come(earlier, prepared))
    listener.announce(wording.limits(earlier, prepared))
    draws = DeepeningSchedule(earlier, lambda pool: listener.announce(wording.calls_to_come(pool, prepared)))
    without_gates = dataclasses.replace(prepared, gates=[])
    with store.working_on(run):
        store_new_run(run, store, workspace)
        return await execute(run, without_gates, RunSchedule(draws, None), store, workspace, listener)


def _confirm_usable(run: Run, report: Report, dependence_check: DependenceCheck, store: Store) -> None:
    """Raises if the new trials cannot be part of a baseline."""
    (target,) = run.targets
    if report.stop is Stop.FAULT:
        raise RunStopped(
            f"{report.stop_reason} No baseline was written. Fix that, and run this command again."
        )
    samples = samples_of(target, run.cases, store.ledger(run).observations.values())
    if why := why_broken(samples):
        raise RunStopped(f"No baseline was written: {why}. {wording.where_to_look(run)}")
    if dependence := dependence_check.check(run, target, samples, store.end_of(run)):
        raise SuiteError(
            f"no baseline was written, since the trials of run {run.id} are not independent: "
            f"{dependence.sign}. {dependence.fix}"
        )


def _with_new_trials(earlier: Pool, report: Report, store: Store) -> Pool:
    """The pool with its run's trials. Raises RunStopped if some case is still without any."""
    run = earlier.run
    (target,) = run.targets
    observations = store.ledger(run).observations.values()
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
