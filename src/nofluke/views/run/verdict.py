"""The card at the top of a run's page: the decision, why, and what to do next.

A live run has no decision yet, so its card gives its progress. A comparison's card gives the change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nofluke.core.advice import AdviceKind
from nofluke.core.gate import GateStatus
from nofluke.core.report import Decision, Report
from nofluke.core.run import Run
from nofluke.core.run_end import UNDER_WAY, RunEnd
from nofluke.core.units import counted, percent
from nofluke.engine.report.command_lines import command_line, run_command
from nofluke.gates.implied import BLOCKERS, UNFINISHED
from nofluke.render import outline
from nofluke.views.parts.badges import CHANGES, DECISIONS, RUNNING, Badge
from nofluke.views.parts.words import Fact, estimate_text, sentence, short_commit, value_text
from nofluke.views.run.comparison import candidate_side, lacks_evidence, metric_name, units_of
from nofluke.views.run.figures import rate_so_far
from nofluke.views.run.gates import described_gate, of_candidate
from nofluke.views.run.shown_run import ShownRun, is_adaptive

# These steps' commands name no run, so from an older run's page they would act on another.
_ON_THE_LATEST_RUN = (
    AdviceKind.FINISH_RUN,
    AdviceKind.RETRY_TRIALS,
    AdviceKind.ADD_CALLS,
    AdviceKind.CALIBRATE_JUDGE,
    AdviceKind.REVIEW_VERDICTS,
    AdviceKind.READ_CASE,
)
# These leave open what to do about the decision itself.
_ASIDES = (AdviceKind.READ_CASE, AdviceKind.CHOOSE_TARGET)
_SUPERSEDED = "A newer run exists, which `--more` and `--resume` may take up instead. To decide, run it again"
_MEANINGS = {
    Decision.SHIP: "Every requirement is met.",
    Decision.HOLD: "This version should not be released.",
    Decision.INCONCLUSIVE: "The evidence does not show that this version can be released.",
    Decision.CANARY: "Nothing failed, and only chance leaves doubt.",
}


@dataclass(frozen=True, slots=True)
class NextStep:
    text: str
    command: str | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    badge: Badge  # its words are the page's heading
    subject: str
    lead: str
    reasons: list[str]
    notices: list[str]
    started: str
    facts: list[Fact]
    steps: Sequence[NextStep] = ()  # the most useful first
    progress: float | None = None  # of a live run whose size is known


def verdict_of(shown: ShownRun) -> Verdict:
    if shown.is_live:
        return _live_verdict(shown)
    if shown.is_comparison:
        return _comparison_verdict(shown)
    report = shown.report
    badge = DECISIONS[report.decision]
    return Verdict(
        badge=Badge(badge.tone, badge.sign, report.decision.upper()),
        subject=outline.headline(report),
        lead=_MEANINGS[report.decision],
        reasons=_reasons(shown) if report.gates else ["The suite sets no requirement."],
        notices=list(_notices(shown)),
        started=report.started,
        facts=_facts(shown),
        steps=_steps(shown),
    )


def progress_text(run: Run, end: RunEnd, report: Report) -> str:
    """How far a live run has come, such as "Running, 76 of 120"."""
    done, planned = _trials_done_and_planned(report)
    if not is_adaptive(run, end):
        return f"Running, {done:,} of {planned:,}"
    return f"Running, {counted(done, 'trial')} so far"


def _trials_done_and_planned(report: Report) -> tuple[int, int]:
    done = sum(target.trials for target in report.targets.values())
    return done, done + sum(target.not_run for target in report.targets.values())


def _live_verdict(shown: ShownRun) -> Verdict:
    report = shown.report
    done, planned = _trials_done_and_planned(report)
    reasons = []
    for name in shown.candidates:
        target = report.targets[name]
        share, checked = rate_so_far(target), target.passed + target.failed
        if share is not None and target.gives_verdicts:
            rate = f"{percent(share)} have passed so far: {target.passed:,} of {checked:,}"
            if target.errors:
                rate += f". Another {target.errors:,} wait for their checks, or gave no evidence"
            reasons.append(outline.about_target(report, name, f"{rate}."))
    lead = "There is no decision until the run ends."
    if any(gate.kind == BLOCKERS and gate.status is GateStatus.FAIL for gate in report.gates):
        lead = "A blocker has failed, so this version will be held."
    return Verdict(
        badge=Badge(RUNNING.tone, RUNNING.sign, progress_text(shown.run, shown.end, report)),
        subject=report.suite,
        lead=lead,
        reasons=reasons,
        notices=[],
        started=report.started,
        facts=_facts(shown),
        progress=done / planned if planned and not is_adaptive(shown.run, shown.end) else None,
    )


def _comparison_verdict(shown: ShownRun) -> Verdict:
    report, own_report = shown.report, shown.own_report
    decisions = f"The run's own decision was {own_report.decision.upper()}, and this does not change it."
    if report.decision is not own_report.decision:
        decisions += f" Against this baseline, its requirements give {report.decision.upper()}."
    badge, subject, lead = Badge("plain", "?", "Nothing to compare"), report.suite, "They share no evidence."
    compared = report.comparisons[0] if report.comparisons else None
    if compared and lacks_evidence(shown, compared):
        badge = Badge("plain", "?", "Too little evidence to compare")
        lead = "Too many trials did not run, or gave no evidence, to tell how the two differ."
    elif compared and compared.difference is not None:
        unit, change_unit = units_of(compared)
        badge = CHANGES[compared.verdict]
        if compared.verdict != "not established":
            size = estimate_text(abs(compared.difference), None, None, change_unit).removeprefix("+")
            badge = Badge(badge.tone, badge.sign, f"{badge.words} by {size}")
        subject += f": {candidate_side(shown, compared).name} against {shown.baseline.name}"
        change = estimate_text(compared.difference, compared.low, compared.high, change_unit)
        lead = f"The {metric_name(compared)} changed by {change}"
        if compared.baseline_value is not None and compared.candidate_value is not None:
            before, after = (
                value_text(side, unit) for side in (compared.baseline_value, compared.candidate_value)
            )
            lead += f", from {before} to {after}"
    facts = _facts(shown)
    if compared:
        facts.append(Fact("Compared with", compared.baseline))
    return Verdict(badge, subject, sentence(lead), [], [decisions, *_notices(shown)], report.started, facts)


def _reasons(shown: ShownRun) -> list[str]:
    """A sentence on each gate that led to the decision."""
    report = shown.report
    status = GateStatus.FAIL if report.decision is Decision.HOLD else GateStatus.INCONCLUSIVE
    deciding = [gate for gate in report.gates if gate.status is status]
    # Until a run is finished, the other gates' figures say more of its missing trials than of its target.
    deciding = [gate for gate in deciding if gate.kind == UNFINISHED] or deciding
    reasons = []
    for gate in (described_gate(gate, shown.gates) for gate in deciding):
        reason = gate.plain or f"{gate.heading}: {outline.listed_gate_reason(report, gate.report)}"
        reasons.append(of_candidate(shown, gate.report.target, sentence(reason)))
    return reasons


def _notices(shown: ShownRun) -> Iterator[str]:
    report = shown.report
    done, planned = _trials_done_and_planned(report)
    if report.stop_reason:
        yield "The run was killed." if report.stop_reason == UNDER_WAY else report.stop_reason
    if done < planned:
        yield f"Only {done:,} of {counted(planned, 'trial')} ran. The others count against each requirement."
    if report.recheck_of:
        yield f"This applies newer checks and gates to the outputs of run {report.recheck_of}."
    if shown.is_pruned:
        yield "This run was pruned. Its counts stay, and its outputs are gone."
    yield from outline.history_lines(report)


def _steps(shown: ShownRun) -> list[NextStep]:
    report, flags = shown.report, shown.run.flags
    # The page opens a case's trials by itself, so the command for that comes last.
    advice = sorted(report.advice, key=lambda step: step.kind is AdviceKind.READ_CASE)
    if not shown.is_latest:
        advice = [step for step in advice if step.kind not in _ON_THE_LATEST_RUN]
    steps = [NextStep(step.text, step.command) for step in advice]
    if any(step.kind not in _ASIDES for step in advice):
        return steps
    if report.decision is Decision.HOLD:
        return [NextStep("Fix the failures below, and run it again", run_command(flags)), *steps]
    if report.decision is Decision.SHIP:
        target = ["--target", shown.candidates[0]] if len(shown.samples) > 1 else []
        command = command_line(flags, "baseline", report.run, *target)
        return [NextStep("Release it, and keep it as the baseline for the next version", command), *steps]
    if not report.gates:
        return [
            *(NextStep(step.text, step.command) for step in advice if step.kind is AdviceKind.CHOOSE_TARGET),
            NextStep("Add a requirement under `gates:` in the suite, and run it again", run_command(flags)),
        ]
    if not shown.is_latest:
        return [NextStep(_SUPERSEDED, run_command(flags))]
    return steps or [
        NextStep("Supply the evidence that the requirements below lack, and run it again", run_command(flags))
    ]


def _facts(shown: ShownRun) -> list[Fact]:
    report = shown.report
    done, _ = _trials_done_and_planned(report)
    reruns = sum(target.reruns for target in report.targets.values())
    commit = short_commit(report.origin.get("commit"))
    if "edits" in report.origin:
        commit += ", edited"
    facts = {
        "Owner": report.owner,
        "Trials": f"{done:,}",
        "Reruns": f"{reruns:,}" if reruns else "",
        "Commit": commit,
        "Run": report.run,
    }
    return [Fact(label, text) for label, text in facts.items() if text]
