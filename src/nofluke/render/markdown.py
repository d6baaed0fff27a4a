"""The report as Markdown, for a pull request or a job summary.

It is posted where many people read it, and it quotes a model's outputs. So every text goes through
`_escaped`, and no output can add markup, show an image, or notify a person.
"""

import re
from collections.abc import Iterator, Sequence

from nofluke.core.report import Report
from nofluke.render import outline
from nofluke.render.comparison import comparison_sections
from nofluke.render.failure_lines import failure_sections
from nofluke.render.field_lines import field_tables
from nofluke.render.figure_sections import figure_sections
from nofluke.render.gate_lines import gate_rows
from nofluke.render.judge_lines import judge_lines
from nofluke.render.label_lines import label_sections
from nofluke.render.listing import Listing, Quote, fitted
from nofluke.render.mutation_lines import full_listings
from nofluke.render.printable import one_line
from nofluke.render.target_table import TRIALS_PRICED, target_table
from nofluke.render.variation_lines import variation_listings

_MOST_CASES = 10
_MOST_GROUPS = 10
_MOST_GATE_REASONS = 10
_MOST_TARGETS = 10
_MOST_CHECKS = 30
_MOST_LABELS = 15
_MOST_MIX_UPS = 10
_MOST_FIELDS = 30
_MOST_CHANGED_PROMPTS = 3
_MOST_SLICES = 50
_MOST_NOTES = 20
_MOST_SENSITIVE = 30
_MOST_VARIED_EXAMPLES = 10
_WIDEST_QUOTE = 400  # columns

# An underscore inside a word, as in pass_rate, means nothing to Markdown and is left alone.
_INLINE_SIGN = re.compile(r"[\\`*\[\]|~$!]|(?<![^\W_])_|_(?![^\W_])")
# The start of a list item or a heading, such as "-" or "1.".
_OPENING_SIGN = re.compile(r"^(\d*)([-+.)#])")
# Entities do not stop a code host from seeing a mention, an issue or a link; a zero-width space does.
_START_OF_AUTOLINK = re.compile(r"(@|#|:(?=//)|\bwww(?=\.))")


def markdown(report: Report) -> str:
    """The report as `--markdown` writes it."""
    parts = (
        _opening,
        _gates,
        _target_table,
        _failures,
        _labels,
        _fields,
        _variations,
        _prompt_changes,
        _targets,
        _comparisons,
        _judges,
        _cases,
        _tests_of_the_suite,
        _closing_notes,
    )
    return "\n".join(line for part in parts for line in part(report)) + "\n"


def _escaped(text: str) -> str:
    return _OPENING_SIGN.sub(r"\1\\\2", _inline(text))


def _inline(text: str) -> str:
    """For a table's cell, where no list or heading can start."""
    text = _START_OF_AUTOLINK.sub("\\1\u200b", one_line(text))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _INLINE_SIGN.sub(r"\\\g<0>", text.strip())


def _code(text: str) -> str:
    """Text to be copied as it is. Nothing is markup inside more backticks than the text has in a row."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {one_line(text)} {fence}"


def _heading(title: str) -> list[str]:
    return ["", f"### {title}", ""]


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table whose first row is its head."""
    head, *body = (f"| {' | '.join(map(_inline, row))} |" for row in rows)
    return [head, "|" + "---|" * len(rows[0]), *body]


def _opening(report: Report) -> Iterator[str]:
    yield f"## {report.decision.upper()}: {_escaped(outline.headline(report))}"
    yield from ("", _escaped(outline.byline(report)))
    if commit := outline.commit_line(report):
        yield from ("", _escaped(commit))
    if report.stop_reason:
        yield from ("", f"**Stopped:** {_escaped(report.stop_reason)}")
    for line in outline.top_lines(report):
        yield from ("", f"> {_escaped(line)}")


def _gates(report: Report) -> Iterator[str]:
    if report.gates:
        yield from ("", "| Status | Gate | Reason |", "|---|---|---|")
    for gate in gate_rows(report, _MOST_GATE_REASONS):
        reason = "; ".join(filter(None, [gate.reason, gate.example]))
        yield f"| **{outline.STATUS_WORDS[gate.status]}** | {_escaped(gate.label)} | {_escaped(reason)} |"


def _target_table(report: Report) -> Iterator[str]:
    table = target_table(report)
    if table is None:
        return
    yield from _heading("Targets")
    cost = f"Cost per {TRIALS_PRICED:,} trials"
    yield f"| Target | {_escaped(table.measure)} | Trials | {cost} | Median latency | Gates |"
    yield "|---|---|--:|--:|--:|---|"
    for row in table.rows:
        gate_result = f"**{row.gate_result}**" if row.status else row.gate_result
        if row.unmet_gates:
            gate_result += f": {_escaped(', '.join(row.unmet_gates))}"
        cells = [_inline(text) for text in (row.name, row.estimate, row.trials, row.cost, row.latency)]
        yield f"| {' | '.join(cells)} | {gate_result} |"
    for note in table.notes:
        yield from ("", _escaped(note))


def _failures(report: Report) -> Iterator[str]:
    for section in failure_sections(report, _MOST_GROUPS):
        yield from _heading(_escaped(section.title))
        for group in section.groups:
            counts = "; ".join(filter(None, [f"{group.trials} of {group.cases}", group.growth]))
            yield f"- **{_escaped(group.cause)}** in {_escaped(counts)}"
            yield f"  - {_escaped(group.example)}"
            if group.output:
                yield f"  - output: {_escaped(group.output)}"
        for note in section.notes:
            yield from ("", _escaped(note))


def _labels(report: Report) -> Iterator[str]:
    for section in label_sections(report, _MOST_LABELS, _MOST_MIX_UPS):
        yield from _heading(_escaped(section.title))
        yield from _table(section.figures)
        for note in section.notes:
            yield from ("", _escaped(note))
        if section.matrix:
            yield from ("", *_table(section.matrix))
        if section.mix_ups:
            yield ""
        for mix_up in section.mix_ups:
            yield f"- **{_escaped(mix_up.mistake)}** in {mix_up.trials}"
            if mix_up.example:
                yield f"  - {_escaped(mix_up.example)}"


def _fields(report: Report) -> Iterator[str]:
    for table in field_tables(report, _MOST_FIELDS):
        yield from ("", f"### {_escaped(table.title)}")
        if table.rows:
            yield from ("", *_table([table.head, *table.rows]))
        for note in table.notes:
            yield from ("", _escaped(note))


def _variations(report: Report) -> Iterator[str]:
    for listing in variation_listings(report, _MOST_VARIED_EXAMPLES, _MOST_SENSITIVE):
        yield from _listing(listing)


def _tests_of_the_suite(report: Report) -> Iterator[str]:
    for listing in full_listings(report):
        yield from _listing(listing)


def _listing(listing: Listing) -> Iterator[str]:
    yield from ("", f"{'####' if listing.is_part else '###'} {_escaped(listing.title)}", "")
    for item in listing.items:
        name = f"**{_escaped(item.name)}**: " if item.name else ""
        yield f"- {name}{_escaped(item.text)}"
        for quote in item.quotes:
            label = f"{quote.label}: " if quote.label else ""
            yield f"  - {label}{_quoted(quote)}"


def _quoted(quote: Quote) -> str:
    if quote.is_code:
        return _code(quote.text)
    if quote.is_sentence:
        return _escaped(quote.text)
    return _escaped(fitted(quote, _WIDEST_QUOTE))


def _prompt_changes(report: Report) -> Iterator[str]:
    for change in report.prompt_changes[:_MOST_CHANGED_PROMPTS]:
        yield from _heading(_escaped(outline.prompt_change_title(report, change)))
        for line in change.lines:
            yield f"> {_escaped(line)}  "  # two spaces end a line


def _targets(report: Report) -> Iterator[str]:
    for section in figure_sections(report, _MOST_CHECKS, _MOST_TARGETS):
        yield from _heading(_escaped(section.title))
        for line in section.lines:
            yield f"- {line.label}: {_escaped(line.text)}"
        if section.checks:
            last_heading = "Trials" if section.name else "Candidates"  # a shared section has no name
            yield from ("", f"| Check | Pass rate | {last_heading} |", "|---|---|---|")
        for check in section.checks:
            yield f"| {_escaped(check.name)} | {check.rate} | {_inline(check.trials)} |"
        if section.other_checks:
            yield from ("", f"And {section.other_checks}.")


def _comparisons(report: Report) -> Iterator[str]:
    for section in comparison_sections(report, _MOST_SLICES):
        yield from _heading(_escaped(section.title))
        for line in section.lines:
            bullet = "  -" if line.is_detail else "-"
            yield f"{bullet} {_escaped(line.text)}"


def _judges(report: Report) -> Iterator[str]:
    lines = list(judge_lines(report))
    if lines:
        yield from _heading("Judges")
    for line in lines:
        yield f"- {_escaped(line)}"


def _cases(report: Report) -> Iterator[str]:
    cases = outline.explaining_cases(report, _MOST_CASES)
    if cases:
        yield from _heading("Cases to look at")
    for title, case in cases:
        yield f"- **{_escaped(title)}**: {outline.case_tally(case)}"
        for label, text in outline.example_lines(case).items():
            yield f"  - {label}: {_escaped(text)}"


def _closing_notes(report: Report) -> Iterator[str]:
    for title, notes in outline.closing_notes(report).items():
        yield from _heading(title)
        for note in notes[:_MOST_NOTES]:
            yield f"- {_escaped(note)}"
        if len(notes) > _MOST_NOTES:
            yield f"- and {len(notes) - _MOST_NOTES} more"
