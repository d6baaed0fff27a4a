"""One `nofluke mutate --prompt`, from a request to its result. `leave_out_rules` names the steps in order."""

import asyncio
import dataclasses
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from nofluke.core.derived_reports import PromptRulesReport
from nofluke.core.errors import EXIT_STOPPED, SuiteError
from nofluke.core.ledger import Ledger
from nofluke.core.run import CaseRecord, Run, Unpaired
from nofluke.core.run_end import RunEnd, Stop
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.core.trial import Trial
from nofluke.core.units import counted, dollars
from nofluke.core.workspace import Workspace
from nofluke.engine.execute.work import work_of
from nofluke.engine.prepare.cost_guesses import guess_judging, guess_trial_cost
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import Prepared, load_targets, prepare
from nofluke.engine.prepare.relative_checks import relative_checks, without_checks
from nofluke.engine.prepare.run_record import new_run
from nofluke.engine.prepare.target_records import describe_target
from nofluke.engine.request import Listener, RunRequest
from nofluke.features.mutation.prompt.attachment import attach_to_latest_run
from nofluke.features.mutation.prompt.evidence import NOT_ESTABLISHED, NOT_NOTICED, CaseChecks
from nofluke.features.mutation.prompt.journal import UnstoredJournal
from nofluke.features.mutation.prompt.result import notes_on_checks, notes_on_trials, rule_reports
from nofluke.features.mutation.prompt.schedule import RuleSchedule
from nofluke.features.mutation.prompt.target_choice import chosen_target
from nofluke.features.mutation.prompt.versions import Version, versions_of
from nofluke.runner.runner import Runner, Work

_EXIT_NOT_NOTICED, _EXIT_NOT_ESTABLISHED = 1, 3
_UNFINISHED = (Stop.FAULT, Stop.INTERRUPTED)


class RulesLeftOut(NamedTuple):
    """The report, and how its trials ended."""

    report: PromptRulesReport
    stop: Stop

    def exit_code(self, *, require: bool) -> int:
        """With `require`, only a prompt whose every rule is noticed gives 0."""
        if self.stop in _UNFINISHED:
            return EXIT_STOPPED
        verdicts = {rule.verdict for rule in self.report.rules}
        if require and NOT_NOTICED in verdicts:
            return _EXIT_NOT_NOTICED
        return _EXIT_NOT_ESTABLISHED if require and NOT_ESTABLISHED in verdicts else 0


async def leave_out_rules(request: RunRequest, listener: Listener) -> RulesLeftOut:
    """Finds the rules that the suite notices. Raises SuiteError, before any call, for a mistake."""
    flags = request.flags
    async with open_suite(request.suite, request.store, listener) as suite:
        workspace = suite.workspace
        # 1. Load the one target, and make a version of it for each rule.
        declared = suite.load(flags)
        name, target = chosen_target(declared, flags.targets, workspace)
        versions = versions_of(target, workspace)
        whole = _prepared_alone(name, declared, flags, workspace)
        prepared = without_checks(relative_checks(whole.records), whole)
        run = _described(name, prepared, flags, workspace)
        schedule = RuleSchedule(name, len(versions), _checks_by_case(prepared.records), run.seed)

        # 2. Say what it may cost, and run the trials.
        most_calls = min(schedule.most_calls, prepared.suite.budget.calls or schedule.most_calls)
        schedule.expected = most_calls
        work = _work_for(dict(zip(schedule.rules, versions, strict=True)), run, prepared, workspace, listener)
        for warning in workspace.warnings:
            listener.announce(f"Warning: {workspace.secrets.hide(warning)}")
        listener.announce(_plan_sentence(name, len(versions), most_calls, prepared))
        runner = Runner(_within(most_calls, work), schedule, UnstoredJournal(), Ledger(), listener.progress)
        try:
            end = await runner.run()
        except asyncio.CancelledError:  # nothing is stored, so what was paid for must be shown now
            end = RunEnd(Stop.INTERRUPTED, "It was interrupted.")
        schedule.end_step()

        # 3. Report, and add the result to the reports of the target's latest run.
        labels = {case.id: workspace.secrets.hide(case.label) for case in prepared.records}
        notes = [*_notes_on_end(end, schedule, runner.calls_made), *notes_on_trials(schedule, labels)]
        notes += notes_on_checks(whole.records)
        if prepared.held_back:
            notes.append(f"{counted(len(prepared.held_back), 'held-back case')} did not run.")
        report = PromptRulesReport(
            target=name,
            made=datetime.now(UTC).isoformat(timespec="seconds"),
            calls=runner.calls_made,
            rules=rule_reports([version.rule for version in versions], schedule, labels),
            notes=[workspace.secrets.hide(note) for note in notes],
        )
        if end.stop not in _UNFINISHED:  # half a result must not take the place of a whole one
            attach_to_latest_run(report, run.targets[0].fingerprint, suite, listener)
        return RulesLeftOut(report, end.stop)


def _prepared_alone(name: str, declared: Suite, flags: RunFlags, workspace: Workspace) -> Prepared:
    """The suite with this target, and with its baseline only where checks and gates cannot do without."""
    names = [name, declared.baseline] if isinstance(declared.baseline, str) else [name]
    targets = {each: target for each, target in declared.named_targets().items() if each in names}
    suite = declared.model_copy(update={"targets": targets})
    prepared = prepare(suite, workspace, flags, with_git_baseline=False)
    return dataclasses.replace(
        prepared,
        suite=prepared.suite.model_copy(update={"baseline": None}),
        targets={name: prepared.targets[name]},
        gates=[],
    )


def _described(name: str, prepared: Prepared, flags: RunFlags, workspace: Workspace) -> Run:
    """A run that is never stored. It gives the runner its seed and judges, and the target's fingerprint."""
    target = describe_target(name, prepared, Unpaired(added=[], removed=[], edited=[]), workspace)
    return new_run(prepared, [target], flags, workspace)


def _checks_by_case(cases: Sequence[CaseRecord]) -> dict[str, CaseChecks]:
    """The cases that could notice anything."""
    checks = {
        case.id: CaseChecks(names, frozenset(check.name for check in case.blocking_checks))
        for case in cases
        if (names := tuple(check.name for check in case.checks if check.gives_verdict))
    }
    if not checks:
        raise SuiteError(
            "no case has a check that can fail, so no rule could be noticed. Add one to `checks:`"
        )
    return checks


def _work_for(
    versions: Mapping[str, Version], run: Run, prepared: Prepared, workspace: Workspace, listener: Listener
) -> Work:
    work = work_of(run, prepared, workspace, listener)
    targets = {name: version.target for name, version in versions.items()}
    executors = {**work.executors, **load_targets(targets, prepared.suite, workspace)}
    # `no_prompt_leak` looks for the same text in every version, or the versions would face different checks.
    whole_prompt = workspace.system_prompts[run.targets[0].name]
    workspace.system_prompts.update(dict.fromkeys(versions, whole_prompt))

    def warn_if_cost_is_missing(trial: Trial) -> None:
        if work.on_trial_without_cost and trial.slot.target not in versions:  # one warning stands for all
            work.on_trial_without_cost(trial)

    return dataclasses.replace(work, executors=executors, on_trial_without_cost=warn_if_cost_is_missing)


def _within(most_calls: int, work: Work) -> Work:
    budget = work.suite.budget.model_copy(update={"calls": most_calls})
    return dataclasses.replace(work, suite=work.suite.model_copy(update={"budget": budget}))


def _plan_sentence(name: str, rules: int, most_calls: int, prepared: Prepared) -> str:
    judging = guess_judging(prepared)
    calls = counted(most_calls, "call")
    if judging.calls:
        calls += f" and about {round(judging.calls * most_calls):,} of a judge"
    trial_cost = guess_trial_cost(prepared.targets[name], prepared)
    judging_cost = judging.cost if judging.calls else 0.0
    if trial_cost is None or judging_cost is None:
        cost = "at a cost that is not known"
        if prepared.suite.budget.cost is not None:
            cost += ", so the cost budget may not hold it"
    else:
        most_cost = most_calls * (trial_cost + judging_cost)
        limit = prepared.suite.budget.cost
        cost = f"for about {dollars(most_cost if limit is None else min(most_cost, limit))}"
    return (
        f"Leaving out each of {counted(rules, 'rule')} of {name} in turn: at most {calls}, {cost}. "
        "Each rule stops once it is settled."
    )


def _notes_on_end(end: RunEnd, schedule: RuleSchedule, calls: int) -> list[str]:
    if end.stop in _UNFINISHED:
        return [f"It could not finish. {end.reason}"]
    if all(rule.verdict != NOT_ESTABLISHED for rule in schedule.rules.values()):
        return []
    if end.stop is Stop.BUDGET and calls < schedule.most_calls:
        return [f"{end.reason} A larger `budget:` may settle more rules."]
    return [
        "The rules that are not established had all the trials that a rule is given. More cases would help."
    ]
