"""When a stream of requests shows that its failure rate is over or under a limit."""

import math
from collections.abc import Iterable, Sequence

from nofluke.core.canary import Action
from nofluke.stats.intervals import clopper_pearson

ALPHA = 0.05
_ODDS = (1.5, 2, 3, 5, 10)
_ALARM = 1000


def _steps(limit: float, odds: Iterable[float]) -> list[tuple[float, float]]:
    """For each alternative, what a failure and a success add to the log of its wealth."""
    rates = [ratio * limit / (1 - limit + ratio * limit) for ratio in odds]
    return [(math.log(rate / limit), math.log((1 - rate) / (1 - limit))) for rate in rates]


def _reaches(logs: Sequence[float], wealth: float) -> bool:
    best = max(logs)
    return best > 50 or (best >= math.log(wealth) and sum(map(math.exp, logs)) >= wealth * len(logs))


class Rule:
    """Missing evidence counts against each verdict in turn."""

    def __init__(self, limit: float, checkpoint: int | None = None) -> None:
        self._limit, self._checkpoint = limit, checkpoint
        self._worse, self._better = _steps(limit, _ODDS), _steps(limit, (1 / ratio for ratio in _ODDS))
        self.standing = [0.0] * len(_ODDS)

    def decide(self, requests: int, failed: int, errors: int, *, late: bool = False) -> Action:
        """A `late` label reopens the last checkpoint."""
        if self._checkpoint:
            look, past = divmod(requests, self._checkpoint)
            if past and not (late and look):
                return "continue"
            # Each look takes half of the error rate that is left.
            is_over, tail = failed / requests > self._limit, ALPHA / 2 ** min(look, 60)
            is_under = clopper_pearson((failed + errors) / requests, requests, tail).high < self._limit
        else:
            is_over, is_under = (
                _reaches([bad * up + (requests - bad) * down for up, down in steps], 1 / ALPHA)
                for bad, steps in ((failed, self._worse), (failed + errors, self._better))
            )
        return "rollback" if is_over else "promote" if is_under else "continue"

    def raises_alarm(self, *, failed: bool) -> bool:
        """The standing rule, one request at a time. It forgets healthy stretches, so it stays quick."""
        self.standing = [
            max(0.0, log) + step[not failed] for log, step in zip(self.standing, self._worse, strict=True)
        ]
        return failed and _reaches(self.standing, _ALARM)
