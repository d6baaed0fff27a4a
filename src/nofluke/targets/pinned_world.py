"""Puts a `World` in place for a trial.

Its files go in a fresh folder, which any target can be given. Its clock, variables and seed belong to a whole
process, so they are pinned only in a worker that runs one trial at a time.
"""

import contextlib
import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from pathlib import Path

from nofluke.core.errors import RunStopped
from nofluke.core.world import World


@contextlib.asynccontextmanager
async def fresh_folder(world: World, root: Path) -> AsyncIterator[Path | None]:
    """A temporary folder with a copy of the world's `files`, named from `root`, or None if it has none."""
    if world.files is None:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="nofluke-", ignore_cleanup_errors=True) as name:
        yield _fill(Path(name), [root / file for file in world.files])


def _fill(folder: Path, sources: Sequence[Path]) -> Path:
    """Copies these files, and the contents of these folders, into the folder. Returns its real path."""
    try:
        for source in sources:
            path = source.expanduser()
            if path.is_dir():
                shutil.copytree(path, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".nofluke"))
            else:
                shutil.copy2(path, folder)
    except OSError as error:
        raise RunStopped(f"The world's files cannot be copied: {error}") from None
    # Touched files are noted by their real paths, and are shown relative to this one.
    return folder.resolve()


@contextlib.contextmanager
def variables_set(values: Mapping[str, str | None]) -> Iterator[None]:
    """Sets these environment variables for the length of the block. None removes one."""
    before = {name: os.environ.get(name) for name in values}
    _set_variables(values)
    try:
        yield
    finally:
        _set_variables(before)


def _set_variables(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    if "TZ" in values and hasattr(time, "tzset"):  # the C library caches the zone. Windows has no tzset
        time.tzset()


@contextlib.contextmanager
def pinned_process(world: World, folder: Path | None, trial_seed: int) -> Iterator[None]:
    """Pins this process's variables, folder, clock and seeds. Only for a process that runs nothing else."""
    import time_machine

    with contextlib.ExitStack() as undo:
        # The present variables are listed too, so that any which the trial changes is put back.
        undo.enter_context(variables_set({**os.environ, **world.variables()}))
        if folder:
            undo.enter_context(contextlib.chdir(folder))
        if start := world.start:  # the clock ticks, so that waits still end
            undo.enter_context(time_machine.travel(start.timestamp(), tick=True))
        seed = world.seed_for(trial_seed)
        if seed is not None:
            random.seed(seed)
            if numpy := sys.modules.get("numpy"):  # only if the user's code has imported it
                numpy.random.seed(seed)
        yield
