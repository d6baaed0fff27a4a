"""The base class of checks that ask a model."""

import functools
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import Field, PrivateAttr, WithJsonSchema

from nofluke.checks.judges.material import NameHider, material_of
from nofluke.checks.judges.settings import Judge, judge_of, overlaid
from nofluke.checks.judges.verdicts import Answer, read_answers, schema_of
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import SuiteError
from nofluke.core.judge import Material
from nofluke.core.secrets import Secrets
from nofluke.core.trial import Evidence, Outcome, Trial
from nofluke.core.units import listed
from nofluke.core.values import as_text, fingerprint, quote
from nofluke.core.workspace import Workspace
from nofluke.providers.models import ChatModel
from nofluke.providers.wire import Completion, Json

Ask = Callable[[ChatModel, str, str, Json, str], Awaitable[Completion]]  # paced, retried and counted

_SEEING = re.compile(r":(gpt-4o|gpt-4\.1|gpt-5|claude|gemini)")
MOST_ASKS = 3
LONE = ""  # the key of a check's only, unnamed criterion


class Vote(NamedTuple):
    outcome: Outcome
    reason: str
    confidence: float | None = None
    places: tuple[tuple[str, str], ...] = ()  # for a pair: the place that won in each order


class Judged(Judge, Check):
    """A new kind writes `criteria`, `prompt` and `poll`."""

    rules: ClassVar[str]
    choices: ClassVar[tuple[str, ...]]
    asks_a_vote: ClassVar[int] = 1

    # `judge` is the name of the method that other checks give their verdict with.
    own_judge: Annotated[Any, WithJsonSchema({"x-ref": "judge"})] = Field(
        None, alias="judge", description="In place of the suite's judge."
    )

    _models: list[ChatModel] = PrivateAttr()
    _secrets: Secrets = PrivateAttr()

    @classmethod
    def title(cls) -> str:
        return f"the {cls.kind} check"

    @classmethod
    def key_for(cls, field: str) -> str:
        return "judge" if field == "own_judge" else super().key_for(field)

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(also_reads=Evidence.TOOL_CALLS | Evidence.RETRIEVED)

    @property
    def criteria(self) -> dict[str, str]:
        """The wording of each, by key."""
        raise NotImplementedError

    @property
    def addresses(self) -> str:
        return fingerprint([model.endpoint.url.partition("?")[0] for model in self._models])

    @property
    def needs_rival(self) -> bool:
        """Whether it reads the baseline's answer."""
        return False

    @property
    def anchors(self) -> set[str]:
        """Example answers that the judge is shown, and so cannot be tested on."""
        return set()

    @property
    def why_no_screenshot(self) -> str | None:
        """Why the judge is not shown a page's screenshot, or None if it is."""
        if self.vision is not None:
            return None if self.vision else "`vision` is off"
        unknown = [member.model for member in self.members() if not _SEEING.search(member.model)]
        if unknown:
            return f"{listed(unknown)} is not known to see images. If it does, set `vision: true`"
        return None

    def compared_with(self, case: Case, rival: Trial | None) -> str | None:
        return None

    def prompt(self, material: Material) -> str:
        raise NotImplementedError

    async def poll(self, model: ChatModel, material: Material, ask: Ask) -> dict[str, Vote]:
        """One model's vote on each criterion."""
        raise NotImplementedError

    def reply_schema(self, questions: Sequence[str]) -> Json:
        return schema_of(questions, self.choices)

    def reordered(self) -> Self | None:
        """The same questions in another order, for the probe."""
        return None

    def under(self, suites: Judge) -> Self:
        """This check with the suite's judge filled in."""
        given = self.given()
        nested = judge_of(given.pop("own_judge", None), self.place)
        own = {key: given.pop(key) for key in Judge.model_fields if key in given}
        return self.build({**given, **overlaid(overlaid(suites.given(), nested.given()), own)}, self.place)

    def prepare(self, workspace: Workspace) -> None:
        if self.turn == "every":
            raise SuiteError('a judge reads the whole conversation. Write "in every reply" in its criterion')
        self._secrets = workspace.secrets
        self._models = [
            workspace.shared(
                ("judge", fingerprint(m.given())), functools.partial(ChatModel, m.model, m, workspace)
            )
            for m in self.members()
        ]

    @property
    def voters(self) -> list[ChatModel]:
        return [model for model in self._models for _ in range(self.votes)]

    def options_fingerprint(self) -> str:
        """The exact judge. Where its model is served, and how far it is trusted, are no part of that."""
        models = [(member.model, member.params) for member in self.members()]
        own = [getattr(self, name) for name in type(self).model_fields if name not in Judged.model_fields]
        return fingerprint(
            self.kind,
            own,
            models,
            self.votes,
            self.task,
            self.hide_names,
            self.at,
            self.unwrap,
            self.turn,
            self.vision,
            self.rules,
        )

    def material(
        self, case: Case, trial: Trial, rival: Trial | None = None, *, for_old_ids: bool = False
    ) -> Material:
        """With `for_old_ids`, it hides only what the first release hid, and is not to be shown."""
        secrets = self._secrets.for_ids() if for_old_ids else self._secrets
        subject = as_text([case.input, case.fields.get("context")])
        hider = NameHider([trial.model, rival.model if rival else None], subject, for_old_ids=for_old_ids)

        def clean(text: str) -> str:
            text = secrets.hide(text)
            return hider.hide(text) if self.hide_names else text

        found = material_of(case, trial, self.compared_with(case, rival), clean)
        if trial.page and trial.page.screenshots and self.why_no_screenshot is None:
            return found._replace(screenshot=trial.page.screenshots[-1])
        return found

    async def rule(self, material: Material, ask: Ask) -> dict[str, Vote]:
        """Every model's votes, combined."""
        polls = [await self.poll(model, material, ask) for model in self.voters]
        return {key: _combined([poll[key] for poll in polls]) for key in self.criteria}

    async def answers(
        self, model: ChatModel, prompt: str, questions: Sequence[str], material: Material, ask: Ask
    ) -> tuple[dict[str, Answer], Vote]:
        """The answers, and the error for a question without one. Asking again never changes an answer."""
        found: dict[str, Answer] = {}
        hinted: dict[str, set[str]] = {}
        for _ in range(MOST_ASKS):
            reply = await ask(model, self.rules, prompt, self.reply_schema(questions), material.screenshot)
            if reply.ending == "complete":
                for question, answer in read_answers(reply.text, questions, self.choices, material).items():
                    said = hinted.setdefault(question, set())
                    said.add(answer.verdict)
                    if len(said) > 1:
                        answer = Answer(
                            "UNCERTAIN", 0.0, f"asked again, it changed its verdict: {answer.reason}"
                        )
                    if answer.confidence >= 0:
                        found.setdefault(question, answer)
            if len(found) == len(questions):
                break
        ending = {"complete": "", "cut_off": ", cut off at the token limit", "refused": ", a refusal"}[
            reply.ending
        ]
        problem = (
            f"the judge gave no usable verdict in {MOST_ASKS} tries. Its last reply{ending}: "
            f"{quote(reply.text, 2000)}"
        )
        return found, Vote(Outcome.ERROR, problem)


def _combined(votes: Sequence[Vote]) -> Vote:
    given = [vote for vote in votes if vote.outcome is not Outcome.ERROR]
    places = tuple(pair for vote in given for pair in vote.places)
    if len({vote.outcome for vote in given}) > 1:
        reasons = {vote.outcome: vote.reason for vote in given}
        counts = {outcome: sum(vote.outcome is outcome for vote in given) for outcome in reasons}
        split = "; ".join(
            f"{counts[outcome]} {outcome.upper()} ({reason})" for outcome, reason in reasons.items()
        )
        return Vote(Outcome.UNCERTAIN, f"the votes are split: {split}", None, places)
    if len(given) < len(votes):
        return next(vote for vote in votes if vote.outcome is Outcome.ERROR)
    return min(given, key=lambda vote: vote.confidence or 0)._replace(places=places)
