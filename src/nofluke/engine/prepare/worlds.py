"""What a run notes about its surroundings."""

import contextlib
import difflib
import importlib.metadata
import platform
import sys
from collections.abc import Iterator
from typing import Any

from nofluke.core.target import unpinned_parts_of
from nofluke.core.units import listed
from nofluke.core.workspace import Workspace
from nofluke.core.world import World
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.readers.code.fingerprints import files_fingerprint

_KEY_PACKAGES = {
    "anthropic": "anthropic",
    "google.genai": "google-genai",
    "langchain_core": "langchain-core",
    "langgraph": "langgraph",
    "litellm": "litellm",
    "llama_index.core": "llama-index-core",
    "nofluke": "nofluke",
    "openai": "openai",
    "agents": "openai-agents",
    "playwright": "playwright",
    "pydantic_ai": "pydantic-ai-slim",
    "torch": "torch",
    "transformers": "transformers",
}


def packages() -> dict[str, str]:
    """Of the libraries that shape an AI feature's answers, those that are loaded."""
    found = {"python": platform.python_version()}
    for name in (name for module, name in _KEY_PACKAGES.items() if module in sys.modules):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[name] = importlib.metadata.version(name)
    return found


def _worlds(prepared: Prepared) -> list[World]:
    return list(
        {id(world): world for ready in prepared.cases.values() if (world := ready.script.world)}.values()
    )


def world_identity(prepared: Prepared, workspace: Workspace) -> Any:
    files = {name for world in _worlds(prepared) for name in world.files or ()}
    own = prepared.suite.world and workspace.secrets.for_ids().hide_in(prepared.suite.world.given())
    return (own, files_fingerprint(map(workspace.file, files))) if own or files else None


def unpinned_parts(prepared: Prepared) -> Iterator[str]:
    for name, target in prepared.targets.items():
        parts = unpinned_parts_of(target, _worlds(prepared)) if target.live else []
        if parts:
            hint = " Pass it {{ clock }}." * ("clock" in parts)
            yield (
                f"{name}: the world's {listed(parts)} cannot be set inside this {target.kind} target.{hint}"
            )


def fixed_seeds(prepared: Prepared) -> Iterator[str]:
    if any(isinstance(world.seed, int) for world in _worlds(prepared)):
        yield (
            "The world's seed is the same in every repeat, which can hide flakiness. `seed: trial` varies it."
        )


def stray_world_fields(prepared: Prepared) -> Iterator[str]:
    names = {
        name for ready in prepared.cases.values() if not ready.script.world for name in ready.case.fields
    }
    for name in sorted(names - {"world", "word", "words"}):
        if name == "clock" or difflib.get_close_matches(name.lower(), ["world"], 1, 0.8):
            yield f'The case field "{name}" is plain data and pins nothing. Write `world: {{clock: …}}`.'
