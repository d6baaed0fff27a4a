import signal

import pytest

from tests.support import finish, wait_until

FIXTURE = """
import pathlib, sqlite3, time

def world(context):
    marker = pathlib.Path(f"open-{context.session}")
    database = sqlite3.connect(":memory:")  # usable from one thread only
    marker.touch()
    yield {"database": database}
    database.close()
    marker.unlink()

def answer(text, context):
    context.world["database"].execute("select 1")
    if text == "crash":
        raise ValueError
    return "good"
"""


def test_a_fixture_shares_its_trials_thread_and_is_torn_down(project):
    target = {"python": "bot.py:answer", "fixture": "bot.py:world"}
    run = project.suite(FIXTURE, target=target, cases=[{"input": "good"}, {"input": "crash"}]).run()
    assert (run.counts, list(project.folder.glob("open-*"))) == ((5, 5, 0), [])


HANGING = """
import asyncio, pathlib, time

{0}def world(context):
    marker = pathlib.Path(f"open-{{context.session}}")
    marker.touch()
    yield
    marker.unlink()

def answer(text):
    time.sleep(60)
"""


@pytest.mark.parametrize("kind", ["", "async "])
@pytest.mark.slow
def test_tear_down_runs_on_a_timeout_and_on_ctrl_c(project, kind):
    target = {"python": "bot.py:answer", "fixture": "bot.py:world"}
    assert project.suite(HANGING.format(kind), target=target, timeout="50ms").run().counts == (0, 5, 0)
    assert not list(project.folder.glob("open-*"))
    process = project.suite(target=target).spawn("run")
    wait_until(lambda: list(project.folder.glob("open-*")))
    process.send_signal(signal.SIGINT)
    assert (finish(process).code, list(project.folder.glob("open-*"))) == (5, [])


def test_a_broken_fixture_is_not_the_targets_fault(project):
    code = "def world():\n    raise OSError('no database')\n    yield\ndef answer(text):\n    return text"
    run = project.suite(code, target={"python": "bot.py:answer", "fixture": "bot.py:world"}).run()
    assert (run.counts, "set-up failed: OSError: no database" in run.err) == ((0, 0, 5), True)


def test_a_failed_tear_down_is_missing_evidence(project):
    code = (
        "import sqlite3\ndef world():\n    yield sqlite3.connect('')\n    assert 0, 'paid twice'\ndef "
        "answer(text):\n    return text"
    )
    run = project.suite(code, target={"python": "bot.py:answer", "fixture": "bot.py:world"}).run()
    assert (run.counts, "paid twice" in run.err) == ((0, 0, 5), True)
