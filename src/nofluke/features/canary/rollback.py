"""Sees that a candidate is rolled back once, however many commands watch it.

A command claims the rollback in the store before it runs it, and only one claim can succeed. A rollback that
fails gives up its claim, so that the next command tries again.

Events that were logged before the rollback ran say nothing of whether it worked. So the claim is later given
a *mark*: the point that the log had reached by then. Only later events can show that traffic switched.
"""

import asyncio
import dataclasses
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from nofluke.core.canary import CanaryPlan
from nofluke.core.workspace import Workspace
from nofluke.engine.history.grant_suspension import suspend_grants
from nofluke.features.canary.result import RollbackStatus, Rollout
from nofluke.features.canary.rollback_action import RollbackTry, try_rollback
from nofluke.store.rollouts import Rollouts

_WAITS_TO_RETRY = (1, 4, 15)  # seconds


class LogPoint(NamedTuple):
    """The position of one event in the log."""

    file_id: str
    number: int  # how many events of that file come before it


@dataclass(slots=True)
class Claim:
    """The store's record of a rollback that was started. It is kept as JSON, under these names."""

    status: RollbackStatus
    after: int  # the candidate's requests when it was decided
    reason: str
    made: str
    mark: LogPoint | None = None

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in dataclasses.asdict(self).items() if value is not None}


class Rollback:
    """The rollback of one candidate, which this command or an earlier one may have run."""

    def __init__(self, plan: CanaryPlan, rollout: Rollout, store: Rollouts, workspace: Workspace) -> None:
        self._plan, self._rollout, self._store, self._workspace = plan, rollout, store, workspace
        self.claim = self._stored_claim()

    def _stored_claim(self) -> Claim | None:
        data = self._store.rollback(self._rollout.suite, self._plan.candidate)
        if not data:
            return None
        mark = LogPoint(*data["mark"]) if "mark" in data else None
        return Claim(data["status"], data["after"], data["reason"], data["made"], mark)

    def _save_claim(self) -> None:
        data = self.claim.as_json() if self.claim else None
        self._store.note_rollback(self._rollout.suite, self._plan.candidate, data)

    async def carry_out(self, *, act: bool, retry: bool) -> None:
        """Runs the rollback if it may `act` and nobody has yet, and notes its status in the rollout."""
        plan, rollout = self._plan, self._rollout
        rollout.reason = self._workspace.secrets.hide(rollout.reason)
        rollout.rollback = "not run"
        claim = Claim("started", rollout.after, rollout.reason, datetime.now(UTC).isoformat())
        if act and self._store.claim_rollback(rollout.suite, plan.candidate, claim.as_json()):
            self._workspace.announce(f"Rolling back {plan.candidate}: {rollout.reason}.")
            last_try = await self._try_with_retries(retry=retry)
            claim.status = last_try.status
            self.claim = None if last_try.status == "failed" else claim
            self._save_claim()
            if last_try.problem:
                rollout.warnings.insert(0, f"The rollback did not succeed: {last_try.problem}")
        elif other_claim := self._stored_claim():
            self.claim, rollout.rollback = other_claim, other_claim.status
        # With a mark, an earlier command saw the rollback through, and has suspended the grants already.
        is_seen_through = self.claim is not None and self.claim.mark is not None
        if act and not is_seen_through:
            reason = f"{plan.candidate} was rolled back"
            suspend_grants(self._workspace, lambda grant: grant.target != plan.control, reason)

    async def _try_with_retries(self, *, retry: bool) -> RollbackTry:
        waits = list(_WAITS_TO_RETRY) if retry else []
        while True:
            last_try = await try_rollback(self._plan, self._rollout.reason, self._workspace)
            self._rollout.rollback = last_try.status  # at once, since Ctrl-C may come during the wait
            if last_try.status != "failed" or not waits:
                return last_try
            await asyncio.sleep(waits.pop(0))

    def mark(self, end_of_log: LogPoint) -> None:
        """Notes how far the log went when the rollback ran, unless it has not run or that is known."""
        if self.claim and self.claim.mark is None:
            self.claim.mark = end_of_log
            self._save_claim()

    def ran_before(self, event: LogPoint) -> bool:
        """Whether this event is past the mark. An event in another file is taken to be from a newer one."""
        mark = self.claim.mark if self.claim else None
        return mark is not None and (event.file_id != mark.file_id or event.number >= mark.number)
