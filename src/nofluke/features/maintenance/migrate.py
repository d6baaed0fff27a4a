"""`nofluke migrate`: brings a store's schema up to this version.

An SQLite store is migrated whenever it is opened. A shared PostgreSQL store waits for this command,
because migrating it shuts out everyone who still has an older version of nofluke.
"""

from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.store.store import Store


def migrate_store(suite: PathLike | None, store: PathLike | None) -> str:
    """Migrates the store if it needs it, and returns a sentence that says what was done."""
    location = store_location(suite, store)
    with Store(location, "migrate") as open_store:
        if old_version := open_store.database.migrated_from:
            return f"Migrated {location.name} from schema {old_version}."
    return f"{location.name} is up to date."
