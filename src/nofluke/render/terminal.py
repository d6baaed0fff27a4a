"""The summary of a report that fits one screen. Its limits keep it there however much has failed."""

import shutil
from collections.abc import Iterable

from nofluke.core.gate import GateStatus
from nofluke.core.report import Decision, Report
from nofluke.core.units import percent
from nofluke.core.values import shorten
from nofluke.render import outline
from nofluke.render.breakdown_text import breakdown_sections
from nofluke.render.columns import padded, width_of, wrapped
from nofluke.render.comparison import comparison_sections
from nofluke.render.failure_lines import failure_sections
from nofluke.render.figure_sections import figure_sections
from nofluke.render.gate_lines import gate_rows
from nofluke.render.judge_lines import judge_lines
from nofluke.render.listing import Listing, item_lines
from nofluke.render.mutation_lines import brief_listings
from nofluke.render.printable import one_line
from nofluke.render.styles import BOLD, DIM, GREEN, RED, YELLOW, styled
from nofluke.render.target_lines import TargetSection
from nofluke.render.target_table import target_table
from nofluke.render.text_table import USUAL_WIDTH, table_caption, table_lines
from nofluke.render.variation_lines import variation_listings

_MOST_CASES = 2
_MOST_GROUPS = 3
_MOST_GATE_REASONS = 2
_MOST_TARGETS = 2
_MOST_CHECKS = 20
_MOST_FAILED_CHECKS = 6
_MOST_CHANGED_PROMPTS = 2
_MOST_CHANGED_LINES = 5
_MOST_SLICES = 12
_MOST_SENSITIVE = 6
_MOST_VARIED_EXAMPLES = 3
_MOST_NOTES = 5
_MOST_REASON_LINES = 3

# Widths, in columns.
_NARROWEST, _WIDEST = 60, 120
_NARROWEST_TEXT = 30
_LONGEST_GATE_LABEL = 48
_EXAMPLE_LABEL = 8
_EXAMPLE_INDENT = 4 + _EXAMPLE_LABEL

_DECISION_STYLES = {
    Decision.SHIP: GREEN,
    Decision.HOLD: RED,
    Decision.INCONCLUSIVE: YELLOW,
    Decision.CANARY: YELLOW,
}
_STATUS_STYLES = {GateStatus.PASS: GREEN, GateStatus.FAIL: RED, GateStatus.INCONCLUSIVE: YELLOW}


class _Screen:
    """The lines so far. They are wrapped only for a terminal, since whole lines are easier to search."""

    def __init__(self, *, colour: bool, wrap: bool) -> None:
        self._colour = colour
        self.width = screen_width() if wrap else None
        self.lines: list[str] = []

    def styled(self, text: str, style: str) -> str:
        return styled(text, style, colour=self._colour)

    def add(self, lead: str, text: str, *, indent: int) -> None:
        """Adds `text` after `lead`, and indents the lines that it wraps onto.

        `lead` is our own, and may be styled. `text` may be anyone's, so it is escaped.
        """
        first, rest = one_line(text), list[str]()
        if self.width:
            room = max(_NARROWEST_TEXT, self.width - indent)
            first, *rest = wrapped(first, room) or [""]
        self.lines.append(lead + first)
        self.lines += [" " * indent + line for line in rest]

    def heading(self, title: str) -> None:
        self.lines += ["", self.styled(title, BOLD)]


def screen_width() -> int:
    """The terminal's columns, within what reads well."""
    return max(_NARROWEST, min(_WIDEST, shutil.get_terminal_size().columns))


def summary(report: Report, *, colour: bool = False, wrap: bool = False) -> str:
    """The report as `nofluke run` prints it."""
    screen = _Screen(colour=colour, wrap=wrap)
    _add_opening(screen, report)
    _add_gates(screen, report)
    _add_target_table(screen, report)
    _add_failures(screen, report)
    _add_breakdowns(screen, report)
    _add_listings(screen, variation_listings(report, _MOST_VARIED_EXAMPLES, _MOST_SENSITIVE))
    _add_prompt_changes(screen, report)
    _add_comparisons(screen, report)
    _add_targets(screen, report)
    _add_judges(screen, report)
    _add_cases(screen, report)
    _add_listings(screen, brief_listings(report))
    _add_closing_notes(screen, report)
    return "\n".join(screen.lines) + "\n"


def _add_opening(screen: _Screen, report: Report) -> None:
    decision = report.decision.upper()
    lead = screen.styled(decision, _DECISION_STYLES[report.decision]) + "  "
    screen.add(lead, outline.headline(report), indent=len(decision) + 2)
    screen.lines.append(screen.styled(one_line(outline.byline(report)), DIM))
    if report.stop_reason:
        screen.add(screen.styled("Stopped: ", YELLOW), report.stop_reason, indent=len("Stopped: "))
    for line in outline.top_lines(report):
        screen.add(screen.styled("! ", YELLOW), line, indent=2)


def _add_gates(screen: _Screen, report: Report) -> None:
    rows = gate_rows(report, _MOST_GATE_REASONS)
    if not rows:
        return
    labels = [shorten(one_line(gate.label), _LONGEST_GATE_LABEL) for gate in rows]
    label_width = max(map(width_of, labels))
    status_width = max(len(outline.STATUS_WORDS[gate.status]) for gate in rows)
    screen.lines.append("")
    for gate, label in zip(rows, labels, strict=True):
        status = outline.STATUS_WORDS[gate.status].ljust(status_width)
        after_status = f"  {padded(label, label_width)}  "
        lead = "  " + screen.styled(status, _STATUS_STYLES[gate.status]) + after_status
        indent = width_of(f"  {status}{after_status}")
        screen.add(lead, gate.reason, indent=indent)
        if gate.example:
            screen.add(" " * indent, shorten(gate.example, _WIDEST), indent=indent)


def _add_target_table(screen: _Screen, report: Report) -> None:
    table = target_table(report)
    if table is None:
        return
    head, *rows = table_lines(table, screen.width or USUAL_WIDTH)
    screen.heading(head.text + head.gate_result)
    for row in rows:
        style = _STATUS_STYLES[row.status] if row.status else DIM
        screen.lines.append(row.text + screen.styled(row.gate_result, style))
    for note in [table_caption(report), *table.notes]:
        screen.add("", note, indent=0)


def _add_failures(screen: _Screen, report: Report) -> None:
    for section in failure_sections(report, _MOST_GROUPS):
        screen.heading(one_line(section.title))
        trials_width = max(len(group.trials) for group in section.groups)
        cases_width = max(len(group.cases) for group in section.groups)
        for group in section.groups:
            lead = f"  {group.trials:<{trials_width}}  {group.cases:<{cases_width}}  "
            cause = f"{group.cause} ({group.growth})" if group.growth else group.cause
            screen.add(lead, cause, indent=len(lead))
            room = (screen.width or _WIDEST) - len(lead)
            indent = " " * len(lead)
            screen.add(indent, shorten(one_line(group.example), room * _MOST_REASON_LINES), indent=len(lead))
            if group.output:
                screen.add(indent, shorten(one_line(f"output: {group.output}"), room), indent=len(lead))
        for note in section.notes:
            screen.add("  ", note, indent=4)


def _add_breakdowns(screen: _Screen, report: Report) -> None:
    for section in breakdown_sections(report, screen.width or _WIDEST):
        screen.heading(one_line(section.title))
        screen.lines += section.lines
        for note in section.notes:
            screen.add("  ", note, indent=4)


def _add_listings(screen: _Screen, listings: Iterable[Listing]) -> None:
    for listing in listings:
        screen.heading(one_line(listing.title))
        screen.lines += item_lines(listing.items, screen.width)


def _add_prompt_changes(screen: _Screen, report: Report) -> None:
    for change in report.prompt_changes[:_MOST_CHANGED_PROMPTS]:
        screen.heading(one_line(outline.prompt_change_title(report, change)))
        for line in change.lines[:_MOST_CHANGED_LINES]:
            screen.add("  ", line, indent=4)
        if len(change.lines) > _MOST_CHANGED_LINES:
            screen.add("  ", "More lines are in the --json report.", indent=2)


def _add_comparisons(screen: _Screen, report: Report) -> None:
    for section in comparison_sections(report, _MOST_SLICES):
        screen.heading(one_line(section.title))
        for line in section.lines:
            indent = 4 if line.is_detail else 2
            screen.add(" " * indent, line.text, indent=indent)


def _add_targets(screen: _Screen, report: Report) -> None:
    sections = figure_sections(report, _MOST_CHECKS, _MOST_TARGETS)
    labels = ["Checks", *(line.label for section in sections for line in section.lines)]
    label_width = max(len(f"{label}: ") for label in labels)
    for section in sections:
        screen.heading(one_line(section.title))
        lines = [(f"{line.label}:", line.text) for line in section.lines]
        overall = [line for line in lines if line[0] == "Overall:"]
        others = lines[len(overall) :]
        # Only the first line of checks has the label.
        checks = [("" if index else "Checks:", text) for index, text in enumerate(_check_texts(section))]
        for label, text in [*overall, *checks, *others]:
            screen.add(f"  {label:<{label_width}}", text, indent=2 + label_width)


def _check_texts(section: TargetSection) -> list[str]:
    """The rate comes first, so that the column is straight whatever the width of a name's letters."""
    width = max((len(check.rate) for check in section.checks), default=0)
    always_passed = [check for check in section.checks if check.rate == percent(1)]
    others = [check for check in section.checks if check not in always_passed]
    texts = [
        f"{check.rate:<{width}}  {check.name} ({check.trials})" for check in others[:_MOST_FAILED_CHECKS]
    ]
    if rest := others[_MOST_FAILED_CHECKS:]:
        texts.append(", ".join(f"{check.rate} {check.name}" for check in rest))
    if always_passed:
        texts.append(f"{percent(1):<{width}}  {', '.join(check.name for check in always_passed)}")
    return [*texts, section.other_checks] if section.other_checks else texts


def _add_judges(screen: _Screen, report: Report) -> None:
    lines = list(judge_lines(report))
    if lines:
        screen.heading("Judges")
    for line in lines:
        screen.add("  ", line, indent=4)


def _add_cases(screen: _Screen, report: Report) -> None:
    # With many candidates, the table takes the room of the second case.
    cases = outline.explaining_cases(report, 1 if outline.has_many_candidates(report) else _MOST_CASES)
    if report.decision is Decision.SHIP:  # the failure groups have quoted these, but without their reruns
        cases = [quoted for quoted in cases if quoted.case.reruns]
    if cases:
        screen.heading("Cases to look at")
    room = (screen.width or _WIDEST) - _EXAMPLE_INDENT
    for title, case in cases:
        screen.add("  ", f"{title}: {outline.case_tally(case)}", indent=2)
        for label, text in outline.example_lines(case).items():
            most_lines = _MOST_REASON_LINES if label == "why" else 1
            lead = "    " + screen.styled(label.ljust(_EXAMPLE_LABEL), DIM)
            screen.add(lead, shorten(text, room * most_lines), indent=_EXAMPLE_INDENT)


def _add_closing_notes(screen: _Screen, report: Report) -> None:
    for title, notes in outline.closing_notes(report).items():
        screen.heading(title)
        if len(notes) > _MOST_NOTES + 1:  # "1 more" would take as much room as the note itself
            notes = [*notes[:_MOST_NOTES], f"{len(notes) - _MOST_NOTES} more are in the --json report."]
        for note in notes:
            screen.add("  - ", note, indent=4)
