"""Describes a run's work to the runner. A try, a choice and a mutation do so too, and write no report."""

import dataclasses
import functools

from nofluke.core.run import Run
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.cost_limits import CostLimits
from nofluke.engine.prepare.judge_licences import doubted_outputs
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.request import Listener
from nofluke.runner.judge_results import Judging
from nofluke.runner.runner import Work


def work_of(run: Run, prepared: Prepared, workspace: Workspace, listener: Listener) -> Work:
    """What the runner needs. Without executors, as in a recheck, it only checks stored trials."""
    executors = {}
    if run.recheck_of is None:
        executors = {name: prepared.executors[name] for name in prepared.targets}
    baseline_repeats = next((target.planned for target in run.targets if target.name == run.baseline), {})
    labels = prepared.judges.labels
    judging = Judging(
        run.judges, labels.verdicts_for_trials(), run.baseline, baseline_repeats, doubted_outputs(labels)
    )
    work = Work(prepared.suite, executors, prepared.cases, run.seed, judging)
    if run.variations:
        from nofluke.engine.prepare.variations.varied_cases import VariedCases

        varied = VariedCases(prepared, run.seed, workspace.secrets)
        varied_case = functools.partial(varied.for_slot, run.variations)
        work = dataclasses.replace(work, derived_targets=run.derived_targets, varied_case=varied_case)
    cost_limits = CostLimits(run, prepared)
    if not any(map(cost_limits.on_target, executors)):
        return work
    from nofluke.engine.execute.missing_costs import CostAlerts

    alerts = CostAlerts(cost_limits, listener, workspace.secrets)
    return dataclasses.replace(work, on_trial_without_cost=alerts.notice)
