"""Restarts and rate limits, with the real waits on a clock that skips ahead."""

import asyncio

import pytest

from nofluke import Unavailable
from nofluke.providers.http import Response
from nofluke.runner import pacer as pacing


@pytest.fixture(autouse=True)
def _real_waits(_isolated, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_WAIT", 0.25)


def lost_and_tries(clock, call, trials, concurrency):
    """Makes `call(trial)` for each trial. Gives how many got no answer, and the tries of each."""
    pacer, waiting, results = pacing.Pacer(pacing.RateLimit(None)), iter(range(trials)), {}

    async def work():
        for trial in waiting:
            results[trial] = await pacer.retrying(lambda trial=trial: call(trial))

    async def main():
        await asyncio.gather(*(work() for _ in range(concurrency)))

    clock.run_until_complete(main())
    lost = sum(isinstance(value, Unavailable) for value, _ in results.values())
    return lost, [results[trial][1] for trial in range(trials)]


def down():
    return Response(503, {}, "", "").unavailable()


@pytest.mark.parametrize(("start", "length"), [(5, 3), (5, 20), (0, 5)])
def test_a_restart_loses_no_trial(clock, start, length):
    async def call(trial):
        for _ in range(1 + trial % 7 * 3):  # slow calls are overtaken, and then broken off
            if start <= clock.time() < start + length:
                raise down()
            await asyncio.sleep(0.25)

    lost, tries = lost_and_tries(clock, call, 80, 16)
    assert (lost, max(tries) > pacing.MOST_TRIES) == (0, True)


def test_a_dead_service_is_waited_for_once(clock):
    async def call(trial):
        if trial:
            raise down()

    assert lost_and_tries(clock, call, 4, 1) == (3, [1, 9, 4, 4])


def test_one_call_that_fails_among_others_is_no_restart(clock):
    async def call(trial):
        await asyncio.sleep(0.1)
        if not trial:
            raise down()

    assert lost_and_tries(clock, call, 50, 2) == (1, [4] + [1] * 49)


def test_calls_that_compete_under_a_rate_limit_all_get_through(clock):
    accepted = [-60.0]

    async def call(trial):
        await asyncio.sleep(0.01)
        if (wait := accepted[-1] + 60 - clock.time()) > 0:
            raise Unavailable(retry_after=wait, rate_limited=True)
        accepted.append(clock.time())

    lost, tries = lost_and_tries(clock, call, 20, 16)
    assert (lost, max(tries) > pacing.MOST_TRIES_RATE_LIMITED) == (0, True)


def test_a_rate_limit_that_lets_nothing_through_is_given_up(clock):
    async def call(trial):
        raise Unavailable(retry_after=0.02, rate_limited=True)

    assert lost_and_tries(clock, call, 1, 1) == (1, [8])
    assert clock.time() > 15  # a wait of 20 ms does not replace backing off
