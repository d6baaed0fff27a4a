"""Describes a run before it starts: its targets, its plan, its fingerprints and what it warns of."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from nofluke.checks.injection.planned import plants_instructions
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_flags import RunFlags
from nofluke.core.target import traits_of
from nofluke.core.units import counted, listed
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.absent_targets import with_absent_targets
from nofluke.engine.prepare.attachment_warnings import unattached_file_warnings
from nofluke.engine.prepare.gate_warnings import size_warnings
from nofluke.engine.prepare.git_baseline.notes import self_comparison_warnings
from nofluke.engine.prepare.giveaways import giveaway_warnings
from nofluke.engine.prepare.judge_warnings import unseen_attachments, unseen_screenshots
from nofluke.engine.prepare.planned_repeats import auto_settings, further_rounds_of
from nofluke.engine.prepare.positive_controls import NO_CONTROL_NOTE, positive_controls
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.prepare.provenance import origin_of, package_versions
from nofluke.engine.prepare.suite_warnings import suite_warnings
from nofluke.engine.prepare.target_records import describe_target, unpaired_cases
from nofluke.engine.prepare.worlds import unpinned_world_notes, world_warnings
from nofluke.store.codec import as_stored


def describe_run(prepared: Prepared, flags: RunFlags, workspace: Workspace) -> Run:
    """The run that a prepared suite would make. It is not stored yet."""
    unpaired = unpaired_cases(prepared)
    targets = [describe_target(name, prepared, unpaired, workspace) for name in prepared.targets]
    run = new_run(prepared, targets, flags, workspace)
    run = with_absent_targets(run, prepared.suite, chosen=True)  # only --target leaves one out here

    auto = auto_settings(prepared)
    drift = prepared.suite.drift
    # Watching for drift reruns most cases that fail once. For a mere warning, that is not worth undoing the
    # saving of `auto` or of a replay.
    if drift == "warn" and (auto or flags.replay):
        drift = "off"
    not_assessed = [*run.not_assessed, *_notes_on_unused_rows(prepared)]
    # Working these out takes time in a large suite, and most runs have no warning at all.
    on_size = size_warnings(prepared, run.candidates) if run.warnings else []
    return dataclasses.replace(
        run,
        size_warnings=on_size,
        not_assessed=not_assessed,
        unpaired=unpaired,
        drift=drift,
        auto=auto,
        further_rounds=further_rounds_of(prepared),
    )


def new_run(prepared: Prepared, targets: list[TargetRecord], flags: RunFlags, workspace: Workspace) -> Run:
    """A run of the suite with a new id, on targets that are described already. A recheck brings old ones."""
    now, suite = datetime.now(UTC), prepared.suite
    candidates = [target for target in targets if target.name != prepared.baseline]
    controls = positive_controls(prepared)
    merge_base = prepared.merge_base
    run = Run(
        id=f"{now:%Y%m%d-%H%M%S}-{os.urandom(3).hex()}",
        suite=suite.name,
        started=now.isoformat(timespec="microseconds"),
        seed=_random_seed() if flags.seed is None else flags.seed,
        owner=suite.owner,
        targets=targets,
        cases=prepared.records,
        gates=[gate.entry() for gate in prepared.gates],
        fingerprints=_fingerprints(prepared, targets, flags),
        flags=flags,
        origin=origin_of(workspace.root) | (merge_base.origin() if merge_base else {}),
        warnings=[
            *workspace.warnings,
            *suite_warnings(prepared, candidates),
            *unattached_file_warnings(prepared, workspace),
            *giveaway_warnings(prepared, workspace),
            *world_warnings(prepared),
            *self_comparison_warnings(targets),
            *(merge_base.warnings() if merge_base else ()),
        ],
        not_assessed=list(_not_assessed(prepared, targets, lacks_a_control=controls == [])),
        world=suite.world.given() if suite.world else {},
        packages=package_versions(),
        controls=controls or [],
        has_canary=suite.canary is not None,
        judges=prepared.judges.records,
        baseline=prepared.baseline,
        held_back=prepared.held_back,
        concurrency=suite.concurrency,
        gives_both_ways_forward=True,
    )
    # As the store will give it back, with secrets hidden, so that a report is the same now and later.
    return as_stored(run, workspace.secrets)


def _random_seed() -> int:
    """31 random bits."""
    return int.from_bytes(os.urandom(4)) >> 1


def _fingerprints(prepared: Prepared, targets: list[TargetRecord], flags: RunFlags) -> dict[str, str]:
    """A hash of each part that must not change under --resume. The keys are the words that an error uses.

    Stored runs are matched on these values, so the way each one is computed can never change.
    """
    suite, cases = prepared.suite, prepared.records
    repeats = _unordered_fingerprint(count for target in targets for count in set(target.planned.values()))
    if suite.repeats == "auto":
        repeats += str(suite.max_repeats)
    baseline = None
    if suite.baseline:
        baseline = prepared.baseline or str(suite.baseline)
    return {
        "targets": fingerprint([(target.name, target.fingerprint) for target in targets]),
        "cases": _unordered_fingerprint((case.values, case.blocker, case.holdout) for case in cases),
        "checks": _unordered_fingerprint({check for case in cases for check in case.checks}),
        "gates": fingerprint([gate.entry() for gate in prepared.gates], suite.drift),
        "repeats": repeats,
        # Stored runs hashed None, not False, for a flag that was not given.
        "use of recordings": fingerprint(flags.record or None, flags.replay or None),
        "attempts": fingerprint([target.attempts for target in prepared.targets.values()]),
        "baseline": fingerprint(baseline),
    }


def _unordered_fingerprint(items: Iterable[Any]) -> str:
    return fingerprint(sorted(fingerprint(item) for item in items))


def _not_assessed(prepared: Prepared, targets: list[TargetRecord], *, lacks_a_control: bool) -> Iterator[str]:
    """What the run will not show, however well it goes."""
    if prepared.merge_base:
        yield from prepared.merge_base.not_assessed()
    yield from prepared.judges.not_assessed
    yield from unseen_screenshots(prepared.judges.declared, targets)
    yield from unseen_attachments(prepared.cases.values())
    if lacks_a_control:
        yield NO_CONTROL_NOTE
    if any(plants_instructions(ready.case) for ready in prepared.cases.values()):
        from nofluke.checks.injection.check import NEVER_CALLED_SAFE

        yield NEVER_CALLED_SAFE
    yield from unpinned_world_notes(prepared)
    if prepared.held_back:
        yield f"{counted(len(prepared.held_back), 'held-back case')}, which only --holdout runs."
    yield from prepared.unaccepted.not_assessed()


def _notes_on_unused_rows(prepared: Prepared) -> Iterator[str]:
    for name, target in prepared.targets.items():
        recorded = traits_of(target).recorded
        if note := recorded.left_out():
            yield f"{name}: {note}."
        if name == prepared.baseline:  # the comparison lists its extra cases as removed
            continue
        unknown_ids = [case_id for case_id in recorded.answers() if case_id not in prepared.known_ids]
        if unknown_ids:
            ids = counted(len(unknown_ids), "id")
            yield f"{name}: the rows of {ids} belong to no case: {listed(unknown_ids)}."
