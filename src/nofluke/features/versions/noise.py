"""`nofluke noise`: runs the unchanged targets several times, to see how far their figures move by chance.

The runs form a *batch*, named by the id of the first. They are stored like any other, and later reports
find their bands through `engine/history/noise_bands.py`. They decide nothing, and `latest` passes over them.
"""

import dataclasses

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.run import Purpose
from nofluke.core.run_end import Stop
from nofluke.core.suite import DEFAULT_REPEATS
from nofluke.engine.execute.execution import execute
from nofluke.engine.execute.schedule import schedule_of
from nofluke.engine.execute.start import store_new_run
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.history.noise_bands import MOST_NOISE_RUNS, noise_by_metric
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.request import Listener, RunRequest
from nofluke.features.versions.result import Band, Noise
from nofluke.store.store import Store


async def measure_noise(request: RunRequest, runs: int, listener: Listener) -> Noise:
    """Runs the suite's live targets `runs` times, within one budget, and returns each metric's band."""
    if not 2 <= runs <= MOST_NOISE_RUNS:
        raise SuiteError(f"--runs takes a number from 2 to {MOST_NOISE_RUNS}")
    flags = request.flags_to_store()
    async with open_suite(request.suite, request.store, listener) as suite:
        workspace = suite.workspace
        prepared = prepare(suite.load(flags), workspace, flags)
        repeats = DEFAULT_REPEATS if prepared.suite.repeats == "auto" else prepared.suite.repeats
        prepared = _for_noise(prepared, repeats)
        _confirm_within_call_budget(prepared, runs, repeats)

        with Store(suite.store, "create") as store:
            batch = ""
            spent_by_earlier_runs = 0.0
            for number in range(1, runs + 1):
                listener.announce(f"Run {number} of {runs}")
                run = with_file_changes(describe_run(prepared, flags, workspace), prepared, store)
                batch = batch or run.id
                run = dataclasses.replace(run, purpose=Purpose.NOISE, noise_batch=batch, warnings=[])

                within_budget = _with_cost_spent(prepared, spent_by_earlier_runs)
                schedule = schedule_of(run, prepared)
                with store.working_on(run):
                    store_new_run(run, store, workspace)
                    report = await execute(run, within_budget, schedule, store, workspace, listener)
                if report.stop is not Stop.FINISHED:
                    raise RunStopped(f"Stopped in run {number} of {runs}. {report.stop_reason}")
                spent_by_earlier_runs += store.ledger(run).cost

            bands = {target: _bands(store, batch, runs, target) for target in prepared.targets}
            return Noise(prepared.suite.name, runs, repeats, bands)


def _for_noise(prepared: Prepared, repeats: int) -> Prepared:
    """The suite with only its live targets, and nothing that could make two runs draw other trials."""
    live_targets = {name: target for name, target in prepared.targets.items() if target.live}
    if not live_targets:
        raise SuiteError("recorded answers are the same every time. `nofluke noise` needs a live target")
    suite = prepared.suite.model_copy(update={"baseline": None, "drift": "off", "repeats": repeats})
    return dataclasses.replace(prepared, suite=suite, targets=live_targets, gates=[])


def _confirm_within_call_budget(prepared: Prepared, runs: int, repeats: int) -> None:
    calls = runs * len(prepared.targets) * len(prepared.cases) * repeats
    limit = prepared.suite.budget.calls
    if limit and calls > limit:
        raise SuiteError(f"{runs} runs take {calls:,} calls, over the budget. Lower --runs, or raise it")


def _with_cost_spent(prepared: Prepared, spent: float) -> Prepared:
    """The suite with what is left of its budget. Unlike the calls, the cost cannot be known beforehand."""
    budget = prepared.suite.budget
    if budget.cost is None:
        return prepared
    left = budget.model_copy(update={"cost": max(0.0, budget.cost - spent)})
    return dataclasses.replace(prepared, suite=prepared.suite.model_copy(update={"budget": left}))


def _bands(store: Store, batch: str, runs: int, target: str) -> dict[str, Band]:
    newest_first = [
        summary.snapshot for summary in store.past.summaries(runs, noise_batch=batch, target=target)
    ]
    by_metric = noise_by_metric(newest_first[::-1])
    return {metric: Band(noise.figures, noise.band) for metric, noise in by_metric.items()}
