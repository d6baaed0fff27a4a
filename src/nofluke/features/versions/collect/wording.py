"""What `nofluke baseline --collect` tells the user: before its calls, between its steps, and at the end."""

import shlex
from collections.abc import Iterator

from nofluke.core.gate import GateStatus
from nofluke.core.limits import MOST_COLLECTED_ROUNDS
from nofluke.core.report import Report
from nofluke.core.run import Run
from nofluke.core.run_end import Stop
from nofluke.core.units import counted, dollars, listed, percent
from nofluke.engine.history.thin_baseline import amount_text, depth_text, thinness
from nofluke.engine.prepare.cost_guesses import guess_judging, guess_trial_cost
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.features.versions.collect.pool import Pool
from nofluke.gates.baseline_depth import DEEP_ENOUGH, why_no_depth
from nofluke.gates.implied import BLOCKERS


def opening_lines(pool: Pool) -> Iterator[str]:
    """What was pooled, and which gates give nothing to aim at."""
    snapshot = pool.snapshot
    if pool.sources:
        runs = snapshot.run_ids[::-1]
        yield (
            f"Pooled {counted(snapshot.trials, 'trial')} from {counted(len(runs), 'earlier run')} "
            f"of this version: {listed(runs, 3)}."
        )
        if not pool.run.targets[0].pinned:
            yield (
                "Warning: the target's fingerprint does not cover the code that answers, so those runs may "
                "be of older code. Give it a `version:`, and change that with the code."
            )
    else:
        yield "There is no earlier trial of this version, with today's cases and checks, to pool."

    usual = counted(pool.usual_repeats, "trial")
    if not pool.gates:
        yield f"The suite has no margin to aim at, such as `max_drop: 5%`, so each case gets {usual}."
    for gate in pool.gates:
        if why := why_no_depth(gate, pool.samples):
            yield f"The gate {gate.name} gives no depth to aim at, since {why}. Its cases get {usual} each."


def calls_to_come(pool: Pool, prepared: Prepared) -> str:
    """The calls that the pool still needs, as far as can be told, and their cost."""
    calls = pool.calls_to_go()
    if calls is not None:
        return f"With {_trials_a_case(pool)}, about {_calls_and_cost(calls, pool, prepared)} to go."
    first_step = _calls_and_cost(sum(pool.next_step().values()), pool, prepared)
    if any(why_no_depth(gate, pool.samples) is None for gate in pool.gates):
        return f"Making {first_step} first, which will show how many more it needs."
    return f"Making {first_step}."


def limits(pool: Pool, prepared: Prepared) -> str:
    """The most that the command may spend."""
    budget = prepared.suite.budget
    most_calls = MOST_COLLECTED_ROUNDS * len(pool.run.cases)
    if budget.calls is not None and budget.calls < most_calls:
        limit = f"the budget of {counted(budget.calls, 'call')}"
    else:
        limit = f"{MOST_COLLECTED_ROUNDS} rounds, which is {_calls_and_cost(most_calls, pool, prepared)}"
    if budget.cost is not None:
        limit += f", or the budget of {dollars(budget.cost)}"
    return f"It stops by {limit}. Ctrl-C loses nothing: the same command goes on from the stored trials."


def closing_lines(pool: Pool, report: Report | None, file: str, *, is_named: bool) -> Iterator[str]:
    """What was written, and how deep it is. `report` is the new run's, if there was one."""
    snapshot = pool.snapshot
    for other in pool.of_other_models:
        yield f"Left out run {other.run}: another model answered, {listed(other.models)}."
    new_calls = counted(report.calls, "new call") if report is not None else "no new call"
    if report is not None and (cost := report.targets[snapshot.target].cost):
        new_calls += f" ({dollars(cost)})"
    yield (
        f"Wrote {file} with {_trials_a_case(pool)}, from {counted(len(snapshot.run_ids), 'run')} "
        f"and {new_calls}."
    )
    yield from _depth_lines(pool)
    if report is not None and pool.next_step():
        yield _why_it_stopped(pool, report)
    if report is not None and any(
        gate.name == BLOCKERS and gate.status is GateStatus.FAIL for gate in report.gates
    ):
        yield f"Warning: a blocker has failed on this version. {where_to_look(pool.run)}"
    if held_back := pool.run.held_back:
        yield f"It lacks {counted(len(held_back), 'held-back case')}. Add --holdout to collect those too."
    yield "Commit it." if is_named else "Commit it, and name it under `baseline: {file: …}`."


def where_to_look(run: Run) -> str:
    words = ["nofluke", "report", run.id]
    for option, value in (("--suite", run.flags.suite), ("--store", run.flags.store)):
        if value is not None:
            words += [option, value]
    return f"See `{shlex.join(words)}`."


def _depth_lines(pool: Pool) -> Iterator[str]:
    for found in pool.depths:
        depth, name = found.depth, found.gate.name
        if depth.is_deep_enough:
            uncertainty, margin = amount_text(found, depth.uncertainty), amount_text(found, depth.margin)
            yield f"It is deep enough for {name}: its uncertainty is {uncertainty}, and the margin {margin}."
        elif text := thinness(found, has_fixed_repeats=True):
            yield f"Warning: {text}"
        else:
            yield f"It is usable for {name}, but still thinner than the aim: {depth_text(found)}."


def _why_it_stopped(pool: Pool, report: Report) -> str:
    calls = pool.calls_to_go()
    go_on = f"Run this command again for about {counted(calls, 'more call')}" if calls else "Run it again"
    if report.stop is Stop.BUDGET:
        return f"{report.stop_reason} {go_on}."
    if short := pool.gates_short_of_evidence():
        return (
            f"More rounds would not help {listed([str(gate.name) for gate in short])}: trials that gave no "
            f"evidence take over {percent(DEEP_ENOUGH)} of the margin. {where_to_look(pool.run)}"
        )
    if any(case.trials >= MOST_COLLECTED_ROUNDS for case in report.targets[pool.snapshot.target].cases):
        return (
            f"It stopped at the limit of {MOST_COLLECTED_ROUNDS} rounds. {go_on}, "
            "or else add cases or widen the margin."
        )
    return f"It stopped because some trials gave no evidence. {where_to_look(pool.run)}"


def _trials_a_case(pool: Pool) -> str:
    fewest, most = min(pool.trials.values()), max(pool.trials.values())
    start = "" if fewest == most else f"{fewest:,} to "
    return f"{start}{counted(most, 'trial')} a case"


def _calls_and_cost(calls: int, pool: Pool, prepared: Prepared) -> str:
    """Such as "90 calls ($0.12)". The cost is left out where any part of it is unknown."""
    (target,) = prepared.targets.values()
    costs = [pool.snapshot.mean_cost or guess_trial_cost(target, prepared)]
    if prepared.judges.declared:
        costs.append(guess_judging(prepared).cost)
    known = [cost for cost in costs if cost is not None]
    if len(known) < len(costs):
        return counted(calls, "call")
    return f"{counted(calls, 'call')} ({dollars(sum(known) * calls)})"
