"""Finds a suite and its store, and sets up the workspace that a job runs in.

Opening a suite and loading it are two steps. A resume or a recheck must first look in the store,
which takes only the suite's name, to learn which profile and targets the stored run used.
"""

import contextlib
import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.frozen import frozen
from nofluke.core.run_flags import BudgetCap, RunFlags
from nofluke.core.suite import Suite
from nofluke.core.suite_sections import Budget
from nofluke.core.workspace import Workspace
from nofluke.engine.request import Listener, PathLike
from nofluke.readers.environment import dotenv_applied
from nofluke.store.location import Location
from nofluke.suitefile.load import DEFAULT_NAME, chosen_targets, find_suite, load_suite, suite_name


@frozen
class OpenSuite:
    """A suite that has been found, but not yet loaded."""

    source: Suite | Path  # a Suite that was built in Python, or a suite file
    name: str
    store: Location
    workspace: Workspace

    def load(self, flags: RunFlags) -> Suite:
        """The suite with the flags applied: its profile, targets, repeats, concurrency and budget."""
        if isinstance(self.source, Path):
            suite = load_suite(self.source, flags.profile, flags.targets)
        elif flags.profile is not None:
            raise SuiteError("profiles belong to suite files. Build the Suite that you want instead")
        else:
            suite = self.source
        if not suite.named_targets():
            raise SuiteError("this suite has no target, so it serves only `nofluke canary`", suite.place)
        return _with_flags(suite, flags)


@contextlib.asynccontextmanager
async def open_suite(
    suite: Suite | PathLike | None, store: PathLike | None, listener: Listener, *, share_loop: bool = False
) -> AsyncIterator[OpenSuite]:
    """The suite, for the length of one job.

    Inside the block, the `.env` file beside the suite applies. At its end, whatever targets and checks
    opened is closed. A SuiteError or RunStopped leaves the block with its secrets hidden.
    """
    source: Suite | Path
    if isinstance(suite, Suite):
        source, file, root = suite, None, Path()
    else:
        source = file = find_suite(Path(suite or DEFAULT_NAME))
        root = file.parent
    async with open_workspace(root, listener, share_loop=share_loop) as workspace:
        workspace.suite_file = file.name if file else ""
        name = source.name if isinstance(source, Suite) else suite_name(source)
        workspace.secrets.add_url(os.fspath(store or ""))  # a PostgreSQL address may hold a password
        yield OpenSuite(source, name, store_location(file, store), workspace)


@contextlib.asynccontextmanager
async def open_workspace(
    root: Path, listener: Listener, *, share_loop: bool = False
) -> AsyncIterator[Workspace]:
    """What `open_suite` sets up, for a folder that need not have a suite yet."""
    with dotenv_applied(root):
        workspace = Workspace(root, announce=listener.announce, share_loop=share_loop)
        try:
            async with workspace.cleanup:
                yield workspace
        # `from None`, since the original error would show the secret in a traceback.
        except SuiteError as error:
            raise SuiteError(workspace.secrets.hide(error.problem), error.place) from None
        except RunStopped as error:
            raise RunStopped(workspace.secrets.hide(str(error))) from None


def store_location(suite: PathLike | None, store: PathLike | None) -> Location:
    """Where runs are stored: `store` if given, else NOFLUKE_STORE, else the folder beside the suite."""
    root = Path() if suite is None else find_suite(Path(suite)).parent
    with dotenv_applied(root):  # the variable may be set in the suite's .env
        given = os.fspath(store or os.environ.get("NOFLUKE_STORE", ""))
        return Location.of(given or None, root)


def _with_flags(suite: Suite, flags: RunFlags) -> Suite:
    changes: dict[str, Any] = {}
    if flags.repeats is not None:
        changes["repeats"] = flags.repeats
    if flags.concurrency is not None:
        changes["concurrency"] = flags.concurrency
    declared = suite.named_targets()
    chosen = chosen_targets(declared, suite.groups, flags.targets, suite.baseline)
    changes["targets"] = {name: declared[name] for name in chosen}
    if flags.budget:
        changes["budget"] = _tighter_limits(suite.budget, flags.budget)

    # `model_copy` validates nothing, so the new values go through a Suite of their own first.
    validated = Suite.build(changes)
    changed = suite.model_copy(update={key: getattr(validated, key) for key in changes})
    return changed.chosen_from(suite.declared_names)


def _tighter_limits(budget: Budget, cap: BudgetCap) -> dict[str, float]:
    """The keys of a budget that keeps both the suite's limits and the cap."""
    limits = {}
    for key in ("calls", "cost"):
        both = (getattr(cap, key), getattr(budget, key))
        if given := [limit for limit in both if limit is not None]:
            limits[key] = min(given)
    return limits
