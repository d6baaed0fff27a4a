"""For a pull request or a job summary."""

import re

from nofluke.core.report import Report
from nofluke.render import outline
from nofluke.render.comparison import comparison_sections
from nofluke.render.outline import one_line

_MOST_CASES = 10
_MOST_SLICES = 50
_MOST_NOTES = 20
_SIGNS = re.compile(r"[\\`*\[\]|~$!]|(?<![^\W_])_|_(?![^\W_])")
# Entities do not stop a code host from seeing a mention, an issue or a link; a zero-width space does.
_LIVE = re.compile(r"(@|#|:(?=//)|\bwww(?=\.))")


def _text(text: str) -> str:
    text = (
        _LIVE.sub("\\1\u200b", one_line(text)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    )
    return re.sub(r"^(\d*)([-+.)#])", r"\1\\\2", _SIGNS.sub(r"\\\g<0>", text.strip()))


def markdown(report: Report) -> str:
    lines = [
        f"## {report.decision.upper()}: {_text(outline.headline(report))}",
        "",
        _text(outline.byline(report)),
    ]
    if report.stop_reason:
        lines += ["", f"**Stopped:** {_text(report.stop_reason)}"]
    lines += [part for line in outline.top_lines(report) for part in ("", f"> {_text(line)}")]
    if report.gates:
        lines += ["", "| Status | Gate | Reason |", "|---|---|---|"]
    for gate in report.gates:
        label = _text(outline.gate_label(report, gate))
        lines.append(f"| **{outline.STATUS_WORDS[gate.status]}** | {label} | {_text(gate.reason)} |")
    for line in (*outline.target_lines(report), *outline.savings_lines(report)):
        lines += ["", _text(line)]
    for title, found in comparison_sections(report, _MOST_SLICES):
        lines += [
            "",
            f"### {_text(title)}",
            "",
            *(f"{'  ' * line.startswith(' ')}- {_text(line)}" for line in found),
        ]
    if judged := list(outline.judge_lines(report)):
        lines += ["", "### Judges", "", *(f"- {_text(line)}" for line in judged)]
    if cases := outline.explaining_cases(report, _MOST_CASES):
        lines += ["", "### Cases to look at", ""]
    for title, case in cases:
        lines.append(f"- **{_text(title)}**: {outline.case_tally(case)}")
        lines += [f"  - {label}: {_text(text)}" for label, text in outline.example_lines(case)]
    for title, notes in outline.notes(report):
        lines += ["", f"### {title}", "", *(f"- {_text(note)}" for note in notes[:_MOST_NOTES])]
        lines += [f"- and {len(notes) - _MOST_NOTES} more"] if len(notes) > _MOST_NOTES else []
    return "\n".join(lines) + "\n"
