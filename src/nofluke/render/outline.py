"""The opening and the close of a report, and the cases that it quotes, in words that renderers share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.advice import AdviceKind
from nofluke.core.gate import GateStatus
from nofluke.core.judge import BOTH_WAYS_FORWARD, HOW_TO_GET_A_LICENCE
from nofluke.core.report import Decision, GateReport, PromptChange, Report
from nofluke.core.target_report import CaseReport, TargetReport
from nofluke.core.units import counted, percent
from nofluke.gates.implied import BLOCKERS
from nofluke.render.sign_off_lines import sign_off_sentence

STATUS_WORDS = {GateStatus.PASS: "pass", GateStatus.FAIL: "FAIL", GateStatus.INCONCLUSIVE: "undecided"}
_MOST_CANDIDATES_APART = 2


class QuotedCase(NamedTuple):
    """A case that a report quotes, under a title that names its target too if there are several."""

    title: str
    case: CaseReport


class _CaseKey(NamedTuple):
    target: str
    case: str


def headline(report: Report) -> str:
    """What follows the decision. A SHIP says how many cases it rests on, lest it be read as more."""
    if report.decision is not Decision.SHIP:
        return report.suite
    if report.cases_gated == 1:
        return f"{report.suite}, on this one case"
    return f"{report.suite}, on these {report.cases_gated:,} cases"


def byline(report: Report) -> str:
    """The line under the headline, which says what run this is."""
    calls = counted(report.calls, "call")
    reruns = sum(target.reruns for target in report.targets.values())
    if reruns and not report.recheck_of:  # a recheck copies them, and calls nothing
        calls += f" ({reruns:,} of them reruns)"
    parts = [f"run {report.run}", calls]
    if report.recheck_of:
        parts.append(f"a recheck of {report.recheck_of}")
    if report.owner:
        parts.append(f"owner: {report.owner}")
    return ", ".join(parts)


def baseline_name(report: Report) -> str | None:
    """What the candidates were compared with, or None."""
    return report.comparisons[0].baseline if report.comparisons else None


def candidates(report: Report) -> dict[str, TargetReport]:
    """The report's targets without the baseline."""
    return {name: target for name, target in report.targets.items() if name != baseline_name(report)}


def has_many_candidates(report: Report) -> bool:
    """Whether a section for each candidate would be too long, so that they must share sections."""
    return len(candidates(report)) > _MOST_CANDIDATES_APART


def targets_phrase(report: Report, names: Sequence[str]) -> str:
    """All the names, unless two words can stand for them."""
    if has_many_candidates(report) and set(names) == set(report.targets):
        return "every target"
    if has_many_candidates(report) and set(names) == set(candidates(report)):
        return "every candidate"
    return ", ".join(names)


def said_once(report: Report, notes: Sequence[str]) -> list[str]:
    """The notes, with those that differ only in the target that they start with made into one."""
    notes = [without_ways_forward(report, note) for note in notes]
    if not has_many_candidates(report):
        return notes
    targets_by_note: dict[tuple[bool, str], list[str]] = {}
    for note in notes:
        target = next((name for name in report.targets if note.startswith(f"{name}: ")), None)
        if target is None:
            targets_by_note[False, note] = []
        else:
            targets_by_note.setdefault((True, note.removeprefix(f"{target}: ")), []).append(target)
    return [
        f"{targets_phrase(report, names)}: {text}" if is_about_targets else text
        for (is_about_targets, text), names in targets_by_note.items()
    ]


def commit_line(report: Report) -> str | None:
    """The commit that was tested and the one that it was compared with, or None outside a repository."""
    origin = report.origin
    if "commit" not in origin:
        return None
    line = f"Commit {origin['commit']}"
    if "edits" in origin:
        line += ", with uncommitted edits"
    if "baseline_commit" in origin:
        line += f", against {origin['baseline_commit']}"
    return line


def prompt_change_title(report: Report, change: PromptChange) -> str:
    return about_target(report, change.target, f"What changed in {change.prompt}")


def about_target(report: Report, target: str, text: str) -> str:
    """The text, after its target's name if the report has several targets."""
    return f"{target}: {text}" if len(report.targets) > 1 else text


def gate_label(report: Report, gate: GateReport) -> str:
    return about_target(report, gate.target, gate.name)


def blockers_apart_note(gate: GateReport) -> str | None:
    """What keeps "the weakest case passed 20 of 20" true beside a blocker at 0 of 20. None if not needed."""
    return "blockers are counted apart" if gate.blockers_apart else None


def gate_reason(gate: GateReport) -> str:
    """The gate's reason, with what its figures leave out."""
    note = blockers_apart_note(gate)
    return f"{gate.reason}; {note}" if note else gate.reason


def listed_gate_reason(report: Report, gate: GateReport) -> str:
    """The gate's reason where it stands among the others, on a page that also says what to do next."""
    return without_ways_forward(report, gate_reason(gate))


def blocker_example(report: Report, gate: GateReport) -> str | None:
    """Why the first case behind a failed blocker failed. It must come before any commoner failure."""
    if gate.kind != BLOCKERS or gate.status is not GateStatus.FAIL:
        return None
    examples = {case.id: case.example for case in report.targets[gate.target].cases if case.example}
    case = next((case for case in gate.cases if case in examples), None)
    return None if case is None else f"{case}: {examples[case].reason}"


def top_lines(report: Report) -> Iterator[str]:
    """What a reader must know before trusting the gates."""
    for sign_off in report.sign_offs:
        yield sign_off_sentence(sign_off, report.decision)
    yield from history_lines(report)


def history_lines(report: Report) -> Iterator[str]:
    """How the run was continued, what has changed before it, and what earlier runs decided."""
    if continued := report.continued:
        yield (
            f"Continued {counted(continued.times, 'time')}, with {counted(continued.calls, 'more call')}. "
            f"However often that is done, a gate passes wrongly in at most {percent(continued.error_rate)} "
            "of runs."
        )
    yield from said_once(report, report.changes)
    if report.earlier_runs:
        counts = Counter(earlier.decision.upper() for earlier in report.earlier_runs)
        decisions = ", ".join(f"{count} {decision}" for decision, count in counts.items())
        yield f"Earlier runs of the same code, cases and checks: {decisions}."


def explaining_cases(report: Report, most: int) -> list[QuotedCase]:
    """The cases behind the failed gates, or else behind the undecided ones, or else the weakest cases."""
    quotable = {
        _CaseKey(name, case.id): case
        for name, target in report.targets.items()
        for case in target.cases
        if case.example
    }
    failed = [gate for gate in report.gates if gate.status is GateStatus.FAIL]
    undecided = [gate for gate in report.gates if gate.status is GateStatus.INCONCLUSIVE]
    if gates := failed or undecided:
        # Every gate's worst case comes before any gate's second worst.
        blamed = [(gate.target, gate.cases_to_blame) for gate in gates]
        wanted = [
            _CaseKey(target, cases[rank])
            for rank in range(most)
            for target, cases in blamed
            if rank < len(cases)
        ]
    else:
        candidates = {gate.target for gate in report.gates} or set(report.targets)
        wanted = [key for key in quotable if key.target in candidates]
        wanted.sort(key=lambda key: quotable[key].passed / max(1, quotable[key].trials))
    chosen = [key for key in dict.fromkeys(wanted) if key in quotable][:most]
    return [QuotedCase(about_target(report, key.target, key.case), quotable[key]) for key in chosen]


def case_tally(case: CaseReport) -> str:
    """A case's counts, such as "passed 3 of 5, no evidence from 1"."""
    text = f"passed {case.passed} of {case.trials}"
    if case.errors:
        text += f", no evidence from {case.errors}"
    if case.reruns:
        text += f", and {case.reruns_passed} of {case.reruns} reruns"
    return text


def example_lines(case: CaseReport) -> dict[str, str]:
    """The parts of a case's example, by their labels. It is empty if the case has no example."""
    example = case.example
    lines: dict[str, str] = {}
    if example is None:
        return lines
    if example.input is not None:
        lines["input"] = example.input
    if example.attachments:
        lines["files"] = " ".join(example.attachments)
    if example.output is not None:
        lines["output"] = example.output or "(empty)"
    lines["why"] = f"{example.check}: {example.reason}" if example.check else example.reason
    if example.screenshot:
        lines["page"] = example.screenshot
    return lines


def closing_notes(report: Report) -> dict[str, list[str]]:
    """The lists that end a report, by their titles. Empty ones are left out."""
    sections = {"Not assessed": report.not_assessed, "Warnings": report.warnings, "Next": report.next_steps}
    return {title: said_once(report, lines) for title, lines in sections.items() if lines}


def without_ways_forward(report: Report, text: str) -> str:
    """A gate's reason or a note, less the ways forward for an unlicensed judge if "Next" gives them.

    In JSON and JUnit each of these is read alone, so each holds the sentence. A page needs it only once.
    """
    if not any(step.kind is AdviceKind.CALIBRATE_JUDGE for step in report.advice):
        return text
    return text.replace(HOW_TO_GET_A_LICENCE, "").removesuffix(f" Either {BOTH_WAYS_FORWARD}.")
