"""Slow checks, long conversations and few file descriptors do not change a decision."""

import errno
import os
import resource

import pytest

from nofluke.targets import turn_context
from tests.support import chat, finish

# The second call is under way when the first one's check could start. The check fails if it is.
OVERLAPPING = """
import threading, time
IN_FLIGHT, SECOND_STARTED = set(), threading.Event()

def answer(text, context):
    IN_FLIGHT.add(context.session)
    if context.repeat:
        SECOND_STARTED.set()
        time.sleep(0.1)
    SECOND_STARTED.wait(20)
    IN_FLIGHT.remove(context.session)
    return text

async def check(case, trial):
    time.sleep(0.3)
    return not IN_FLIGHT
"""


def test_a_slow_check_runs_while_no_call_is_being_timed(project):
    project.suite(OVERLAPPING, checks=[{"python": "bot.py:check"}], repeats=3, concurrency=2)
    assert project.run().counts == (3, 0, 0)


def test_the_history_is_copied_only_for_turns_that_read_it(project, monkeypatch):
    copied = []
    plain = turn_context.plain
    monkeypatch.setattr(turn_context, "plain", lambda data: copied.append(data) or plain(data))
    turns = [{"n": number} for number in range(50)]
    project.suite("def answer(text, context): return 'good'", cases=[{"turns": turns}], repeats=1)
    assert project.run().code == 0
    assert copied == turns


def test_a_target_that_edits_its_history_gets_a_whole_one_again(project):
    code = """
        def answer(text, context):
            said = [message.pop("content") for message in context.history]
            context.history.append("more")
            return "good" if said == ["a", "good", "b", "good"][: 2 * context.turn - 2] else "bad"
    """
    assert project.suite(code, cases=[{"turns": ["a", "b", "c"]}], repeats=1).run().code == 0


@pytest.mark.parametrize("may_raise", [True, False])
@pytest.mark.slow
def test_a_low_limit_on_open_files_is_raised_or_lowers_the_concurrency(project, server, may_raise):
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1] if may_raise else 128
    server.script = lambda request: chat("good")
    project.suite(target=server.model(), repeats=150, concurrency=150)
    limited = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, hard_limit))  # noqa: E731
    finished = finish(project.spawn("run", "--json", "-", preexec_fn=limited))
    assert finished.counts == (150, 0, 0)
    assert ("`concurrency` is lowered" in finished.err) != may_raise


def test_running_out_of_files_is_not_the_features_failure(project):
    project.suite(f"def answer(text): raise OSError({errno.EMFILE}, {os.strerror(errno.EMFILE)!r})")
    stopped = project.run()
    assert (stopped.code, stopped.target["failed"]) == (5, 0)
    assert "Lower `concurrency`" in stopped.report["stop_reason"]
