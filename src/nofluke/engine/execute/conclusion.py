"""Stores how a run ended, builds its report, and leaves what later runs need to know of it."""

import dataclasses
from collections.abc import Sequence

from nofluke.core.frozen import frozen
from nofluke.core.ledger import Ledger
from nofluke.core.report import Decision, Report
from nofluke.core.run import Purpose, Run, TargetRecord
from nofluke.core.run_end import Continuation, Forecast, RunEnd, Settled, Stop
from nofluke.core.schedule import EarlyStopping
from nofluke.core.snapshot import Summary
from nofluke.core.trial import Status
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.doubtful_passes import without_doubtful_passes
from nofluke.engine.execute.files_record import FilesRecord
from nofluke.engine.execute.missing_costs import missing_costs
from nofluke.engine.execute.more import forecast_for
from nofluke.engine.execute.start import can_be_resumed
from nofluke.engine.history.blocker_failures import earlier_failures
from nofluke.engine.history.grant_suspension import suspend_grants_of_blocked_targets
from nofluke.engine.history.merge_base_failures import copy_failures_to_same_code
from nofluke.engine.history.snapshots import snapshot_of
from nofluke.engine.history.source_changes import sources_of_targets
from nofluke.engine.prepare.cost_limits import CostLimits
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.report.build import stored_report
from nofluke.engine.report.dependence import dependence_of
from nofluke.engine.report.gate_outcomes import with_stored_gates
from nofluke.engine.report.idle_marks import find_idle_marks
from nofluke.gates.samples import samples_of
from nofluke.store.store import Store


@frozen
class Conclusion:
    """All that it takes to end one run, however that run stops."""

    run: Run
    prepared: Prepared
    early_stopping: EarlyStopping | None
    files: FilesRecord
    store: Store
    workspace: Workspace

    def conclude(self, stop: Stop, reason: str = "") -> Report:
        """Stores the run's end and returns its report. If it is called again, the newer end holds."""
        run, store = self.run, self.store
        ledger = store.ledger(run)
        end = self._end(stop, reason, ledger)
        has_work_left = stop is not Stop.FINISHED or self._lacks_evidence(ledger)
        resumable = has_work_left and can_be_resumed(run)
        store.end_run(run, end, resumable=resumable)

        # The report is built from the store, just as `nofluke report` will build it, so the two agree.
        report = stored_report(store, run, ledger)
        if forecast := self._forecast(end, ledger, report):
            store.end_run(run, dataclasses.replace(end, forecast=forecast), resumable=resumable)
            report = stored_report(store, run, ledger)
        suspend_grants_of_blocked_targets(run, report, self.workspace)
        if run.recheck_of is None:  # a recheck's trials are in the history already, under its source
            summaries = [_summary(run, target, end, ledger, report) for target in run.targets]
            store.past.add_summaries(run, summaries)
        return report

    def _end(self, stop: Stop, reason: str, ledger: Ledger) -> RunEnd:
        """The end, with a copy of whatever the report needs and a later run or edit could change."""
        secrets = self.workspace.secrets
        under_way = self.store.end_of(self.run)
        files_read = self.files.digests()
        copy_failures_to_same_code(self.run, files_read, self.store)
        missing = missing_costs(self.run, ledger, CostLimits(self.run, self.prepared), self.store)
        end = RunEnd(
            stop=stop,
            reason=secrets.hide(reason),
            earlier_failures=earlier_failures(self.run, self.store),
            looks=self.store.past.looks(self.run.suite),
            settled=self._settled(ledger, under_way.continuations),
            idle_marks=find_idle_marks(self.run, self.prepared.cases, ledger, self.store),
            files_read=files_read,
            continuations=under_way.continuations,
            report_flags=under_way.report_flags,
            cost_gaps=missing.gaps,
            cost_warnings=missing.warnings,
            sources=sources_of_targets(self.run, self.prepared, self.workspace),
            notices=list(self.workspace.notices),
        )
        return with_stored_gates(self.run, end, ledger, self.prepared.gates, secrets)

    def _forecast(self, end: RunEnd, ledger: Ledger, report: Report) -> Forecast | None:
        """What `--more` would do, if the run finished undecided and more calls could go to a gate."""
        is_undecided = report.decision in (Decision.INCONCLUSIVE, Decision.CANARY)
        if not is_undecided or end.stop is not Stop.FINISHED or not can_be_resumed(self.run):
            return None
        return forecast_for(self.run, end, ledger, report.gates, self.prepared)

    def _settled(self, ledger: Ledger, continuations: Sequence[Continuation]) -> Settled:
        """What the betting tests found, if it can be relied on."""
        if self.early_stopping is None:
            return {}
        # The tests took withdrawn trials for failures. A resume works them out afresh.
        if any(observation.is_withdrawn for observation in ledger.observations.values()):
            return {}
        settled = self.early_stopping.settled()
        return without_doubtful_passes(settled, self.run, self.prepared.gates, ledger, continuations)

    def _lacks_evidence(self, ledger: Ledger) -> bool:
        """Whether some call or check ended in an error, which a resume would try again."""
        cases = self.prepared.cases
        return any(
            observation.status is Status.UNAVAILABLE or observation.unchecked(cases[slot.case].checks)
            for slot, observation in ledger.with_varied.items()
        )


def _summary(run: Run, target: TargetRecord, end: RunEnd, ledger: Ledger, report: Report) -> Summary:
    """One target's entry in the history."""
    reported = report.targets[target.name]
    samples = samples_of(target, run.cases, ledger.observations.values())
    drifted = {drift.case for drift in reported.drift if drift.confirmed}
    rate = (
        (reported.pass_rate, reported.low, reported.high) if reported.gives_verdicts else (None, None, None)
    )
    return Summary(
        snapshot=snapshot_of(run, target, samples, drifted),
        decision=Purpose.BASELINE.value if run.purpose is Purpose.BASELINE else report.decision,
        finished=report.stop is Stop.FINISHED,
        conditions=run.conditions,
        noise_batch=run.noise_batch,
        pass_rate=rate,
        files_read=end.files_read.get(target.name),
        changed_files=target.changed_files,
        dependent=dependence_of(run, target, samples, end.continuations) is not None,
    )
