"""Takes up an unfinished run again, for `--resume`.

Its stored trials and the new ones end up in one decision, which is sound only if they test the same
thing. So the run that the suite would start today is described too, and must match the stored one.
`_fingerprints` in engine/prepare/run_record.py lists the parts that are compared, and `changes_since` here
adds the seed and the files that targets read.
"""

from collections.abc import Mapping, Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.run import Run, TargetRecord
from nofluke.core.snapshot import FileDigests
from nofluke.core.units import listed
from nofluke.engine.execute.start import provisional_end
from nofluke.engine.prepare.open_suite import OpenSuite
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.request import Listener
from nofluke.store.store import Store, store_if_any


def unfinished_run(suite: OpenSuite) -> Run:
    """The suite's latest run that was stopped or lacks evidence. Raises SuiteError if there is none."""
    with store_if_any(suite.store) as store:  # a mistaken --resume must not create a store
        run = store.latest_unfinished(suite.name) if store else None
    if run is None:
        raise SuiteError(
            f"there is no unfinished run of {suite.name} to resume. Leave out --resume to start one"
        )
    return run


def resume_run(
    unfinished: Run,
    today: Run,
    prepared: Prepared,
    store: Store,
    listener: Listener,
    report_flags: Sequence[str],
) -> None:
    """Stores the unfinished run as under way again. Raises SuiteError if `today`'s run differs from it."""
    end = store.end_of(unfinished)
    if changes := changes_since(unfinished, today, prepared, end.files_read):
        raise SuiteError(changed_message(unfinished, changes, "--resume"))
    warn_if_not_latest(unfinished, "resuming", store, listener)
    under_way = provisional_end(unfinished, store, end.files_read, report_flags, end.continuations)
    store.end_run(unfinished, under_way, resumable=True)


def changed_message(run: Run, changes: Sequence[str], flag: str) -> str:
    """Why a run cannot be taken up with this flag."""
    return (
        f"the suite has changed since run {run.id} began (its {' and '.join(changes)}), "
        f"so its trials cannot be mixed with new ones. Undo the change, or leave out {flag} to start again"
    )


def warn_if_not_latest(run: Run, action: str, store: Store, listener: Listener) -> None:
    latest_id = store.run_ids(suite=run.suite, rechecks=False)[0]
    if latest_id != run.id:
        listener.announce(f"Warning: {action} run {run.id}, though run {latest_id} is newer.")


def changes_since(
    unfinished: Run, today: Run, prepared: Prepared, files_read: Mapping[str, FileDigests]
) -> list[str]:
    """The names of what has changed, such as "cases". The budget and the pacing are free to change."""
    then, now = unfinished.fingerprints, today.fingerprints
    parts = dict.fromkeys([*then, "variations"])  # only a run with variations has that part
    changes = [part for part in parts if then.get(part) != now.get(part)]
    if _merge_base_has_moved(unfinished, today):
        changes.append(f"merge base with {today.origin['baseline_ref']}")
        if _fingerprints_of(unfinished.candidates) == _fingerprints_of(today.candidates):
            changes = [part for part in changes if part != "targets"]  # only the baseline is another
    # Without --seed, today's run has drawn a seed of its own, which is never used.
    if today.flags.seed is not None and today.flags.seed != unfinished.seed:
        changes.append("seed")
    changed_files = {
        file
        for target, files in prepared.files.items()
        for file in files.changed_since(files_read.get(target))
    }
    if changed_files:
        changes.append(f"file {listed(sorted(changed_files))}")
    return changes


def _merge_base_has_moved(run: Run, today: Run) -> bool:
    before, now = run.origin.get("baseline_commit"), today.origin.get("baseline_commit")
    return before is not None and now is not None and before != now


def _fingerprints_of(targets: Sequence[TargetRecord]) -> dict[str, str]:
    return {target.name: target.fingerprint for target in targets}
