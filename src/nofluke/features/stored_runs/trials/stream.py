"""Chooses among a stored run's trials, and reads them a few at a time.

The choice is made on the ledger, which has no text, so a trial that is not wanted is never read.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.frozen import frozen
from nofluke.core.ledger import Observation
from nofluke.core.places import suggest
from nofluke.core.run import CaseRecord, CheckRecord, Run
from nofluke.core.stored_trial import StoredTrial
from nofluke.core.trial import Outcome, Result, Trial
from nofluke.core.values import Fields
from nofluke.engine.report.idle_marks import without_void_passes, without_void_results
from nofluke.store.store import Store

_READ_AT_ONCE = 25
_TRIAL_FIELDS = [field.name for field in dataclasses.fields(Trial)]


@frozen
class TrialFilter:
    """Which trials are wanted. A trial must meet every part that is given."""

    failed: bool = False  # it did not pass
    checks: Sequence[str] = ()  # it did not pass one of these, each named as a gate would name it
    tags: Sequence[str] = ()  # its case has one of these

    def confirm_names(self, run: Run) -> None:
        """Raises SuiteError for a check or a tag that the run lacks, which would look like no failure."""
        checks = [check for case in run.cases for check in case.checks]
        for name in self.checks:
            if not any(check.answers_to(name) for check in checks):
                known = [check.name for case in run.cases if not case.holdout for check in case.checks]
                raise SuiteError(f'run {run.id} has no check "{name}". {suggest(name, known)}')
        for tag in self.tags:
            if not any(tag in _tags_of(case) for case in run.cases):
                known = [tag for case in run.cases if not case.holdout for tag in _tags_of(case)]
                raise SuiteError(f'run {run.id} has no case with the tag "{tag}". {suggest(tag, known)}')

    def keeps(self, case: CaseRecord, observation: Observation) -> bool:
        if self.tags and set(self.tags).isdisjoint(_tags_of(case)):
            return False
        if self.checks:
            named = [check for check in case.checks if any(map(check.answers_to, self.checks))]
            return bool(named) and _outcome_on(named, observation) is not Outcome.PASS
        return not self.failed or _outcome_on(case.checks, observation) is not Outcome.PASS


class ObservedTrial(NamedTuple):
    """A trial that has not been read yet."""

    case: CaseRecord
    observation: Observation


def observed_trials(store: Store, run: Run, *, varied: bool = False) -> list[ObservedTrial]:
    """Every trial with the outcomes that the report counts, in the order of the suite's cases.

    Varied trials are among them only if asked for.
    """
    ledger = without_void_passes(run, store.end_of(run), store.ledger(run))
    positions = {case.id: position for position, case in enumerate(run.cases)}

    def by_case_with_reruns_last(observation: Observation) -> tuple[int, str, bool, int, int]:
        slot = observation.slot
        return positions[slot.case], slot.target, slot.rerun, slot.repeat, slot.attempt

    observations = ledger.with_varied if varied else ledger.observations
    of_known_cases = [each for each in observations.values() if each.slot.case in positions]
    return [
        ObservedTrial(run.cases[positions[observation.slot.case]], observation.as_shown())
        for observation in sorted(of_known_cases, key=by_case_with_reruns_last)
    ]


def read_trials(
    store: Store, run: Run, wanted: Sequence[ObservedTrial], *, reveal: bool
) -> Iterator[StoredTrial]:
    """These trials in full. Without `reveal`, a held-back one has only its outcomes and its figures.

    With `reveal`, the caller counts the look.
    """
    end = store.end_of(run)
    for start in range(0, len(wanted), _READ_AT_ONCE):
        batch = wanted[start : start + _READ_AT_ONCE]
        by_number = store.checked_trials(run.id, [each.observation.number for each in batch])
        read = without_void_results(run, end, by_number.pop)
        for case, observation in batch:
            trial, results = read(observation.number)
            yield _stored_trial(case, observation, trial, results, hidden=case.holdout and not reveal)


def _stored_trial(
    case: CaseRecord, observation: Observation, trial: Trial, results: Mapping[str, Result], *, hidden: bool
) -> StoredTrial:
    if hidden:
        trial = _without_text(case, trial)
        results = {name: Result(result.outcome, score=result.score) for name, result in results.items()}
    return StoredTrial(
        **{name: getattr(trial, name) for name in _TRIAL_FIELDS},
        case_fields=Fields() if hidden else Fields(case.values),
        outcome=_outcome_on(case.checks, observation),
        checks=_passes_by_check(case, observation),
        results=results,
        hidden=hidden,
        attachments=() if hidden else case.attachments,
    )


def _without_text(case: CaseRecord, trial: Trial) -> Trial:
    # It names what is kept, so that a new field of Trial stays hidden.
    return Trial(
        slot=trial.slot._replace(case=case.label),
        status=trial.status,
        latency=trial.latency,
        input_tokens=trial.input_tokens,
        output_tokens=trial.output_tokens,
        cost=trial.cost,
        tries=trial.tries,
    )


def _passes_by_check(case: CaseRecord, observation: Observation) -> dict[str, bool]:
    """As in the report, a check with several criteria is given as a whole, and for each criterion."""
    passes: dict[str, bool] = {}
    for check in case.checks:
        passed = observation.outcome([check.name]) is Outcome.PASS
        passes[check.group] = passes.get(check.group, True) and passed
        passes[check.name] = passed
    return passes


def _outcome_on(checks: Sequence[CheckRecord], observation: Observation) -> Outcome:
    return observation.outcome(check.name for check in checks)


def _tags_of(case: CaseRecord) -> list[str]:
    tags: list[str] = case.values.get("tags", [])
    return tags
