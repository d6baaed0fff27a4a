"""Works out how many more calls would probably decide a run that has finished undecided.

The run's schedule is taken through its stored results again, which brings the betting tests to where `--more`
would find them. Then growing numbers of calls are tried, until one gives a good chance of a decision.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.gate import Gate
from nofluke.core.ledger import Ledger
from nofluke.core.run import Run
from nofluke.core.run_end import GOOD_CHANCE, Continuation, Forecast
from nofluke.core.suite_sections import Budget
from nofluke.engine.execute.draws import adaptive_schedule, samples_among
from nofluke.gates.baseline_depth import gate_depth
from nofluke.gates.betting_tests import GateTest
from nofluke.runner.adaptive import AdaptiveSchedule
from nofluke.runner.draw_planner import DrawPlanner
from nofluke.stats.betting.forecast import Chances, Forecaster

_MULTIPLES = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 10)  # of the calls so far
# Ten times a very small run is still too few to clear a high limit, so the search goes on to this many.
_FEWEST_CALLS_CONSIDERED = 1000
_GROWTH = 1.5
# A poor chance shows that a rate is close to its limit only once the rate is known about this well.
_POOR_CHANCE = 0.5
_SMALL_STANDARD_ERROR = 0.015


class _OpenTest(NamedTuple):
    """A test that has to be decided before its target can ship."""

    planner: DrawPlanner
    gate_test: GateTest


class _Prospect(NamedTuple):
    """What a number of further calls would do."""

    calls: int
    chance: float  # of a decision
    is_at_limit: bool  # some test would probably stay open, though its mean is well known


def forecast(
    run: Run, gates: Sequence[Gate], ledger: Ledger, continuations: Sequence[Continuation], budget: Budget
) -> Forecast | None:
    """The forecast for the run's open betting tests, or None if it has none."""
    schedule = adaptive_schedule(run, gates, continuations)
    _retrace(schedule, ledger)
    if any(planner.has_failed for planner in schedule.planners.values()):
        return None
    open_tests = [
        _OpenTest(planner, gate_test)
        for planner in schedule.planners.values()
        for gate_test in planner.open_tests
        if gate_test.must_pass
    ]
    if not open_tests:
        return None

    calls, chance, is_at_limit = _calls_for_a_good_chance(schedule, open_tests, ledger.calls)
    cost = ledger.cost / ledger.calls * calls if ledger.cost else None  # zero means that no price is known
    fits_calls = budget.calls is None or ledger.calls + calls <= budget.calls
    fits_cost = budget.cost is None or cost is None or ledger.cost + cost <= budget.cost
    gate_names: dict[str, list[str]] = {}
    for planner, gate_test in open_tests:
        names = gate_names.setdefault(planner.target.name, [])
        if gate_test.gate.name not in names:
            names.append(str(gate_test.gate.name))
    has_thin_baseline = _has_thin_baseline(run, open_tests)
    return Forecast(
        calls=calls,
        chance=chance,
        cost=cost,
        gates=gate_names,
        fits_budget=fits_calls and fits_cost,
        has_thin_baseline=has_thin_baseline,
        is_unlikely_to_help=chance < _POOR_CHANCE and (is_at_limit or has_thin_baseline),
    )


def _retrace(schedule: AdaptiveSchedule, ledger: Ledger) -> None:
    """Gives the schedule the stored result of each slot that it draws, until it draws one that has none."""
    while slots := schedule.draw():
        for slot in slots:
            if slot not in ledger.observations:
                return
            schedule.consume(ledger.observations[slot])


def _calls_for_a_good_chance(
    schedule: AdaptiveSchedule, open_tests: Sequence[_OpenTest], calls_so_far: int
) -> _Prospect:
    """The fewest calls with a good chance of a decision, or else the most that were tried."""
    # The undecided targets get equal numbers of draws, and a target's tests share its draws.
    calls_for_one_each = sum(
        planner.slots_per_draw for planner in schedule.planners.values() if planner.is_open
    )
    forecasters = [
        (Forecaster(gate_test.test), planner.chances_in(gate_test, planner.draw_chances()))
        for planner, gate_test in open_tests
        if gate_test.test.draws  # under `min_repeats: 0`, a small slice may have had none
    ]
    for calls in _calls_to_try(calls_so_far):
        draws = calls / calls_for_one_each
        by_test = {
            forecaster: forecaster.chances(cases, draws * cases.sum()) for forecaster, cases in forecasters
        }
        chance = _chance_of_decision(list(by_test.values()))
        if chance >= GOOD_CHANCE:
            break
    is_at_limit = any(
        sum(chances) < _POOR_CHANCE and forecaster.standard_error <= _SMALL_STANDARD_ERROR
        for forecaster, chances in by_test.items()
    )
    return _Prospect(calls, chance, is_at_limit)


def _calls_to_try(calls_so_far: int) -> Iterator[int]:
    calls = 0.0
    for multiple in _MULTIPLES:
        calls = multiple * calls_so_far
        yield _rounded_up(calls)
    while calls < _FEWEST_CALLS_CONSIDERED:
        calls = min(max(calls, 1) * _GROWTH, _FEWEST_CALLS_CONSIDERED)
        yield _rounded_up(calls)


def _rounded_up(calls: float) -> int:
    """To two leading digits, and at least to tens, since a forecast is no more exact than that."""
    step: int = max(10, 10 ** (len(str(int(calls))) - 2))
    return max(1, math.ceil(calls / step)) * step


def _chance_of_decision(tests: Sequence[Chances]) -> float:
    """A run is decided when every test passes or one fails. The tests are taken to be independent."""
    all_pass = math.prod(test.passing for test in tests)
    none_fails = math.prod(1 - test.failing for test in tests)
    return round(all_pass + 1 - none_fails, 3)


def _has_thin_baseline(run: Run, open_tests: Sequence[_OpenTest]) -> bool:
    """Whether `nofluke baseline --collect` would add trials for one of these tests."""
    if run.saved_baseline is None:
        return False
    depths = (
        gate_depth(gate_test.gate, samples_among(run, planner.target, {}))
        for planner, gate_test in open_tests
    )
    return any(found and not found.depth.is_deep_enough for found in depths)
