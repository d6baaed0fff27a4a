"""Where new cases come from: a typed input, a stored run, or a canary's failed requests."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.run import CaseRecord, Run
from nofluke.core.trial import Outcome
from nofluke.engine.history.stored_runs import case_named, intended_suite
from nofluke.features.cases.request import AddRequest
from nofluke.store.location import Location
from nofluke.store.store import Store


class OfferedCase(NamedTuple):
    """A case that may be added, unless the suite has it already."""

    values: Mapping[str, Any]
    origin: str  # where it came from, in words, for the case's `origin` field


def offered_cases(request: AddRequest, location: Location, suite_file: Path) -> Iterator[OfferedCase]:
    """The cases from the source that the request names."""
    if request.input is not None:
        yield OfferedCase({"input": request.input}, f"typed in on {datetime.now(UTC):%Y-%m-%d}")
        return
    with Store(location) as store:
        # A shared database holds other people's suites too, so there it keeps to this one.
        suite_name = intended_suite(suite_file if location.url else None, store)
        if request.canary:
            yield from _from_canary(store, request.rollout, suite_name)
            return
        run = store.run(request.run, suite_name)
        cases = [case_named(run, request.case)] if request.case else _failed_cases(store, run)
        for case in cases:
            # A held-back case stays held back, or adding it would hand it over for tuning.
            yield OfferedCase({**case.values, "holdout": case.holdout}, f"run {run.id}, case {case.label}")


def _from_canary(store: Store, rollout_id: str | None, suite_name: str | None) -> Iterator[OfferedCase]:
    newest_first = [stored.rollout for stored in store.rollouts.latest(None if rollout_id else suite_name)]
    rollout = next((rollout for rollout in newest_first if rollout_id in (None, rollout["id"])), None)
    if rollout is None:
        raise SuiteError("no canary has run here. Start with `nofluke canary --events FILE`")
    for failure in store.rollouts.failures(rollout["id"]):
        request = failure["case"].get("id", failure["place"])  # or else its place in the events file
        origin = f"canary {rollout['id']} of {rollout['candidate']}, request {request}"
        yield OfferedCase(failure["case"], origin)


def _failed_cases(store: Store, run: Run) -> list[CaseRecord]:
    """The cases where a candidate failed a trial. The verdicts of a judge without a licence count here."""
    checks = {case.id: [check.name for check in case.checks] for case in run.cases}
    failed_ids = {
        slot.case
        for slot, trial in store.ledger(run).observations.items()
        if slot.target != run.baseline and trial.as_shown().outcome(checks[slot.case]) is Outcome.FAIL
    }
    return [case for case in run.cases if case.id in failed_ids]
