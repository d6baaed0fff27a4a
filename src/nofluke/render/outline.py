"""What the terminal and Markdown both say, in order."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from nofluke.core.gate import GateStatus
from nofluke.core.report import CaseReport, Decision, GateReport, JudgeReport, Report, SignOff, TargetReport
from nofluke.core.units import (
    change_text,
    counted,
    dollars,
    listed,
    number_text,
    percent,
    percent_range,
    seconds,
)

STATUS_WORDS = {GateStatus.PASS: "pass", GateStatus.FAIL: "FAIL", GateStatus.INCONCLUSIVE: "undecided"}

_STANDINGS = {"waived": "Trusted without calibration.", "unlicensed": "May not gate."}
_STAGES = {
    "retrieval": "retrieval",
    "actions": "the agent's actions",
    "answer": "generation",
    "other": "something else",
}
_MOST_JUDGE_LINES = 10
# Control characters, lone surrogates, and marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def headline(report: Report) -> str:
    cases = report.cases_gated
    covers = "on this one case" if cases == 1 else f"on these {cases:,} cases"
    return f"{report.suite}, {covers}" if report.decision is Decision.SHIP else report.suite


def byline(report: Report) -> str:
    parts = [f"run {report.run}", counted(report.calls, "call")]
    parts += [f"a recheck of {report.recheck_of}"] if report.recheck_of else []
    return ", ".join(parts + ([f"owner: {report.owner}"] if report.owner else []))


def gate_label(report: Report, gate: GateReport) -> str:
    return f"{gate.target}: {gate.name}" if len(report.targets) > 1 else gate.name


def sign_off_text(report: Report, found: SignOff) -> str:
    agrees = (found.verdict == Decision.SHIP) == (report.decision is Decision.SHIP)
    did = "signed off this decision" if agrees else f"overrode it, and chose to {found.verdict}"
    return f"{found.person} {did} on {found.made[:10]}: {found.reason}"


def top_lines(report: Report) -> Iterator[str]:
    """What a reader must know before trusting the gates."""
    yield from (sign_off_text(report, found) for found in report.sign_offs)
    yield from report.changes
    if report.earlier_runs:
        counts = Counter(earlier.decision.upper() for earlier in report.earlier_runs)
        decisions = ", ".join(f"{count} {decision}" for decision, count in counts.items())
        yield f"Earlier runs of the same code, cases and checks: {decisions}."


def target_lines(report: Report) -> Iterator[str]:
    baselines = {comparison.baseline for comparison in report.comparisons}
    for name, target in report.targets.items():
        sentences = [*_counts(target), *([] if name in baselines else _details(target)), *_over_time(target)]
        yield (f"{name}: " if len(report.targets) > 1 else "") + " ".join(sentences)


def judge_lines(report: Report) -> Iterator[str]:
    for name, target in report.targets.items():
        checks: dict[str, dict[str, JudgeReport]] = {}
        for criterion, found in target.judges.items():
            checks.setdefault(found.check, {})[criterion] = found
        lines = [line for check, criteria in checks.items() for line in _check_lines(check, criteria, target)]
        lines[_MOST_JUDGE_LINES:] = [f"{len(lines) - _MOST_JUDGE_LINES} more are in the --json report."] * (
            len(lines) > _MOST_JUDGE_LINES
        )
        yield from (f"{name}: {line}" if len(report.targets) > 1 else line for line in lines)
    if (usage := report.judging) and usage.calls:
        parts = [
            counted(usage.calls, "judge call"),
            counted(usage.input_tokens + usage.output_tokens, "token"),
        ]
        parts += [dollars(usage.cost)] * bool(usage.cost) + [f"answered by {listed(usage.models, 3)}"] * bool(
            usage.models
        )
        yield f"({', '.join(parts)})"


def _check_lines(check: str, criteria: dict[str, JudgeReport], target: TargetReport) -> Iterator[str]:
    if len(criteria) > 1:
        whole, each = target.checks[check], [target.checks[name] for name in criteria]
        yield (
            f"{check}: {whole.passed:,} of "
            f"{counted(whole.passed + whole.failed + whole.errors, 'reply', 'replies')} and "
            f"{sum(c.passed for c in each):,} of {sum(c.passed + c.failed + c.errors for c in each):,} "
            "criteria pass."
        )
    for name, found in criteria.items():
        counts = {"pass": found.passed, "fail": found.failed, "uncertain": found.uncertain}
        line = f"{name}: {found.answers - found.unjudged:,} of {found.answers:,} judged"
        line += "".join(f", {count:,} {word}" for word, count in counts.items() if count)
        line += f"; {found.labelled:,} labelled by people" * bool(found.labelled)
        if (fixed := found.corrected) and fixed.high - fixed.low > 0.8:
            line += ". The labels are too few to correct its rate"
        elif fixed and found.pass_rate is not None and fixed.value is not None:
            line += (
                f". The judge's {percent(found.pass_rate)} is {percent(fixed.value)} "
                f"({percent_range(fixed.low, fixed.high)}) corrected by labels from {fixed.labels_from}"
            )
        yield f"{line}. " + (
            f"Licensed: {found.licence}." if found.standing == "licensed" else _STANDINGS[found.standing]
        )


def savings_lines(report: Report) -> Iterator[str]:
    if saved := report.savings:
        used, fixed = (f" and {dollars(cost)}" if cost else "" for cost in (saved.cost, saved.fixed_cost))
        yield (
            f"repeats: auto used {counted(saved.calls, 'call')}{used}; "
            f"{saved.fixed_repeats} fixed repeats take {saved.fixed_calls:,}{fixed}. "
            "It draws flaky cases more often, so its rates are weighted and differ from the counts."
        )


def _is_hearsay(target: TargetReport) -> bool:
    return any(judge.standing == "unlicensed" for judge in target.judges.values())


def _counts(target: TargetReport) -> Iterator[str]:
    errors = f", and {target.errors:,} gave no evidence" if target.errors else ""
    did = "passed every check" if target.gives_verdicts else "were scored"
    did += ", by the word of a judge with no licence" * _is_hearsay(target)
    yield f"{target.passed:,} of {counted(target.trials, 'trial')} {did}{errors}."
    if any(target.at_fault.values()):
        blamed = [
            f"{_STAGES[stage]} in {counted(count, 'trial')}"
            for stage, count in target.at_fault.items()
            if count
        ]
        cleared = [
            _STAGES[stage] for stage, count in target.at_fault.items() if not count and stage != "other"
        ]
        yield f"At fault: {', '.join(blamed)}" + (f"; not {' or '.join(cleared)}." if cleared else ".")
    for name, score in target.scores.items():
        if score.mean is not None and score.low is not None and score.high is not None:
            yield (
                f"Mean {name}: {number_text(score.mean)} ({number_text(score.low)} to "
                f"{number_text(score.high)})."
            )
        elif score.mean is not None:
            yield f"Mean {name}: {number_text(score.mean)}, with no interval."
    if target.blockers:
        yield f"Blockers: {target.blockers}."


def _over_time(target: TargetReport) -> Iterator[str]:
    first, eventual = target.first_attempt_rate, target.eventual_rate
    if target.later_attempts and first is not None and eventual is not None:
        gap = change_text(eventual - first, rate=True).lstrip("+")
        yield (
            f"{percent(first)} pass at the first attempt and {percent(eventual)} in the end, a gap of {gap}."
        )
    if (held := target.holdout) and held.pass_rate is not None:
        tuned = "" if held.tuned_pass_rate is None else f", and tuned ones {percent(held.tuned_pass_rate)}"
        looks = f"run {counted(held.runs, 'time')} and revealed {counted(held.reveals, 'time')}"
        yield f"Held-back cases pass {percent(held.pass_rate)}{tuned}; they have been {looks}."


def _details(target: TargetReport) -> Iterator[str]:
    if (
        target.gives_verdicts
        and not _is_hearsay(target)
        and target.traffic_low is not None
        and target.traffic_high is not None
    ):
        yield f"On inputs like these, expect {percent_range(target.traffic_low, target.traffic_high)}%."
    k = min(5, len(target.pass_all_k))
    if k > 1 and 0 < target.passed < target.trials:
        all_k, any_k = percent(target.pass_all_k[str(k)]), percent(target.pass_any_k[str(k)])
        yield f"Of {k} tries, all pass for {all_k} of cases and at least one for {any_k}."
    usage = [f"p95 {seconds(target.p95_latency)}"] if target.p95_latency is not None else []
    tokens = (target.input_tokens or 0) + (target.output_tokens or 0)
    usage += [counted(tokens, "token")] if tokens else []
    usage += [dollars(target.cost)] if target.cost is not None else []
    usage += [counted(target.retries, "retry", "retries")] if target.retries else []
    usage += [f"answered by {listed(target.models, 3)}"] if target.models else []
    if usage:
        yield f"({', '.join(usage)})"
    enough = min(2, max((case.trials for case in target.cases), default=0)) or 1
    if never := [
        c.id for c in target.cases if c.failed + c.reruns >= enough and not c.passed + c.reruns_passed
    ]:
        yield f"Never passed: {listed(never)}."


class Explained(NamedTuple):
    title: str
    case: CaseReport


def explaining_cases(report: Report, most: int) -> list[Explained]:
    """The cases behind each gate that did not pass, taking the gates in turn; else the weakest cases."""
    gates = [gate for gate in report.gates if gate.status is GateStatus.FAIL] or [
        gate for gate in report.gates if gate.status is GateStatus.INCONCLUSIVE
    ]
    wanted = [
        (gate.target, case) for rank in range(most) for gate in gates for case in gate.cases[rank : rank + 1]
    ]
    cases = {
        (name, case.id): case
        for name, target in report.targets.items()
        for case in target.cases
        if case.example
    }
    if not gates:
        judged = {gate.target for gate in report.gates} or set(report.targets)
        wanted = sorted(
            (key for key in cases if key[0] in judged),
            key=lambda key: cases[key].passed / max(1, cases[key].trials),
        )
    keys = [key for key in dict.fromkeys(wanted) if key in cases][:most]
    return [
        Explained(f"{key[0]}: {key[1]}" if len(report.targets) > 1 else key[1], cases[key]) for key in keys
    ]


def case_tally(case: CaseReport) -> str:
    reruns = f", then {case.reruns_passed} of {case.reruns} reruns" if case.reruns else ""
    errors = f", no evidence from {case.errors}" if case.errors else ""
    return f"passed {case.passed} of {case.trials}{errors}{reruns}"


def example_lines(case: CaseReport) -> Iterator[tuple[str, str]]:
    if example := case.example:
        if example.input is not None:
            yield "input", example.input
        if example.output is not None:
            yield "output", example.output or "(empty)"
        yield "why", f"{example.check}: {example.reason}" if example.check else example.reason
        if example.screenshot:
            yield "page", example.screenshot


def notes(report: Report) -> Iterator[tuple[str, list[str]]]:
    sections = {"Not assessed": report.not_assessed, "Warnings": report.warnings, "Next": report.next_steps}
    return ((title, lines) for title, lines in sections.items() if lines)
