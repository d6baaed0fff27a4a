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
) -> None:
    """Add the runs in bundles to the store."""
    from nofluke.core.units import counted
    from nofluke.features.maintenance.bundles import import_runs

    counts = import_runs(bundles, suite, store)
    print(
        f"Imported {counted(counts.new, 'run')}; "
        f"{counts.updated:,} brought up to date, {counts.unchanged:,} already here."
    )


@app.command()
def prune(
    keep: Annotated[
        int, typer.Option(metavar="N", help="Each suite's latest runs that keep their outputs.")
    ] = 10,
    suite: SuiteOption = None,
    store: StoreOption = None,
) -> None:
    """Drop old runs' outputs, and keep their counts."""
    from nofluke.core.units import counted
    from nofluke.features.maintenance.prune import prune as prune_runs

    pruned = prune_runs(keep, suite, store)
    print(f"Dropped the outputs of {counted(len(pruned), 'run')}. Their counts and decisions stay.")


@app.command()
def migrate(suite: SuiteOption = None, store: StoreOption = None) -> None:
    """Bring a shared store up to this version."""
    from nofluke.features.maintenance.migrate import migrate_store

    print(migrate_store(suite, store))
