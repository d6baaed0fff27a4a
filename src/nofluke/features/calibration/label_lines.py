"""What `nofluke judge sample` and `nofluke judge labels` print.

`flags`, each after a space, make a suggested command use the same suite, profile and store.
"""

import shlex
from collections.abc import Iterator

from nofluke.core.units import counted, listed
from nofluke.features.calibration.labels import Added
from nofluke.features.calibration.progress.render import count_lines, progress_lines
from nofluke.features.calibration.sample import Sheet, Way
from nofluke.features.calibration.sheets import one_criterion_advice
from nofluke.readers.labels import LABELS_FILE
from nofluke.render.printable import one_line


def sheet_lines(sheet: Sheet, way: Way, flags: str) -> Iterator[str]:
    """Where the sheet is, how to fill it in, and the command that reads it back."""
    if not sheet.rows:
        yield "No such output is left to label, so no sheet was written."
        if way not in ("uncertain", "disputed"):
            yield from progress_lines(sheet.progress, flags)
        return
    source = f", from run {sheet.run}" if sheet.run else ""
    yield f"Wrote {counted(sheet.rows, 'row')} to {sheet.path}{source}."
    yield from count_lines(sheet.progress)
    how = "Write pass or fail under `verdict`."
    if len(sheet.criteria) > 1:
        how = "Write pass or fail under each `meets …?`, or one pass under `verdict` for the whole row."
    yield f"{how} To add a bad answer of your own, add a row with no id."
    if len(sheet.criteria) > 1:
        yield one_line(one_criterion_advice(sheet.criteria[0]) + flags)
    command = f"nofluke judge labels {shlex.quote(str(sheet.path))} --rater NAME"
    if way == "disputed":
        command += " --adjudicate"
    yield f"Then: {command}{flags}"


def added_lines(added: Added, flags: str) -> Iterator[str]:
    """How many labels a sheet brought, and what to do next."""
    counts = {
        "changed": added.changed,
        "already there": added.unchanged,
        "on answers of your own": added.written,
        "left blank": added.blank,
    }
    others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    line = f"{counted(added.new, 'new label')} from {listed(added.raters)} in {LABELS_FILE}{others}."
    yield one_line(line)
    if added.disputed:
        yield (
            f"People are split on {counted(added.disputed, 'output')}. To adjudicate: nofluke judge sample "
            f"--disputed{flags}"
        )
    yield f"To apply them to the last run: nofluke recheck{flags}"
    yield from progress_lines(added.progress, flags)
