"""Describes each target of a run: its fingerprint, and the trials that are planned for it."""

from typing import Any

from nofluke.core.case import Case
from nofluke.core.run import CaseRecord, TargetRecord, Unpaired
from nofluke.core.target import Target, traits_of
from nofluke.core.values import as_text, fingerprint
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.error_places import placed
from nofluke.engine.prepare.git_baseline.notes import COMMIT_PART
from nofluke.engine.prepare.planned_repeats import live_repeats
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.engine.prepare.worlds import world_identity


def describe_target(name: str, prepared: Prepared, unpaired: Unpaired, workspace: Workspace) -> TargetRecord:
    """What the run stores about one of its targets."""
    target = prepared.targets[name]
    traits = traits_of(target)
    parts = _fingerprint_parts(name, prepared, workspace)

    planned = live_repeats(prepared, name) if target.live else _recorded_repeats(target, prepared)
    cases = prepared.records
    if name == prepared.baseline:
        # A recorded baseline has no answer to a case that is new, or that has changed since.
        unanswered = {*unpaired.added, *unpaired.edited}
        cases = [case for case in cases if case.label not in unanswered]

    return TargetRecord(
        name=name,
        kind=target.kind,
        fingerprint=fingerprint(target.kind, parts),
        pinned=traits.pinned or target.version is not None,  # with a `version`, the user vouches for it
        live=target.live,
        reads=None if traits.reads is None else sorted(traits.reads),
        planned={case.id: planned[case.id] for case in cases},
        parts=parts,
        unfinished=traits.recorded.unfinished(),
    )


def _fingerprint_parts(name: str, prepared: Prepared, workspace: Workspace) -> dict[str, str]:
    """A hash of each thing that decides the target's answers, so that a report can say which one changed."""
    target = prepared.targets[name]
    with placed(target.place):
        supporting_code = prepared.executors[name].supporting_code()
    identity: dict[str, Any] = {
        **workspace.secrets.for_ids().hide_in(target.identity()),  # a new key is not new code
        "version": target.version,
        **supporting_code,
        "world": world_identity(prepared, workspace) if target.live else None,
    }
    if prepared.merge_base and name == prepared.merge_base.name:
        # A branch may change only a file that no fingerprint covers, such as a prompt that a program reads.
        # The commit keeps the old version's failures and history apart from the candidate's all the same.
        identity[COMMIT_PART] = prepared.merge_base.commit
    # A part that is None is left out, so a new sort of part changes nothing for targets that lack it.
    return {part: fingerprint(value) for part, value in identity.items() if value is not None}


def _recorded_repeats(target: Target, prepared: Prepared) -> dict[str, int]:
    """The number of first attempts that are recorded, by case id."""
    answers = traits_of(target).recorded.answers()
    repeats = {}
    for case in prepared.records:
        first_attempts = sum(attempt == 1 for _repeat, attempt in answers.get(case.id, ()))
        repeats[case.id] = max(1, first_attempts)  # so a case with no answer counts as missing evidence
    return repeats


def unpaired_cases(prepared: Prepared) -> Unpaired:
    """How the suite's cases differ from those that a recorded baseline answered. A live one answers all."""
    baseline = prepared.baseline_target
    if baseline is None or baseline.live:
        return Unpaired(added=[], removed=[], edited=[])
    recorded = {case.id: case for case in traits_of(baseline).recorded.cases()}
    in_both = [case for case in prepared.records if case.id in recorded]
    return Unpaired(
        added=[case.label for case in prepared.records if case.id not in recorded],
        removed=[case_id for case_id in recorded if case_id not in prepared.known_ids],
        edited=[case.label for case in in_both if _was_edited(case, recorded[case.id])],
    )


def _was_edited(case: CaseRecord, recorded_case: Case) -> bool:
    """Whether the input or the expected answer differs in more than spacing, where both sides have it."""
    recorded_values = recorded_case.values()
    return any(
        as_text(case.values[key]).split() != as_text(recorded_values[key]).split()
        for key in ("input", "expected")
        if key in case.values and key in recorded_values
    )
