"""Blocker failures that outlive their run."""

from collections.abc import Iterable, Iterator

from nofluke.core.run import BlockerFailure, Run, TargetRecord
from nofluke.core.units import listed
from nofluke.store.store import Store


def failures_against(run: Run, store: Store) -> list[BlockerFailure]:
    """Every stored failure of this run's code on this run's checks. Dropping the case does not clear one."""
    declared = {check.declared for case in run.cases for check in case.checks}
    filled_in = {(case.label, check.declared): check.filled_in for case in run.cases for check in case.checks}
    return [
        failure
        for failure in store.failures.against(target.fingerprint for target in run.targets)
        if failure.check.declared in declared
        and filled_in.get((failure.case, failure.check.declared), failure.check.filled_in)
        == failure.check.filled_in
    ]


def lapsed_failures(run: Run, store: Store) -> Iterator[str]:
    """Failures of this code that stopped counting only because their check was edited."""
    standing = {failure.id for failure in failures_against(run, store)}
    names = {check.name for case in run.cases for check in case.checks}
    stored = store.failures.against(target.fingerprint for target in run.targets)
    for failure in one_of_each(f for target in run.targets for f in _of_same_version(target, stored)):
        if failure.id not in standing and not failure.dismissed_by and failure.check.name in names:
            yield (
                f"This code failed an earlier form of the blocker {failure.check.name} in run {failure.run}. "
                f"To test that output with today's: nofluke recheck {failure.run}"
            )


def one_of_each(failures: Iterable[BlockerFailure]) -> list[BlockerFailure]:
    """The oldest for each target, case and check."""
    oldest: dict[object, BlockerFailure] = {}
    for failure in failures:
        oldest.setdefault(
            (failure.target_fingerprint, failure.case, failure.check.declared, failure.dismissed_by), failure
        )
    return list(oldest.values())


def earlier_failures(run: Run, store: Store) -> list[BlockerFailure]:
    earlier = [failure for failure in failures_against(run, store) if failure.run != run.id]
    kept = {
        failure.id for target in run.targets for failure in one_of_each(_of_same_version(target, earlier))
    }
    return [failure for failure in earlier if failure.id in kept]


def _of_same_version(target: TargetRecord, failures: Iterable[BlockerFailure]) -> list[BlockerFailure]:
    return [
        failure
        for failure in failures
        if failure.target_fingerprint == target.fingerprint
        and failure.origin not in target.failed_with_other_files
    ]


def standing_failures(target: TargetRecord, earlier: Iterable[BlockerFailure]) -> list[BlockerFailure]:
    return [f for f in one_of_each(_of_same_version(target, earlier)) if target.pinned and not f.dismissed_by]


def set_aside_warnings(target: TargetRecord, earlier: Iterable[BlockerFailure]) -> Iterator[str]:
    """Failures that do not hold the release, and why not."""
    groups: dict[tuple[str | None, str | None], list[BlockerFailure]] = {}
    for failure in _of_same_version(target, earlier):
        if failure.dismissed_by or not target.pinned:
            groups.setdefault((failure.dismissed_by, failure.dismissed_because), []).append(failure)
    for (person, because), failures in groups.items():
        cases = listed(list(dict.fromkeys(failure.case for failure in failures)), 3)
        what = (
            f"{target.name}: the blocker {failures[0].check.name} failed on {cases} in run {failures[0].run}"
        )
        if person:
            yield f"{what}. {person} dismissed it: {because}"
        else:
            yield (
                f"{what}, and this may be the same code. Set `version:` on the target so that such a "
                "failure stands."
            )
