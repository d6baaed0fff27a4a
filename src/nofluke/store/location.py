"""Where a store is: an SQLite file, or a PostgreSQL database."""

import re
from dataclasses import field
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from nofluke.core.errors import SuiteError
from nofluke.core.frozen import frozen
from nofluke.core.workspace import shown

STORE_FOLDER = ".nofluke"
FILE_NAME = "store.db"

_FILE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
# This also matches mistyped addresses, which must not become the name of a folder, password and all.
_LOOKS_LIKE_AN_ADDRESS = re.compile(
    r"://|^\s*postgres\S*:|(^|\s)(host|dbname|user|password)\s*=", re.IGNORECASE
)
_SCHEMES = ("postgresql", "postgres")


@frozen
class Location:
    """The place of a store, which need not exist yet."""

    name: str  # for messages and stored runs, so without a password
    # The SQLite file. Scratch files go beside it, under PostgreSQL too.
    # It is absolute, since a target may change the current folder.
    file: Path
    url: URL | None = field(default=None, repr=False)  # only for PostgreSQL; it may hold a password

    @classmethod
    def of(cls, store: str | None, root: Path = Path()) -> "Location":
        """The location that `--store` names: an address, a folder or a file.

        Without one, the store is under `root`, which is the suite's folder.
        """
        if store is not None and _LOOKS_LIKE_AN_ADDRESS.search(store):
            url = _postgres_url(store)
            return cls(
                _without_password(url).render_as_string(), root.absolute() / STORE_FOLDER / FILE_NAME, url
            )
        path = root / STORE_FOLDER if store is None else Path(store)
        names_a_file = path.suffix in _FILE_SUFFIXES or path.is_file()
        file = path if names_a_file else path / FILE_NAME
        return cls(shown(path), file.absolute())

    def without_password(self) -> "Location":
        """The same place, safe to write down. PostgreSQL then finds a password in PGPASSWORD or .pgpass."""
        return Location(self.name, self.file, _without_password(self.url) if self.url else None)

    def folder(self) -> Path:
        """The folder of `file`, which is made if need be and then ignored by git. Raises OSError."""
        folder = self.file.parent
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            if self.file.name == FILE_NAME:
                (folder / ".gitignore").write_text("*\n", "utf-8")
        return folder


def _without_password(url: URL) -> URL:
    return url._replace(password=None).difference_update_query(["password", "sslpassword"])


def _postgres_url(text: str) -> URL:
    """Parses an address. No message repeats the text, which may hold a password."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in _SCHEMES:
        raise SuiteError("--store takes a folder, an SQLite file, or postgresql://USER@HOST/DATABASE")
    if not all(str(url.query.get(name, 0)).isdigit() for name in ("port", "connect_timeout")):
        raise SuiteError("--store: the port and the timeout must be numbers")
    # After a bare @, the rest of a password would be read as another part of the address, and be shown.
    _, _, options = text.partition("?")
    if "@" in f"{url.host}{url.database}{options}":
        raise SuiteError("--store: write an @ in the password as %40, or put the password in PGPASSWORD")
    return url.set(drivername="postgresql")
