"""The trials of a choice, and what follows from them.

The ranking depends only on which trials there are, and never on the order in which they came. So the schedule
and the result, which reads the store, cannot disagree.
"""

import random
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from nofluke.core.gate import CaseSample, GateStatus
from nofluke.core.ledger import Observation
from nofluke.core.moments import Moments
from nofluke.core.report import GateReport
from nofluke.core.run import CaseRecord, TargetRecord
from nofluke.core.run_end import BlockerFailure
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.engine.history.blocker_failures import standing_failures
from nofluke.engine.prepare.cost_limits import lacks_cost
from nofluke.features.choose.options import By
from nofluke.gates.blockers import blockers_gate
from nofluke.gates.pass_rate import PassRate
from nofluke.gates.samples import checks_read, samples_of
from nofluke.stats.choice import Contender, Ranker, Ranking, tail_of

_PLAIN_PASS_RATE = PassRate(0.5)  # for the checks that it reads; its limit is never used
_NO_TRIALS = Moments(size=0, total=0.0, squares=0.0)
_DIGITS_COMPARED = 9  # of a mean, so that floating-point error cannot break a tie


def rated_checks(cases: Iterable[CaseRecord]) -> dict[str, tuple[str, ...]]:
    """The checks that the pass rate reads, by case id. As in a gate, blockers and plain scores stay out."""
    return {case.id: checks for case in cases if (checks := checks_read(_PLAIN_PASS_RATE, case))}


@dataclass(frozen=True, slots=True)
class Contest:
    """What a choice is among, and on what terms. A target's `planned` is the most that it may get."""

    targets: Sequence[TargetRecord]
    cases: Sequence[CaseRecord]
    margin: float
    by: By
    earlier_failures: Sequence[BlockerFailure] = ()
    # The second and later attempts in recorded files. No rate reads them, but a blocker does.
    recorded_attempts: Sequence[Slot] = ()
    baseline: str | None = None  # the suite's, which competes like any other target


class TargetEvidence:
    """One target's trials so far."""

    def __init__(self, target: TargetRecord, contest: Contest, rated: Mapping[str, tuple[str, ...]]) -> None:
        self.target = target
        self.trials: dict[Slot, Observation] = {}
        self.most_rounds = max(1, *(target.planned[case] for case in rated))
        self.standing_failures = standing_failures(target, contest.earlier_failures)
        self._contest = contest
        self._rated = rated
        self._guarded = [case for case in contest.cases if case.blocking_checks]
        self._rounds: list[list[Moments]] = []
        self._repeats_by_case = {case: _repeats_in_order(target, case) for case in target.planned}
        # A recorded file must not look cheap by lacking the dear cases, so every mean leaves those out.
        shared = {case for case in target.planned if all(each.planned[case] for each in contest.targets)}
        self._cases_in_means = shared or set(target.planned)

    def contender(self) -> Contender:
        while len(self._rounds) < self.most_rounds and (cases := self._next_round_if_complete()):
            self._rounds.append(cases)
        blockers = self.blockers()
        is_unknown = self.trial_without(self._contest.by) is not None
        return Contender(
            name=self.target.name,
            rounds=tuple(self._rounds),
            most_rounds=self.most_rounds,
            expense=None if is_unknown else self.mean(self._contest.by),
            blockers=blockers.status if blockers else GateStatus.PASS,
            has_blocker_trials_left=bool(self.next_blocker_slots()),
        )

    def samples(self, cases: Sequence[CaseRecord]) -> list[CaseSample]:
        return samples_of(self.target, cases, self.trials.values()) if cases else []

    def blockers(self) -> GateReport | None:
        """How it stands on the blockers, just as a run would say. None if there are none."""
        return blockers_gate(self.target.name, self.samples(self._guarded), self.standing_failures)

    def mean(self, by: By) -> float | None:
        """The mean cost or latency of the trials that have one. Cases count equally, as in the rate."""
        by_case: dict[str, list[float]] = {}
        for slot, trial in self.trials.items():
            value = trial.cost if by is By.COST else trial.latency
            is_comparable = slot.case in self._cases_in_means and trial.status is not Status.UNAVAILABLE
            if value is not None and is_comparable:
                by_case.setdefault(slot.case, []).append(value)
        if not by_case:
            return None
        mean = statistics.fmean(map(statistics.fmean, by_case.values()))
        return float(f"{mean:.{_DIGITS_COMPARED}g}")

    def trial_without(self, by: By) -> Observation | None:
        """A trial that should have a cost or a latency and has none. The mean of the rest may flatter."""
        lacks_it = lacks_cost if by is By.COST else _lacks_latency
        return next((trial for trial in self.trials.values() if lacks_it(trial)), None)

    def next_round_slots(self) -> list[Slot]:
        """The trials that its next round lacks."""
        done = len(self._rounds)
        slots = [
            Slot(self.target.name, case, repeats[done])
            for case, repeats in self._repeats_by_case.items()
            if done < len(repeats)
        ]
        return [slot for slot in slots if slot not in self.trials]

    def next_blocker_slots(self) -> list[Slot]:
        """The next of the trials that test its blockers before a choice may rest on it.

        One round can settle a rate, and is little to go by for a blocker. So a blocker case gets all of its
        repeats, and every recorded answer is checked. A live target's other cases need one output each.
        """
        if not self.target.live:
            guarded_ids = {case.id for case in self._guarded}
            slots = [slot for case in self._guarded for slot in self._slots_left(case.id)]
            for slot in self._contest.recorded_attempts:
                if slot.target == self.target.name and slot.case in guarded_ids and slot not in self.trials:
                    slots.append(slot)
            return slots
        answered = {slot.case for slot, trial in self.trials.items() if trial.status is Status.ANSWERED}
        wanted = [case for case in self._guarded if case.blocker or case.id not in answered]
        # One repeat at a time, since a single failure ends the need for the rest.
        return [slot for case in wanted for slot in self._slots_left(case.id)[:1]]

    def _slots_left(self, case: str) -> list[Slot]:
        slots = (Slot(self.target.name, case, repeat) for repeat in range(self.target.planned[case]))
        return [slot for slot in slots if slot not in self.trials]

    def _next_round_if_complete(self) -> list[Moments] | None:
        """Each rated case's passes up to and including the next round, or None if that lacks a trial."""
        done = len(self._rounds)
        so_far = self._rounds[-1] if self._rounds else [_NO_TRIALS] * len(self._rated)
        cases = []
        for (case, checks), before in zip(self._rated.items(), so_far, strict=True):
            repeats = self._repeats_by_case[case]
            if not repeats:  # a recorded file must not gain by lacking the hard cases
                cases.append(_with_outcome(before, Outcome.ERROR))
            elif done >= len(repeats):  # its rows have run out, and none is used twice
                cases.append(before)
            elif trial := self.trials.get(Slot(self.target.name, case, repeats[done])):
                cases.append(_with_outcome(before, trial.outcome(checks)))
            else:
                return None
        return cases


def _repeats_in_order(target: TargetRecord, case: str) -> Sequence[int]:
    """The case's repeat in each round.

    A file may be sorted by score or by time, and a choice may stop after one round, so its rows are shuffled.
    The order does not follow the seed, so that the same files always give the same choice.
    """
    repeats = range(target.planned[case])
    if target.live:
        return repeats
    return random.Random(f"{target.name} {case}").sample(repeats, len(repeats))


def _with_outcome(case: Moments, outcome: Outcome) -> Moments:
    if outcome is Outcome.ERROR:
        return case._replace(missing=case.missing + 1)
    passes = case.total + 1 if outcome is Outcome.PASS else case.total
    return Moments(case.size + 1, total=passes, squares=passes, missing=case.missing)


def _lacks_latency(trial: Observation) -> bool:
    return trial.latency is None and trial.status is Status.ANSWERED


class ContestEvidence:
    """Every target's trials so far. Add trials, and ask for the ranking as often as need be."""

    def __init__(self, contest: Contest, trials: Iterable[Observation] = ()) -> None:
        self.contest = contest
        self.rated = rated_checks(contest.cases)
        self.targets = {
            target.name: TargetEvidence(target, contest, self.rated) for target in contest.targets
        }
        self.most_rounds = max(target.most_rounds for target in self.targets.values())
        self._ranker = Ranker(contest.margin, tail_of(len(self.targets), self.most_rounds))
        self._contenders: dict[str, Contender] = {}  # of the targets with no new trial since
        for trial in trials:
            self.add(trial)

    def add(self, trial: Observation) -> None:
        self.targets[trial.slot.target].trials[trial.slot] = trial
        self._contenders.pop(trial.slot.target, None)

    def contender(self, name: str) -> Contender:
        if name not in self._contenders:
            self._contenders[name] = self.targets[name].contender()
        return self._contenders[name]

    def ranking(self) -> Ranking:
        return self._ranker.rank([self.contender(name) for name in self.targets])

    def unmeasured(self, ranking: Ranking) -> list[str]:
        """The targets that might be the cheapest, but have a trial with no figure to tell by."""
        return [name for name in ranking.in_question if self.targets[name].trial_without(self.contest.by)]
