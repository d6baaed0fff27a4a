"""Sorts out what each event of the log is, has it checked, and hands it to the tally.

An event with a `version` is a request to that arm. An event without one is meant to be a *late label*: it has
the id of an earlier request, and brings what was not known then, such as whether the customer was helped.
That request is checked again with the label's fields, and its new outcome replaces the old.

What belongs to no known arm, such as an unreadable line, may have been a failure of the candidate's. It
counts as the candidate's missing evidence, which can withhold a promotion but never cause a rollback.
"""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from nofluke.core.canary import CanaryPlan
from nofluke.core.errors import SuiteError
from nofluke.core.secrets import Secrets
from nofluke.core.trial import Evidence, Outcome
from nofluke.core.values import as_text
from nofluke.features.canary.open_log import Event
from nofluke.features.canary.request_checker import (
    UNREADABLE,
    CheckedRequest,
    Request,
    RequestChecker,
    case_fields,
)
from nofluke.features.canary.result import Rollout
from nofluke.features.canary.tally import Tally
from nofluke.readers.answers import draw_of
from nofluke.readers.names import Row
from nofluke.store.codec import trial_row

_MOST_FAILURES_KEPT = 10_000  # for each rollout
_MOST_AWAITING_LABELS = 20_000
_MOST_OTHER_VERSIONS_NAMED = 10
_FIRST_WITHOUT_EVIDENCE = "The first request without evidence is"


class _CountedRequest(NamedTuple):
    request: Request
    outcome: Outcome


class EventCounter:
    """Takes events in their order, and keeps the candidate's failures for the store."""

    def __init__(
        self,
        plan: CanaryPlan,
        rollout: Rollout,
        tally: Tally,
        checker: RequestChecker,
        secrets: Secrets,
        failures_kept: int,
    ) -> None:
        """`failures_kept` is how many the store holds from an earlier watch of this rollout."""
        self._plan, self._rollout, self._tally = plan, rollout, tally
        self._checker, self._secrets = checker, secrets
        self._awaiting_labels: OrderedDict[str, _CountedRequest] = OrderedDict()  # by id, oldest first
        self.failures_kept = failures_kept
        self.unsaved_failures: list[dict[str, Any]] = []
        self.other_versions: list[str] = []  # those that are neither the candidate nor the control
        self.has_counted_any = False

    async def count(self, events: Mapping[int, Event], is_after_rollback: Callable[[int], bool]) -> None:
        """Counts some events, which are given by their numbers in the file."""
        requests = {}
        for number, event in events.items():
            if row := self._row_of(event):
                requests[number] = Request(row, self._is_sampled(row, number))
        # Requests are checked together, for speed. A label must wait until those before it are counted.
        with_version = {number: request for number, request in requests.items() if "version" in request.row}
        checked = dict(zip(with_version, await self._checker.check(list(with_version.values())), strict=True))
        for number, request in requests.items():
            if number not in checked:
                await self._count_label(request)
                continue
            if is_after_rollback(number):
                self._tally.count_after_rollback(request.row["version"])
            self._count_request(request, checked[number])

    def _row_of(self, event: Event) -> Row | None:
        """The event with its `version` spelt as the plan's, or with none. None if it is another version's."""
        if isinstance(event, SuiteError):
            self._rollout.warn(f"{event}. It counts as missing evidence for {self._plan.candidate}.")
            return Row({"version": self._plan.candidate, UNREADABLE: True}, event.place)
        if event.get("version") in (None, ""):
            event.pop("version", None)
            return event
        version = as_text(event["version"]).strip()
        for name in self._rollout.arms:
            if name.casefold() == version.casefold():
                event["version"] = name
                return event
        if version not in self.other_versions and len(self.other_versions) < _MOST_OTHER_VERSIONS_NAMED:
            self.other_versions.append(version)
        return None

    def _is_sampled(self, row: Row, number: int) -> bool:
        """Whether a request is in the sample. A hash of its id decides, so every reading of a log agrees."""
        share = self._plan.sample or 1
        return share == 1 or draw_of(as_text(row.get("id", number))) < share

    async def _count_label(self, label: Request) -> None:
        earlier = self._awaiting_labels.pop(as_text(label.row.get("id")), None)
        if earlier is None:
            await self._count_unmatched(label)
            return
        earlier.request.row.update(label.row)
        (checked,) = await self._checker.check([earlier.request])
        self._count_request(earlier.request, checked, replaces=earlier.outcome)

    async def _count_unmatched(self, event: Request) -> None:
        """Counts a row with no version that is the label of no known request."""
        # Judges read it even if it is not in the sample.
        (checked,) = await self._checker.check([event._replace(is_sampled=True)])
        self._rollout.warn(
            "Some events have no `version` and match no recent request. Their failures count as "
            "missing evidence."
        )
        if _may_have_failed(event.row, checked):
            as_missing = checked._replace(outcome=Outcome.ERROR, blocker=None)
            self._tally.count(self._plan.candidate, as_missing, is_sampled=event.is_sampled)
        if checked.blocker and not self._rollout.withheld:
            self._rollout.withheld = (
                f"the blocker {checked.blocker} failed at {event.row.place}, on a request with no `version` "
                f"that may be the candidate's: {checked.results[checked.blocker].explained}"
            )

    def _count_request(
        self, request: Request, checked: CheckedRequest, *, replaces: Outcome | None = None
    ) -> None:
        row, version = request.row, request.row["version"]
        self._tally.count(version, checked, is_sampled=request.is_sampled, replaces=replaces)
        self._tally.note_versions(version, row, checked.trial.model)
        self.has_counted_any = True
        if row.get("id") is not None:
            self._await_label(as_text(row["id"]), _CountedRequest(request, checked.outcome))
        if checked.outcome is Outcome.ERROR and request.is_sampled:
            self._warn_of_missing_evidence(row, checked)
        elif checked.outcome is Outcome.FAIL and version == self._plan.candidate:
            self._keep_failure(row, checked)

    def _await_label(self, request_id: str, counted: _CountedRequest) -> None:
        same_id = self._awaiting_labels.get(request_id)
        if same_id and same_id.request.row["version"] == counted.request.row["version"]:
            self._rollout.warn(
                "Some requests share an id. Each was counted, so copies in the log would overstate the "
                "evidence."
            )
        self._awaiting_labels[request_id] = counted
        if len(self._awaiting_labels) > _MOST_AWAITING_LABELS:
            self._awaiting_labels.popitem(last=False)

    def _warn_of_missing_evidence(self, row: Row, checked: CheckedRequest) -> None:
        # The warnings are searched because they are all that is left of an earlier watch of this rollout.
        if not any(warning.startswith(_FIRST_WITHOUT_EVIDENCE) for warning in self._rollout.warnings):
            why = _first_reason(checked, Outcome.ERROR, Outcome.UNCERTAIN)
            self._rollout.warn(f"{_FIRST_WITHOUT_EVIDENCE} {row.place}: {why}")

    def _keep_failure(self, row: Row, checked: CheckedRequest) -> None:
        """Keeps a failed request, for the viewer and for `nofluke cases add --canary`."""
        if self.failures_kept >= _MOST_FAILURES_KEPT:
            return
        self.failures_kept += 1
        about = {"place": row.place, "case": case_fields(row), "why": _first_reason(checked, Outcome.FAIL)}
        trial = trial_row(checked.trial, self._secrets)
        self.unsaved_failures.append({**self._secrets.hide_in(about), "trial": trial})


def _may_have_failed(row: Row, checked: CheckedRequest) -> bool:
    """Whether a row with no version failed, or is a request that got no answer.

    A label that passes, or a line that is no request, lacks an answer too and counts for nothing.
    """
    if checked.outcome is Outcome.FAIL or row.get("error"):
        return True
    if checked.outcome is Outcome.PASS or Evidence.OUTPUT in checked.trial.captured:
        return False
    passes_a_check = any(result.outcome is Outcome.PASS for result in checked.results.values())
    return "input" in row or ("id" in row and not passes_a_check)


def _first_reason(checked: CheckedRequest, *outcomes: Outcome) -> str:
    """The reason of the first check with one of these outcomes, or else why there is no such check."""
    for name, result in checked.results.items():
        if result.outcome in outcomes:
            return f"{name}: {result.explained}"
    return checked.trial.problem or "the budget for judging is spent"
