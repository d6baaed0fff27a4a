"""Calls to judges: paced and retried as a target's are, and counted."""

import asyncio
from collections import defaultdict

from nofluke.checks.judges.base import Judged, Vote
from nofluke.core.errors import RunStopped, TargetFailed, Unavailable
from nofluke.core.judge import Material, Spent
from nofluke.core.trial import Outcome
from nofluke.core.units import seconds
from nofluke.providers.models import ChatModel
from nofluke.providers.wire import Completion, Json
from nofluke.runner.outages import ERRORS_BEFORE_ANY_ANSWER, ERRORS_IN_A_ROW
from nofluke.runner.pacer import Pacer, RateLimit


class Court:
    """What all the hearings of a run share."""

    def __init__(self, limit: RateLimit, timeout: float) -> None:
        self.timeout = timeout
        self.pacers: dict[str, Pacer] = defaultdict(lambda: Pacer(limit))
        self._has_answered, self._errors_in_a_row, self._last_problem = False, 0, ""

    def confirm_usable(self) -> None:
        if self._errors_in_a_row >= (ERRORS_IN_A_ROW if self._has_answered else ERRORS_BEFORE_ANY_ANSWER):
            raise RunStopped(f"Nothing but errors comes back from the judge. The last: {self._last_problem}")

    def saw(self, votes: dict[str, Vote], *, answered: bool) -> None:
        self._has_answered |= answered
        if all(vote.outcome is Outcome.ERROR for vote in votes.values()):
            self._errors_in_a_row, self._last_problem = (
                self._errors_in_a_row + 1,
                next(iter(votes.values())).reason,
            )
        else:
            self._errors_in_a_row = 0


class Hearing:
    """The calls behind one verdict. What they took is known even if the run stops midway."""

    def __init__(self, court: Court) -> None:
        self._court = court
        self.spent = Spent()
        self.models: set[str] = set()

    async def rule(self, check: Judged, material: Material) -> dict[str, Vote]:
        """Raises only RunStopped."""
        self._court.confirm_usable()
        try:
            votes = await check.rule(material, self.ask)
        except (Unavailable, TargetFailed) as error:
            votes = dict.fromkeys(check.criteria, Vote(Outcome.ERROR, f"the judge gave no answer: {error}"))
        except RunStopped as fault:
            raise RunStopped(f"The judge cannot be used. {fault}") from None
        self._court.saw(votes, answered=bool(self.models))
        return votes

    async def ask(
        self, model: ChatModel, system: str, prompt: str, schema: Json, image: str = ""
    ) -> Completion:
        async def once() -> Completion:
            self.spent = self.spent.plus(Spent(calls=1))
            try:
                async with asyncio.timeout(self._court.timeout):
                    return await model.structured(system, prompt, schema, image)
            except TimeoutError:
                raise Unavailable(f"timed out after {seconds(self._court.timeout)}") from None

        reply, _ = await self._court.pacers[model.endpoint.url].retrying(once)
        if isinstance(reply, Unavailable):
            raise reply
        tokens = [count if isinstance(count, int) else 0 for count in reply.usage[:2]]
        self.spent = self.spent.plus((0, *tokens, model.cost(reply.usage, reply.model) or 0.0))
        self.models.add(str(reply.model or model.endpoint.model))
        return reply
