"""Works out a plan: the calls first, and from them the cost and the time, noting each assumption."""

import contextlib
import dataclasses
import math
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.gate_abilities import CaseHistory
from nofluke.core.run import PastResults, Run, TargetRecord
from nofluke.core.snapshot import Snapshot
from nofluke.core.suite_sections import SavedBaseline
from nofluke.core.target import declared_price
from nofluke.core.units import dollars
from nofluke.engine.baselines import baseline_snapshot
from nofluke.engine.execute.further_rounds import trials_after_last_round
from nofluke.engine.execute.schedule import main_schedule
from nofluke.engine.history.earlier_runs import drift_histories, rough_history
from nofluke.engine.history.thin_baseline import missing_file_warning, thin_baseline_warnings
from nofluke.engine.prepare.cost_guesses import guess_judging, guess_trial_cost, mean_if_all_known
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.planned_repeats import with_opening_for_saved_baseline
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.prepare.run_record import describe_run
from nofluke.engine.prepare.variations.plan import with_variations
from nofluke.engine.request import Listener, RunRequest
from nofluke.features.plan.cost_warnings import cost_warnings
from nofluke.features.plan.outlook import gate_outlooks
from nofluke.features.plan.reruns import possible_reruns
from nofluke.features.plan.result import Plan
from nofluke.features.plan.simulated_run import expected_trials
from nofluke.readers.baseline import read_baseline
from nofluke.store.store import Store, store_if_any


class _Past(NamedTuple):
    """What earlier runs say of one target."""

    history: CaseHistory
    last_run: Snapshot | None  # or else the saved baseline, whose cost and latency are the next best guess


class _Calls(NamedTuple):
    least: int
    expected: int
    most: int


async def plan(request: RunRequest, listener: Listener) -> Plan:
    """The plan of the run that the same request would make."""
    flags = request.flags_to_store()
    async with open_suite(request.suite, request.store, listener) as opened:
        workspace = opened.workspace
        workspace.will_call = False  # so that no key is needed
        prepared = prepare(opened.load(flags), workspace, flags)
        run = with_variations(describe_run(prepared, flags, workspace), prepared, workspace)
        with store_if_any(opened.store) as store:
            run = _with_saved_baseline(run, prepared, workspace.root, store)
            run = with_opening_for_saved_baseline(run, prepared.gates)
            past = {target.name: _past_of(target, run, store) for target in run.targets}
            history = drift_histories(run, store.past if store else None, prepared.files)
            last_runs = {
                name: earlier.last_run
                for name, earlier in past.items()
                if earlier.last_run and earlier.last_run is not run.saved_baseline
            }
            warnings = [*run.warnings, *await cost_warnings(run, prepared, last_runs, store)]
        run = dataclasses.replace(run, past=PastResults(history=history), warnings=warnings)
        return _Planner(run, prepared, past).plan()


def _with_saved_baseline(run: Run, prepared: Prepared, root: Path, store: Store | None) -> Run:
    """The run with its saved baseline as it is. A real run may recheck the baseline, which calls judges."""
    declared = prepared.suite.baseline
    if not isinstance(declared, SavedBaseline):
        return run
    if declared.file and not (root / declared.file).is_file():
        return dataclasses.replace(run, warnings=[*run.warnings, missing_file_warning(run, declared.file)])
    if declared.file:
        run = dataclasses.replace(run, saved_baseline=read_baseline(root / declared.file))
    elif store:
        with contextlib.suppress(SuiteError):  # a plan may be made where that run is not stored
            baseline_run = store.run(declared.run, run.suite)
            snapshot = baseline_snapshot(store, baseline_run, declared.target, "`target:`")
            run = dataclasses.replace(run, saved_baseline=snapshot)
    warnings = thin_baseline_warnings(run, prepared.gates, is_a_file=declared.file is not None)
    return dataclasses.replace(run, warnings=[*run.warnings, *warnings])


def _past_of(target: TargetRecord, run: Run, store: Store | None) -> _Past:
    if store is None:
        return _Past(rough_history(run, target, None), run.saved_baseline)
    last = next(store.past.summaries(1, run.suite, target=target.name), None)
    return _Past(rough_history(run, target, store.past), last.snapshot if last else run.saved_baseline)


def _notes_on_variations(run: Run) -> list[str]:
    """What the variations will leave untested."""
    notes = run.variations.notes if run.variations else {}
    return [f"{target}, {name}: {note}" for target in notes for name, note in notes[target].items() if note]


class _Planner:
    """Makes one plan. Each step adds to `_assumptions`, which are printed in that order."""

    def __init__(self, run: Run, prepared: Prepared, past: Mapping[str, _Past]) -> None:
        self._run, self._prepared, self._suite, self._past = run, prepared, prepared.suite, past
        self._live_targets = [target for target in run.targets if target.live]
        # Recorded answers are trials, and are judged, but take no call of a target.
        self._recorded_trials = sum(sum(target.planned.values()) for target in run.targets if not target.live)
        self._assumptions: list[str] = []

    def plan(self) -> Plan:
        varied_calls = len(self._run.variations.slots_of()) if self._run.variations else 0
        calls, prepared = _Calls(*(own + varied_calls for own in self._calls())), self._prepared
        budget = self._suite.budget.calls
        if budget is not None and budget < calls.most:
            self._assumptions.append(f"The budget stops the run at {budget:,} calls.")
            calls = _Calls(calls.least, min(calls.expected, budget), most=max(budget, calls.least))
            prepared = self._with_repeats_cut_to(budget)
        calls_left = max(0, (budget or math.inf) - calls.least)
        reruns = possible_reruns(self._run, prepared.gates, calls_left)
        if reruns.most:
            self._assumptions += [*reruns.notes, "The cost and the time leave reruns out."]
        if any(prepared.targets[target.name].attempts > 1 for target in self._live_targets):
            self._assumptions.append("Later attempts at failed trials come on top.")
        self._assumptions += _notes_on_variations(self._run)
        cost = self._cost(calls.expected)
        duration = self._duration(calls.expected)
        if not any(past.history for past in self._past.values()):
            self._assumptions.append(
                "With no history, every case is taken to be equally flaky, which is the cautious guess."
            )
        outlooks = [
            outlook
            for target in self._run.candidates
            for outlook in gate_outlooks(self._run, target, prepared, self._past[target.name].history)
        ]
        return Plan(
            suite=self._run.suite,
            cases=len(self._run.cases),
            repeats=self._suite.repeats,
            calls=calls.expected,
            least_calls=calls.least,
            most_calls=calls.most,
            cost=cost,
            seconds=duration,
            gates=outlooks,
            assumptions=list(dict.fromkeys(self._assumptions)),
            warnings=[*self._run.warnings, *self._budget_warnings(cost)],
            most_reruns=reruns.most,
            varied_calls=varied_calls,
        )

    def _budget_warnings(self, cost: float | None) -> list[str]:
        budget = self._suite.budget.cost
        if budget is None or cost is None or cost <= budget or math.isclose(cost, budget):
            return []
        return [
            f"The budget of {dollars(budget)} is below the estimate of {dollars(cost)}, so the run would "
            "probably stop early. Raise `budget: {cost: …}`, or plan fewer calls."
        ]

    def _calls(self) -> _Calls:
        """The calls of targets, before any budget. The three figures differ only under `repeats: auto`."""
        gates = self._prepared.gates
        least = sum(sum(target.planned.values()) for target in self._live_targets)
        most_trials = max(main_schedule(self._run, gates).expected, trials_after_last_round(self._run))
        most = most_trials - self._recorded_trials
        if most <= least:
            return _Calls(least, expected=most, most=most)
        has_history = all(self._past[target.name].history for target in self._live_targets)
        reads_a_score = any(gate.gate_traits.score_name for gate in gates)
        # History holds passes, and neither scores nor labels.
        if not has_history or reads_a_score or self._run.further_rounds:
            self._assumptions.append(
                "With no earlier pass rates to go by, cost and time are for the most calls."
            )
            return _Calls(least, expected=most, most=most)
        self._assumptions.append(
            "The expected calls assume that each case passes as often as in earlier runs."
        )
        history = {name: past.history for name, past in self._past.items()}
        trials = expected_trials(self._run, self._prepared, history, most)
        return _Calls(least, trials - self._recorded_trials, most)

    def _with_repeats_cut_to(self, budget: int) -> Prepared:
        """The suite with the `max_repeats` that a budget of calls allows, for the gates' outlooks."""
        if not self._run.auto:
            return self._prepared
        repeats = max(1, budget // (len(self._run.cases) * len(self._live_targets)))
        suite = self._suite.model_copy(update={"max_repeats": repeats})
        return dataclasses.replace(self._prepared, suite=suite)

    def _cost(self, calls: int) -> float | None:
        """The cost of the targets' calls and the judges', or None if either is unknown."""
        per_call = mean_if_all_known([self._cost_of_a_call(target) for target in self._live_targets])
        targets_cost = None if per_call is None else per_call * calls
        if not self._prepared.judges.declared:
            return targets_cost
        judging, trials = guess_judging(self._prepared), calls + self._recorded_trials
        self._assumptions.append(
            f"About {round(judging.calls * trials):,} judge calls come on top; the time leaves them out."
        )
        if judging.cost is None or (self._live_targets and targets_cost is None):
            return None
        return (targets_cost or 0) + judging.cost * trials

    def _cost_of_a_call(self, target: TargetRecord) -> float | None:
        """What the last run paid, if it used the same model, and otherwise a guess."""
        last = self._past[target.name].last_run
        has_price = declared_price(self._prepared.targets[target.name]) is not None
        if last and last.mean_cost is not None and last.parts.get("model") == target.parts.get("model"):
            if has_price:
                self._assumptions.append(
                    "The cost is from what the last run paid, even if `price` has changed since."
                )
            return last.mean_cost
        guess = guess_trial_cost(self._prepared.targets[target.name], self._prepared)
        if guess:
            self._assumptions.append(
                "The cost assumes four characters a token, and answers of up to 200 tokens."
            )
            if any(ready.case.files for ready in self._prepared.cases.values()):
                self._assumptions.append("An image counts by its pixels, and a PDF by its pages.")
        elif guess is None and has_price:
            self._assumptions.append(
                f"{target.name}: `price` needs replies with tokens. Without them, no limit on cost can work."
            )
        return guess

    def _duration(self, calls: int) -> float | None:
        """The seconds that the latency or the rate limit would take, whichever is longer, or None."""
        setups = [ready.trial_setup for ready in self._prepared.cases.values()]
        turns = statistics.fmean(setup.most_turns for setup in setups)
        if turns > 1:
            self._assumptions.append(
                "A conversation counts as one call. Its cost and time are for all its turns."
            )
        if any(setup.simulated_user for setup in setups):
            self._assumptions.append(
                "A simulated user is taken to use all its turns, and its own cost comes on top."
            )
        durations = []
        last_runs = [self._past[target.name].last_run for target in self._live_targets]
        latency = mean_if_all_known([last.median_latency if last else None for last in last_runs])
        if latency is not None:
            at_once = min(self._suite.concurrency, max(calls, 1))
            durations.append(calls * latency / at_once)
        if self._suite.requests_per_minute:  # each turn is a request
            durations.append(60 * calls * turns / self._suite.requests_per_minute)
        return max(durations, default=None)
