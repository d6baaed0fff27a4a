"""What a run notes about the worlds of its cases: their identity, and where they pin less than it seems.

A *world* is the clock, seed, variables and files that a trial is given in place of the real ones. The suite
may have one, and a case may have its own.
"""

import difflib
from collections.abc import Iterator
from typing import Any

from nofluke.core.target import unpinned_parts_of
from nofluke.core.units import listed
from nofluke.core.workspace import Workspace
from nofluke.core.world import World
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.readers.code.fingerprints import files_fingerprint

_LIKENESS_OF_A_MISSPELLING = 0.8
_NOT_MISSPELLINGS = {"world", "word", "words"}


def world_identity(prepared: Prepared, workspace: Workspace) -> Any:
    """What the worlds add to a live target's fingerprint, or None if they add nothing.

    That is the suite's world and the content of every world's files. A case's own settings are left out,
    since they are among the values of the case.
    """
    file_names = {name for world in _distinct_worlds(prepared) for name in world.files or ()}
    settings = None
    if prepared.suite.world:
        settings = workspace.secrets.for_ids().hide_in(prepared.suite.world.given())
    if not settings and not file_names:
        return None
    return settings, files_fingerprint(map(workspace.file, file_names))


def unpinned_world_notes(prepared: Prepared) -> Iterator[str]:
    """A note for each live target that some part of a world cannot reach, as a clock cannot a remote one."""
    for name, target in prepared.targets.items():
        if not target.live:
            continue
        parts = unpinned_parts_of(target, _distinct_worlds(prepared))
        if not parts:
            continue
        note = f"{name}: the world's {listed(parts)} cannot be set inside this {target.kind} target."
        if "clock" in parts:
            note += " Pass it {{ clock }}."
        yield note


def world_warnings(prepared: Prepared) -> Iterator[str]:
    """Warnings of a seed that never changes, and of case fields that look meant for `world:`."""
    if any(isinstance(world.seed, int) for world in _distinct_worlds(prepared)):
        yield (
            "The world's seed is the same in every repeat, which can hide flakiness. `seed: trial` varies it."
        )
    cases_without_world = [ready.case for ready in prepared.cases.values() if not ready.trial_setup.world]
    for name in sorted({name for case in cases_without_world for name in case.fields}):
        if name == "clock" or _is_misspelt_world(name):
            yield f'The case field "{name}" is plain data and pins nothing. Write `world: {{clock: …}}`.'


def _is_misspelt_world(field: str) -> bool:
    if field in _NOT_MISSPELLINGS:
        return False
    return bool(difflib.get_close_matches(field.lower(), ["world"], cutoff=_LIKENESS_OF_A_MISSPELLING))


def _distinct_worlds(prepared: Prepared) -> list[World]:
    worlds = [ready.trial_setup.world for ready in prepared.cases.values()]
    return list({id(world): world for world in worlds if world}.values())
