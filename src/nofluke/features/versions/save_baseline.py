"""`nofluke baseline`: saves a finished run's counts as a small file to commit."""

from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.run import Run
from nofluke.core.snapshot import Snapshot
from nofluke.core.workspace import shown
from nofluke.engine.baselines import baseline_snapshot
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.report.dependence import stored_dependence
from nofluke.engine.request import PathLike
from nofluke.readers.baseline import baseline_text, is_baseline

_DEFAULT_FILE = "baseline.json"


class WrittenBaseline(NamedTuple):
    path: Path
    snapshot: Snapshot


def write_baseline(
    run_name: str | None,
    target: str | None,
    output: PathLike | None,
    suite: PathLike | None,
    store: PathLike | None,
) -> WrittenBaseline:
    """Writes one target's results in the named run, or in the latest, as a baseline file."""
    with stored_run(run_name, suite, store) as (open_store, run):
        if run.flags.targets:
            raise SuiteError(
                f"run {run.id} was filtered with --target, so it cannot be a baseline. Run the whole suite"
            )
        snapshot = baseline_snapshot(open_store, run, target, "--target")
        if dependence := stored_dependence(open_store, run, snapshot.target):
            raise SuiteError(
                f"run {run.id} cannot be a baseline, since its trials are not independent: "
                f"{dependence.sign}. {dependence.fix}"
            )

    path = Path(output) if output else _default_path(run, suite)
    # An earlier baseline may be replaced, but a slip in --output must not destroy another file.
    if path.is_file() and path.stat().st_size and not is_baseline(path):
        raise SuiteError("this is not a baseline, so it was left alone. Choose another --output", shown(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The same line endings on every system, since the file is committed.
        path.write_text(baseline_text(snapshot), "utf-8", newline="\n")
    except OSError as error:
        raise SuiteError(f"cannot be written: {error.strerror}", shown(path)) from None
    return WrittenBaseline(path, snapshot)


def _default_path(run: Run, suite: PathLike | None) -> Path:
    """Beside the suite: the file that the run had under `baseline:`, or else baseline.json."""
    suite_path = Path(suite or ".")
    folder = suite_path if suite_path.is_dir() else suite_path.parent
    if run.baseline and run.baseline.endswith(".json"):  # and not the name of a target or a run
        return folder / run.baseline
    return folder / _DEFAULT_FILE
