"""The commands that look after the store: `nofluke export`, `import`, `prune` and `migrate`.

A bundle is a file of whole runs. Each command imports its feature only when called, to keep `--help` quick.
"""

from pathlib import Path
from typing import Annotated

import typer

from nofluke.cli.options import StoreOption, SuiteOption

app = typer.Typer()

DEFAULT_BUNDLE = Path("nofluke-runs.jsonl.gz")


@app.command()
def export(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="By default, every run.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The bundle.")
    ] = DEFAULT_BUNDLE,
    suite: SuiteOption = None,
    store: StoreOption = None,
) -> None:
    """Write whole runs to a bundle."""
    from nofluke.core.units import counted
    from nofluke.features.maintenance.bundles import export_runs

    exported = export_runs(runs or [], output, suite, store)
    print(f"Wrote {counted(len(exported), 'run')} to {output}.")


@app.command("import")
def import_(
    bundles: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Written by `nofluke export`.")],
    suite: SuiteOption = None,
    store: StoreOption = None,
    keep_own: Annotated[
        bool, typer.Option("--keep-own", help="Where a run went on differently, keep this store's copy.")
    ] = False,
) -> None:
    """Add the runs in bundles to the store."""
    from nofluke.core.units import counted
    from nofluke.features.maintenance.bundles import import_runs

    counts = import_runs(bundles, suite, store, keep_own=keep_own)
    print(
        f"Imported {counted(counts.new, 'run')}; "
        f"{counts.updated:,} brought up to date, {counts.unchanged:,} already here."
    )
    for run_id in counts.diverged:
        print(f"Run {run_id} went on differently here. This copy gained only the other's blocker failures.")


@app.command()
def prune(
    keep: Annotated[
        int, typer.Option(metavar="N", help="Each suite's latest runs that keep their outputs.")
    ] = 10,
    delete_beyond: Annotated[
        int | None, typer.Option(metavar="N", help="Delete whole runs, all but each suite's latest N.")
    ] = None,
    suite: SuiteOption = None,
    store: StoreOption = None,
) -> None:
    """Drop old runs' outputs, and keep their counts."""
    from nofluke.core.units import counted
    from nofluke.features.maintenance.prune import prune as prune_runs

    pruned, deleted = prune_runs(keep, suite, store, delete_beyond)
    if deleted:
        print(f"Deleted {counted(len(deleted), 'run')}.")
    print(f"Dropped the outputs of {counted(len(pruned), 'run')}. Their counts and decisions stay.")


@app.command()
def migrate(suite: SuiteOption = None, store: StoreOption = None) -> None:
    """Bring a shared store up to this version."""
    from nofluke.features.maintenance.migrate import migrate_store

    print(migrate_store(suite, store))
