"""The summary that fits one screen, and a case's trials in full."""

import json
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nofluke.core.gate import GateStatus
from nofluke.core.report import Decision, Report
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Evidence, Message, Outcome, Result, Status, Trial
from nofluke.core.units import dollars, seconds
from nofluke.core.values import quote, shorten
from nofluke.render import outline
from nofluke.render.comparison import comparison_sections
from nofluke.render.outline import one_line, printable

_MOST_CASES = 3
_MOST_SLICES = 12
_MOST_NOTES = 5
_BOLD, _DIM, _GREEN, _RED, _YELLOW = "1", "2", "1;32", "1;31", "1;33"
_DECISIONS = {
    Decision.SHIP: _GREEN,
    Decision.HOLD: _RED,
    Decision.INCONCLUSIVE: _YELLOW,
    Decision.CANARY: _YELLOW,
}
_STATUSES = {GateStatus.PASS: _GREEN, GateStatus.FAIL: _RED, GateStatus.INCONCLUSIVE: _YELLOW}


class _Page:
    """Wraps only on a terminal: a log keeps each statement on one line, where it can be searched."""

    def __init__(self, *, colour: bool, wrap: bool) -> None:
        self._colour = colour
        self.width = max(60, min(120, shutil.get_terminal_size().columns)) if wrap else None
        self.lines: list[str] = []

    def styled(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour else text

    def add(self, lead: str, text: str, indent: int) -> None:
        """`lead` is ours, and `indent` columns wide. `text` may be anyone's."""
        lines = [one_line(text)]
        if self.width:
            room = max(30, self.width - indent)
            lines = textwrap.wrap(lines[0], room, break_on_hyphens=False, break_long_words=False) or [""]
        self.lines += [lead + lines[0], *(" " * indent + line for line in lines[1:])]

    def heading(self, title: str) -> None:
        self.lines += ["", self.styled(title, _BOLD)]


def summary(report: Report, *, colour: bool = False, wrap: bool = False) -> str:
    page = _Page(colour=colour, wrap=wrap)
    word = report.decision.upper()
    page.add(page.styled(word, _DECISIONS[report.decision]) + "  ", outline.headline(report), len(word) + 2)
    page.lines.append(page.styled(one_line(outline.byline(report)), _DIM))
    if report.stop_reason:
        page.add(page.styled("Stopped: ", _YELLOW), report.stop_reason, 9)
    for line in outline.top_lines(report):
        page.add(page.styled("! ", _YELLOW), line, 2)
    _add_gates(page, report)
    for title, lines in comparison_sections(report, _MOST_SLICES):
        page.heading(one_line(title))
        for line in lines:
            indent = 4 if line.startswith(" ") else 2
            page.add(" " * indent, line.lstrip(), indent)
    page.lines.append("")
    for line in (*outline.target_lines(report), *outline.savings_lines(report)):
        page.add("  ", line, 2)
    if judged := list(outline.judge_lines(report)):
        page.heading("Judges")
    for line in judged:
        page.add("  ", line, 4)
    _add_cases(page, report)
    for title, lines in outline.notes(report):
        page.heading(title)
        more = (
            [f"{len(lines) - _MOST_NOTES} more are in the --json report."]
            if len(lines) > _MOST_NOTES + 1
            else []
        )
        for line in lines[:_MOST_NOTES] + more if more else lines:
            page.add("  - ", line, 4)
    return "\n".join(page.lines) + "\n"


def _add_cases(page: _Page, report: Report) -> None:
    shipped, room = report.decision is Decision.SHIP, (page.width or 120) - 12
    if cases := outline.explaining_cases(report, 1 if shipped else _MOST_CASES):
        page.heading("Weakest case" if shipped else "Cases to look at")
    for title, case in cases:
        page.add("  ", f"{title}: {outline.case_tally(case)}", 2)
        for label, text in outline.example_lines(case):
            page.add(
                "    " + page.styled(f"{label:<8}", _DIM),
                shorten(text, room * (3 if label == "why" else 1)),
                12,
            )


def _add_gates(page: _Page, report: Report) -> None:
    labels = [shorten(one_line(outline.gate_label(report, gate)), 48) for gate in report.gates]
    status_width = max((len(outline.STATUS_WORDS[gate.status]) for gate in report.gates), default=0)
    label_width = max(map(len, labels), default=0)
    page.lines += [""] if labels else []
    for gate, label in zip(report.gates, labels, strict=True):
        status = page.styled(f"{outline.STATUS_WORDS[gate.status]:<{status_width}}", _STATUSES[gate.status])
        page.add(f"  {status}  {label:<{label_width}}  ", gate.reason, status_width + label_width + 6)


def case_in_full(case: CaseRecord, trials: Iterable[tuple[Trial, Mapping[str, Result]]]) -> Iterator[str]:
    yield f"Case {one_line(case.id)}" + (" (a blocker)" if case.blocker else "")
    for name in dict.fromkeys(["input", "expected", *case.values]):
        if name != "id" and name in case.values and (name != "tags" or case.values[name]):
            yield _field(name, case.values[name])
    for trial, results in trials:
        yield ""
        yield one_line(_trial_title(trial, [results.get(check.name) for check in case.checks]))
        yield from _trial_lines(trial)
        for name, result in results.items():
            reason = f": {result.explained}" if result.explained else ""
            yield _field(
                result.outcome if result.outcome is Outcome.PASS else result.outcome.upper(), name + reason
            )


def _trial_title(trial: Trial, results: list[Result | None]) -> str:
    slot, outcomes = trial.slot, {result and result.outcome for result in results}
    failed = trial.status is Status.CRASHED or Outcome.FAIL in outcomes
    parts = ["FAILED" if failed else "passed" if outcomes == {Outcome.PASS} else "NO EVIDENCE"]
    parts += [seconds(trial.latency)] if trial.latency is not None else []
    parts += [f"{trial.input_tokens or 0} + {trial.output_tokens or 0} tokens"] * (
        Evidence.TOKENS in trial.captured
    )
    parts += [dollars(trial.cost)] if trial.cost is not None else []
    parts += [trial.model] if trial.model else []
    parts += [f"{trial.tries} tries"] if trial.tries > 1 else []
    parts += ["cut off at the token limit"] if trial.ending == "cut_off" else []
    attempt = f", attempt {slot.attempt}" if slot.attempt > 1 else ""
    return (
        f"{slot.target}, {'rerun' if slot.rerun else 'trial'} {slot.repeat + 1}{attempt}: {', '.join(parts)}"
    )


def _trial_lines(trial: Trial) -> Iterator[str]:
    for turn, step in trial.numbered_steps():
        if isinstance(step, Message):
            yield _field(f"user {turn}" if turn and step.role == "user" else step.role, step.text)
        else:
            yield _field("calls", f"{step.name}({quote(step.arguments, 1 << 30)})")
            ends = {"fault": step.fault, "returns": step.result, "raises": step.error}
            yield from (_field(name, value) for name, value in ends.items() if value is not None)
    for document in trial.retrieved:
        about = f" {quote(document.metadata, 1 << 30)}" * bool(document.metadata)
        yield _field("retrieved", f"{document.id or document.rank}{about}: {document.text}")
    yield from (_field(how.split()[0], what) for how, what in trial.touched)
    if page := trial.page:
        lines = {
            "console": page.console_errors,
            "failed": page.failed_requests,
            "tree": [page.tree],
            "page": page.screenshots,
        }
        yield from (_field(name, text) for name, texts in lines.items() for text in texts)
    for name in ("problem", "reasoning", "raw", "state"):
        if (value := getattr(trial, name)) is not None:
            yield _field(name, value)
    if Evidence.OUTPUT in trial.captured:
        yield _field("output", trial.output)


def _field(name: str, value: Any) -> str:
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return f"  {one_line(name):<9} " + printable(text).replace("\n", "\n" + " " * 10 + "| ")
