"""Counts checked requests in their order, and decides after each one.

A rollout begins as `continue`. The rule in `stats/canary.py` moves it to `promote` or `rollback`. A promotion
can still turn into a rollback, if failures rise afterwards. A rollback is final, and one failed blocker is
enough for it. Only the candidate's requests decide: the control's are counted for the report.
"""

import math
from collections.abc import Mapping
from typing import Any

from nofluke.core.canary import Action, CanaryPlan
from nofluke.core.trial import Outcome
from nofluke.core.units import percent
from nofluke.core.values import as_text, shorten
from nofluke.features.canary.request_checker import CheckedRequest
from nofluke.features.canary.result import Arm, Rollout
from nofluke.stats.canary import Rule

_CHART_POINTS = 200
_MOST_VERSIONS = 20  # both of fields, and of each field's values
_LONGEST_VERSION = 100

# For confirming that traffic has switched.
_FEWEST_TO_CONFIRM = 20
_CHANCE_OF_FALSE_SWITCH = 0.01  # that so many requests would miss a candidate which still has its share
_SMALLEST_SHARE, _LARGEST_SHARE = 0.001, 0.5


class Tally:
    """Keeps a rollout's counts and its decision up to date."""

    def __init__(self, plan: CanaryPlan, rollout: Rollout) -> None:
        self._plan, self._rollout = plan, rollout
        self.rule = Rule(plan.limit, plan.checkpoint)
        self._candidate = rollout.arms.setdefault(plan.candidate, Arm())
        if plan.control:
            rollout.arms.setdefault(plan.control, Arm())
        self._candidates_share = _LARGEST_SHARE  # of all requests, when it was decided
        self._missed_in_a_row = 0  # requests since the rollback that did not reach the candidate

    @property
    def action(self) -> Action:
        """The answer to give. A promotion is withheld while later requests speak against it."""
        rollout, arm = self._rollout, self._candidate
        may_be_over_limit = arm.failed + arm.errors > self._plan.limit * arm.requests
        if rollout.action == "promote" and (may_be_over_limit or rollout.withheld):
            return "continue"
        return rollout.action

    def count(
        self, version: str, checked: CheckedRequest, *, is_sampled: bool, replaces: Outcome | None = None
    ) -> None:
        """Counts a request. If a late label changed one that is counted, `replaces` is its old outcome."""
        arm, is_new = self._rollout.arms[version], replaces is None
        if is_sampled:
            if is_new:
                arm.requests += 1
            else:
                _add_outcome(arm, replaces, -1)
            _add_outcome(arm, checked.outcome, 1)
        if arm is not self._candidate:
            return
        if self._rollout.action != "rollback":
            self._decide(checked, is_sampled=is_sampled, is_late_label=not is_new)
        if is_sampled and is_new:
            self._add_chart_point()

    def _decide(self, checked: CheckedRequest, *, is_sampled: bool, is_late_label: bool) -> None:
        if checked.blocker:  # whether or not the request is in the sample
            why = checked.results[checked.blocker].explained
            self._settle("rollback", f"the blocker {checked.blocker} failed: {why}")
        elif is_sampled and self._rollout.action == "promote":
            self._watch_after_promotion(checked.outcome)
        elif is_sampled:
            self._apply_rule(is_late_label=is_late_label)

    def _watch_after_promotion(self, outcome: Outcome) -> None:
        if outcome is not Outcome.ERROR and self.rule.raises_alarm(failed=outcome is Outcome.FAIL):
            limit = percent(self._plan.limit)
            self._settle("rollback", f"since its promotion, failures have risen above {limit}")

    def _apply_rule(self, *, is_late_label: bool) -> None:
        arm, plan = self._candidate, self._plan
        self._rollout.after = arm.requests
        action = self.rule.decide(arm.requests, arm.failed, arm.errors, late=is_late_label)
        if action == "continue":
            return
        side = "over" if action == "rollback" else "under"
        how = "at the checkpoint" if plan.checkpoint else "by the sequential rule"
        self._settle(
            action, f"{arm.failed:,} of {arm.requests:,} failed, which is {side} {percent(plan.limit)} {how}"
        )

    def _settle(self, action: Action, reason: str) -> None:
        rollout = self._rollout
        rollout.action, rollout.reason, rollout.after = action, reason, self._candidate.requests
        all_requests = sum(arm.requests for arm in rollout.arms.values())
        self._candidates_share = self._candidate.requests / max(1, all_requests)

    def _add_chart_point(self) -> None:
        """Adds a point if one is due. They thin out as the count grows, so that only a few hundred stay."""
        points, arm = self._rollout.progress, self._candidate
        if points:
            requests_at_last_point, _, _ = points[-1]
            if arm.requests - requests_at_last_point <= arm.requests // _CHART_POINTS:
                return
        points.append((arm.requests, arm.failed, arm.errors))
        if len(points) > 2 * _CHART_POINTS:
            del points[1::2]

    def note_versions(self, version: str, row: Mapping[str, Any], model: str | None) -> None:
        """Notes what an arm is made of: the request's model, and its fields such as `prompt_version`."""
        values_by_field = self._rollout.arms[version].versions
        for field, value in (("model", model), *row.items()):
            is_version = field == "model" or (field != "version" and field.lower().endswith("version"))
            if not is_version or value in (None, ""):
                continue
            if field not in values_by_field and len(values_by_field) >= _MOST_VERSIONS:
                continue
            values = values_by_field.setdefault(field, [])
            text = shorten(as_text(value), _LONGEST_VERSION)
            if text not in values and len(values) < _MOST_VERSIONS:
                values.append(text)

    def count_after_rollback(self, version: str) -> None:
        """Counts a request towards showing that traffic has left the candidate, or that it has not."""
        rollout = self._rollout
        rollout.later_requests += 1
        if version == self._plan.candidate:
            rollout.later_to_candidate += 1
            self._missed_in_a_row = 0
        else:
            self._missed_in_a_row += 1
        # A few requests that were already on their way are forgiven, once enough others follow them.
        if self._missed_in_a_row >= self._misses_to_confirm():
            rollout.switched = True
        elif rollout.later_to_candidate:
            rollout.switched = False
        else:
            rollout.switched = None

    def _misses_to_confirm(self) -> float:
        """How many requests in a row must miss the candidate. The smaller its share was, the more."""
        share = min(_LARGEST_SHARE, max(_SMALLEST_SHARE, self._candidates_share))
        return max(_FEWEST_TO_CONFIRM, math.log(_CHANCE_OF_FALSE_SWITCH) / math.log(1 - share))


def _add_outcome(arm: Arm, outcome: Outcome | None, change: int) -> None:
    if outcome is Outcome.FAIL:
        arm.failed += change
    elif outcome is Outcome.ERROR:
        arm.errors += change
