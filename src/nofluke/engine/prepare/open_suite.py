"""Finds a suite and its store, and sets up the surroundings that a job runs in."""

import contextlib
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.core.workspace import Workspace
from nofluke.engine.request import Listener, PathLike
from nofluke.readers.environment import dotenv_applied
from nofluke.store.location import Location
from nofluke.suitefile.load import DEFAULT_NAME, chosen_targets, find_suite, load_suite, suite_name


@dataclass(frozen=True, slots=True)
class Opened:
    """A suite that is found but not yet loaded, since a stored run may say which profile to use."""

    source: Suite | Path
    name: str
    store: Location
    workspace: Workspace

    def load(self, flags: RunFlags) -> Suite:
        targets = flags.targets
        if isinstance(self.source, Path):
            suite = load_suite(self.source, flags.profile, targets)
        elif flags.profile is not None:
            raise SuiteError("profiles belong to suite files. Build the Suite that you want instead")
        else:
            suite = self.source
        if not (declared := suite.named_targets()):
            raise SuiteError("this suite has no target, so it serves only `nofluke canary`", suite.place)
        changes: dict[str, Any] = {
            key: value for key, value in flags.given().items() if key in ("repeats", "concurrency")
        }
        changes["targets"] = {
            name: declared[name] for name in chosen_targets(declared, targets, suite.baseline)
        }
        if cap := flags.budget:  # it can only tighten the suite's
            limits = {
                key: [own for own in (getattr(cap, key), getattr(suite.budget, key)) if own is not None]
                for key in ("calls", "cost")
            }
            changes["budget"] = {key: min(own) for key, own in limits.items() if own}
        validated = Suite.build(changes)
        changed = suite.model_copy(update={key: getattr(validated, key) for key in changes})
        return changed.chosen_from(suite.declared_names)


def store_location(suite: PathLike | None, store: PathLike | None) -> Location:
    """The flag, else NOFLUKE_STORE, else the folder beside the suite."""
    root = Path() if suite is None else find_suite(Path(suite)).parent
    with dotenv_applied(root):
        return Location.of(os.fspath(store or os.environ.get("NOFLUKE_STORE", "")) or None, root)


@contextlib.asynccontextmanager
async def opened(
    suite: Suite | PathLike | None, store: PathLike | None, listener: Listener, *, share_loop: bool = False
) -> AsyncIterator[Opened]:
    source = suite if isinstance(suite, Suite) else find_suite(Path(suite or DEFAULT_NAME))
    file = source if isinstance(source, Path) else None
    root = file.parent if file else Path()
    with dotenv_applied(root):
        workspace = Workspace(root, announce=listener.announce, share_loop=share_loop)
        workspace.suite_file = file.name if file else ""
        try:
            async with workspace.cleanup:
                name = source.name if isinstance(source, Suite) else suite_name(source)
                workspace.secrets.add_url(os.fspath(store or ""))
                yield Opened(source, name, store_location(file, store), workspace)
        except SuiteError as error:
            raise SuiteError(workspace.secrets.hide(error.problem), error.place) from None
        except RunStopped as error:
            raise RunStopped(workspace.secrets.hide(str(error))) from None
