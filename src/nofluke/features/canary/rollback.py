"""Runs a rollback."""

import asyncio
import shutil
import subprocess
import tempfile
from collections.abc import Sequence

from nofluke.core.canary import CanaryPlan, Rollout
from nofluke.core.errors import NoflukeError, SuiteError, describe
from nofluke.core.units import seconds
from nofluke.core.workspace import Workspace
from nofluke.providers.http import Client

_LONGEST_ACTION = 300.0


def confirm_usable(plan: CanaryPlan, workspace: Workspace) -> None:
    """Now, and not in the middle of an incident."""
    if plan.rollback is None:
        raise SuiteError("--act needs `rollback:`, a program or a webhook", plan.place)
    if isinstance(plan.rollback, str):
        workspace.secrets.add("webhook", plan.rollback)
    elif not _program(plan.rollback[0], workspace):
        raise SuiteError(
            f"the rollback {plan.rollback[0]} cannot be started. Check its path, and chmod +x", plan.place
        )


def _program(name: str, workspace: Workspace) -> str | None:
    return shutil.which(str(workspace.root / name) if "/" in name else name)


async def roll_back(plan: CanaryPlan, rollout: Rollout, workspace: Workspace) -> tuple[str, str]:
    """Its status, and what went wrong. It stays `started` where it may have worked."""
    try:
        async with asyncio.timeout(_LONGEST_ACTION):
            if isinstance(plan.rollback, str):
                body = {
                    "action": "rollback",
                    "candidate": plan.candidate,
                    "control": plan.control,
                    "reason": rollout.reason,
                }
                response = await Client.of(workspace).send(
                    "POST", plan.rollback, {}, workspace.secrets.hide_in(body)
                )
                return ("done", "") if response.status < 300 else ("failed", response.summary())
            return await _run(plan.rollback, workspace)
    except TimeoutError:
        return "started", f"it did not finish in {seconds(_LONGEST_ACTION)}"
    except (NoflukeError, OSError) as error:
        return "failed", describe(error)


async def _run(command: Sequence[str], workspace: Workspace) -> tuple[str, str]:
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            str(_program(command[0], workspace)),
            *command[1:],
            cwd=workspace.root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        if code := await process.wait():
            log.seek(0)
            return "failed", f"exit code {code}: {log.read(1000).decode('utf-8', 'replace').strip()}".strip(
                ": "
            )
    return "done", ""
