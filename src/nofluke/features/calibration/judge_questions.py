"""Asks judges about many outputs outside a run, within the suite's limits and budget."""

import asyncio
import contextlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.checks.judges.base import Judged, Vote
from nofluke.core.errors import RunStopped
from nofluke.core.judge import Material, Spent
from nofluke.core.trial import Outcome
from nofluke.core.units import counted, dollars
from nofluke.core.values import fingerprint
from nofluke.features.calibration.outputs import JudgedSuite
from nofluke.runner.judge_calls import Court, Hearing
from nofluke.runner.pacer import RateLimit
from nofluke.store.store import Store

_UNFINISHED = "unfinished-verdicts.jsonl"


class Question(NamedTuple):
    check: Judged
    material: Material
    purpose: str = ""  # the same question is asked once for each purpose

    @property
    def key(self) -> str:
        return fingerprint(self.check.options_fingerprint(), self.check.prompt(self.material), self.purpose)


class Asker:
    """Verdicts wait on disk until the job is done, so that one which stops midway pays for none twice."""

    def __init__(self, suite: JudgedSuite) -> None:
        self._suite, self._workspace = suite.prepared.suite, suite.workspace
        self._court = Court(RateLimit(self._suite.requests_per_minute), self._suite.timeout)
        with Store(suite.found.store, "create") as store, store.database.faults():
            self._file = suite.found.store.folder() / _UNFINISHED
        self._votes: dict[str, dict[str, Vote]] = {}
        self.models: dict[str, list[str]] = {}  # who answered each question
        self.spent = Spent()
        with contextlib.suppress(OSError, ValueError, TypeError), self._file.open(encoding="utf-8") as lines:
            for key, models, votes in map(json.loads, lines):
                self._votes[key] = {name: Vote(Outcome(vote[0]), *vote[1:]) for name, vote in votes.items()}
                self.models[key] = models

    async def ask(self, questions: Sequence[Question], about: str) -> list[dict[str, Vote]]:
        keys = [question.key for question in questions]
        waiting = [
            pair for pair in dict(zip(keys, questions, strict=True)).items() if pair[0] not in self._votes
        ]
        self._workspace.announce(f"Judging {counted(len(waiting), 'output')} {about}")

        async def serve() -> None:
            while waiting:
                try:
                    await self._ask_one(*waiting.pop())
                except RunStopped:
                    waiting.clear()
                    raise

        for fault in await asyncio.gather(
            *(serve() for _ in range(self._suite.concurrency)), return_exceptions=True
        ):
            if isinstance(fault, RunStopped):
                raise RunStopped(f"{fault} The verdicts so far are kept: give the same command to go on.")
            if fault:
                raise fault
        return [self._votes[key] for key in keys]

    async def _ask_one(self, key: str, question: Question) -> None:
        if (limit := self._suite.budget.cost) is not None and self.spent.cost >= limit > 0:
            raise RunStopped(f"The budget of {dollars(limit)} is spent.")
        hearing = Hearing(self._court)
        votes = await hearing.rule(question.check, question.material)
        hide = self._workspace.secrets.hide
        self._votes[key] = {name: vote._replace(reason=hide(vote.reason)) for name, vote in votes.items()}
        self.models[key], self.spent = sorted(hearing.models), self.spent.plus(hearing.spent)
        if all(vote.outcome is not Outcome.ERROR for vote in votes.values()):
            with contextlib.suppress(OSError), self._file.open("a", encoding="utf-8") as file:
                file.write(json.dumps([key, self.models[key], self._votes[key]]) + "\n")

    def finish(self) -> str:
        """What it took."""
        with contextlib.suppress(OSError):
            self._file.unlink()
        return f"It took {counted(self.spent.calls, 'judge call')}" + (
            f" and {dollars(self.spent.cost)}." if self.spent.cost else "."
        )
