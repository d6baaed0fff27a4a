"""What reports say about a git baseline. It is drawn from the run's records, so a recheck says it too."""

from collections.abc import Iterator, Sequence

from nofluke.core.matrix import LONE_TARGET
from nofluke.core.run import Run, TargetRecord
from nofluke.core.target import class_of_kind

COMMIT_PART = "merge base"  # the part of a fingerprint that only a git baseline has


def git_baseline_among(targets: Sequence[TargetRecord]) -> TargetRecord | None:
    return next((target for target in targets if COMMIT_PART in target.parts), None)


def same_but_for_commit(baseline: TargetRecord, candidate: TargetRecord) -> bool:
    """Whether the two would have one fingerprint, if the baseline ran from the working tree."""
    return {part: value for part, value in baseline.parts.items() if part != COMMIT_PART} == candidate.parts


def merge_base_notes(run: Run) -> Iterator[str]:
    """The line under "Not assessed" that names the commit, if the run has a git baseline."""
    baseline = git_baseline_among(run.targets)
    if baseline is None:
        return
    commit, name = run.origin["baseline_commit"], run.origin["baseline_target"]
    target = "the target" if name == LONE_TARGET else f"the target {name}"
    note = (
        f"Changes of dependencies: installed packages are today's on both sides. {baseline.name} is {target} "
        f"at commit {commit[:12]}, the merge base with {run.origin['baseline_ref']}."
    )
    if commit == run.origin.get("commit"):
        note += " That is HEAD, so only uncommitted edits differ."
    yield note


def self_comparison_warnings(targets: Sequence[TargetRecord]) -> Iterator[str]:
    """A warning where a git baseline's answers need not come from the commit's code."""
    baseline = git_baseline_among(targets)
    if baseline is None:
        return
    # A model's name may be an alias, but its prompt and parameters, which are what is compared, are known.
    if baseline.live and not baseline.pinned and not class_of_kind(baseline.kind).names_a_model:
        yield (
            f"{baseline.name}: only this {baseline.kind} target's settings are known to be the commit's. "
            "A service or an installed program behind it answers both sides with today's code, and is then "
            "compared with itself. To compare two deployments, make each a target and one the baseline. "
            "If the target starts the project's own code, list that under `sources`."
        )
    for candidate in targets:
        if not baseline.live and same_but_for_commit(baseline, candidate):
            yield (
                f"{baseline.name}: its recorded answers are those of {candidate.name}, so the file is "
                "compared with itself. Record the answers again after a change."
            )
