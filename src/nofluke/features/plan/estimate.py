"""What a run would take and could show. It calls nothing and writes nothing."""

import dataclasses
import random
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nofluke.core.judge import Material
from nofluke.core.run import Observation, Remembered, Run, TargetRecord
from nofluke.core.snapshot import Snapshot
from nofluke.core.suite import SavedBaseline
from nofluke.core.target import Context, Target, traits_of
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.core.units import percent
from nofluke.core.values import Fields, as_text
from nofluke.engine.execute.schedule import main_schedule
from nofluke.engine.history.earlier_runs import rough_history
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.planned_repeats import most_samples, with_opening_for_saved_baseline
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.request import Listener, RunRequest
from nofluke.features.plan.outlook import outlook_of
from nofluke.features.plan.result import GateOutlook, Plan
from nofluke.features.plan.simulated_run import rehearse
from nofluke.gates.implied import BLOCKERS
from nofluke.gates.samples import read_by, samples_of
from nofluke.readers.baseline import read_baseline
from nofluke.runner.ready_case import ReadyCase
from nofluke.runner.target_calls import context_for
from nofluke.stats.intervals import clopper_pearson
from nofluke.store.store import store_if_any

History = Mapping[str, Mapping[str, Sequence[int]]]

_REHEARSED_CALLS = 30_000  # in all, which bounds the time that planning takes
_MOST_REHEARSALS = 30
_CASES_PRICED = 200
_USUAL_OUTPUT = 800  # characters
_USUAL_MESSAGE = 200  # characters from a simulated user


async def plan(request: RunRequest, listener: Listener) -> Plan:
    flags = request.flags_to_store()
    async with open_suite(request.suite, request.store, listener) as found:
        workspace = found.workspace
        workspace.will_call = False
        prepared = prepare(found.load(flags), workspace, flags)
        run, declared = describe_run(prepared, flags, workspace), prepared.suite.baseline
        if isinstance(declared, SavedBaseline) and (workspace.root / (declared.file or "")).is_file():
            run = dataclasses.replace(run, saved_baseline=read_baseline(workspace.root / str(declared.file)))
        run = with_opening_for_saved_baseline(run, prepared.gates)
        with store_if_any(found.store) as stored:
            past = stored.past if stored else None
            history = {target.name: rough_history(run, target, past) for target in run.targets}
            latest = {
                name: next((s.snapshot for s in past.summaries(1, run.suite, target=name)), None)
                if past
                else None
                for name in history
            }
        return _plan(
            run, prepared, history, {name: last or run.saved_baseline for name, last in latest.items()}
        )


def _plan(run: Run, prepared: Prepared, history: History, latest: Mapping[str, Snapshot | None]) -> Plan:
    suite, live = prepared.suite, [target for target in run.targets if target.live]
    least = sum(sum(target.planned.values()) for target in live)
    unread = sum(sum(target.planned.values()) for target in run.targets) - least
    most = main_schedule(run, prepared.gates).expected - unread
    assumptions, calls = ["Reruns of suspect cases and later attempts come on top."], most
    if (
        most > least
        and all(history[t.name] for t in live)
        and not any(gate.score_name for gate in prepared.gates)
    ):
        calls = _rehearsed_calls(run, prepared, history, most) - unread
        assumptions.append("The expected calls assume that each case passes as often as in earlier runs.")
    elif most > least:
        assumptions.append("With no earlier pass rates to go by, cost and time are for the most calls.")
    if (limit := suite.budget.calls) is not None and limit < most:
        calls, most = min(calls, limit), max(limit, least)
        assumptions.append(f"The budget stops the run at {limit:,} calls.")
        repeats = max(1, limit // (len(run.cases) * len(live)))
        prepared = (
            dataclasses.replace(prepared, suite=suite.model_copy(update={"max_repeats": repeats}))
            if run.auto
            else prepared
        )
    costs = [_cost_of_a_call(target, prepared, latest[target.name], assumptions) for target in live]
    times = [last.median_latency if (last := latest[target.name]) else None for target in live]
    cost, latency = _mean_if_known(costs), _mean_if_known(times)
    cost = None if cost is None else cost * calls
    if prepared.judges.declared:
        asks, each = _judging_a_trial(prepared)
        assumptions.append(
            f"About {round(asks * (calls + unread)):,} judge calls come on top; the time leaves them out."
        )
        cost = None if each is None or (cost is None and live) else (cost or 0) + each * (calls + unread)
    waits = [calls * latency / min(suite.concurrency, max(calls, 1))] if latency is not None else []
    turns = statistics.fmean(ready.trial_setup.most_turns for ready in prepared.cases.values())
    waits += [60 * calls * turns / suite.requests_per_minute] if suite.requests_per_minute else []
    if turns > 1:
        assumptions.append("A conversation counts as one call. Its cost and time are for all its turns.")
    if any(ready.trial_setup.simulated_user for ready in prepared.cases.values()):
        assumptions.append("A simulated user is taken to use all its turns, and its own cost comes on top.")
    if not any(history.values()):
        assumptions.append(
            "With no history, every case is taken to be equally flaky, which is the cautious guess."
        )
    return Plan(
        suite=run.suite,
        cases=len(run.cases),
        repeats=suite.repeats,
        calls=calls,
        least_calls=least,
        most_calls=most,
        cost=cost,
        seconds=max(waits, default=None),
        gates=[
            found for target in run.judged for found in _outlooks(run, target, prepared, history[target.name])
        ],
        assumptions=list(dict.fromkeys(assumptions)),
        warnings=run.warnings,
    )


def _mean_if_known(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known and len(known) == len(values) else None


def _cost_of_a_call(
    target: TargetRecord, prepared: Prepared, last: Snapshot | None, assumptions: list[str]
) -> float | None:
    if last and last.mean_cost is not None and last.parts.get("model") == target.parts.get("model"):
        return last.mean_cost
    cases = list(prepared.cases.values())[:_CASES_PRICED]
    guess = _mean_if_known([_cost_of_a_trial(prepared.targets[target.name], ready) for ready in cases])
    if guess:
        assumptions.append("The cost assumes four characters a token, and answers of up to 200 tokens.")
    return guess


def _cost_of_a_trial(target: Target, ready: ReadyCase) -> float | None:
    traits = traits_of(target)
    if target.fixture and "world" in (traits.reads or ()):
        return None  # its prompt cannot be rendered without running the fixture
    costs = [traits.guess_cost(context) for context in _turns(ready)]
    known = [cost for cost in costs if cost is not None]
    return sum(known) if len(known) == len(costs) else None


def _turns(ready: ReadyCase) -> Iterator[Context]:
    """What the target would be given in each turn, with blanks of the usual length for what is not known."""
    trial_setup = ready.trial_setup
    first = dataclasses.replace(
        context_for(ready.visible, Slot("", ready.case.id, 0), 0), pinned=trial_setup.world
    )
    if not trial_setup.is_conversation:
        yield first
        return
    simulated = [" " * _USUAL_MESSAGE] * (trial_setup.most_turns - len(trial_setup.turns))
    history: list[dict[str, Any]] = []
    for number, said in enumerate([*trial_setup.turns, *simulated], 1):
        fields = Fields({**first.fields, "input": said})
        yield dataclasses.replace(first, fields=fields, turn=number, history=list(history))
        history += [{"role": "user", "content": said}, {"role": "assistant", "content": " " * _USUAL_OUTPUT}]


def _judging_a_trial(prepared: Prepared) -> tuple[float, float | None]:
    """The judge calls for one trial, and their cost."""
    cases, costs = list(prepared.cases.values())[:_CASES_PRICED], []
    for ready in cases:
        for check in {id(judge): judge for judge in ready.judges.values()}.values():
            request = check.rules + check.prompt(Material(as_text(ready.case.input), " " * _USUAL_OUTPUT))
            costs += [model.guess_cost(request) for model in check.voters] * check.calls_per_vote
    mean = _mean_if_known(costs)
    return len(costs) / len(cases), None if mean is None else mean * len(costs) / len(cases)


def _rehearsed_calls(run: Run, prepared: Prepared, history: History, most: int) -> int:
    luck, cases = random.Random(0), {case.id: case for case in run.cases}
    steering = {
        name: {case: list(counts) for case, counts in found.items()} for name, found in history.items()
    }

    def answer(slot: Slot) -> tuple[Observation, float]:
        case = cases[slot.case]
        passes, trials = history[slot.target].get(case.label, (1, 1))
        outcome = Outcome.PASS if luck.random() * trials <= passes else Outcome.FAIL
        outcomes = {c.name: Outcome.PASS if c.blocker or case.blocker else outcome for c in case.checks}
        return Observation(0, slot, Status.ANSWERED, outcomes, {}), 1.0

    used = []
    for seed in range(max(1, min(_MOST_REHEARSALS, _REHEARSED_CALLS // most))):
        schedule = main_schedule(
            dataclasses.replace(run, seed=seed, past=Remembered(steering=steering)), prepared.gates
        )
        used.append(rehearse(schedule, prepared.suite.concurrency, answer))
    return round(statistics.fmean(used))


def _outlooks(
    run: Run, target: TargetRecord, prepared: Prepared, history: Mapping[str, Sequence[int]]
) -> Iterator[GateOutlook]:
    samples = samples_of(target, run.cases, ())
    if guarded := [sample for sample in samples if sample.case.blocking_checks]:
        trials = sum(sample.planned for sample in guarded)
        allowed = percent(1 - clopper_pearson(1, trials, 0.025).low)
        shows = (
            f"one failure holds the release; none in {trials:,} trials still allows a true rate of {allowed}"
        )
        yield GateOutlook(BLOCKERS, target.name, len(guarded), trials, True, shows, more="repeats")
    for gate in prepared.gates:
        yield outlook_of(
            gate, target.name, read_by(gate, most_samples(gate, prepared, target, samples)), history
        )
