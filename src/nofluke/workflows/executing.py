"""What running, resuming and rechecking share: describe the run, work through it, and record how it ended."""

import asyncio
import dataclasses
import os
import subprocess
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nofluke.core.report import Report
from nofluke.core.run import Ledger, Run, RunEnd, Schedule, Stop, TargetRecord
from nofluke.core.trial import Status
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.runner.runner import Runner, Work
from nofluke.store.store import Store
from nofluke.workflows.health import warnings_before
from nofluke.workflows.opening import Listener
from nofluke.workflows.preparing import Prepared
from nofluke.workflows.reporting import stored_report
from nofluke.workflows.standing import earlier_failures

_CI_JOBS = ("GITHUB_RUN_ID", "CI_JOB_ID", "BUILD_NUMBER", "BUILDKITE_JOB_ID", "CIRCLE_BUILD_NUM")


def new_run(prepared: Prepared, targets: list[TargetRecord], options: dict[str, Any], root: Path) -> Run:
    now, suite = datetime.now(UTC), prepared.suite
    gates = [gate.entry() for gate in prepared.gates]
    return Run(
        id=f"{now:%Y%m%d-%H%M%S}-{os.urandom(2).hex()}",
        suite=suite.name,
        started=now.isoformat(timespec="seconds"),
        seed=options.get("seed", int.from_bytes(os.urandom(4)) >> 1),
        owner=suite.owner,
        targets=targets,
        cases=prepared.records,
        gates=gates,
        fingerprints={
            "targets": fingerprint([(target.name, target.fingerprint) for target in targets]),
            "cases": _unordered([(case.values, case.blocker) for case in prepared.records]),
            "checks": _unordered(list({check for case in prepared.records for check in case.checks})),
            "gates": fingerprint(gates),
            "repeats": _unordered([count for target in targets for count in set(target.planned.values())]),
        },
        options=options,
        origin=_origin(root),
        warnings=warnings_before(prepared, targets),
    )


def _unordered(items: Sequence[Any]) -> str:
    return fingerprint(sorted(map(fingerprint, items)))


def _origin(root: Path) -> dict[str, str]:
    try:
        found = subprocess.run(
            ["git", "rev-parse", "HEAD"], cwd=root, capture_output=True, timeout=5, check=True
        )
        commit = found.stdout.decode().strip()
    except (OSError, subprocess.SubprocessError):
        commit = ""
    job = next(filter(None, map(os.environ.get, _CI_JOBS)), "")
    return {name: value for name, value in (("commit", commit), ("ci_job", job)) if value}


def under_way(run: Run, store: Store) -> RunEnd:
    """The ending that holds until a real one is written, so a killed run reads as unfinished."""
    return RunEnd(Stop.INTERRUPTED, "The run was killed, or is still going.", earlier_failures(run, store))


async def execute(
    run: Run, work: Work, schedule: Schedule, store: Store, workspace: Workspace, listener: Listener
) -> Report:
    def conclude(end: RunEnd) -> Report:
        ledger = store.ledger(run)
        end = dataclasses.replace(
            end, reason=workspace.secrets.hide(end.reason), earlier_failures=earlier_failures(run, store)
        )
        left_to_do = end.stop is not Stop.FINISHED or _has_errors(work, ledger)
        store.end_run(run, end, resumable=left_to_do and run.recheck_of is None)
        return stored_report(store, run, ledger)

    stored, journal = store.ledger(run), store.journal(run, workspace.secrets)
    try:
        try:
            end = await Runner(work, schedule, journal, stored, listener.progress).run()
        finally:
            journal.close()
    except asyncio.CancelledError:
        listener.interrupted(
            conclude(RunEnd(Stop.INTERRUPTED, "Interrupted. Every finished trial is saved."))
        )
        raise
    del schedule, stored  # the report reads its own copy from the store
    return conclude(end)


def _has_errors(work: Work, ledger: Ledger) -> bool:
    return any(
        found.status is Status.UNAVAILABLE or found.unchecked(work.cases[slot.case].checks)
        for slot, found in ledger.observations.items()
    )
