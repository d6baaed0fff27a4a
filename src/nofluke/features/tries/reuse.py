"""Under `--watch`, finds the last try's answers that still hold, so that editing a check costs no call."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from nofluke.core.judge import Spent
from nofluke.core.run import Run, TargetRecord
from nofluke.core.secrets import Secrets
from nofluke.core.snapshot import TOO_MANY_FILES, FileDigests
from nofluke.core.trial import Evidence, Outcome, Result, Slot, Status, Trial
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.features.tries.request import WatchState
from nofluke.store.store import Store
from nofluke.targets.target_files import TargetFiles


class ReusedTrial(NamedTuple):
    """An answer of the last try."""

    trial: Trial
    results: Mapping[str, Result]  # all that it had then
    verdicts: Mapping[str, Result]  # those of unchanged judges, which need not be asked again


def reusable_trials(
    watch: WatchState, run: Run, slots: Sequence[Slot], prepared: Prepared, store: Store, secrets: Secrets
) -> dict[Slot, ReusedTrial]:
    """The answers that these slots can take over. Their targets take over the record of files read too."""
    if watch.reusable is None:
        return {}
    last = store.run(watch.reusable, tries=True)
    files_read = store.end_of(last).files_read
    if not _digests_cover(watch.saved_inputs, files_read, prepared):
        return {}
    same_cases: dict[str, Collection[str]] = {}
    for target in run.targets:
        files, read_then = prepared.files[target.name], files_read.get(target.name, {})
        last_target = next((other for other in last.targets if other.name == target.name), None)
        if last_target and _is_unchanged(target, last_target, files, read_then):
            from nofluke.engine.execute.stored_outputs import cases_with_same_input

            same_cases[target.name] = cases_with_same_input(last_target, last, run)
            files.add(read_then)

    observations = store.ledger(last).observations
    numbers = {
        slot: observations[slot].number
        for slot in slots
        if slot.case in same_cases.get(slot.target, ())
        and slot in observations
        and observations[slot].status is not Status.UNAVAILABLE
    }
    same_judges = _unchanged_judges(last, run, all_answers_stay=len(numbers) == len(slots))
    reused = {}
    for slot, number in numbers.items():
        trial, results = store.checked_trial(last, number, secrets)
        needs_axe = trial.page is not None and prepared.cases[slot.case].trial_setup.runs_axe
        if needs_axe and Evidence.ACCESSIBILITY not in trial.captured:  # the check was added since
            continue
        verdicts = {
            name: _without_spending(result)
            for name, result in results.items()
            if name in same_judges[slot.case] and result.outcome is not Outcome.ERROR
        }
        reused[slot] = ReusedTrial(trial, results, verdicts)
    return reused


def _digests_cover(saved: Sequence[str], files_read: Mapping[str, FileDigests], prepared: Prepared) -> bool:
    """Whether some target has a digest of each saved file.

    Only a digest shows which target's answers a file affects. Any other file could affect them all.
    """
    with_digest = {
        files.path_of(name)
        for target, files in prepared.files.items()
        for name, digest in files_read.get(target, {}).items()
        if digest is not None
    }
    return all(Path(path).resolve() in with_digest for path in saved)


def _is_unchanged(
    target: TargetRecord, last_target: TargetRecord, files: TargetFiles, read_then: FileDigests
) -> bool:
    if not target.live or TOO_MANY_FILES in read_then:  # reading a recorded answer again costs nothing
        return False
    return target.fingerprint == last_target.fingerprint and not files.changed_since(read_then)


def _unchanged_judges(last: Run, run: Run, *, all_answers_stay: bool) -> dict[str, set[str]]:
    """By case, the criteria that would be asked the same. One that compares also reads another answer."""
    cases_then = {case.id: case for case in last.cases}
    unchanged: dict[str, set[str]] = {}
    for case in run.cases:
        then = cases_then.get(case.id)
        checks_then = then.checks if then and then.values == case.values else ()
        unchanged[case.id] = {
            check.name
            for check in case.checks
            if check.judge and check in checks_then and (all_answers_stay or not check.relative)
        }
    return unchanged


def _without_spending(result: Result) -> Result:
    if result.ruling is None:
        return result
    return dataclasses.replace(result, ruling=dataclasses.replace(result.ruling, spent=Spent()))
