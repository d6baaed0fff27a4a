"""How many trials of each case are planned before any result is seen.

With a fixed `repeats`, that is all of them. Under `repeats: auto` it is only the *opening rounds*, in which
every case runs equally often. Further trials are drawn during the run, for the gates that can stop early.
"""

import dataclasses
from collections.abc import Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.gate import CaseSample, Gate
from nofluke.core.limits import MOST_TRIALS
from nofluke.core.run import Auto, Run, TargetRecord
from nofluke.core.suite import DEFAULT_REPEATS
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.early_stop import stops_early
from nofluke.gates.rounds import rounds_at_looks, takes_further_rounds
from nofluke.gates.samples import samples_without_trials

# No gate draws trials of a blocker case, so under `auto` the opening rounds are all that it gets.
TRIALS_OF_A_BLOCKER_CASE = 10
# Stored runs have True here, which hashes differently from 1. With 1, a stopped one could not be resumed.
_ONE_ROUND: int = True
BETTING_VERSION = 2  # of new runs; see `Auto`


def auto_settings(prepared: Prepared) -> Auto | None:
    """The settings of `repeats: auto`, or None if it is off or there is no live candidate to draw from."""
    suite = prepared.suite
    candidates = [target for name, target in prepared.targets.items() if name != prepared.baseline]
    if suite.repeats == "auto" and any(target.live for target in candidates):
        return Auto(suite.max_repeats, suite.concurrency, BETTING_VERSION)
    return None


def further_rounds_of(prepared: Prepared) -> list[int]:
    """The numbers of rounds at which some gates may look again. Empty if the suite has no such gate."""
    if auto_settings(prepared) is None or not any(map(takes_further_rounds, prepared.gates)):
        return []
    return rounds_at_looks(max(prepared.suite.min_repeats, _ONE_ROUND), prepared.suite.max_repeats)


def live_repeats(prepared: Prepared, target_name: str) -> dict[str, int]:
    """The number of trials that a live target is planned to get, by case id."""
    suite = prepared.suite
    most_repeats = suite.max_repeats if suite.repeats == "auto" else suite.repeats
    if most_repeats * len(prepared.cases) > MOST_TRIALS:
        raise SuiteError(f"this is over the limit of {MOST_TRIALS:,} trials of a target. Use fewer repeats")
    if suite.repeats != "auto":
        return dict.fromkeys(prepared.cases, suite.repeats)
    if auto_settings(prepared) is None:
        return dict.fromkeys(prepared.cases, DEFAULT_REPEATS)

    opening_rounds = suite.min_repeats
    if opening_rounds == 0 and _needs_every_case(prepared):
        opening_rounds = _ONE_ROUND
    blocker_rounds = opening_rounds
    if target_name != prepared.baseline:  # a blocker that the baseline fails holds nothing
        blocker_rounds = max(opening_rounds, TRIALS_OF_A_BLOCKER_CASE)
    return {case.id: blocker_rounds if case.blocker else opening_rounds for case in prepared.records}


def _needs_every_case(prepared: Prepared) -> bool:
    """Whether something reads the opening rounds, and so would have nothing under `min_repeats: 0`."""
    if not prepared.gates or prepared.suite.drift == "gate":
        return True
    for case in prepared.records:
        has_a_blocker_check = bool(case.blocking_checks) and not case.blocker
        is_broken_down = bool(case.expected_labels or case.expected_fields)
        if has_a_blocker_check or is_broken_down or any(check.relative for check in case.checks):
            return True
    # Against a saved baseline, only the opening rounds would run a case that the baseline lacks.
    baseline = prepared.baseline_target
    live_baseline = baseline is not None and baseline.live
    empty_samples = samples_without_trials(prepared.records)
    return not all(stops_early(gate, empty_samples, can_compare=live_baseline) for gate in prepared.gates)


def most_samples(
    gate: Gate, prepared: Prepared, target: TargetRecord, samples: list[CaseSample]
) -> list[CaseSample]:
    """The samples, with as many trials planned as the gate could get by the end of the run."""
    suite = prepared.suite
    gets_more = stops_early(gate, samples, can_compare=True) or takes_further_rounds(gate)
    if suite.repeats == "auto" and target.live and gets_more:
        return [dataclasses.replace(sample, planned=suite.max_repeats) for sample in samples]
    return samples


def with_opening_for_saved_baseline(run: Run, gates: Sequence[Gate]) -> Run:
    """The run with its opening rounds raised to the baseline's repeats, if a comparison reads only those.

    That is so against a recorded baseline, and for a gate that cannot stop early against a saved one.
    """
    if run.auto is None:
        return run
    empty_samples = samples_without_trials(run.cases)
    is_saved = run.saved_baseline is not None
    comparing = [gate for gate in gates if gate.gate_traits.needs_baseline]
    if all(stops_early(gate, empty_samples, can_compare=is_saved) for gate in comparing):
        return run
    baseline_repeats = _repeats_of_saved_baseline(run)
    if not baseline_repeats:
        return run
    opening_rounds = min(*baseline_repeats, run.auto.max_repeats)
    targets = [_with_at_least(opening_rounds, target) if target.live else target for target in run.targets]
    return dataclasses.replace(run, targets=targets)


def _repeats_of_saved_baseline(run: Run) -> list[int]:
    """The number of trials of each case in a recorded baseline or a baseline file. Empty for any other."""
    for target in run.targets:
        if target.name == run.baseline and not target.live:
            return list(target.planned.values())
    if run.saved_baseline:
        return [counts.trials for counts in run.saved_baseline.cases.values()]
    return []


def _with_at_least(repeats: int, target: TargetRecord) -> TargetRecord:
    planned = {case_id: max(count, repeats) for case_id, count in target.planned.items()}
    return dataclasses.replace(target, planned=planned)
