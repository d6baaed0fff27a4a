"""Runs the program, or calls the webhook, that a suite names under `canary: {rollback: …}`."""

import asyncio
import os
import subprocess
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.canary import CanaryPlan
from nofluke.core.errors import NoflukeError, SuiteError, describe
from nofluke.core.processes import UTF8_PIPES
from nofluke.core.programs import confirm_safe_arguments, program_file
from nofluke.core.units import seconds
from nofluke.core.workspace import Workspace
from nofluke.features.canary.result import RollbackStatus
from nofluke.providers.http import Client

_TIMEOUT = 300.0  # seconds
_MOST_OUTPUT_QUOTED = 1000  # bytes


class RollbackTry(NamedTuple):
    """How one try at a rollback ended."""

    status: RollbackStatus
    problem: str = ""


def confirm_can_roll_back(plan: CanaryPlan, workspace: Workspace) -> None:
    """Raises SuiteError if the rollback could not be started. Better now than during an incident."""
    if plan.rollback is None:
        raise SuiteError("--act needs `rollback:`, a program or a webhook", plan.place)
    if isinstance(plan.rollback, str):
        workspace.secrets.add("webhook", plan.rollback)  # whoever has its address can call it
    elif program := program_file(plan.rollback[0], workspace.root):
        confirm_safe_arguments(program, plan.rollback[1:])
    else:
        raise SuiteError(
            f"the rollback {plan.rollback[0]} cannot be started. Check its path, and chmod +x", plan.place
        )


async def try_rollback(plan: CanaryPlan, reason: str, workspace: Workspace) -> RollbackTry:
    """Tries the rollback once."""
    try:
        async with asyncio.timeout(_TIMEOUT):
            if isinstance(plan.rollback, str):
                return await _call_webhook(plan, reason, workspace)
            return await _run_program(plan.rollback, workspace)
    except TimeoutError:
        # It may yet work, so it does not count as failed, which would have it run again.
        return RollbackTry("started", f"it did not finish in {seconds(_TIMEOUT)}")
    except (NoflukeError, OSError) as error:
        return RollbackTry("failed", describe(error))


async def _call_webhook(plan: CanaryPlan, reason: str, workspace: Workspace) -> RollbackTry:
    body = {"action": "rollback", "candidate": plan.candidate, "control": plan.control, "reason": reason}
    response = await Client.of(workspace).send("POST", plan.rollback, {}, workspace.secrets.hide_in(body))
    if response.status < 300:
        return RollbackTry("done")
    return RollbackTry("failed", response.summary())


async def _run_program(command: Sequence[str], workspace: Workspace) -> RollbackTry:
    name, *arguments = command
    # A file, because a pipe would stay open for as long as any server that the program starts.
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_exec(
            program_file(name, workspace.root) or name,
            *arguments,
            cwd=workspace.root,
            env={**os.environ, **UTF8_PIPES},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        exit_code = await process.wait()
        if exit_code == 0:
            return RollbackTry("done")
        output.seek(0)
        printed = output.read(_MOST_OUTPUT_QUOTED).decode("utf-8", "replace").strip()
    return RollbackTry("failed", f"exit code {exit_code}: {printed}".rstrip(": "))
