"""The summary of a report that fits one screen. Its limits keep it there however much has failed."""

import shutil
import textwrap

from nofluke.core.gate import GateStatus
from nofluke.core.report import Decision, Report
from nofluke.core.values import shorten
from nofluke.render import outline
from nofluke.render.comparison import comparison_sections
from nofluke.render.judge_lines import judge_lines
from nofluke.render.printable import one_line
from nofluke.render.target_lines import target_lines

_MOST_CASES = 3
_MOST_SLICES = 12
_MOST_NOTES = 5
_MOST_REASON_LINES = 3

# Widths, in columns.
_NARROWEST, _WIDEST = 60, 120
_NARROWEST_TEXT = 30
_LONGEST_GATE_LABEL = 48
_EXAMPLE_LABEL = 8
_EXAMPLE_INDENT = 4 + _EXAMPLE_LABEL

# ANSI styles.
_BOLD, _DIM, _GREEN, _RED, _YELLOW = "1", "2", "1;32", "1;31", "1;33"
_DECISION_STYLES = {
    Decision.SHIP: _GREEN,
    Decision.HOLD: _RED,
    Decision.INCONCLUSIVE: _YELLOW,
    Decision.CANARY: _YELLOW,
}
_STATUS_STYLES = {GateStatus.PASS: _GREEN, GateStatus.FAIL: _RED, GateStatus.INCONCLUSIVE: _YELLOW}


class _Screen:
    """The lines so far. They are wrapped only for a terminal, since whole lines are easier to search."""

    def __init__(self, *, colour: bool, wrap: bool) -> None:
        self._colour = colour
        self.width = max(_NARROWEST, min(_WIDEST, shutil.get_terminal_size().columns)) if wrap else None
        self.lines: list[str] = []

    def styled(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour else text

    def add(self, lead: str, text: str, *, indent: int) -> None:
        """Adds `text` after `lead`, and indents the lines that it wraps onto.

        `lead` is our own, and may be styled. `text` may be anyone's, so it is escaped.
        """
        first, rest = one_line(text), list[str]()
        if self.width:
            room = max(_NARROWEST_TEXT, self.width - indent)
            # A command or a path must stay whole, so that it can be copied.
            first, *rest = textwrap.wrap(first, room, break_on_hyphens=False, break_long_words=False) or [""]
        self.lines.append(lead + first)
        self.lines += [" " * indent + line for line in rest]

    def heading(self, title: str) -> None:
        self.lines += ["", self.styled(title, _BOLD)]


def summary(report: Report, *, colour: bool = False, wrap: bool = False) -> str:
    """The report as `nofluke run` prints it."""
    screen = _Screen(colour=colour, wrap=wrap)
    _add_opening(screen, report)
    _add_gates(screen, report)
    _add_comparisons(screen, report)
    _add_targets(screen, report)
    _add_judges(screen, report)
    _add_cases(screen, report)
    _add_closing_notes(screen, report)
    return "\n".join(screen.lines) + "\n"


def _add_opening(screen: _Screen, report: Report) -> None:
    decision = report.decision.upper()
    lead = screen.styled(decision, _DECISION_STYLES[report.decision]) + "  "
    screen.add(lead, outline.headline(report), indent=len(decision) + 2)
    screen.lines.append(screen.styled(one_line(outline.byline(report)), _DIM))
    if report.stop_reason:
        screen.add(screen.styled("Stopped: ", _YELLOW), report.stop_reason, indent=len("Stopped: "))
    for line in outline.top_lines(report):
        screen.add(screen.styled("! ", _YELLOW), line, indent=2)


def _add_gates(screen: _Screen, report: Report) -> None:
    if not report.gates:
        return
    labels = [
        shorten(one_line(outline.gate_label(report, gate)), _LONGEST_GATE_LABEL) for gate in report.gates
    ]
    label_width = max(map(len, labels))
    status_width = max(len(outline.STATUS_WORDS[gate.status]) for gate in report.gates)
    screen.lines.append("")
    for gate, label in zip(report.gates, labels, strict=True):
        status = outline.STATUS_WORDS[gate.status].ljust(status_width)
        after_status = f"  {label:<{label_width}}  "
        lead = "  " + screen.styled(status, _STATUS_STYLES[gate.status]) + after_status
        screen.add(lead, gate.reason, indent=len(f"  {status}{after_status}"))


def _add_comparisons(screen: _Screen, report: Report) -> None:
    for section in comparison_sections(report, _MOST_SLICES):
        screen.heading(one_line(section.title))
        for line in section.lines:
            indent = 4 if line.is_detail else 2
            screen.add(" " * indent, line.text, indent=indent)


def _add_targets(screen: _Screen, report: Report) -> None:
    screen.lines.append("")
    for line in target_lines(report):
        screen.add("  ", line, indent=2)


def _add_judges(screen: _Screen, report: Report) -> None:
    lines = list(judge_lines(report))
    if lines:
        screen.heading("Judges")
    for line in lines:
        screen.add("  ", line, indent=4)


def _add_cases(screen: _Screen, report: Report) -> None:
    ships = report.decision is Decision.SHIP
    cases = outline.explaining_cases(report, 1 if ships else _MOST_CASES)
    if cases:
        screen.heading("Weakest case" if ships else "Cases to look at")
    room = (screen.width or _WIDEST) - _EXAMPLE_INDENT
    for title, case in cases:
        screen.add("  ", f"{title}: {outline.case_tally(case)}", indent=2)
        for label, text in outline.example_lines(case).items():
            most_lines = _MOST_REASON_LINES if label == "why" else 1
            lead = "    " + screen.styled(label.ljust(_EXAMPLE_LABEL), _DIM)
            screen.add(lead, shorten(text, room * most_lines), indent=_EXAMPLE_INDENT)


def _add_closing_notes(screen: _Screen, report: Report) -> None:
    for title, notes in outline.closing_notes(report).items():
        screen.heading(title)
        if len(notes) > _MOST_NOTES + 1:  # "1 more" would take as much room as the note itself
            notes = [*notes[:_MOST_NOTES], f"{len(notes) - _MOST_NOTES} more are in the --json report."]
        for note in notes:
            screen.add("  - ", note, indent=4)
