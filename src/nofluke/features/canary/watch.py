"""Read a rollout's events, decide, and roll back once."""

import asyncio
import dataclasses
import math
import time
from collections import OrderedDict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.canary import CanaryPlan, Rollout
from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.trial import Evidence, Outcome
from nofluke.core.units import listed, percent
from nofluke.core.values import as_text, fingerprint
from nofluke.core.workspace import Workspace, shown
from nofluke.engine.history.grant_suspension import suspend_grants
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.request import Listener, PathLike
from nofluke.features.canary.event_checker import UNREADABLE, Checked, EventChecker, case_fields
from nofluke.features.canary.events import Batch, Event, batches_in
from nofluke.features.canary.rollback import confirm_usable, roll_back
from nofluke.features.canary.tally import Tally
from nofluke.readers.answers import draw_of
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, MEASURE_NAMES, Names, Row
from nofluke.store.codec import trial_row
from nofluke.store.store import Store
from nofluke.suitefile.load import load_suite

_MOST_FAILURES = 10_000  # stored for each rollout
_MOST_AWAITED = 20_000  # requests whose labels may still come
_MOST_WARNINGS = 10
_WAITS_TO_RETRY = (1, 4, 15)


class Options(NamedTuple):
    events: Path
    follow: bool = False
    act: bool = False
    watch: bool = False
    reset: bool = False
    profile: str | None = None


async def canary(
    suite: PathLike | None, store: PathLike | None, options: Options, listener: Listener
) -> Rollout:
    async with open_suite(suite, store, listener) as found:
        assert isinstance(found.source, Path)
        loaded, workspace = load_suite(found.source, options.profile, with_targets=False), found.workspace
        if loaded.canary is None:
            raise SuiteError(
                "there is no plan. Add `canary: {candidate: new, control: old, limit: 3%}`", loaded.place
            )
        workspace.adopt(loaded.timeout, loaded.redact)
        workspace.redact_by_default()
        if options.act:
            confirm_usable(loaded.canary, workspace)
        checker = EventChecker(loaded, workspace)
        with Store(found.store, "create") as opened_store:
            return await _Watch(loaded, options, checker, opened_store, workspace).run()


class _Watch:
    def __init__(
        self, suite: Suite, options: Options, checker: EventChecker, store: Store, workspace: Workspace
    ) -> None:
        self._plan: CanaryPlan = suite.canary
        self._options, self._checker, self._store, self._workspace = (
            options,
            checker,
            store.rollouts,
            workspace,
        )
        self._key = suite.name, self._plan.candidate
        rules = [
            self._plan.candidate,
            self._plan.control,
            self._plan.limit,
            self._plan.checkpoint,
            self._plan.sample,
        ]
        self._stream = fingerprint(
            str(options.events.resolve()), rules, [check.entry() for check in suite.checks]
        )
        self._rollout = Rollout("", *self._key, self._plan.limit, datetime.now(UTC).isoformat())
        self._place: dict[str, Any] = {"stream": self._stream, "head": "", "events": 0, "stored": 0}
        if options.reset:
            self._store.note_rollback(*self._key, None)
        elif options.follow:  # rotated logs are gone, so only the stored counts can go on
            earlier = (pair for pair in self._store.latest(suite.name) if pair[1]["stream"] == self._stream)
            if (last := next(earlier, None)) and (options.watch or last[0].action != "promote"):
                self._rollout, self._place = last
                workspace.announce(
                    f"Going on with the rollout of {last[0].started[:16]}. --reset starts a new one."
                )
        self._afresh, self._tally = not self._rollout.id, Tally(self._plan, self._rollout)
        self._tally.rule.standing = self._place.get("standing", self._tally.rule.standing)
        self._fired = self._store.rollback(*self._key)
        self._recent: OrderedDict[str, tuple[Row, Outcome, bool]] = (
            OrderedDict()
        )  # and whether it was sampled
        self._failures: list[Any] = []
        self._others: dict[str, None] = {}
        self._tried = False
        self._has_versions = not self._afresh
        self._deadline = math.inf

    async def run(self) -> Rollout:
        names = Names({**CASE_NAMES, **ANSWER_NAMES, **MEASURE_NAMES, "version": ()}, self._plan.fields)
        batches = batches_in(self._options.events, names, follow=self._options.follow, warn=self._warn)
        try:
            async for batch in batches:
                await self._take(batch)
                if await self._is_over(batch):
                    break
        except asyncio.CancelledError:  # Ctrl-C ends a watch, and what it has seen is the answer
            if not self._options.follow:
                raise
            return self._concluded()
        self._save()
        return self._concluded()

    async def _take(self, batch: Batch) -> None:
        seen = self._place["events"] if batch.head == self._place["head"] else 0
        numbered = [
            (number, event) for number, event in enumerate(batch.events, batch.first) if number >= seen
        ]
        if not numbered:
            return
        self._rollout.id = self._rollout.id or fingerprint(self._stream, batch.head)
        requests = [(number, found) for number, event in numbered if (found := self._request(event))]
        share = self._plan.sample or 1
        sampled = [share == 1 or draw_of(as_text(row.get("id", number))) < share for number, row in requests]
        own = [index for index, (_, row) in enumerate(requests) if "version" in row]
        checked = dict(
            zip(
                own,
                await self._checker.check([requests[i][1] for i in own], [sampled[i] for i in own]),
                strict=True,
            )
        )
        for index, (number, row) in enumerate(requests):
            if index not in checked:
                await self._take_label(row, sampled=sampled[index])
                continue
            if self._is_later(batch.head, number):
                self._tally.count_later(row["version"])
            self._count(row, checked[index], sampled=sampled[index])
        self._place.update(head=batch.head, events=batch.first + len(batch.events))
        if self._options.follow or len(self._failures) > 500:
            self._save()

    def _request(self, event: Event) -> Row | None:
        """An event of either arm, or a label with no version. An unreadable line may be the candidate's."""
        if isinstance(event, SuiteError):
            self._warn(f"{event}. It counts as missing evidence for {self._plan.candidate}.")
            return Row({"version": self._plan.candidate, UNREADABLE: True}, event.place)
        if event.get("version") in (None, ""):
            event.pop("version", None)
            return event
        event["version"] = version = as_text(event["version"]).strip()
        event["version"] = next(
            (name for name in self._rollout.arms if name.casefold() == version.casefold()), version
        )
        if event["version"] not in self._rollout.arms and len(self._others) < _MOST_WARNINGS:
            self._others[version] = None
        return event if event["version"] in self._rollout.arms else None

    async def _take_label(self, label: Row, *, sampled: bool) -> None:
        earlier = self._recent.pop(as_text(label.get("id")), None)
        if earlier:
            earlier[0].update(label)
        (found,) = await self._checker.check([earlier[0] if earlier else label], [not earlier or earlier[2]])
        if earlier:
            self._count(earlier[0], found, was=earlier[1], sampled=earlier[2])
            return
        self._warn(
            "Some events have no `version` and match no recent request. Their failures count as "
            "missing evidence."
        )
        # It may be the candidate's. That is enough to withhold a promotion, but not to roll back.
        if _may_have_failed(label, found):
            missing = found._replace(outcome=Outcome.ERROR, blocker=None)
            self._tally.count(self._plan.candidate, missing, sampled=sampled)
        if found.blocker and not self._rollout.withheld:
            self._rollout.withheld = (
                f"the blocker {found.blocker} failed at {label.place}, on a request with no `version` that "
                f"may be the candidate's: {found.results[found.blocker].explained}"
            )

    def _count(self, row: Row, found: Checked, *, was: Outcome | None = None, sampled: bool = True) -> None:
        version, hide = row["version"], self._workspace.secrets.hide_in
        self._tally.count(version, found, was=was, sampled=sampled)
        self._tally.note_versions(version, row, found.trial.model)
        self._has_versions = True
        if row.get("id") is not None:
            self._remember(as_text(row["id"]), row, found.outcome, sampled)
        if found.outcome is Outcome.ERROR and sampled:
            if not any(warning.startswith("The first") for warning in self._rollout.warnings):
                self._warn(f"The first request without evidence is {row.place}: {_why(found, Outcome.ERROR)}")
        elif (
            found.outcome is Outcome.FAIL
            and version == self._plan.candidate
            and self._place["stored"] < _MOST_FAILURES
        ):
            self._place["stored"] += 1
            kept = {"place": row.place, "case": case_fields(row), "why": _why(found, Outcome.FAIL)}
            self._failures.append({**hide(kept), "trial": trial_row(found.trial, self._workspace.secrets)})

    def _remember(self, id_: str, row: Row, outcome: Outcome, sampled: bool) -> None:
        if id_ in self._recent and self._recent[id_][0]["version"] == row["version"]:
            self._warn(
                "Some requests share an id. Each was counted, so copies in the log would overstate the "
                "evidence."
            )
        self._recent[id_] = row, outcome, sampled
        if len(self._recent) > _MOST_AWAITED:
            self._recent.popitem(last=False)

    def _is_later(self, head: str, number: int) -> bool:
        """Events that were logged before the rollback ran say nothing of it."""
        if self._fired is None:
            return self._rollout.action == "rollback" and not self._options.act
        mark = self._fired.get("mark")
        return mark is not None and (head != mark[0] or number >= mark[1])

    async def _is_over(self, batch: Batch) -> bool:
        rollout, options = self._rollout, self._options
        if self._fired and rollout.action != "rollback" and batch.at_end:
            rollout.action, rollout.after = "rollback", self._fired["after"]
            rollout.reason = (
                f"{self._fired['reason']}. That was earlier; for a new rollout under this name, add --reset"
            )
        if rollout.action != "rollback":
            return batch.at_end and self._tally.action == "promote" and not options.watch
        if not self._tried:
            self._tried = True
            await self._act()
            self._deadline = time.monotonic() + self._plan.confirm_within
            return False  # more may have been logged while it ran
        if batch.at_end and self._fired and "mark" not in self._fired:
            self._fired["mark"] = batch.head, batch.first + len(batch.events)
            self._store.note_rollback(*self._key, self._fired)
        return batch.at_end and (
            not self._fired or bool(rollout.switched) or time.monotonic() > self._deadline
        )

    async def _act(self) -> None:
        plan, rollout, workspace = self._plan, self._rollout, self._workspace
        rollout.reason = workspace.secrets.hide(rollout.reason)
        about = {
            "status": "started",
            "after": rollout.after,
            "reason": rollout.reason,
            "made": datetime.now(UTC).isoformat(),
        }
        rollout.rollback = "not run"
        if self._options.act and self._store.claim_rollback(*self._key, about):
            workspace.announce(f"Rolling back {plan.candidate}: {rollout.reason}.")
            rollout.rollback, problem = await roll_back(plan, rollout, workspace)
            for wait in _WAITS_TO_RETRY if self._options.follow else ():
                if rollout.rollback == "failed":
                    await asyncio.sleep(wait)
                    rollout.rollback, problem = await roll_back(plan, rollout, workspace)
            self._fired = None if rollout.rollback == "failed" else {**about, "status": rollout.rollback}
            self._store.note_rollback(*self._key, self._fired)
            if problem:
                rollout.warnings.insert(0, f"The rollback did not succeed: {problem}")
        elif fired := self._store.rollback(*self._key):
            self._fired, rollout.rollback = fired, fired["status"]
        if self._options.act and (not self._fired or "mark" not in self._fired):
            suspend_grants(
                workspace, lambda grant: grant.target != plan.control, f"{plan.candidate} was rolled back"
            )

    def _warn(self, warning: str) -> None:
        if warning not in self._rollout.warnings and len(self._rollout.warnings) < _MOST_WARNINGS:
            self._rollout.warnings.append(warning)

    def _hidden(self) -> Rollout:
        rollout, hide = self._rollout, self._workspace.secrets.hide_in
        undecided = (
            f"the evidence does not yet show its failures to be over or under {percent(rollout.limit)}"
        )
        reason = (rollout.withheld or undecided) if self._tally.action == "continue" else rollout.reason
        arms = {
            name: dataclasses.replace(arm, versions=hide(arm.versions)) for name, arm in rollout.arms.items()
        }
        return dataclasses.replace(
            rollout,
            action=self._tally.action,
            arms=arms,
            reason=hide(reason),
            withheld=hide(rollout.withheld),
            warnings=hide(rollout.warnings),
        )

    def _save(self) -> None:
        if self._rollout.id:
            self._place["standing"] = self._tally.rule.standing
            self._store.save(self._hidden(), self._place, self._failures, afresh=self._afresh)
            self._failures, self._afresh = [], False

    def _concluded(self) -> Rollout:
        if self._fired and "mark" not in self._fired:
            self._store.note_rollback(
                *self._key, {**self._fired, "mark": [self._place["head"], self._place["events"]]}
            )
        if self._place["events"] and not self._others and not self._has_versions:
            raise SuiteError(
                "no event has a `version`. Name its field: `canary: {fields: {version: …}}`",
                shown(self._options.events),
            )
        if self._others:
            self._warn(f"Events of other versions were left out: {listed(list(self._others))}.")
        for warning in self._checker.warnings:
            self._warn(warning)
        return self._hidden()


def _may_have_failed(row: Row, found: Checked) -> bool:
    """Whether a row with no version failed, or is a request that got no answer.

    A label that passes, or a line that is no request, lacks an answer too and counts for nothing.
    """
    if found.outcome is Outcome.FAIL or row.get("error"):
        return True
    if found.outcome is Outcome.PASS or Evidence.OUTPUT in found.trial.captured:
        return False
    passes_a_check = any(result.outcome is Outcome.PASS for result in found.results.values())
    return "input" in row or ("id" in row and not passes_a_check)


def _why(found: Checked, outcome: Outcome) -> str:
    wanted = (outcome,) if outcome is Outcome.FAIL else (outcome, Outcome.UNCERTAIN)
    reasons = (
        f"{name}: {result.explained}" for name, result in found.results.items() if result.outcome in wanted
    )
    return next(reasons, found.trial.problem or "the budget for judging is spent")
