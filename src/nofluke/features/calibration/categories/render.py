"""What `nofluke judge audit` prints for categories."""

from collections import Counter
from collections.abc import Iterator

from rich.cells import cell_len

from nofluke.core.units import percent
from nofluke.features.calibration.render import agreement_text, headline, whole_audit_lines
from nofluke.features.calibration.result import CategoryAudit, CategoryJudge
from nofluke.render.printable import one_line

_WIDEST_TABLE = 100  # columns of the terminal


def category_audit_lines(audit: CategoryAudit, most_disagreements: int | None) -> Iterator[str]:
    """A section for each judge, and then how far the people agree."""
    sections = {name: _judge_lines(name, judge) for name, judge in audit.judges.items()}
    return whole_audit_lines(sections, audit, most_disagreements)


def _judge_lines(name: str, judge: CategoryJudge) -> Iterator[str]:
    yield headline(name, judge)
    table = _confusion_table(judge)
    yield from table if cell_len(table[0]) <= _WIDEST_TABLE else _confusion_list(judge)
    if judge.order_consistency is not None:
        yield f"  The same verdict in both orders: {percent(judge.order_consistency)}."
    yield f"  It may NOT gate: {judge.licence}."
    for part in judge.slices:
        yield f"  {part.field} {part.name}: {agreement_text(part)}"


def _confusion_table(judge: CategoryJudge) -> list[str]:
    """A row for each of the people's categories. It is padded by width, since 中 fills two columns."""
    rows = [["", *(f"judge {one_line(name)}" for name in judge.categories)]]
    for name, counts in judge.confusion.items():
        rows.append([f"people {one_line(name)}", *(f"{count:,}" for count in counts.values())])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for title, *cells in rows:
        line = f"  {title}{_padding(title, widths[0])}"
        for cell, width in zip(cells, widths[1:], strict=True):
            line += f"   {_padding(cell, width)}{cell}"
        lines.append(line)
    return lines


def _padding(text: str, width: int) -> str:
    return " " * (width - cell_len(text))


def _confusion_list(judge: CategoryJudge) -> Iterator[str]:
    """The table's cells that are not zero, for when it is too wide to draw."""
    for name, counts in judge.confusion.items():
        verdicts = [f"{verdict} ({count:,})" for verdict, count in Counter(counts).most_common() if count]
        if verdicts:
            yield f"  people {name}: judge {', '.join(verdicts)}"
