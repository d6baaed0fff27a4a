import asyncio
import itertools
import time

import pytest

import nofluke
from nofluke import Unavailable, checks, gates
from nofluke.runner import pacer as pacing
from nofluke.runner import schedules
from tests.support import Answer, chat, scripted_cases


def suite_of(target, **options):
    return nofluke.Suite(
        target=target,
        cases=scripted_cases([0] * 6),
        checks=[checks.Equals("good")],
        gates=[gates.PassRate(1)],
        **options,
    )


def test_concurrency_is_reached_and_never_passed(project):
    state = {"now": 0, "most": 0}

    async def main():
        full = asyncio.Barrier(10)

        async def target(text):
            state["now"] += 1
            state["most"] = max(state.values())
            await full.wait()
            state["now"] -= 1
            return "good"

        return await nofluke.arun(suite_of(target, concurrency=10, timeout=20))

    assert (asyncio.run(main()).decision, state["most"]) == ("ship", 10)


def test_the_schedule_gets_results_in_its_own_order(project, monkeypatch):
    drawn, consumed, finished = [], [], []

    class Watched(schedules.FixedSchedule):
        def draw(self):
            batch = super().draw()
            drawn.extend(slot.case for slot in batch)
            return batch

        def consume(self, observation):
            consumed.append(observation.slot.case)
            super().consume(observation)

    async def last_first(text, context):
        for later in drawn[drawn.index(context.case) + 1 :]:
            while later not in finished:  # noqa: ASYNC110
                await asyncio.sleep(0.001)
        finished.append(context.case)
        return "good"

    monkeypatch.setattr("nofluke.engine.execute.schedule.FixedSchedule", Watched)
    asyncio.run(nofluke.arun(suite_of(last_first, repeats=1)))
    assert consumed == drawn == finished[::-1]


@pytest.mark.slow
def test_the_seed_fixes_the_order_and_each_trials_luck(project):
    def seen(seed):
        calls = []
        nofluke.run(
            suite_of(lambda text, context: calls.append((text, context.seed)), concurrency=1), seed=seed
        )
        return calls

    assert seen(1) == seen(1) != seen(2)
    assert len({seed for _, seed in seen(1)}) == 30


def start_times(clock, per_minute, outages):
    pacer, starts = pacing.Pacer(pacing.RateLimit(per_minute)), []

    async def call():
        starts.append(clock.time())
        if outages:
            raise outages.pop()

    async def main():
        await asyncio.gather(*(pacer.retrying(call) for _ in range(4)))

    clock.run_until_complete(main())
    return starts


def test_requests_per_minute_counts_retries_too(clock):
    assert start_times(clock, 30, [Unavailable()]) == pytest.approx([0, 2, 4, 6, 8])


def test_one_429_makes_every_call_wait(clock):
    assert start_times(clock, None, [Unavailable(retry_after=7, rate_limited=True)]) == [0, 7, 7, 7, 7]


def test_the_suites_rate_limit_reaches_the_calls(project):
    starts = []
    nofluke.run(suite_of(lambda text: starts.append(time.monotonic()), requests_per_minute=1200, repeats=1))
    assert len(starts) == 6
    assert max(starts) - min(starts) > 0.1


def test_waiting_is_not_latency(project, monkeypatch):
    now, tries = [0.0], itertools.count()
    monkeypatch.setattr("nofluke.targets.timed_call.time", type("Time", (), {"perf_counter": lambda: now[0]}))

    def target(text):
        now[0] += 1
        if next(tries) % 2 == 0:
            raise Unavailable(retry_after=0.001)
        return "good"

    assert nofluke.run(suite_of(target, concurrency=1)).targets["target"].p95_latency == 1


@pytest.mark.parametrize("budget", [{"calls": 7}, {"cost": 0.014}])
def test_a_budget_stops_the_run_and_counts_across_resumes(project, server, budget):
    keys = {"target": server.model(price={"input": 1, "output": 10}), "repeats": 20, "concurrency": 1}
    run = project.suite(budget=budget, **keys).run()
    assert (run.code, run.report["calls"], run.report["stop"]) == (3, 7, "budget")
    assert (project.run("--resume").code, len(server.requests)) == (3, 7)
    assert (project.suite(**keys).run("--resume").code, len(server.requests)) == (0, 20)


def test_a_service_that_dies_midway_stops_the_run(project, server):
    server.script = lambda request: chat("good") if request.number < 10 else Answer("", 503)
    run = project.suite(target=server.model(), repeats=1000).run()
    assert (run.code, run.target["passed"]) == (5, 10)
    assert run.target["not_run"] > 800


def test_a_models_timeout_is_missing_evidence(project, server):
    server.script = lambda request: time.sleep(1)
    run = project.suite(target=server.model(), timeout="50ms", repeats=1).run()
    assert (run.code, run.counts) == (5, (0, 0, 1))
