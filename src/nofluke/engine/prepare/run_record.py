"""Describes a run before it starts: its targets' fingerprints, its plan and where it came from."""

import dataclasses
import os
import subprocess
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nofluke.core.run import Run, TargetRecord, Unpaired
from nofluke.core.run_flags import RunFlags
from nofluke.core.target import Target, traits_of
from nofluke.core.units import counted, listed
from nofluke.core.values import as_text, fingerprint
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.absent_targets import with_absent_targets
from nofluke.engine.prepare.case_checks import placed
from nofluke.engine.prepare.giveaways import controls, giveaways, missing_control
from nofluke.engine.prepare.judge_licences import unseen_screenshots
from nofluke.engine.prepare.planned_repeats import auto_of, live_repeats
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.prepare.suite_warnings import warnings_before
from nofluke.engine.prepare.worlds import (
    fixed_seeds,
    packages,
    stray_world_fields,
    unpinned_parts,
    world_identity,
)
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.store.codec import as_stored

_CI_JOBS = ("GITHUB_RUN_ID", "CI_JOB_ID", "BUILD_NUMBER", "BUILDKITE_JOB_ID", "CIRCLE_BUILD_NUM")


def describe_run(prepared: Prepared, flags: RunFlags, workspace: Workspace) -> Run:
    unpaired = _unpaired(prepared)
    targets = [
        _target_record(name, target, prepared, workspace, unpaired if name == prepared.baseline else None)
        for name, target in prepared.targets.items()
    ]
    run = new_run(prepared, targets, flags, workspace)
    run = with_absent_targets(run, prepared.suite, chosen=True)
    notes = [*run.not_assessed, *_rows_left_out(prepared)]
    auto, drift = auto_of(prepared), prepared.suite.drift
    # A mere warning would rerun most cases that fail once, which undoes the saving.
    drift = "off" if (auto or flags.replay) and drift == "warn" else drift
    return dataclasses.replace(run, not_assessed=notes, unpaired=unpaired, drift=drift, auto=auto)


def new_run(prepared: Prepared, targets: list[TargetRecord], flags: RunFlags, workspace: Workspace) -> Run:
    now, suite = datetime.now(UTC), prepared.suite
    gates = [gate.entry() for gate in prepared.gates]
    held, unaccepted, allowed = prepared.held_back, prepared.unaccepted, controls(prepared)
    notes = [f"{counted(len(held), 'held-back case')}, which only --holdout runs."] * bool(held)
    notes += [f"{counted(len(unaccepted), 'model-written case')} with no name under `accepted_by`."] * bool(
        unaccepted
    )
    run = Run(
        id=f"{now:%Y%m%d-%H%M%S}-{os.urandom(3).hex()}",
        suite=suite.name,
        started=now.isoformat(timespec="microseconds"),
        seed=int.from_bytes(os.urandom(4)) >> 1 if flags.seed is None else flags.seed,
        owner=suite.owner,
        targets=targets,
        cases=prepared.records,
        gates=gates,
        fingerprints={
            "targets": fingerprint([(target.name, target.fingerprint) for target in targets]),
            "cases": _unordered([(case.values, case.blocker, case.holdout) for case in prepared.records]),
            "checks": _unordered(list({check for case in prepared.records for check in case.checks})),
            "gates": fingerprint(gates, suite.drift),
            "repeats": _unordered([count for target in targets for count in set(target.planned.values())])
            + f"{suite.max_repeats}" * (suite.repeats == "auto"),
            # Stored runs hashed None, not False, for a flag that was not given.
            "use of recordings": fingerprint(flags.record or None, flags.replay or None),
            "attempts": fingerprint([target.attempts for target in prepared.targets.values()]),
            "baseline": fingerprint(suite.baseline and (prepared.baseline or str(suite.baseline))),
        },
        flags=flags,
        origin=_origin(workspace.root),
        warnings=[
            *workspace.warnings,
            *warnings_before(prepared, [target for target in targets if target.name != prepared.baseline]),
            *giveaways(prepared, workspace),
            *fixed_seeds(prepared),
            *stray_world_fields(prepared),
        ],
        not_assessed=[
            *prepared.judges.not_assessed,
            *unseen_screenshots(prepared.judges.declared, targets),
            *missing_control(allowed),
            *unpinned_parts(prepared),
            *notes,
        ],
        world=suite.world.given() if suite.world else {},
        packages=packages(),
        controls=allowed or [],
        has_canary=suite.canary is not None,
        judges=prepared.judges.records,
        baseline=prepared.baseline,
        held_back=held,
    )
    return as_stored(run, workspace.secrets)


def _unordered(items: Sequence[Any]) -> str:
    return fingerprint(sorted(map(fingerprint, items)))


def _origin(root: Path) -> dict[str, str]:
    try:
        found = subprocess.run(
            ["git", "rev-parse", "HEAD"], cwd=root, capture_output=True, timeout=5, check=True
        )
        commit = found.stdout.decode().strip()
    except (OSError, subprocess.SubprocessError):
        commit = ""
    job = next(filter(None, map(os.environ.get, _CI_JOBS)), "")
    return {name: value for name, value in (("commit", commit), ("ci_job", job)) if value}


def _target_record(
    name: str, target: Target, prepared: Prepared, workspace: Workspace, unpaired: Unpaired | None
) -> TargetRecord:
    with placed(target.place):
        sources = files_fingerprint(map(workspace.file, target.sources)) if target.sources else None
    traits = traits_of(target)
    answers, skipped = traits.recorded.answers(), {*unpaired.added, *unpaired.edited} if unpaired else set()
    repeats = live_repeats(prepared, name)
    planned = {
        case.id: repeats[case.id] if target.live else max(1, sum(n == 1 for _, n in answers.get(case.id, ())))
        for case in prepared.records
        if case.label not in skipped
    }
    identity = workspace.secrets.for_ids().hide_in(target.identity())  # a new key is not new code
    fixture = prepared.executors[name].fixture
    identity = {
        **identity,
        "version": target.version,
        "sources": sources,
        "fixture": fixture and fixture.code,
    }
    identity["world"] = world_identity(prepared, workspace) if target.live else None
    parts = {part: fingerprint(value) for part, value in identity.items() if value is not None}
    reads, pinned = traits.reads, traits.pinned or target.version is not None
    return TargetRecord(
        name,
        target.kind,
        fingerprint(target.kind, parts),
        pinned,
        target.live,
        None if reads is None else sorted(reads),
        planned,
        parts,
    )


def _unpaired(prepared: Prepared) -> Unpaired:
    """Where the baseline is recorded, it may have answered other cases."""
    baseline = prepared.targets.get(prepared.baseline or "")
    if baseline is None or baseline.live:
        return Unpaired([], [], [])
    then = {case.id: case for case in traits_of(baseline).recorded.cases()}

    def differs(now: dict[str, Any], before: dict[str, Any]) -> bool:
        shared = [key for key in ("input", "expected") if key in now and key in before]
        return any(as_text(now[key]).split() != as_text(before[key]).split() for key in shared)

    return Unpaired(
        added=[case.label for case in prepared.records if case.id not in then],
        removed=[case for case in then if case not in prepared.known_ids],
        edited=[c.label for c in prepared.records if c.id in then and differs(c.values, then[c.id].values())],
    )


def _rows_left_out(prepared: Prepared) -> Iterator[str]:
    for name, target in prepared.targets.items():
        recorded = traits_of(target).recorded
        if rest := recorded.left_out():
            yield f"{name}: {rest}."
        strays = [case for case in recorded.answers() if case not in prepared.known_ids]
        if strays and name != prepared.baseline:
            yield f"{name}: the rows of {counted(len(strays), 'id')} belong to no case: {listed(strays)}."
