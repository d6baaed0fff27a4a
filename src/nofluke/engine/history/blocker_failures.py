"""Blocker failures that outlive their run.

A blocker that failed once can pass on the next run by luck. So its failure *stands*: it holds every
later run until the target or the check changes, or a person dismisses it. Failures are matched by
fingerprint and not by name, so renaming a target or a check clears nothing.

A failure can stand only against a *pinned* target, one whose fingerprint is sure to change when its
code does. Against any other it would outlast the fix, so there it is only a warning.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nofluke.core.run import CHOICE_ID_PREFIX, TRY_ID_PREFIX, Run, TargetRecord
from nofluke.core.run_end import BlockerFailure
from nofluke.core.units import listed
from nofluke.store.store import Store

_MOST_CASES_NAMED = 3


class _Dismissal(NamedTuple):
    person: str | None  # None if nobody has dismissed the failure
    reason: str | None


def failures_against(run: Run, store: Store) -> list[BlockerFailure]:
    """Every stored failure of this run's targets on this run's checks, dismissed or not."""
    declared_checks = {check.declared for case in run.cases for check in case.checks}
    filled_in_today = {
        (case.label, check.declared): check.filled_in for case in run.cases for check in case.checks
    }

    def is_on_todays_check(failure: BlockerFailure) -> bool:
        if failure.check.declared not in declared_checks:
            return False
        # Editing a value that the check takes from the case makes it another check. Deleting the case
        # does not, or that would be a way to clear a failure.
        filled_in = filled_in_today.get((failure.case, failure.check.declared))
        return filled_in is None or filled_in == failure.check.filled_in

    return list(filter(is_on_todays_check, _failures_of_targets(run, store)))


def earlier_failures(run: Run, store: Store) -> list[BlockerFailure]:
    """The failures that this run's report must know of besides those of its own trials, without repeats."""
    own_targets = {(run.id, target.name, target.fingerprint) for target in run.targets}
    # What a git baseline failed in this run is included, where it was copied to a candidate.
    from_elsewhere = [
        failure
        for failure in failures_against(run, store)
        if (failure.run, failure.target, failure.target_fingerprint) not in own_targets
    ]
    kept_ids = {
        failure.id
        for target in run.targets
        for failure in oldest_of_each(_of_same_version(target, from_elsewhere))
    }
    return [failure for failure in from_elsewhere if failure.id in kept_ids]


def standing_failures(target: TargetRecord, earlier: Iterable[BlockerFailure]) -> list[BlockerFailure]:
    """The earlier failures that hold the release of this target."""
    if not target.pinned:
        return []
    return [
        failure for failure in oldest_of_each(_of_same_version(target, earlier)) if not failure.dismissed_by
    ]


def set_aside_warnings(target: TargetRecord, earlier: Iterable[BlockerFailure]) -> Iterator[str]:
    """Warnings of the earlier failures that do not hold the release, each with the reason why not."""
    by_dismissal: dict[_Dismissal, list[BlockerFailure]] = {}
    for failure in _of_same_version(target, earlier):
        if failure.dismissed_by or not target.pinned:
            dismissal = _Dismissal(failure.dismissed_by, failure.dismissed_because)
            by_dismissal.setdefault(dismissal, []).append(failure)

    for dismissal, failures in by_dismissal.items():
        first = failures[0]
        cases = listed(list(dict.fromkeys(failure.case for failure in failures)), _MOST_CASES_NAMED)
        what_failed = f"{target.name}: the blocker {first.check.name} failed on {cases} in run {first.run}"
        if dismissal.person:
            yield f"{what_failed}. {dismissal.person} dismissed it: {dismissal.reason}"
        else:
            yield (
                f"{what_failed}, and this may be the same code. Set `version:` on the target so that such a "
                "failure stands."
            )


def edited_blocker_warnings(run: Run, store: Store) -> Iterator[str]:
    """Warnings of this code's failures that stopped counting only because their check was edited."""
    still_counted = {failure.id for failure in failures_against(run, store)}
    check_names = {check.name for case in run.cases for check in case.checks}
    stored = _failures_of_targets(run, store)
    of_this_code = [failure for target in run.targets for failure in _of_same_version(target, stored)]
    for failure in oldest_of_each(of_this_code):
        check_was_edited = failure.id not in still_counted and failure.check.name in check_names
        if check_was_edited and not failure.dismissed_by:
            how = f"To test that output with today's: nofluke recheck {failure.run}"
            if failure.run.startswith((TRY_ID_PREFIX, CHOICE_ID_PREFIX)):  # which cannot be rechecked
                how = f"To read that output: nofluke show {failure.run} {failure.case}"
            blocker = failure.check.name
            yield f"This code failed an earlier form of the blocker {blocker} in run {failure.run}. {how}"


def oldest_of_each(failures: Iterable[BlockerFailure]) -> list[BlockerFailure]:
    """The first failure for each target, case and check. The store gives failures oldest first."""
    oldest: dict[object, BlockerFailure] = {}
    for failure in failures:
        # With the dismissal in the key, an old dismissed failure does not hide a new one.
        key = (failure.target_fingerprint, failure.case, failure.check.declared, failure.dismissed_by)
        oldest.setdefault(key, failure)
    return list(oldest.values())


def _failures_of_targets(run: Run, store: Store) -> list[BlockerFailure]:
    return store.failures.against(target.fingerprint for target in run.targets)


def _of_same_version(target: TargetRecord, failures: Iterable[BlockerFailure]) -> list[BlockerFailure]:
    """The failures of this very target: the same fingerprint, and no edit since to a file that it reads."""
    return [
        failure
        for failure in failures
        if failure.target_fingerprint == target.fingerprint
        and failure.origin not in target.failed_with_other_files
    ]
