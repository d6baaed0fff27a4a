"""Fits the tables of labels and of fields to a terminal's width.

`label_lines.py` and `field_lines.py` say what is in them. A table cannot be wrapped, so here it loses what
matters least until it fits.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.report import Report
from nofluke.render.columns import GAP, aligned, cut, table_width
from nofluke.render.field_lines import FieldTable, field_tables
from nofluke.render.label_lines import LabelSection, MixUpLines, label_sections
from nofluke.render.printable import one_line

_MOST_LABELS = 5
_MOST_MIX_UPS = 3
_MOST_FIELDS = 8

# Widths, in columns.
_NARROWEST_NAME = 16
_WIDEST_FIELD_NAME = 40

Rows = Sequence[Sequence[str]]


class TextSection(NamedTuple):
    title: str
    lines: list[str]  # indented and safe to print. They must not be wrapped
    notes: list[str]  # these may be


def breakdown_sections(report: Report, width: int) -> Iterator[TextSection]:
    room = width - len(GAP)
    for section in label_sections(report, _MOST_LABELS, _MOST_MIX_UPS):
        yield from _label_sections(section, room)
    for table in field_tables(report, _MOST_FIELDS):
        yield _field_section(table, room)


def _label_sections(section: LabelSection, room: int) -> Iterator[TextSection]:
    figures = _printable(section.figures)
    for_names = max(_NARROWEST_NAME, room - table_width([row[1:] for row in figures]) - len(GAP))
    lines = aligned([[cut(name, for_names), *cells] for name, *cells in figures])
    yield TextSection(section.title, _indented(lines), section.notes)

    matrix = _printable(section.matrix)
    lines = []
    if matrix and table_width(matrix) <= room:
        lines += aligned(matrix, right=range(1, len(matrix[0])))
    lines += _mix_up_lines(section.mix_ups, room)
    if lines:
        yield TextSection("Mix-ups", _indented(lines), [])


def _mix_up_lines(mix_ups: Sequence[MixUpLines], room: int) -> Iterator[str]:
    """The mistake stays whole, since it names two labels. Its example is cut."""
    width = max((len(mix_up.trials) for mix_up in mix_ups), default=0)
    for mix_up in mix_ups:
        yield f"{mix_up.trials:<{width}}{GAP}{one_line(mix_up.mistake)}"
        if mix_up.example:
            yield cut(f"{'':<{width}}{GAP}{one_line(mix_up.example)}", room)


def _field_section(table: FieldTable, room: int) -> TextSection:
    if not table.rows:
        return TextSection(table.title, [], table.notes)
    # Fields that are deep in the same object differ only at the end of their names.
    head, *rows = [
        [cut(name, _WIDEST_FIELD_NAME, at_start=True), *cells]
        for name, *cells in _printable([table.head, *table.rows])
    ]
    notes = table.notes
    if table_width([head, *rows]) > room and table.has_target_columns:
        numbered = {f"({number})": name for number, name in enumerate(table.head[1:], 1)}
        head = [head[0], *numbered]
        notes = [", ".join(f"{number} {name}" for number, name in numbered.items()), *notes]
    elif table_width([head, *rows]) > room:
        # A case's id is no use once it is cut, so the examples go whole.
        head, *rows = [row[:-1] for row in [head, *rows]]
    return TextSection(table.title, _indented(aligned([head, *rows])), notes)


def _printable(rows: Rows) -> list[list[str]]:
    return [list(map(one_line, row)) for row in rows]


def _indented(lines: Sequence[str]) -> list[str]:
    return [GAP + line for line in lines]
