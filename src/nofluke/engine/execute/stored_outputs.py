"""Makes a recheck: a new run from today's checks and the outputs of a stored run, its *source*.

An output is used again only if the target would be sent the same today. A case that is new, or whose
input was edited, is still planned but has no trials. It therefore counts as missing evidence, and a
recheck cannot ship on a question that was never asked.
"""

import dataclasses
from collections.abc import Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.report import Report
from nofluke.core.run import CaseRecord, Purpose, Run, TargetRecord
from nofluke.core.run_end import Settled
from nofluke.core.run_flags import RunFlags
from nofluke.core.units import counted, listed
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.execution import execute
from nofluke.engine.execute.schedule import RunSchedule
from nofluke.engine.execute.start import store_new_run
from nofluke.engine.history.snapshots import fields_read
from nofluke.engine.prepare.absent_targets import with_absent_targets
from nofluke.engine.prepare.cost_limits import CostLimits
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.prepare.run_record import new_run
from nofluke.engine.prepare.variations.plan import for_recheck, variations_fingerprint
from nofluke.engine.request import Listener, RunRequest
from nofluke.runner.schedules import FixedSchedule
from nofluke.store.store import Store


def flags_to_recheck(source: Run, request: RunRequest) -> RunFlags:
    """The flags that load the suite as it was for the source, so that it has the same cases."""
    return dataclasses.replace(
        request.flags_to_store(),
        profile=request.flags.profile or source.flags.profile,
        holdout=source.flags.holdout,
    )


def describe_recheck(
    source: Run, prepared: Prepared, flags: RunFlags, workspace: Workspace, *, was_continued: bool = False
) -> Run:
    """The run that has today's cases, checks and gates, and the source's targets."""
    targets = [_with_todays_cases(target, source, prepared.records) for target in source.targets]
    run = new_run(prepared, targets, flags, workspace)
    run = dataclasses.replace(
        run,
        purpose=Purpose.RECHECK,
        recheck_of=source.id,
        judges=prepared.judges.for_recheck_of(source.id),
        baseline=_baseline_among(targets, source, prepared),
        not_assessed=[*_notes_on_differences(source, run, was_continued=was_continued), *run.not_assessed],
        # These say how the outputs came about, so they are the source's and not today's.
        seed=source.seed,
        concurrency=source.concurrency,
        origin=source.origin,
        world=source.world,
        packages=source.packages,
        replay=source.replay,
        unpaired=source.unpaired,
        further_rounds=source.further_rounds,
    )
    run = _with_stored_variations(run, source, prepared, workspace)
    limits = CostLimits(run, prepared)
    if any(limits.on_target(target.name) for target in targets):
        warning = (
            f"The limits on cost read what run {source.id} paid. "
            "A `price` that was set or changed since then applies only to a new `nofluke run`."
        )
        run = dataclasses.replace(run, warnings=[*run.warnings, warning])
    return with_absent_targets(run, prepared.suite, chosen=bool(source.flags.targets))


def _with_stored_variations(run: Run, source: Run, prepared: Prepared, workspace: Workspace) -> Run:
    """The recheck with the source's varied trials, and a note if today's suite would make others."""
    suite, plan, notes = prepared.suite, source.variations, []
    made = plan.changes if plan else {}
    if not_made := [variation.key for variation in suite.variations if variation.key not in made]:
        notes.append(f"Variations that run {source.id} did not make: {listed(not_made)}.")
    elif suite.variations and source.fingerprints.get("variations") != variations_fingerprint(
        suite, workspace
    ):
        notes.append(f"Today's `variations:`, which have changed: these are those of run {source.id}.")
    if plan:
        same_input = {target.name: cases_with_same_input(target, source, run) for target in source.targets}
        plan = for_recheck(plan, same_input, not_made)
    return dataclasses.replace(run, variations=plan, not_assessed=[*run.not_assessed, *notes])


async def check_again(
    run: Run, source: Run, prepared: Prepared, store: Store, workspace: Workspace, listener: Listener
) -> Report:
    """Stores the recheck with copies of the source's usable trials, checks those, and returns the report."""
    usable_cases = {target.name: cases_with_same_input(target, source, run) for target in source.targets}
    ledger = store.ledger(source)
    usable = [trial for slot, trial in ledger.observations.items() if slot.case in usable_cases[slot.target]]
    if run.variations:
        usable += [ledger.varied[slot] for slot in run.variations.slots_of() if slot in ledger.varied]
    if not usable:
        raise SuiteError(f"run {source.id} answered none of today's cases. Use `nofluke run`")

    only_batch = [observation.slot for observation in usable]
    draws = FixedSchedule(iter([only_batch]), len(only_batch))
    schedule = RunSchedule(draws, _SettledInSource(source, run, prepared.gates, store))
    with store.working_on(run):
        store_new_run(run, store, workspace, copied_trials=[observation.number for observation in usable])
        return await execute(run, prepared, schedule, store, workspace, listener)


def cases_with_same_input(target: TargetRecord, source: Run, today: Run) -> set[str]:
    """The ids of the cases for which the target would be sent today what it was sent in the source."""
    sent_fields = ["input", *fields_read(target, source.cases)]

    def sent(case: CaseRecord) -> str:
        return fingerprint([case.values.get(name) for name in sent_fields])

    sent_then = {case.id: sent(case) for case in source.cases if case.id in target.planned}
    return {case.id for case in today.cases if sent_then.get(case.id) == sent(case)}


class _SettledInSource:
    """What the betting tests of `repeats: auto` or `--more` found in the source, as far as it still holds.

    They cannot be made again, since they chose their own trials. Their findings hold for a gate that is
    unchanged, on unchanged cases and checks, and only while every verdict is the same.
    """

    is_over = True  # a recheck draws nothing new

    def __init__(self, source: Run, recheck: Run, gates: Sequence[Gate], store: Store) -> None:
        self._source = source
        self._recheck = recheck
        self._store = store
        unchanged_gates = set()
        if source.conditions == recheck.conditions and source.baseline == recheck.baseline:
            unchanged_gates = {gate["name"] for gate in recheck.gates if gate in source.gates}
        if source.saved_baseline != recheck.saved_baseline:  # the file was written again under its name
            unchanged_gates -= {gate.name for gate in gates if gate.gate_traits.needs_baseline}
        self._settled = {
            target: {gate: findings for gate, findings in by_gate.items() if gate in unchanged_gates}
            for target, by_gate in store.end_of(source).settled.items()
        }

    def settled(self) -> Settled:
        has_findings = any(self._settled.values())
        if has_findings and self._source.judges and self._has_new_verdicts():
            return {}
        return self._settled

    def _has_new_verdicts(self) -> bool:
        """Whether a judged trial has other outcomes than before, as when a person has labelled it since."""
        before = self._store.ledger(self._source).observations
        after = self._store.ledger(self._recheck).observations
        return any(
            observation.judge_verdicts and observation.outcomes != before[slot].outcomes
            for slot, observation in after.items()
        )


def _with_todays_cases(target: TargetRecord, source: Run, cases: list[CaseRecord]) -> TargetRecord:
    """The target with a plan for today's cases. A new case gets as few trials as any old one had."""
    # A recorded baseline has no plan for the cases that its file lacked, and still cannot answer them.
    never_planned = {case.id for case in source.cases} - target.planned.keys()
    fewest = min(target.planned.values(), default=1)
    planned = {case.id: target.planned.get(case.id, fewest) for case in cases if case.id not in never_planned}
    return dataclasses.replace(target, planned=planned)


def _baseline_among(targets: list[TargetRecord], source: Run, prepared: Prepared) -> str | None:
    """The baseline that the suite names today, or else the source's, if it is one of these targets."""
    names = [target.name for target in targets]
    if len(names) <= 1:
        return None
    for name in (prepared.suite.baseline, source.baseline):
        if isinstance(name, str) and name in names:
            return name
    return None


def _notes_on_differences(source: Run, today: Run, *, was_continued: bool) -> list[str]:
    """What the recheck does not assess, for the report."""
    notes = [f"Today's code: these are the outputs of run {source.id}."]
    has_changed = source.conditions != today.conditions or source.gates != today.gates
    if has_changed and (source.auto or was_continued):
        drawn_by = "auto" if source.auto else "--more"
        notes.append(
            "Changed gates and checks read only its opening rounds: "
            f"{drawn_by} drew the rest for the old ones."
        )
    answered = set.intersection(
        *(cases_with_same_input(target, source, today) for target in source.candidates)
    )
    if unanswered := [case.label for case in today.cases if case.id not in answered]:
        notes.append(
            f"{counted(len(unanswered), 'case')} added or edited since that run: {listed(unanswered)}."
        )
    todays_ids = {case.id for case in today.cases}
    if removed := [case.label for case in source.cases if case.id not in todays_ids]:
        notes.append(f"{counted(len(removed), 'case')} removed since that run: {listed(removed)}.")
    return notes
