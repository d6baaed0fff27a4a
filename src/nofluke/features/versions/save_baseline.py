"""`nofluke baseline`: saves a finished run as a baseline file."""

from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.snapshot import Snapshot
from nofluke.core.workspace import shown
from nofluke.engine.baselines import snapshot_in
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.request import PathLike
from nofluke.readers.baseline import baseline_text, is_baseline

DEFAULT_FILE = "baseline.json"


def write_baseline(
    name: str | None,
    target: str | None,
    output: PathLike | None,
    suite: PathLike | None,
    store: PathLike | None,
) -> tuple[Path, Snapshot]:
    with stored_run(name, suite, store) as (opened, run):
        if run.flags.targets:
            raise SuiteError(
                f"run {run.id} was filtered with --target, so it cannot be a baseline. Run the whole suite"
            )
        snapshot = snapshot_in(opened, run, target, "--target")
    folder = Path(suite or ".") if suite is None or Path(suite).is_dir() else Path(suite).parent
    declared = run.baseline if run.baseline and run.baseline.endswith(".json") else DEFAULT_FILE
    path = Path(output) if output else folder / declared
    if path.is_file() and path.stat().st_size and not is_baseline(path):
        raise SuiteError("this is not a baseline, so it was left alone. Choose another --output", shown(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(baseline_text(snapshot), "utf-8", newline="\n")
    except OSError as error:
        raise SuiteError(f"cannot be written: {error.strerror}", shown(path)) from None
    return path, snapshot
