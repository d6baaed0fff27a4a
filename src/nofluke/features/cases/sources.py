"""Where new cases come from: a typed input, a stored run, or a canary's failed requests."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.files import File, files_in
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.run import CaseRecord, Run
from nofluke.core.trial import Evidence, Outcome, Trial
from nofluke.core.values import loose, shorten
from nofluke.engine.history.stored_runs import case_named, intended_suite
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.report.examples import example_of
from nofluke.engine.request import PathLike
from nofluke.features.cases.request import AddRequest
from nofluke.features.cases.result import CaseFailure
from nofluke.features.cases.source_suite import SourceSuite
from nofluke.readers.environment import dotenv_applied
from nofluke.readers.names import ANSWER_NAMES
from nofluke.store.rollouts import trial_of_failure
from nofluke.store.store import Store
from nofluke.suitefile.load import find_suite

_OTHER_NAMES_OF_OUTPUT = {loose(name) for name in ANSWER_NAMES["output"]}
_LONGEST_OUTPUT = 500  # characters that a preview quotes


class OfferedCase(NamedTuple):
    """A case that may be added, unless the suite has it already."""

    values: Mapping[str, Any]
    origin: str  # where it came from, in words, for the case's `origin` field
    held_back_as: str | None = None  # its label, if its run held it back
    failure: CaseFailure | None = None
    files: Sequence[File] = ()  # `values` holds only their descriptions


class Offer(NamedTuple):
    """The cases that a request names, and what the store knows of the suite that they came from."""

    cases: list[OfferedCase]
    source: SourceSuite | None  # None for a typed input
    why_empty: str | None = None  # a sentence, if there are no cases


def offer_for(request: AddRequest, suite: PathLike | None, store: PathLike | None) -> Offer:
    """The cases from the source that the request names. `suite` and `store` say where the store is."""
    sources = [request.input is not None, bool(request.run or request.case), request.canary]
    if sources.count(True) != 1:
        raise SuiteError(
            "give an input, --run for a run's failures, --case for one of its trials, or --canary"
        )
    if request.input is not None:
        typed = OfferedCase({"input": request.input}, f"typed in on {datetime.now(UTC):%Y-%m-%d}")
        return Offer([typed], None)
    location = store_location(suite, store)
    folder = find_suite(Path(suite)).parent if suite else Path()
    # The .env file may hold the database's password.
    with dotenv_applied(folder), Store(location) as open_store:
        suite_name = None
        is_named_by_id = request.rollout or request.run not in (None, "latest", "previous")
        if not is_named_by_id:
            # A shared database holds other people's suites too, so there it keeps to this one.
            suite_name = intended_suite(suite if location.url else None, open_store)
        if request.canary:
            return _from_canary(open_store, request.rollout, suite_name)
        return _from_run(open_store, open_store.run(request.run, suite_name), request.case)


def _from_run(store: Store, run: Run, case_name: str | None) -> Offer:
    ledger = store.ledger(run)
    failed = _failed_trials(run, ledger)
    cases = [case_named(run, case_name)] if case_name else [case for case in run.cases if case.id in failed]
    offered = [
        OfferedCase(
            case.values,
            f"run {run.id}, case {case.label}",
            case.label if case.holdout else None,
            _failure_in_run(store, run, case, failed.get(case.id)),
            list(files_in(case.files)),
        )
        for case in cases
    ]
    source = SourceSuite(
        of=f"run {run.id}",
        name=run.suite,
        path=run.flags.suite,
        store=store.database.location,
        had_default_path=run.flags.suite is None,
    )
    return Offer(offered, source, None if offered else _why_no_failures(run, ledger))


def _why_no_failures(run: Run, ledger: Ledger) -> str:
    if any(Outcome.FAIL in trial.as_shown().outcomes.values() for trial in ledger.varied.values()):
        return (
            f"In run {run.id}, only trials under a variation failed, and their cases passed as written. "
            "To keep a varied input, add it as text: nofluke cases add INPUT"
        )
    tested = "no candidate's trial" if run.baseline else "no trial"
    return f"In run {run.id}, {tested} failed."


def _from_canary(store: Store, rollout_id: str | None, suite_name: str | None) -> Offer:
    newest_first = store.rollouts.latest(suite_name)
    stored = next((stored for stored in newest_first if rollout_id in (None, stored.rollout["id"])), None)
    if stored is None:
        raise SuiteError("no canary has run here. Start with `nofluke canary --events FILE`")
    rollout = stored.rollout
    offered = []
    for failure in store.rollouts.failures(rollout["id"]):
        request = failure["case"].get("id", failure["place"])  # or else its place in the events file
        origin = f"canary {rollout['id']} of {rollout['candidate']}, request {request}"
        trial = trial_of_failure(failure)
        what_failed = CaseFailure(_quoted_output(trial), failure["why"])
        offered.append(OfferedCase(_without_output(failure["case"], trial), origin, failure=what_failed))
    source = SourceSuite(
        of=f"the rollout of {rollout['candidate']}",
        name=rollout["suite"],
        path=stored.place.get("suite_file"),
        store=store.database.location,
    )
    return Offer(offered, source, None if offered else "The canary has no failed request.")


def _quoted_output(trial: Trial | None) -> str | None:
    if trial is None or Evidence.OUTPUT not in trial.captured:
        return None
    return shorten(trial.text, _LONGEST_OUTPUT)


def _without_output(fields: Mapping[str, Any], trial: Trial | None) -> dict[str, Any]:
    """A failed request's fields, less the copy of its output under the log's own name, such as `answer`.

    The suite's cases may keep the right answer under that very name.
    """
    outputs = (trial.output, trial.raw) if trial else ()
    copies = {name for name in fields if loose(name) in _OTHER_NAMES_OF_OUTPUT and fields[name] in outputs}
    return {name: value for name, value in fields.items() if name not in copies}


def _failed_trials(run: Run, ledger: Ledger) -> dict[str, Observation]:
    """A candidate's failed trial for each case that has one. A judge without a licence counts here."""
    checks = {case.id: [check.name for check in case.checks] for case in run.cases}
    trials = (trial.as_shown() for trial in ledger.observations.values())
    return {
        trial.slot.case: trial
        for trial in trials
        if trial.slot.target != run.baseline and trial.outcome(checks[trial.slot.case]) is Outcome.FAIL
    }


def _failure_in_run(
    store: Store, run: Run, case: CaseRecord, trial: Observation | None
) -> CaseFailure | None:
    if trial is None or case.holdout:
        return None
    check = next((name for name, outcome in trial.outcomes.items() if outcome is Outcome.FAIL), None)
    example = example_of(case, trial, check, lambda number: store.checked_trial(run, number))
    return CaseFailure(example.output, f"{check}: {example.reason}" if check else example.reason)
