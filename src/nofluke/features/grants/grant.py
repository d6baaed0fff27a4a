"""Changes an agent's grant. Trusting it more, or again, takes evidence; trusting it less takes none."""

import dataclasses
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.matrix import LONE_TARGET
from nofluke.core.option_types import as_seconds
from nofluke.core.places import suggest
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_flags import RunFlags
from nofluke.core.values import quote
from nofluke.core.workspace import shown
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.request import Listener, PathLike
from nofluke.features.grants.evidence import supporting_run
from nofluke.guards.grant_file import GRANTS_FOLDER, LEVELS, Grant, read_grants, write_grants
from nofluke.store.store import Store

_USUAL_DURATION = "30d"
_LONGEST_DURATION = 1e10  # seconds, or about 300 years, so that the expiry is a date that can be written


@dataclass(frozen=True, slots=True)
class GrantRequest:
    """The arguments of `nofluke grant`."""

    level: str
    approver: str
    tools: Sequence[str]  # with none, those of the last grant
    budget: float | None  # with None, that of the last grant
    expires: str | None  # how long it lasts, such as "12h"
    run: str | None  # the run to rest it on; by default the latest
    target: str | None


class Granted(NamedTuple):
    """A grant, and the file that it was added to."""

    path: Path
    grant: Grant


async def grant(
    request: GrantRequest,
    suite: PathLike | None,
    profile: str | None,
    store: PathLike | None,
    listener: Listener,
) -> Granted:
    """Adds the grant to the agent's grant file. Raises SuiteError if it may not be given."""
    duration = _checked_duration(request)
    async with open_suite(suite, store, listener) as opened:
        flags, workspace = RunFlags(profile=profile or None), opened.workspace
        workspace.will_call = False
        prepared = prepare(opened.load(flags), workspace, flags)
        today = describe_run(prepared, flags, workspace)  # never stored; it gives today's fingerprints
        agent = _chosen_agent(today, request.target)
        path = _grant_file(workspace.root, today.suite, agent.name)
        log = _read_log(path)
        last = log[-1] if log else None
        _confirm_one_level_at_a_time(request.level, last)

        now = datetime.now(UTC)
        wanted = Grant(
            id=os.urandom(8).hex(),
            made=now.isoformat(),
            suite=today.suite,
            target=agent.name,
            fingerprint=agent.fingerprint,
            run="",  # until one is found to support it
            approver=request.approver.strip(),
            level=request.level,
            tools=_tools(request, last),
            budget=_budget(request, last),
            expires=(now + duration).isoformat(timespec="seconds"),
        )
        granted = _as_lowering(wanted, last, keep_expiry=not request.expires)
        if granted is None:
            if not wanted.tools or (wanted.level != "observe" and not wanted.budget):
                raise SuiteError("name the tools with --tool, and above observe give a --budget")
            with Store(opened.store) as opened_store:
                run = supporting_run(opened_store, request.run, today, prepared, agent.name, last)
            granted = dataclasses.replace(wanted, run=run.id)
        _write_log(path, [*log, granted])
        return Granted(path, granted)


def _checked_duration(request: GrantRequest) -> timedelta:
    """How long the grant lasts. Raises SuiteError for any argument that is wrong in itself."""
    seconds = as_seconds(request.expires or _USUAL_DURATION)
    if request.level not in LEVELS:
        raise SuiteError(f"there is no level {quote(request.level)}. {suggest(request.level, LEVELS)}")
    if not request.approver.strip():
        raise SuiteError("a grant needs a person's name in --approver")
    is_budget_valid = request.budget is None or 0 <= request.budget < math.inf  # NaN fails this too
    if seconds is None or not 0 < seconds < _LONGEST_DURATION or not is_budget_valid:
        raise SuiteError("write --expires like 30d or 12h, and --budget as a number of 0 or more")
    return timedelta(seconds=seconds)


def _chosen_agent(run: Run, name: str | None) -> TargetRecord:
    matches = [target for target in run.candidates if name in (None, target.name)]
    if len(matches) != 1:
        names = [target.name for target in run.candidates]
        raise SuiteError(f"name the agent with --target. {suggest(name or '', names)}")
    return matches[0]


def _grant_file(root: Path, suite: str, agent: str) -> Path:
    name = suite if agent == LONE_TARGET else agent  # a suite's only target has no name of its own
    return root / GRANTS_FOLDER / f"{re.sub(r'[^A-Za-z0-9_-]+', '-', name)}.json"


def _confirm_one_level_at_a_time(level: str, last: Grant | None) -> None:
    if last is None:
        highest_allowed = 0
    elif last.suspended:  # the agent must first earn back the level that it had
        highest_allowed = LEVELS.index(last.level)
    else:
        highest_allowed = LEVELS.index(last.level) + 1
    if LEVELS.index(level) > highest_allowed:
        raise SuiteError(f"a grant rises one level at a time. Grant {LEVELS[highest_allowed]} first")


def _tools(request: GrantRequest, last: Grant | None) -> list[str]:
    if request.tools or last is None:
        return list(request.tools)
    return list(last.tools)


def _budget(request: GrantRequest, last: Grant | None) -> float:
    if request.budget is not None:
        return request.budget
    return last.budget if last else 0.0


def _as_lowering(wanted: Grant, last: Grant | None, *, keep_expiry: bool) -> Grant | None:
    """The last grant at the lower level that is wanted, or None if the request asks for more in any way.

    It keeps the last grant's id, so that what was spent under that grant still counts.
    """
    if last is None or last.suspended or last.has_expired:
        return None
    expires = last.expires if keep_expiry else wanted.expires
    is_lower = LEVELS.index(wanted.level) < LEVELS.index(last.level)
    is_within = (
        set(wanted.tools) <= set(last.tools) and wanted.budget <= last.budget and expires <= last.expires
    )
    if not is_lower or not is_within:
        return None
    return dataclasses.replace(
        last,
        made=wanted.made,
        approver=wanted.approver,
        level=wanted.level,
        tools=wanted.tools,
        budget=wanted.budget,
        expires=expires,
    )


def _read_log(path: Path) -> list[Grant]:
    try:
        return read_grants(path) if path.exists() else []
    except (OSError, ValueError) as error:
        raise SuiteError(
            f"cannot be read: {error}. Restore it, or delete it to start again", shown(path)
        ) from None


def _write_log(path: Path, log: Sequence[Grant]) -> None:
    try:
        write_grants(path, log)
    except OSError as error:
        raise RunStopped(f"{shown(path)} cannot be written: {error.strerror}") from None
