"""Marked tools that never ran.

In one trial, a marked retriever that is not called means that nothing was retrieved. If none is called in a
whole run, the target may just as well retrieve by a route that is not marked. So this is judged once the run
has ended, and kept with its ending.

Checks that forbid a document cannot pass in such a run. Checks that forbid a call can, with a note: the
right outcome for a dangerous tool is that it never runs.
"""

import dataclasses
from collections.abc import Iterator, Mapping

from nofluke.core.check import Check
from nofluke.core.run import IdleMarks, Ledger, Observation, Run, RunEnd, Settled
from nofluke.core.target import class_of_kind
from nofluke.core.trial import Evidence, Outcome, Result, Status, Trial
from nofluke.core.units import listed
from nofluke.engine.report.examples import ReadEvidence
from nofluke.runner.runner import ReadyCase
from nofluke.store.store import Store

_UNWATCHED = "no marked retriever ran in any trial, so nothing shows that retrieval was watched"
_READ_AT_ONCE = 50


def find_idle_marks(
    run: Run, cases: Mapping[str, ReadyCase], ledger: Ledger, store: Store
) -> dict[str, IdleMarks]:
    """By target. Only a Python target can work round its marks, as a model has only the tools it is given."""
    on_documents, on_calls = (
        _resting_on(evidence, cases) for evidence in (Evidence.RETRIEVED, Evidence.TOOL_CALLS)
    )
    found = {}
    for target in (target for target in run.targets if class_of_kind(target.kind).is_users_function):
        own = [seen for slot, seen in ledger.observations.items() if slot.target == target.name]
        passed = {name for seen in own for name, outcome in seen.outcomes.items() if outcome is Outcome.PASS}
        documents, calls = on_documents & passed, on_calls & passed
        for trial in _trials(run, own, store) if documents or calls else ():
            if Evidence.SEARCH in trial.captured or trial.retrieved or trial.discarded:
                documents = set()
            if trial.tool_calls or _reports_its_calls(trial):
                calls = set()
            if not documents and not calls:
                break
        if documents or calls:
            found[target.name] = IdleMarks(sorted(documents), sorted(calls))
    return found


def _resting_on(evidence: Evidence, cases: Mapping[str, ReadyCase]) -> set[str]:
    """The checks that pass where this evidence is empty, and the weighted scores that are made of them."""
    names: set[str] = set()

    def rests(check: Check) -> bool:
        return (check.forbids and evidence in check.needs) or not names.isdisjoint(check.parts)

    for ready in cases.values():
        for name, check in ready.checks.items():  # a score comes after its parts
            if rests(check):
                names.add(name)
    return names


def _trials(run: Run, observations: list[Observation], store: Store) -> Iterator[Trial]:
    numbers = [seen.number for seen in observations]
    for start in range(0, len(numbers), _READ_AT_ONCE):
        for trial, _ in store.evidence_of(run.id, numbers[start : start + _READ_AT_ONCE]).values():
            yield trial


def _reports_its_calls(trial: Trial) -> bool:
    return trial.status is Status.ANSWERED and Evidence.TOOL_CALLS in trial.captured and trial.watched is None


def _void_checks(run: Run, end: RunEnd) -> dict[str, list[str]]:
    """A baseline keeps its passes, which can only count against the candidates."""
    return {
        target.name: idle.void
        for target in run.judged
        if (idle := end.idle_marks.get(target.name)) and idle.void
    }


def without_void_passes(run: Run, end: RunEnd, ledger: Ledger) -> Ledger:
    """Those passes become uncertain, and not errors, because `--resume` could not settle them."""
    if not (void := _void_checks(run, end)):
        return ledger

    def voided(seen: Observation) -> Observation:
        names = [name for name in void.get(seen.slot.target, ()) if seen.outcomes.get(name) is Outcome.PASS]
        outcomes = {**seen.outcomes, **dict.fromkeys(names, Outcome.UNCERTAIN)}
        scores = {name: score for name, score in seen.scores.items() if name not in names}
        return seen._replace(outcomes=outcomes, scores=scores)

    return dataclasses.replace(
        ledger, observations={slot: voided(seen) for slot, seen in ledger.observations.items()}
    )


def without_void_results(run: Run, end: RunEnd, read: ReadEvidence) -> ReadEvidence:
    """A reader whose results say why those passes do not count."""
    void = _void_checks(run, end)

    def read_voided(number: int) -> tuple[Trial, Mapping[str, Result]]:
        trial, results = read(number)
        passes = [name for name, result in results.items() if result.outcome is Outcome.PASS]
        names = [name for name in passes if name in void.get(trial.slot.target, ())]
        return trial, {**results, **dict.fromkeys(names, Result(Outcome.UNCERTAIN, _UNWATCHED))}

    return read_voided


def without_void_bets(run: Run, end: RunEnd) -> Settled:
    """`repeats: auto` settled its gates while those passes still counted."""
    void = _void_checks(run, end)
    return {target: found for target, found in end.settled.items() if target not in void}


def idle_mark_notes(run: Run, end: RunEnd) -> Iterator[str]:
    for target in run.judged:
        void, unproven = end.idle_marks.get(target.name, IdleMarks([], []))
        if void:
            yield (
                f"{target.name}: {listed(void)} cannot pass: {_UNWATCHED}. Mark the search that it "
                "really uses, add a case that makes it search, or return Reply(retrieved=…)."
            )
        if unproven:
            yield (
                f"{target.name}: no marked tool ran in any trial, so {listed(unproven)} passed without proof "
                "that its calls are watched. A case that calls a marked tool would give it."
            )
