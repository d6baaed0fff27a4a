import asyncio
import contextlib

import pytest

import nofluke
from nofluke import checks
from nofluke.store.journal import SqlJournal
from tests.support import scripted_cases

AT_ONCE = 4


@pytest.fixture
def events(monkeypatch):
    """What reaches the journal, in order."""
    seen = []

    def note(method, event):
        original = getattr(SqlJournal, method)
        monkeypatch.setattr(SqlJournal, method, lambda *given: seen.append(event) or original(*given))

    note("add_trial", "stored")
    note("add_results", "checked")
    return seen


def start_run(on_answer):
    """A run whose calls in flight are all answered at the same moment."""
    waiting = []

    async def target(text):
        answer = asyncio.get_running_loop().create_future()
        waiting.append(answer)
        if len(waiting) == AT_ONCE:
            while waiting:
                asyncio.get_running_loop().call_soon(waiting.pop().set_result, "good")
        output = await answer
        on_answer()
        return output

    cases = scripted_cases([0] * AT_ONCE)
    suite = nofluke.Suite(
        target=target, cases=cases, checks=[checks.Equals("good")], repeats=2, concurrency=AT_ONCE
    )
    return asyncio.create_task(nofluke.arun(suite))


@pytest.fixture(autouse=True)
def no_work_is_slow(monkeypatch):
    monkeypatch.setattr("nofluke.targets.calls_in_flight.SLOW", 60)


def test_replies_that_come_together_take_each_stage_together(project, events):
    async def main():
        await start_run(lambda: events.append("answered"))

    asyncio.run(main())
    assert events == (["answered"] * AT_ONCE + ["stored"] * AT_ONCE + ["checked"] * AT_ONCE) * 2


@pytest.mark.parametrize("turns_later", range(2, 8))  # an answer takes two turns to reach the runner
def test_a_cancelled_run_checks_every_trial_that_it_stores(project, events, turns_later):
    async def main():
        answered = asyncio.Event()
        run = start_run(answered.set)
        await answered.wait()
        for _ in range(turns_later):
            await asyncio.sleep(0)
        run.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await run

    asyncio.run(main())
    assert events.count("checked") == events.count("stored") >= AT_ONCE
