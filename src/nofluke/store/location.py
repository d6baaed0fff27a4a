"""Where a store is: an SQLite file, or a PostgreSQL database."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import shown

STORE_FOLDER = ".nofluke"
FILE_NAME = "store.db"

_FILE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
# A mistyped one must not become the name of a folder.
_AN_ADDRESS = re.compile(r"://|^\s*postgres\S*:|(^|\s)(host|dbname|user|password)\s*=", re.IGNORECASE)
_SCHEMES = ("postgresql", "postgres")


@dataclass(frozen=True, slots=True)
class Location:
    name: str  # for messages and stored runs, so without a password
    # The SQLite file. Scratch files go beside it, under PostgreSQL too.
    # It is absolute, since a target may change the current folder.
    file: Path
    url: URL | None = field(default=None, repr=False)

    @classmethod
    def of(cls, store: str | None, root: Path = Path()) -> "Location":
        """`root` is the suite's folder. A local store is named by its folder, or by its file."""
        if store is not None and _AN_ADDRESS.search(store):
            url = _url(store)
            bare = url._replace(password=None).difference_update_query(["password", "sslpassword"])
            return cls(bare.render_as_string(), root.absolute() / STORE_FOLDER / FILE_NAME, url)
        path = root / STORE_FOLDER if store is None else Path(store)
        file = path if path.suffix in _FILE_SUFFIXES or path.is_file() else path / FILE_NAME
        return cls(shown(path), file.absolute())

    def folder(self) -> Path:
        """Made if need be, and then ignored by git. Raises OSError."""
        folder = self.file.parent
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            if self.file.name == FILE_NAME:
                (folder / ".gitignore").write_text("*\n")
        return folder


def _url(text: str) -> URL:
    """No message repeats the text, which may hold a password."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in _SCHEMES:
        raise SuiteError("--store takes a folder, an SQLite file, or postgresql://USER@HOST/DATABASE")
    if not all(str(url.query.get(name, 0)).isdigit() for name in ("port", "connect_timeout")):
        raise SuiteError("--store: the port and the timeout must be numbers")
    if "@" in f"{url.host}{url.database}{text.partition('?')[2]}":
        raise SuiteError("--store: write an @ in the password as %40, or put the password in PGPASSWORD")
    return url.set(drivername="postgresql")
