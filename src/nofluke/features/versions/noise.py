"""Run the unchanged targets several times, to see how far their figures move by themselves."""

import dataclasses

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.run import Purpose, Stop
from nofluke.core.suite import DEFAULT_REPEATS, Budget
from nofluke.engine.execute.lifecycle import begin, execute, work_of
from nofluke.engine.execute.schedule import schedule_of
from nofluke.engine.history.earlier_runs import MOST_NOISE_RUNS, noise_of
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.request import Listener, RunRequest
from nofluke.features.versions.result import Band, Noise
from nofluke.store.store import Store


async def measure_noise(request: RunRequest, runs: int, listener: Listener) -> Noise:
    if not 2 <= runs <= MOST_NOISE_RUNS:
        raise SuiteError(f"--runs takes a number from 2 to {MOST_NOISE_RUNS}")
    flags = request.flags_to_store()
    async with open_suite(request.suite, request.store, listener) as found:
        workspace = found.workspace
        prepared = prepare(found.load(flags), workspace, flags)
        live = {name: target for name, target in prepared.targets.items() if target.live}
        if not live:
            raise SuiteError("recorded answers are the same every time. `nofluke noise` needs a live target")
        repeats = DEFAULT_REPEATS if prepared.suite.repeats == "auto" else prepared.suite.repeats
        plain = prepared.suite.model_copy(update={"baseline": None, "drift": "off", "repeats": repeats})
        prepared = dataclasses.replace(prepared, suite=plain, targets=live, gates=[])
        planned = runs * len(live) * len(prepared.cases) * repeats
        if planned > (plain.budget.calls or planned):
            raise SuiteError(
                f"{runs} runs take {planned:,} calls, over the budget. Lower --runs, or raise it"
            )
        batch, budget = None, plain.budget
        with Store(found.store, "create") as opened_store:
            for number in range(1, runs + 1):
                listener.announce(f"Run {number} of {runs}")
                run = with_file_changes(describe_run(prepared, flags, workspace), prepared, opened_store)
                batch = batch or run.id
                run = dataclasses.replace(run, warnings=[], purpose=Purpose.NOISE, noise_batch=batch)
                begin(run, opened_store, workspace)
                work = dataclasses.replace(
                    work_of(run, prepared, live), suite=plain.model_copy(update={"budget": budget})
                )
                report = await execute(
                    run,
                    work,
                    prepared.gates,
                    schedule_of(run, prepared)[0],
                    opened_store,
                    workspace,
                    listener,
                )
                if report.stop is not Stop.FINISHED:
                    raise RunStopped(f"Stopped in run {number} of {runs}. {report.stop_reason}")
                budget = _less(budget, opened_store.ledger(run).cost)
            bands = {}
            for name in live:
                snapshots = [
                    s.snapshot for s in opened_store.past.summaries(runs, noise_batch=batch, target=name)
                ]
                bands[name] = {
                    metric: Band(*measured) for metric, measured in noise_of(snapshots[::-1]).items()
                }
            return Noise(plain.name, runs, repeats, bands)


def _less(budget: Budget, spent: float) -> Budget:
    """All the runs share one budget."""
    return (
        budget if budget.cost is None else budget.model_copy(update={"cost": max(0.0, budget.cost - spent)})
    )
