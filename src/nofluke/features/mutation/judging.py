"""Has judges read a sample of the spoiled trials that the other checks let through.

Each trial outside the sample is given the verdicts of one inside it: of the same case if there is one, and
otherwise of each in turn. Left as passes, they would let any mutant of a large suite survive.
"""

import asyncio
import itertools
import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.limits import MOST_JUDGED_OF_A_MUTANT
from nofluke.core.trial import Outcome, Slot
from nofluke.core.units import counted, dollars, listed
from nofluke.engine.prepare.cost_guesses import guess_judging
from nofluke.engine.request import Listener
from nofluke.features.mutation.checking import Checker, Results
from nofluke.features.mutation.spoiling import Spoiler
from nofluke.features.mutation.subject import Subject
from nofluke.features.mutation.survey import SpoiledTrials


class Judged(NamedTuple):
    """What judging took, and sentences on how its verdicts were counted."""

    calls: int
    notes: list[str]


async def judge_samples(
    survivors: Sequence[SpoiledTrials],
    subject: Subject,
    spoiler: Spoiler,
    checker: Checker,
    listener: Listener,
) -> Judged:
    """Adds judges' verdicts to the trials of the mutants that have survived so far."""
    waiting = [(each, slots) for each in survivors if (slots := _slots_to_judge(each))]
    if not waiting:
        return Judged(0, [])
    suite = subject.prepared.suite
    size = MOST_JUDGED_OF_A_MUTANT
    if suite.budget.calls is not None:
        size = max(1, min(size, suite.budget.calls // len(waiting)))
    samples = [_sample_of(slots, size, subject.source.seed) for _, slots in waiting]
    listener.announce(_cost_sentence(sum(map(len, samples)), subject))

    in_flight = asyncio.Semaphore(suite.concurrency)

    async def verdicts_on(of_mutant: SpoiledTrials, slot: Slot) -> Results:
        async with in_flight:
            original = of_mutant.observations[slot]
            spoiled = spoiler.spoil(of_mutant.mutant, subject.trial(original.number))
            return await checker.judged(original, spoiled, of_mutant.unjudged[slot]) if spoiled else {}

    calls = read = inferred = 0
    never_read = []
    for (of_mutant, slots), sample in zip(waiting, samples, strict=True):
        answers = await asyncio.gather(*(verdicts_on(of_mutant, slot) for slot in sample))
        verdicts = {
            slot: given
            for slot, results in zip(sample, answers, strict=True)
            if (given := _without_errors(results))
        }
        rulings = [result.ruling for results in answers for result in results.values() if result.ruling]
        calls += sum(ruling.spent.calls for ruling in rulings)
        read += len(verdicts)
        inferred += await _apply(verdicts, slots, of_mutant, subject, checker) - len(verdicts)
        if not verdicts:
            never_read.append(of_mutant.mutant.kind)
    return Judged(calls, _notes(read, inferred, never_read))


def _without_errors(results: Results) -> Results:
    """A judge that is down would stop every SHIP, and so seem to catch every mutant."""
    return {name: result for name, result in results.items() if result.outcome is not Outcome.ERROR}


def _slots_to_judge(of_mutant: SpoiledTrials) -> list[Slot]:
    return [slot for slot in of_mutant.unjudged if not of_mutant.failed_checks(slot)]


def _sample_of(slots: list[Slot], size: int, seed: int) -> list[Slot]:
    """A random sample, in which targets take turns, and no case comes twice before each has come once."""
    shuffled = random.Random(seed).sample(slots, len(slots))
    by_target: dict[str, list[Slot]] = defaultdict(list)
    for slot in sorted(shuffled, key=lambda slot: slot.repeat):
        by_target[slot.target].append(slot)
    in_turns = itertools.chain.from_iterable(itertools.zip_longest(*by_target.values()))
    return list(itertools.islice(filter(None, in_turns), size))


async def _apply(
    verdicts: dict[Slot, Results],
    slots: list[Slot],
    of_mutant: SpoiledTrials,
    subject: Subject,
    checker: Checker,
) -> int:
    """Gives each of the slots its own verdicts or another's. Returns how many got any."""
    given = 0
    for position, slot in enumerate(slots):
        results: Results = {}
        for name in of_mutant.unjudged[slot]:
            sampled = [other for other in verdicts if name in verdicts[other]]
            same_target = [other for other in sampled if other.target == slot.target]
            same_case = [other for other in same_target if other.case == slot.case]
            nearest = [slot] if slot in sampled else same_case or same_target or sampled
            if nearest:
                results[name] = verdicts[nearest[position % len(nearest)]][name]
        of_mutant.note_unseeing(
            slot, [name for name in of_mutant.unjudged[slot] if name not in results], subject
        )
        if results:
            given += 1
            of_mutant.observations[slot] = await checker.with_results(of_mutant.observations[slot], results)
            if slot in verdicts:
                del of_mutant.unjudged[slot]
    return given


def _cost_sentence(trials: int, subject: Subject) -> str:
    guess = guess_judging(subject.prepared)
    # The guess is a mean over all cases, and each of these trials has a judge.
    calls_each = max(1.0, guess.calls)
    cost = "at a price that is not known"
    if guess.cost is not None and guess.calls:
        cost = f"for about {dollars(guess.cost / guess.calls * calls_each * trials)}"
    calls = counted(round(calls_each * trials), "call")
    return f"Judges will read {counted(trials, 'spoiled trial')}: about {calls}, {cost}."


def _notes(read: int, inferred: int, never_read: list[str]) -> list[str]:
    notes = []
    if inferred:
        notes.append(
            f"Judges read {counted(read, 'spoiled trial')}. Each of {inferred:,} more counts with the "
            "verdict of one that they read for the same mutant, and of the same case where there is one."
        )
    if never_read:
        notes.append(
            f"No judge gave a verdict on {listed(never_read, 15)}: the budget was spent, or its calls failed."
        )
    return notes
