"""Writes a baseline file, for `nofluke baseline` with and without `--collect`."""

from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.snapshot import Snapshot
from nofluke.core.workspace import shown
from nofluke.readers.baseline import baseline_text, is_baseline

DEFAULT_FILE = "baseline.json"


def confirm_replaceable(path: Path) -> None:
    """An earlier baseline may be replaced, but a slip in --output must not destroy another file."""
    is_other_file = path.is_file() and path.stat().st_size > 0 and not is_baseline(path)
    if is_other_file or path.is_dir():
        raise SuiteError("this is not a baseline, so it was left alone. Choose another --output", shown(path))


def write_baseline_file(path: Path, snapshot: Snapshot) -> None:
    confirm_replaceable(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The same line endings on every system, since the file is committed.
        path.write_text(baseline_text(snapshot), "utf-8", newline="\n")
    except OSError as error:
        raise SuiteError(f"cannot be written: {error.strerror}", shown(path)) from None
