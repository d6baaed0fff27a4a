"""Evidence that the store could not take waits in a file, so that an outage cannot erase a failure."""

import contextlib
import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Table, select

from nofluke.core.values import fingerprint
from nofluke.store import tables
from nofluke.store.database import Database
from nofluke.store.older_rows import current_result_row

Row = tuple[Table, dict[str, Any]]


def _prefix(database: Database) -> str:
    location = database.location
    return f"unsaved-{fingerprint(location.name if location.url else location.file.name)}"


def set_aside(database: Database, run_id: str, rows: Iterable[Row]) -> bool:
    """Whether that worked."""
    text = json.dumps({"run": run_id, "rows": [[table.name, row] for table, row in rows]})
    with contextlib.suppress(OSError):
        path = database.location.folder() / f"{_prefix(database)}-{fingerprint(run_id, text)}.json"
        partial = path.with_suffix(".part")
        try:
            partial.write_text(text)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return True
    return False


def recover(database: Database) -> None:
    """Where the run went on without them, only their blocker failures still count."""
    for path in database.location.file.parent.glob(f"{_prefix(database)}-*.json"):
        with contextlib.suppress(FileNotFoundError), database.exclusive() as connection:
            saved, trials = json.loads(path.read_text()), tables.trials
            if (key := connection.scalar(select(tables.key_of(saved["run"])))) is None:
                continue
            numbers = [row["number"] for name, row in saved["rows"] if name == trials.name]
            same = select(trials.c.number).where(trials.c.run == key, trials.c.number.in_(numbers[:1]))
            went_on = connection.scalar(same) is not None
            for name, row in saved["rows"]:
                if name == tables.results.name:
                    row = current_result_row(row)
                if not went_on or name == tables.blocker_failures.name:
                    connection.execute(tables.metadata.tables[name].insert(), {**row, "run": key})
        path.unlink(missing_ok=True)
