"""Sets up the schedule that draws trials for betting tests, under `repeats: auto` and `--more`.

Under `auto` the tests bet from the first trial on. A run of fixed repeats has none until it is continued.
Its gates have then had their *first look*, by the fixed intervals, and what that decided stays decided. The
undecided gates get tests with a smaller chance of error, which take the fixed rounds as their opening. Those
tests may use only what was known before the run, since its results are among what they bet on.
"""

import functools
from collections.abc import Mapping, Sequence

from nofluke.core.gate import CaseSample, Gate, GateStatus
from nofluke.core.gate_abilities import RerunningGate
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.report import GateReport
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_end import OVERALL, Continuation
from nofluke.core.trial import Slot
from nofluke.engine.prepare.planned_repeats import BETTING_VERSION
from nofluke.engine.report.baseline_side import baseline_of
from nofluke.engine.report.gate_outcomes import samples_for_gates
from nofluke.gates.betting_tests import BettingRules, betting_tests_of
from nofluke.gates.early_stop import SHARE_OF_TAIL_AFTER_FIXED, lacks_only_trials, stops_early
from nofluke.gates.outcome import decide_gate
from nofluke.gates.rounds import with_shared_chance
from nofluke.gates.samples import read_by
from nofluke.runner.adaptive import AdaptiveSchedule
from nofluke.runner.draw_planner import DrawPlanner

# The bets on fixed rounds are sized as if the run could go on for twice its rounds, and for at least these.
_FEWEST_REPEATS_AFTER_FIXED = 20


def adaptive_schedule(
    run: Run, gates: Sequence[Gate], continuations: Sequence[Continuation] = ()
) -> AdaptiveSchedule:
    """The schedule for this run, with a planner for each live target that the gates judge."""
    planners = [_planner(run, target, gates) for target in run.candidates if target.live]
    return AdaptiveSchedule(run, planners, functools.partial(_review_opening, run, gates), continuations)


def samples_among(run: Run, target: TargetRecord, results: Mapping[Slot, Observation]) -> list[CaseSample]:
    """The target's samples among these results, each with the baseline's side."""
    ledger = Ledger(dict(results))
    return samples_for_gates(run, target, ledger, baseline_of(run, ledger))


def _planner(run: Run, target: TargetRecord, gates: Sequence[Gate]) -> DrawPlanner:
    is_current = run.auto is None or run.auto.version >= BETTING_VERSION
    has_live_baseline = any(other.live and other.name == run.baseline for other in run.targets)
    if run.auto:
        rules = BettingRules(run.auto.max_repeats, is_current, has_live_baseline, share_of_tail=1)
    else:
        repeats = max(_FEWEST_REPEATS_AFTER_FIXED, 2 * max(target.planned.values()))
        rules = BettingRules(repeats, is_current, has_live_baseline, SHARE_OF_TAIL_AFTER_FIXED)

    can_compare = has_live_baseline or (is_current and run.saved_baseline is not None)
    samples = samples_among(run, target, {})
    history = run.past.steering.get(target.name, {})
    gate_tests = [
        gate_test
        for gate in gates
        if stops_early(gate, samples, can_compare=can_compare)
        for gate_test in betting_tests_of(gate, samples, history, rules)
    ]
    return DrawPlanner(run, target, gate_tests, rules.first_repeats)


def _review_opening(
    run: Run, gates: Sequence[Gate], planner: DrawPlanner, results: Mapping[Slot, Observation]
) -> None:
    """Tells the planner what the opening rounds decide by themselves."""
    names_bet_on = {gate_test.gate.name for gate_test in planner.gate_tests}
    had_first_look = [] if run.auto else [gate for gate in gates if gate.name in names_bet_on]
    read_only_the_opening = [
        gate
        for gate in gates
        if gate.name not in names_bet_on
        and not isinstance(gate, RerunningGate)
        and not gate.gate_traits.needs_baseline
    ]
    if not had_first_look and not read_only_the_opening:
        return

    samples = samples_among(run, planner.target, results)
    reports = {
        gate.name: decide_gate(
            with_shared_chance(gate, run.further_rounds), planner.target.name, samples, {}, gates
        )
        for gate in [*had_first_look, *read_only_the_opening]
    }
    if any(report.status is GateStatus.FAIL for report in reports.values()):
        planner.has_failed = True
    if had_first_look:
        still_open = {gate.name: _open_parts(gate, reports[gate.name], samples) for gate in had_first_look}
        planner.keep_only(lambda gate_test: gate_test.slice in still_open[gate_test.gate.name])


def _open_parts(gate: Gate, report: GateReport, samples: Sequence[CaseSample]) -> set[str]:
    """OVERALL and the names of slices, as far as the first look left them open for want of trials."""
    if report.status is not GateStatus.INCONCLUSIVE:
        return set()
    # The report's own status may come from a slice or from new cases, so the whole is asked by itself.
    overall = gate.decide(read_by(gate, samples), gate.tails)
    open_parts = {part.name for part in report.slices if lacks_only_trials(part.status, part.low)}
    if lacks_only_trials(overall.status, overall.low):
        open_parts.add(OVERALL)
    return open_parts
