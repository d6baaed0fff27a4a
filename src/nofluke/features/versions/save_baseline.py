"""`nofluke baseline`: saves a finished run's counts as a small file to commit."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.run import Run
from nofluke.core.snapshot import Snapshot
from nofluke.engine.baselines import baseline_snapshot, one_target
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.history.thin_baseline import collect_command, depths_of, thinness
from nofluke.engine.report.dependence import stored_dependence
from nofluke.engine.request import PathLike
from nofluke.features.versions.baseline_file import DEFAULT_FILE, write_baseline_file
from nofluke.gates.stored import gates_of


class WrittenBaseline(NamedTuple):
    path: Path
    snapshot: Snapshot
    warnings: list[str]  # lines that say how it is thin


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
        gates = [gate for gate in gates_of(run, open_store.end_of(run)) if isinstance(gate, Gate)]

    path = Path(output) if output else _default_path(run, suite)
    write_baseline_file(path, snapshot)
    return WrittenBaseline(path, snapshot, list(_thin_warnings(snapshot, run, gates)))


def _thin_warnings(snapshot: Snapshot, run: Run, gates: Sequence[Gate]) -> Iterator[str]:
    depths = depths_of(snapshot, run, gates)
    thin = [text for found in depths if (text := thinness(found, has_fixed_repeats=run.auto is None))]
    for text in thin:
        yield f"Warning: {text}"
    is_live = one_target(run, snapshot.target, "--target").live
    if thin and is_live:
        yield f"Deepen it: {collect_command(run, snapshot.target)}"
    elif min(counts.trials for counts in snapshot.cases.values()) == 1:
        yield (
            "Some cases have one trial, so it can show only large drops. For more, "
            "save a run with --repeats 10."
        )


def _default_path(run: Run, suite: PathLike | None) -> Path:
    """Beside the suite: the file that the run had under `baseline:`, or else baseline.json."""
    suite_path = Path(suite or ".")
    folder = suite_path if suite_path.is_dir() else suite_path.parent
    if run.baseline and run.baseline.endswith(".json"):  # and not the name of a target or a run
        return folder / run.baseline
    return folder / DEFAULT_FILE
