"""Calls to judges, which are paced and retried as a target's are, and counted."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from nofluke.checks.judges.files import message_with_files
from nofluke.checks.judges.votes import Vote
from nofluke.core.errors import NoflukeError, RunStopped, TargetFailed, Unavailable, describe
from nofluke.core.files import File
from nofluke.core.judge import Material, Spent
from nofluke.core.suite import Suite
from nofluke.core.trial import Outcome
from nofluke.core.units import seconds
from nofluke.providers.wire import Completion, Json
from nofluke.runner.outages import ERRORS_BEFORE_ANY_ANSWER, ERRORS_IN_A_ROW
from nofluke.runner.pacer import Pacer, RateLimit

if TYPE_CHECKING:
    from nofluke.checks.judges.base import JudgeCheck
    from nofluke.providers.models import ChatModel


class JudgeClient:
    """What all the calls to judges in one job share: their pace, their timeout, and a watch for outages."""

    def __init__(self, limit: RateLimit, timeout: float) -> None:
        self._timeout = timeout
        self._pacers: dict[str, Pacer] = defaultdict(lambda: Pacer(limit))  # by address
        self._has_had_reply = False
        self._errors_in_a_row = 0
        self._last_problem = ""

    @classmethod
    def for_suite(cls, suite: Suite) -> "JudgeClient":
        """A client for a job that calls no target, and so has the suite's whole rate limit to itself."""
        return cls(RateLimit(suite.requests_per_minute), suite.timeout)

    async def call(self, model: "ChatModel", send: Callable[[], Awaitable[Completion]]) -> Completion:
        """The reply to a request, which is sent again after an outage. Raises Unavailable in the end."""

        async def try_once() -> Completion:
            try:
                async with asyncio.timeout(self._timeout):
                    return await send()
            except TimeoutError:
                raise Unavailable(f"timed out after {seconds(self._timeout)}") from None

        reply, _ = await self._pacers[model.endpoint.url].retrying(try_once)
        if isinstance(reply, Unavailable):
            raise reply
        return reply

    def stop_if_only_errors(self) -> None:
        """Raises RunStopped after a long row of errors, so that a broken judge does not eat the budget."""
        most_errors = ERRORS_IN_A_ROW if self._has_had_reply else ERRORS_BEFORE_ANY_ANSWER
        if self._errors_in_a_row >= most_errors:
            raise RunStopped(f"Nothing but errors comes back from the judge. The last: {self._last_problem}")

    def note_votes(self, votes: Mapping[str, Vote], *, had_reply: bool) -> None:
        """Counts the votes on one output towards the row of errors, or ends that row."""
        self._has_had_reply |= had_reply
        if all(vote.outcome is Outcome.ERROR for vote in votes.values()):
            self._errors_in_a_row += 1
            self._last_problem = next(iter(votes.values())).reason
        else:
            self._errors_in_a_row = 0


class JudgeCalls:
    """A group of calls that are counted together, as a rule those about one output.

    `spent` and `models` are brought up to date with each call, so they hold even if the run stops midway.
    """

    def __init__(self, client: JudgeClient) -> None:
        self._client = client
        self.spent = Spent()
        self.models: set[str] = set()  # the models that replied, as they named themselves

    async def votes_on(self, check: "JudgeCheck", material: Material) -> dict[str, Vote]:
        """The judge's vote on each criterion, by key. Raises RunStopped if the judge cannot be used."""
        self._client.stop_if_only_errors()

        # The files are added here, so that they also reach a plugin's judge that words its own calls.
        def ask(
            model: "ChatModel", system: str, prompt: str, schema: Json, image: str = ""
        ) -> Awaitable[Completion]:
            message = message_with_files(prompt, material, check.why_unseen)
            return self.ask(model, system, message.text, schema, image, message.parts)

        try:
            votes = await check.rule(material, ask)
        except (Unavailable, TargetFailed) as error:
            no_answer = Vote.error(f"the judge gave no answer: {error}", "service_unavailable")
            votes = dict.fromkeys(check.criteria, no_answer)
        except RunStopped as fault:
            raise RunStopped(f"The judge cannot be used. {fault}") from None
        except NoflukeError:
            raise
        except Exception as error:  # from a plugin's `prompt` or `poll`
            crash = Vote.error(f"the check raised {describe(error)}", "check_raised")
            votes = dict.fromkeys(check.criteria, crash)
        self._client.note_votes(votes, had_reply=bool(self.models))
        return votes

    async def ask(
        self,
        model: "ChatModel",
        system: str,
        prompt: str,
        schema: Json,
        image: str = "",
        parts: Sequence[str | File] = (),
    ) -> Completion:
        """One reply in JSON from a model. Each try counts as a call."""

        def send() -> Awaitable[Completion]:
            self.spent = self.spent.plus(Spent(calls=1))
            return model.structured(system, prompt, schema, image, parts)

        reply = await self._client.call(model, send)
        usage = reply.usage
        used = Spent(
            input_tokens=_count_or_zero(usage.input),
            output_tokens=_count_or_zero(usage.output),
            cost=model.cost_of(reply) or 0.0,
        )
        self.spent = self.spent.plus(used)
        self.models.add(str(reply.model or model.endpoint.model))
        return reply


def _count_or_zero(reported: object) -> int:
    return reported if isinstance(reported, int) else 0
