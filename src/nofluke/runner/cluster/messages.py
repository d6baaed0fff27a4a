"""What a run tells its hosts, and what they answer."""

from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import NoflukeError
from nofluke.core.snapshot import FileDigests
from nofluke.core.target import Context, Target
from nofluke.core.trial import Slot, Trial
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.runner.workers.serialise import PackedScript, functions_of


class Setting(NamedTuple):
    """What a host needs to load a run's targets."""

    version: str  # of nofluke
    root: Path
    folder: Path  # the current one
    path: list[str]  # where the project's own modules are imported from
    targets: dict[str, tuple[bytes, str]]  # each packed, with its `code_of`
    environment: dict[str, str | None]  # what the suite file reads, which the target's code may read too
    variables: dict[str, str | None]  # the suite's world's
    timeout: float
    watches_touches: bool


class Job(NamedTuple):
    context: Context
    slot: Slot
    script: PackedScript


class Answer(NamedTuple):
    outcome: Trial | NoflukeError
    seconds: float = 0.0
    later_calls: int = 0
    files_read: FileDigests | None = None  # for the first time


def code_of(target: Target, workspace: Workspace) -> str:
    """A function that was given as an object may travel by value, and then has no file to compare."""
    identity = None if functions_of(target) else target.identity()
    return fingerprint(identity, files_fingerprint(map(workspace.file, target.sources)))
