"""Which cases a version of a target has been seen to both pass and fail. A cache hides that it does."""

from collections import defaultdict
from collections.abc import Sequence

from nofluke.core.run import Run
from nofluke.core.snapshot import CRASHED, CaseCounts, Snapshot
from nofluke.engine.history.snapshots import has_same_checks, is_same_case


def flaky_cases(run: Run, snapshots: Sequence[Snapshot]) -> dict[str, list[int]]:
    """The passes and the answers so far of each case that both passed and failed in some run, by label.

    It must have done both within one run. A deterministic target can differ between runs, when something
    outside its fingerprint changes.
    """
    flaky_labels = {
        label for snapshot in snapshots for label, counts in snapshot.cases.items() if _is_mixed(counts)
    }
    earlier: dict[str, list[CaseCounts]] = defaultdict(list)
    for case in (case for case in run.cases if case.label in flaky_labels):
        for snapshot in snapshots:
            if is_same_case(case, snapshot) and has_same_checks(case, snapshot.cases[case.label]):
                earlier[case.label].append(snapshot.cases[case.label])
    return {
        label: [sum(counts.passed for counts in by_run), sum(map(_answers, by_run))]
        for label, by_run in earlier.items()
        if any(map(_is_mixed, by_run))
    }


def _answers(counts: CaseCounts) -> int:
    """How many trials passed or failed, without the crashes, which a cache does not keep."""
    return counts.passed + counts.failed - counts.outcomes.get(CRASHED, 0)


def _is_mixed(counts: CaseCounts) -> bool:
    return 0 < counts.passed < _answers(counts)
