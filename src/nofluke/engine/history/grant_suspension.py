"""Suspends the grants beside a suite when the evidence turns against their agent.

A grant lets an agent act by itself in production, on the strength of a run that shipped. A failed
blocker suspends it, and so does a canary's rollback. That is why this is in the engine and not in
`features/grants`: runs and canaries both need it.
"""

import dataclasses
from collections.abc import Callable
from datetime import UTC, datetime

from nofluke.core.gate import GateStatus
from nofluke.core.report import Report
from nofluke.core.run import Run
from nofluke.core.workspace import Workspace, shown
from nofluke.gates.implied import BLOCKERS
from nofluke.guards.grant_file import GRANTS_FOLDER, Grant, read_grants, write_grants
from nofluke.store.store import Store


def suspend_grants(workspace: Workspace, applies: Callable[[Grant], bool], why: str) -> None:
    """Suspends each grant in the suite's folder for which `applies` is true, and tells the user."""
    for path in sorted((workspace.root / GRANTS_FOLDER).glob("*.json")):
        try:
            log = read_grants(path)
        except (OSError, ValueError):  # a guard already refuses a grant that it cannot read
            continue
        current = log[-1]
        if current.suspended is not None or not applies(current):
            continue
        # A grant's file is a log, so the suspension is a new entry. No person approved it.
        now = datetime.now(UTC).isoformat()
        suspension = dataclasses.replace(current, made=now, approver="", suspended=why)
        try:
            write_grants(path, [*log, suspension])
            workspace.announce(f"Suspended the grant {shown(path)}: {why}.")
        except OSError as error:
            workspace.announce(
                f"Warning: the grant {shown(path)} should be suspended, but: {error.strerror}."
            )


def suspend_grants_of_blocked_targets(run: Run, report: Report, workspace: Workspace) -> None:
    """Suspends the grants of every target whose blockers gate failed in this run."""
    blocked_names = {
        gate.target for gate in report.gates if gate.kind == BLOCKERS and gate.status is GateStatus.FAIL
    }
    if not blocked_names:
        return
    blocked_fingerprints = {target.fingerprint for target in run.targets if target.name in blocked_names}

    def is_blocked(grant: Grant) -> bool:
        """Whether it is for the same code under any name, or for any version under the same name."""
        same_name = grant.suite == run.suite and grant.target in blocked_names
        return same_name or grant.fingerprint in blocked_fingerprints

    suspend_grants(workspace, is_blocked, f"a blocker failed in run {run.id}")


def suspend_grants_of_failed_code(run: Run, store: Store, workspace: Workspace) -> None:
    """Suspends the grants of the very code that failed a blocker. A draft's failure leaves the others."""
    failures = store.failures.against(target.fingerprint for target in run.candidates)
    failed = {failure.target_fingerprint for failure in failures if failure.run == run.id}
    if failed:
        suspend_grants(workspace, lambda grant: grant.fingerprint in failed, f"a blocker failed in {run.id}")
