"""Counts checked requests in their order, and decides."""

import math
from collections.abc import Mapping
from typing import Any

from nofluke.core.canary import Action, Arm, CanaryPlan, Rollout
from nofluke.core.trial import Outcome
from nofluke.core.units import percent
from nofluke.core.values import as_text, shorten
from nofluke.features.canary.event_checker import Checked
from nofluke.stats.canary import Rule

_MOST_POINTS = 200
_MOST_VERSIONS = 20
_FEWEST_TO_CONFIRM = 20
_DOUBT = 0.01  # the chance that so many requests would miss a candidate that still has its share


class Tally:
    def __init__(self, plan: CanaryPlan, rollout: Rollout) -> None:
        self._plan, self.rollout, self.rule = plan, rollout, Rule(plan.limit, plan.checkpoint)
        for name in filter(None, (plan.candidate, plan.control)):
            rollout.arms.setdefault(name, Arm())
        self._own = rollout.arms[plan.candidate]
        self.streak = 0  # later requests in a row that missed the candidate
        self.share = 0.5

    def count(
        self, version: str, found: Checked, *, was: Outcome | None = None, sampled: bool = True
    ) -> None:
        """With `was`, a late label has changed a request that is counted already."""
        late = was is not None
        arm, failed = self.rollout.arms[version], found.outcome is Outcome.FAIL
        if sampled:
            arm.requests, arm.failed = arm.requests + (not late), arm.failed + failed - (was is Outcome.FAIL)
            arm.errors += (found.outcome is Outcome.ERROR) - (was is Outcome.ERROR)
        if arm is self._own:
            self._decide(found, sampled=sampled, late=late)
            if sampled and not late:
                self._plot()

    def _decide(self, found: Checked, *, sampled: bool, late: bool) -> None:
        rollout, arm, plan = self.rollout, self._own, self._plan
        if rollout.action == "rollback":
            return
        if found.blocker:
            self._settle(
                "rollback", f"the blocker {found.blocker} failed: {found.results[found.blocker].explained}"
            )
        elif sampled and rollout.action == "promote":
            if found.outcome is not Outcome.ERROR and self.rule.raises_alarm(
                failed=found.outcome is Outcome.FAIL
            ):
                self._settle(
                    "rollback", f"since its promotion, failures have risen above {percent(plan.limit)}"
                )
        elif sampled:
            rollout.after = arm.requests
            if (action := self.rule.decide(arm.requests, arm.failed, arm.errors, late=late)) != "continue":
                how = "at the checkpoint" if plan.checkpoint else "by the sequential rule"
                side = "over" if action == "rollback" else "under"
                self._settle(
                    action,
                    f"{arm.failed:,} of {arm.requests:,} failed, which is {side} {percent(plan.limit)} {how}",
                )

    @property
    def action(self) -> Action:
        """A promotion is withheld while later requests contradict it, or a blocker may have failed."""
        is_over = self._own.failed + self._own.errors > self._plan.limit * self._own.requests
        is_withheld = is_over or bool(self.rollout.withheld)
        return "continue" if is_withheld and self.rollout.action == "promote" else self.rollout.action

    def _settle(self, action: Action, reason: str) -> None:
        self.rollout.action, self.rollout.reason, self.rollout.after = action, reason, self._own.requests
        self.share = self._own.requests / max(1, sum(arm.requests for arm in self.rollout.arms.values()))

    def _plot(self) -> None:
        points, arm = self.rollout.progress, self._own
        if not points or arm.requests - points[-1][0] > arm.requests // _MOST_POINTS:
            points.append((arm.requests, arm.failed, arm.errors))
            if len(points) > 2 * _MOST_POINTS:
                del points[1::2]

    def note_versions(self, version: str, row: Mapping[str, Any], model: str | None) -> None:
        known = self.rollout.arms[version].versions
        for name, value in (("model", model), *row.items()):
            if value not in (None, "") and (
                name == "model" or (name != "version" and name.lower().endswith("version"))
            ):
                seen = known.setdefault(name, []) if len(known) < _MOST_VERSIONS else known.get(name, [])
                if len(seen) < _MOST_VERSIONS and (text := shorten(as_text(value), 100)) not in seen:
                    seen.append(text)

    def count_later(self, version: str) -> None:
        """A request that came after the rollback. Stragglers are forgiven once enough others follow."""
        rollout, reached = self.rollout, version == self._plan.candidate
        rollout.later_requests, rollout.later_to_candidate = (
            rollout.later_requests + 1,
            rollout.later_to_candidate + reached,
        )
        self.streak = 0 if reached else self.streak + 1
        enough = max(_FEWEST_TO_CONFIRM, math.log(_DOUBT) / math.log(1 - min(0.5, max(0.001, self.share))))
        rollout.switched = True if self.streak >= enough else False if rollout.later_to_candidate else None
