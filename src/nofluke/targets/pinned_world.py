"""Puts a world in place: its folder for any target, and the rest for a whole process."""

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
    if world.files is None:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="nofluke-", ignore_cleanup_errors=True) as name:
        yield _filled(Path(name), [root / file for file in world.files])


def _filled(folder: Path, sources: Sequence[Path]) -> Path:
    try:
        for source in (source.expanduser() for source in sources):
            if source.is_dir():
                shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".nofluke"))
            else:
                shutil.copy2(source, folder)
    except OSError as error:
        raise RunStopped(f"The world's files cannot be copied: {error}") from None
    return folder.resolve()


@contextlib.contextmanager
def variables_set(values: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}

    def put(chosen: Mapping[str, str | None]) -> None:
        for name, value in chosen.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        if "TZ" in chosen and hasattr(time, "tzset"):
            time.tzset()

    put(values)
    try:
        yield
    finally:
        put(before)


@contextlib.contextmanager
def pinned_process(world: World, folder: Path | None, trial_seed: int) -> Iterator[None]:
    """Only for a process that runs nothing else. The clock ticks, so that waits still end."""
    import time_machine

    with contextlib.ExitStack() as undo:
        undo.enter_context(variables_set({**os.environ, **world.variables()}))
        if folder:
            undo.enter_context(contextlib.chdir(folder))
        if start := world.start:
            undo.enter_context(time_machine.travel(start.timestamp(), tick=True))
        if (seed := world.seed_for(trial_seed)) is not None:
            random.seed(seed)
            if numpy := sys.modules.get("numpy"):
                numpy.random.seed(seed)
        yield
