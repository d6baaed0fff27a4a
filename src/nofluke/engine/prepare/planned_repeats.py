"""How many trials of each case are planned before any result is seen."""

import dataclasses
from collections.abc import Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.gate import CaseSample, Gate
from nofluke.core.limits import MOST_TRIALS
from nofluke.core.run import Auto, Run
from nofluke.core.suite import DEFAULT_REPEATS
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.measures import stops_early

TRIALS_OF_A_BLOCKER_CASE = 10


def auto_of(prepared: Prepared) -> Auto | None:
    suite = prepared.suite
    judges_live = any(target.live for name, target in prepared.targets.items() if name != prepared.baseline)
    return Auto(suite.max_repeats, suite.concurrency) if suite.repeats == "auto" and judges_live else None


def live_repeats(prepared: Prepared, target: str) -> dict[str, int]:
    """By case id. Under `repeats: auto`, these are the opening rounds."""
    suite = prepared.suite
    most = suite.max_repeats if suite.repeats == "auto" else suite.repeats
    if prepared.targets[target].live and most * len(prepared.cases) > MOST_TRIALS:
        raise SuiteError(f"this is over the limit of {MOST_TRIALS:,} trials of a target. Use fewer repeats")
    if auto_of(prepared) is None:
        return dict.fromkeys(prepared.cases, DEFAULT_REPEATS if suite.repeats == "auto" else suite.repeats)
    opening = max(suite.min_repeats, _needs_every_case(prepared))
    blocker = opening if target == prepared.baseline else max(opening, TRIALS_OF_A_BLOCKER_CASE)
    return {case.id: blocker if case.blocker else opening for case in prepared.records}


def _needs_every_case(prepared: Prepared) -> bool:
    """Whether something would have nothing to read under `min_repeats: 0`."""
    baseline = prepared.targets.get(prepared.baseline or "")
    samples = [CaseSample(case, (), 0, ()) for case in prepared.records]
    live_baseline = baseline is not None and baseline.live
    return (
        not prepared.gates
        or prepared.suite.drift == "gate"
        or any(check.relative for case in prepared.records for check in case.checks)
        or any(case.blocking_checks and not case.blocker for case in prepared.records)
        or not all(stops_early(gate, samples, live_baseline=live_baseline) for gate in prepared.gates)
    )


def with_opening_for_saved_baseline(run: Run, gates: Sequence[Gate]) -> Run:
    """Saved trials cannot be drawn on demand, so against them the opening rounds match their repeats."""
    recorded = next(
        (target for target in run.targets if target.name == run.baseline and not target.live), None
    )
    saved = [counts.trials for counts in run.saved_baseline.cases.values()] if run.saved_baseline else []
    counts = list(recorded.planned.values()) if recorded else saved
    if run.auto is None or not counts or not any(gate.needs_baseline for gate in gates):
        return run
    opening = min(*counts, run.auto.max_repeats)
    targets = [
        dataclasses.replace(
            target, planned={case: max(count, opening) for case, count in target.planned.items()}
        )
        if target.live
        else target
        for target in run.targets
    ]
    return dataclasses.replace(run, targets=targets)
