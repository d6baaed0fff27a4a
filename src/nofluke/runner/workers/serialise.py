"""A target and a script, as they travel to another process."""

import dataclasses
import importlib.machinery
import inspect
import pickle
import sys
from typing import Any, NamedTuple

from nofluke.core.errors import RunStopped, describe
from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.targets.script import Player, Script, SimulatedUser


class PackedScript(NamedTuple):
    script: Script  # without its player, which holds a connection
    user: SimulatedUser | None

    @classmethod
    def of(cls, script: Script) -> "PackedScript":
        return cls(dataclasses.replace(script, player=None), script.player.user if script.player else None)

    def unpacked(self, workspace: Workspace) -> Script:
        return dataclasses.replace(self.script, player=Player(self.user, workspace) if self.user else None)


def functions_of(target: Target) -> list[Any]:
    """Those that it was given as objects, and not by name."""
    options = target.given()
    return list(filter(callable, [*options.values(), *options.get("functions", ())]))


def packed(target: Target) -> bytes:
    import cloudpickle

    for function in functions_of(target):
        module = inspect.getmodule(function)
        top = module.__name__.partition(".")[0] if module else "__main__"
        if (
            module
            and top not in ("__main__", *sys.builtin_module_names)
            and not importlib.machinery.PathFinder.find_spec(top)
        ):
            cloudpickle.register_pickle_by_value(module)  # a worker could not import it
    try:
        return bytes(cloudpickle.dumps((type(target), target.given())))
    except Exception as error:
        raise RunStopped(
            f"The target cannot be sent to a worker process ({describe(error)}). Name it as file.py:function."
        ) from None


def unpacked(data: bytes) -> Target:
    """It has yet to be prepared."""
    kind, options = pickle.loads(data)
    target: Target = kind.build({kind.model_fields[name].alias or name: own for name, own in options.items()})
    return target
