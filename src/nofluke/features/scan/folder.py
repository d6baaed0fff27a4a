"""The folder that is being assessed: which of its files are read, and how a finding names one."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nofluke.features.scan.result import Finding

LARGEST_FILE = 2 * 1024 * 1024  # bytes; a larger source or YAML file is not parsed

_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages", "venv", "build", "dist"}


@dataclass(frozen=True, slots=True)
class ProjectFile:
    """A file of the project, with the name that findings give it."""

    path: Path  # absolute
    name: str  # relative to the folder that is assessed, with forward slashes

    def finding(self, kind: str, text: str, line: int | None = None, evidence: str | None = None) -> Finding:
        """A finding about this file."""
        return Finding(kind, text, self.name, line, evidence)


def project_files(root: Path) -> list[ProjectFile]:
    """The project's own files, under an absolute root."""
    return [ProjectFile(path, path.relative_to(root).as_posix()) for path in files_under(root)]


def files_under(folder: Path) -> Iterator[Path]:
    """The files in a folder and below it, in a fixed order, without hidden folders and libraries."""
    for parent, subfolders, names in os.walk(folder):
        # `os.walk` goes on into whatever is left in this list.
        subfolders[:] = sorted(name for name in subfolders if not _is_skipped(Path(parent, name)))
        for name in sorted(names):
            if (path := Path(parent, name)).is_file():
                yield path


def _is_skipped(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name in _SKIPPED_FOLDERS:
        return True
    return (folder / "pyvenv.cfg").exists()  # a virtual environment, whatever its name
