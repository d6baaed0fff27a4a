"""The schedule of the one run in which `nofluke baseline --collect` makes its new trials."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from nofluke.core.ledger import Observation
from nofluke.core.limits import MOST_COLLECTED_ROUNDS
from nofluke.core.trial import Slot
from nofluke.engine.history.pooling import snapshot_to_pool
from nofluke.features.versions.collect.pool import Pool
from nofluke.features.versions.collect.sources import why_broken
from nofluke.gates.samples import samples_of
from nofluke.runner.schedules import rounds


class DeepeningSchedule:
    """Draws the run's planned trials, and then a step at a time until the pool is deep enough.

    Each step waits for all the results before it, and `before_step` is then shown the pool so far.
    """

    def __init__(self, earlier: Pool, before_step: Callable[[Pool], None]) -> None:
        self._earlier = earlier
        self._run = earlier.run
        (self._target,) = earlier.run.targets
        self._before_step = before_step
        self._drawn: Counter[str] = Counter()  # by case id
        self._results: list[Observation] = []
        self._pooled_trials = earlier.snapshot.trials
        self._is_over = False
        self._batches = self._batches_of(self._target.planned)
        self.expected = self._drawn.total()

    def draw(self) -> Sequence[Slot]:
        batch = next(self._batches, [])
        if batch or self._is_over or len(self._results) < self._drawn.total():
            return batch
        step = self._next_step()
        self._is_over = not step
        self._batches = self._batches_of(step)
        self.expected = self._drawn.total()
        return next(self._batches, [])

    def consume(self, observation: Observation) -> None:
        self._results.append(observation)

    def _batches_of(self, step: dict[str, int]) -> Iterator[list[Slot]]:
        """The step's rounds, with each case's repeats numbered on from those that it has had."""
        before = self._drawn.copy()
        self._drawn.update(step)
        batches = rounds({self._target.name: step}, self._run.seed + before.total())
        return (
            [slot._replace(repeat=before[slot.case] + slot.repeat) for slot in batch] for batch in batches
        )

    def _next_step(self) -> dict[str, int]:
        run, target = self._run, self._target
        if why_broken(samples_of(target, run.cases, self._results)):
            return {}
        new = snapshot_to_pool(run, target, self._results)
        pool = self._earlier.with_newer(new)
        if pool.snapshot.trials == self._pooled_trials and not pool.of_other_models:
            return {}  # the last step met only outages
        self._pooled_trials = pool.snapshot.trials

        new_alone = Pool([new], run, pool.gates, pool.usual_repeats)
        wanted = pool.next_step(given_up=new_alone.gates_short_of_evidence())
        allowed = {
            case: min(count, MOST_COLLECTED_ROUNDS - self._drawn[case]) for case, count in wanted.items()
        }
        step = {case: count for case, count in allowed.items() if count > 0}
        if step:
            self._before_step(pool)
        return step
