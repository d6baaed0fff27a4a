"""What a run tells each host before its first trial: the targets, and the setting in which to load them."""

import importlib.metadata
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from nofluke.capture.touches import is_watching
from nofluke.core.suite import Suite
from nofluke.core.target import Target
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.environment import variables_named
from nofluke.runner.remote.packed_targets import pack_target
from nofluke.targets.named_code import function_objects_of


class SentTarget(NamedTuple):
    """A target on its way to a host. Its files do not travel, so the host compares its own copy."""

    packed: bytes
    fingerprint: str  # from `fingerprint_for_hosts`


class HostSetup(NamedTuple):
    """What a host needs to load a run's targets."""

    nofluke_version: str
    root: Path  # the suite's folder
    current_folder: Path
    project_import_path: list[str]
    targets: dict[str, SentTarget]
    suite_variables: dict[str, str | None]  # those that the suite file names; the target may read them too
    world_variables: dict[str, str | None]  # the `env` of the suite's world
    timeout: float
    watches_touches: bool  # whether the run records what trials touch; see capture/touches.py


def host_setup(targets: Mapping[str, Target], suite: Suite, workspace: Workspace) -> HostSetup:
    """The setup for these targets, which are prepared already."""
    suite_file = workspace.root / workspace.suite_file
    return HostSetup(
        nofluke_version=importlib.metadata.version("nofluke"),
        root=workspace.root,
        current_folder=workspace.starting_folder,
        project_import_path=_project_import_path(),
        targets={
            name: SentTarget(pack_target(target), fingerprint_for_hosts(target, workspace))
            for name, target in targets.items()
        },
        suite_variables=variables_named(suite_file) if workspace.suite_file else {},
        world_variables=dict(suite.world.env) if suite.world else {},
        timeout=suite.timeout,
        watches_touches=is_watching(),
    )


def fingerprint_for_hosts(target: Target, workspace: Workspace) -> str:
    """A fingerprint of a prepared target's code, settings and `sources`, which run and host must share."""
    # A function that was given as an object may travel by value, and then has no file to compare.
    identity = None if function_objects_of(target) else target.identity()
    return fingerprint(identity, files_fingerprint(map(workspace.file, target.sources)))


def _project_import_path() -> list[str]:
    """`sys.path` without this Python's own folders. A host has its own Python and its own libraries."""
    installations = {Path(sys.prefix), Path(sys.base_prefix)}
    folders = [Path(entry).absolute() for entry in sys.path]
    return [str(folder) for folder in folders if not any(map(folder.is_relative_to, installations))]
