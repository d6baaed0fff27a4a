"""Move an agent up a level on evidence, and suspend its grant when the evidence turns."""

import dataclasses
import math
import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.places import suggest
from nofluke.core.report import Decision
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import LONE_TARGET
from nofluke.core.units import as_seconds, listed
from nofluke.core.values import quote
from nofluke.core.workspace import shown
from nofluke.engine.history.blocker_failures import failures_against, standing_failures
from nofluke.engine.history.file_changes import with_file_changes
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.report.build import stored_report
from nofluke.engine.request import Listener, PathLike
from nofluke.guards.grant_file import GRANTS_FOLDER, LEVELS, Grant, read_grants, write_grants
from nofluke.store.store import Store


class Request(NamedTuple):
    level: str
    approver: str
    tools: Sequence[str]
    budget: float | None
    expires: str | None
    run: str | None
    target: str | None


async def grant(
    request: Request, suite: PathLike | None, profile: str | None, store: PathLike | None, listener: Listener
) -> tuple[Path, Grant]:
    lasts = as_seconds(request.expires or "30d")
    if request.level not in LEVELS:
        raise SuiteError(f"there is no level {quote(request.level)}. {suggest(request.level, LEVELS)}")
    if not request.approver.strip():
        raise SuiteError("a grant needs a person's name in --approver")
    if not lasts or not 0 < lasts < 1e10 or not 0 <= (request.budget or 0) < math.inf:
        raise SuiteError("write --expires like 30d or 12h, and --budget as a number of 0 or more")
    async with open_suite(suite, store, listener) as found:
        flags, workspace = RunFlags(profile=profile or None), found.workspace
        workspace.will_call = False
        prepared = prepare(found.load(flags), workspace, flags)
        today = describe_run(prepared, flags, workspace)
        target = _target(today, request.target)
        name = today.suite if target.name == LONE_TARGET else target.name
        path = workspace.root / GRANTS_FOLDER / f"{re.sub(r'[^A-Za-z0-9_-]+', '-', name)}.json"
        log = _log(path)
        last, now = log[-1] if log else None, datetime.now(UTC)
        step = LEVELS.index(request.level) - (LEVELS.index(last.level) if last else -1)
        if step > (0 if last and last.suspended else 1):
            allowed = LEVELS[LEVELS.index(request.level) - step + (not (last and last.suspended))]
            raise SuiteError(f"a grant rises one level at a time. Grant {allowed} first")
        tools = list(request.tools or (last.tools if last else ()))
        budget = request.budget if request.budget is not None else last.budget if last else 0.0
        expires = (now + timedelta(seconds=lasts)).isoformat(timespec="seconds")
        lowered = last and dataclasses.replace(
            last,
            level=request.level,
            tools=tools,
            budget=budget,
            expires=expires if request.expires else last.expires,
        )
        if last and lowered and step < 0 and _is_within(lowered, last):
            made = lowered  # trusting less takes no evidence
        else:
            if not tools or (request.level != "observe" and not budget):
                raise SuiteError("name the tools with --tool, and above observe give a --budget")
            with Store(found.store) as opened_store:
                today = with_file_changes(today, prepared, opened_store)
                run, target = opened_store.run(request.run, today.suite), _target(today, target.name)
                _confirm_evidence(opened_store, run, target, today, last)
                files_read = opened_store.end_of(run).files_read.get(target.name)
            if changed := prepared.files[target.name].changed_since(files_read):
                raise SuiteError(f"{listed(changed)} changed after run {run.id}. Run the suite again")
            made = Grant(
                os.urandom(8).hex(),
                "",
                today.suite,
                target.name,
                target.fingerprint,
                run.id,
                "",
                request.level,
                tools,
                budget,
                expires,
            )
        made = dataclasses.replace(made, made=now.isoformat(), approver=request.approver.strip())
        _write(path, [*log, made])
        return path, made


def _is_within(new: Grant, old: Grant) -> bool:
    is_less = set(new.tools) <= set(old.tools) and new.budget <= old.budget and new.expires <= old.expires
    return is_less and not old.suspended and not old.has_expired


def _target(run: Run, wanted: str | None) -> TargetRecord:
    found = [target for target in run.judged if wanted in (None, target.name)]
    if len(found) != 1:
        raise SuiteError(
            f"name the agent with --target. {suggest(wanted or '', [t.name for t in run.judged])}"
        )
    return found[0]


def _confirm_evidence(store: Store, run: Run, target: TargetRecord, today: Run, last: Grant | None) -> None:
    if (decision := stored_report(store, run).decision) is not Decision.SHIP:
        raise SuiteError(f"run {run.id} is {decision.upper()}, and a grant takes a SHIP")
    if not any(own.fingerprint == target.fingerprint for own in run.judged):
        raise SuiteError(f"run {run.id} tested another version of {target.name}. Run the suite on this one")
    if not target.pinned:
        raise SuiteError(
            f"nothing tells versions of {target.name} apart. Set `version:` on it, and run again"
        )
    for failure in standing_failures(target, failures_against(today, store)):
        raise SuiteError(f"the blocker {failure.check.name} has failed on this version, in run {failure.run}")
    for later in store.past.summaries(1, run.suite, noise=False, fingerprint=target.fingerprint):
        if later.snapshot.started > run.started and later.decision == Decision.HOLD:
            raise SuiteError(f"the later run {later.snapshot.run} of this version is HOLD")
    for candidate in store.rollouts.rolled_back_since(store.run(run.recheck_of or run.id).started):
        raise SuiteError(
            f"{candidate} was rolled back after run {run.id}. Add its failures as cases, and run again"
        )
    if last and last.suspended and store.run(run.recheck_of or run.id).started < last.made:
        raise SuiteError(f"the grant was suspended after run {run.id}. Run the suite again")


def _log(path: Path) -> list[Grant]:
    try:
        return read_grants(path) if path.exists() else []
    except (OSError, ValueError) as error:
        raise SuiteError(
            f"cannot be read: {error}. Restore it, or delete it to start again", shown(path)
        ) from None


def _write(path: Path, log: Sequence[Grant]) -> None:
    try:
        write_grants(path, log)
    except OSError as error:
        raise RunStopped(f"{shown(path)} cannot be written: {error.strerror}") from None
