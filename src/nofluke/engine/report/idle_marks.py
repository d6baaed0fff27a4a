"""Marked tools that never ran.

A Python target's searches and tool calls are seen only where its functions are marked with `@nofluke.tool`.
In one trial, a marked retriever that is not called means that nothing was retrieved. If none is called in a
whole run, the target may just as well retrieve by a route that is not marked. So this is judged once the run
has ended, and kept with its ending.

Checks that forbid a document cannot pass in such a run: their passes are void. Checks that forbid a call can,
with a note, since the right outcome for a dangerous tool is that it never runs.
"""

import dataclasses
from collections.abc import Iterator, Mapping

from nofluke.core.ledger import Ledger, Observation
from nofluke.core.run import Run
from nofluke.core.run_end import IdleMarks, RunEnd
from nofluke.core.target import class_of_kind
from nofluke.core.trial import Evidence, Outcome, Result, Status, Trial
from nofluke.core.units import listed
from nofluke.engine.report.examples import ReadEvidence
from nofluke.runner.ready_case import ReadyCase
from nofluke.store.store import Store

_UNWATCHED = "no marked retriever ran in any trial, so nothing shows that retrieval was watched"
_VOID_PASS = Result(Outcome.UNCERTAIN, _UNWATCHED, code="retrieval_not_watched")
_READ_AT_ONCE = 50


def find_idle_marks(
    run: Run, cases: Mapping[str, ReadyCase], ledger: Ledger, store: Store
) -> dict[str, IdleMarks]:
    """The checks that passed only for want of any search or call, by target."""
    document_checks = _checks_that_pass_without(Evidence.RETRIEVED, cases)
    call_checks = _checks_that_pass_without(Evidence.TOOL_CALLS, cases)
    idle_marks = {}
    for target in run.targets:
        # Only the user's function can work round its marks. A model has only the tools that it is given.
        if not class_of_kind(target.kind).is_users_function:
            continue
        observations = [trial for slot, trial in ledger.observations.items() if slot.target == target.name]
        passed = {
            name
            for trial in observations
            for name, outcome in trial.outcomes.items()
            if outcome is Outcome.PASS
        }
        trials = _read_trials(run, observations, store)
        marks = _still_in_doubt(document_checks & passed, call_checks & passed, trials)
        if marks.void or marks.unproven:
            idle_marks[target.name] = marks
    return idle_marks


def _checks_that_pass_without(evidence: Evidence, cases: Mapping[str, ReadyCase]) -> set[str]:
    """The checks that pass where this evidence is empty, and the weighted scores that are made of them."""
    names: set[str] = set()
    for case in cases.values():
        for name, check in case.checks.items():  # a score comes after its parts
            forbids_some = check.forbids and evidence in check.needs
            if forbids_some or not names.isdisjoint(check.parts):
                names.add(name)
    return names


def _still_in_doubt(document_checks: set[str], call_checks: set[str], trials: Iterator[Trial]) -> IdleMarks:
    """Reads trials only for as long as some check is in doubt. One search, or one call, is proof enough."""
    while document_checks or call_checks:
        trial = next(trials, None)
        if trial is None:
            break
        if Evidence.SEARCH in trial.captured or trial.retrieved or trial.discarded:
            document_checks = set()
        if trial.tool_calls or _reports_its_calls(trial):
            call_checks = set()
    return IdleMarks(void=sorted(document_checks), unproven=sorted(call_checks))


def _read_trials(run: Run, observations: list[Observation], store: Store) -> Iterator[Trial]:
    numbers = [observation.number for observation in observations]
    for start in range(0, len(numbers), _READ_AT_ONCE):
        for checked in store.checked_trials(run.id, numbers[start : start + _READ_AT_ONCE]).values():
            yield checked.trial


def _reports_its_calls(trial: Trial) -> bool:
    """Whether the target listed its calls itself, so that an empty list does not depend on marks."""
    return trial.status is Status.ANSWERED and Evidence.TOOL_CALLS in trial.captured and trial.watched is None


def _void_checks(run: Run, end: RunEnd) -> dict[str, list[str]]:
    """The checks with void passes, by candidate. A baseline's passes stay: they only count against those."""
    void = {
        target.name: marks.void
        for target in run.candidates
        if (marks := end.idle_marks.get(target.name)) and marks.void
    }
    return void | {name: void[target] for name, target in run.derived_targets.items() if target in void}


def without_void_passes(run: Run, end: RunEnd, ledger: Ledger) -> Ledger:
    """The ledger with void passes made uncertain. Errors would be retried in vain by `--resume`."""
    void_checks = _void_checks(run, end)
    if not void_checks:
        return ledger

    def without_void(trial: Observation) -> Observation:
        doubted = void_checks.get(trial.slot.target, ())
        void = [name for name in doubted if trial.outcomes.get(name) is Outcome.PASS]
        return trial._replace(
            outcomes={**trial.outcomes, **dict.fromkeys(void, Outcome.UNCERTAIN)},
            scores={name: score for name, score in trial.scores.items() if name not in void},
        )

    return dataclasses.replace(
        ledger,
        observations={slot: without_void(trial) for slot, trial in ledger.observations.items()},
        varied={slot: without_void(trial) for slot, trial in ledger.varied.items()},
    )


def without_void_results(run: Run, end: RunEnd, read: ReadEvidence) -> ReadEvidence:
    """A reader whose results say why the void passes do not count."""
    void_checks = _void_checks(run, end)

    def read_without_void(number: int) -> tuple[Trial, Mapping[str, Result]]:
        trial, stored_results = read(number)
        results = dict(stored_results)
        for name in void_checks.get(trial.slot.target, ()):
            if name in results and results[name].outcome is Outcome.PASS:
                results[name] = _VOID_PASS
        return trial, results

    return read_without_void


def without_void_early_results(run: Run, end: RunEnd) -> RunEnd:
    """The ending without what `repeats: auto` settled while the void passes still counted."""
    void_checks = _void_checks(run, end)
    settled = {target: results for target, results in end.settled.items() if target not in void_checks}
    return dataclasses.replace(end, settled=settled)


def idle_mark_notes(run: Run, end: RunEnd) -> Iterator[str]:
    """The lines under "Not assessed" for the candidates whose marked tools never ran."""
    for target in run.candidates:
        marks = end.idle_marks.get(target.name)
        if marks is None:
            continue
        if marks.void:
            yield (
                f"{target.name}: {listed(marks.void)} cannot pass: {_UNWATCHED}. Mark the search that it "
                "really uses, add a case that makes it search, or return Reply(retrieved=…)."
            )
        if marks.unproven:
            yield (
                f"{target.name}: no marked tool ran in any trial, so {listed(marks.unproven)} passed without "
                "proof that its calls are watched. A case that calls a marked tool would give it."
            )
