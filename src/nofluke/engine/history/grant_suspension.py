"""Suspends the grants beside a suite when the evidence turns."""

import dataclasses
from collections.abc import Callable
from datetime import UTC, datetime

from nofluke.core.gate import GateStatus
from nofluke.core.report import Report
from nofluke.core.run import Run
from nofluke.core.workspace import Workspace, shown
from nofluke.gates.implied import BLOCKERS
from nofluke.guards.grant_file import GRANTS_FOLDER, Grant, read_grants, write_grants


def suspend_grants(workspace: Workspace, applies: Callable[[Grant], bool], why: str) -> None:
    for path in sorted((workspace.root / GRANTS_FOLDER).glob("*.json")):
        try:
            log = read_grants(path)
        except (OSError, ValueError):  # a guard refuses such a grant already
            continue
        if log[-1].suspended is None and applies(log[-1]):
            now = datetime.now(UTC).isoformat()
            try:
                write_grants(path, [*log, dataclasses.replace(log[-1], made=now, approver="", suspended=why)])
                workspace.announce(f"Suspended the grant {shown(path)}: {why}.")
            except OSError as error:
                workspace.announce(
                    f"Warning: the grant {shown(path)} should be suspended, but: {error.strerror}."
                )


def suspend_after(run: Run, report: Report, workspace: Workspace) -> None:
    held = {gate.target for gate in report.gates if gate.kind == BLOCKERS and gate.status is GateStatus.FAIL}
    prints = {target.fingerprint for target in run.targets if target.name in held}
    if held:
        suspend_grants(
            workspace,
            lambda grant: grant.fingerprint in prints or (grant.suite == run.suite and grant.target in held),
            f"a blocker failed in run {run.id}",
        )
