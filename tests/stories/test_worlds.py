import json
import os
import random
import signal
import sys
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nofluke
from nofluke.features.recordings.shapes import shape_changes
from tests.support import finish, processes_in, wait_until

MONTHLY = """
import datetime

TODAY = datetime.date.today()

def answer(text):
    return "bad" if 1 in (TODAY.day, datetime.datetime.now().day) else "good"

if __name__ == "__main__":
    print(answer(""))
"""

ORDERS = """
import dataclasses, json, pathlib, nofluke

@dataclasses.dataclass
class Receipt:
    paid: int

@nofluke.tool
def get_order(order):
    return json.loads(pathlib.Path("live.json").read_text())

@nofluke.tool
def refund(order) -> Receipt:
    with open("refunds", "a") as file:
        file.write("x")
    return Receipt(40)

def answer(text):
    try:
        get_order(text)
        return "good" if refund(text).paid == 40 else "bad"
    except LookupError:
        return "good"
"""


@pytest.mark.parametrize("target", [{"python": "bot.py:answer"}, {"command": [sys.executable, "bot.py"]}])
@pytest.mark.slow
def test_first_of_the_month(project, target):
    cases = [
        {"id": "first", "input": "x"},
        {"id": "second", "input": "x", "world": {"clock": "2028-02-02T12:00:00Z"}},
        {"id": "already-second", "input": "x", "world": {"timezone": "Pacific/Kiritimati"}},
        {"id": "still-first", "input": "x", "world": {"clock": "2028-02-01T23:00:00-08:00"}},
    ]
    run = project.suite(
        MONTHLY, target=target, cases=cases, world={"clock": "2028-02-01T12:00:00Z"}, repeats=2
    ).run()
    assert [case["passed"] for case in run.target["cases"]] == [0, 2, 2, 0]
    assert (run.report["world"], run.report["not_assessed"]) == ({"clock": "2028-02-01T12:00:00Z"}, [])
    assert "nofluke" in run.report["packages"]


@pytest.mark.slow
def test_fifty_trials_at_once_each_see_their_own_world(project):
    code = f"""
    import datetime, os, pathlib, random, time

    def answer(text):
        pathlib.Path("mine-" + text).touch()
        arrived = pathlib.Path({str(project.folder / "arrived")!r})
        (arrived / text).touch()
        while len(os.listdir(arrived)) < 50:
            time.sleep(0.1)
        return [datetime.date.today().year, os.environ["WHO"], sorted(os.listdir()), random.random()]
    """
    (project.folder / "arrived").mkdir()
    cases = []
    for n in range(50):
        project.write(f"files/{n}/given-{n}", "")
        world = {"clock": f"{2030 + n}-06-01", "env": {"WHO": n}, "files": f"files/{n}", "seed": n}
        expected = [2030 + n, str(n), [f"given-{n}", f"mine-{n}"], random.Random(n).random()]
        cases.append({"input": str(n), "world": world, "expected": expected})
    run = project.suite(
        code, cases=cases, checks=[{"equals": "{{ expected }}"}], repeats=1, concurrency=50
    ).run()
    assert (run.counts, processes_in(project.folder), "WHO" in os.environ) == ((50, 0, 0), [], False)


@pytest.mark.slow
def test_a_function_without_a_file_runs_in_its_world(project):
    suite = nofluke.Suite(
        target=lambda text: date.today().isoformat(),
        cases=[{"input": "x"}],
        checks=[{"equals": "2028-02-29"}],
        gates=[{"pass_rate": "100%"}],
        world={"clock": "2028-02-29"},
    )
    assert nofluke.run(suite)


@pytest.mark.parametrize("stuck", ["time.sleep(600)", "re.match('(a*)*b', 'a' * 99)", "os._exit(1)"])
@pytest.mark.slow
def test_a_stuck_or_dead_worker_fails_its_trial_and_is_gone(project, stuck):
    code = f"import os, re, time\ndef answer(text, context):\n    return text if context.repeat else {stuck}"
    run = project.suite(code, world={}, timeout="1s", repeats=2, concurrency=1).run()
    assert (run.counts, processes_in(project.folder)) == ((1, 1, 0), [])


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_no_worker_outlives_an_interrupted_run(project, sign):
    code = (
        "import os, time\ndef world():\n    open('up', 'w')\n    yield\n    os.remove('up')\ndef "
        "answer(text):\n    time.sleep(600)"
    )
    target = {"python": "bot.py:answer", "fixture": "bot.py:world"}
    process = project.suite(code, target=target, world={}, repeats=1).spawn("run")
    wait_until((project.folder / "up").exists)
    process.send_signal(sign)
    finish(process)
    wait_until(lambda: not processes_in(project.folder))
    assert sign == signal.SIGKILL or not (project.folder / "up").exists()


def test_a_world_that_cannot_reach_its_target_is_not_assessed(project, server):
    world = {"clock": "2028-02-01"}
    assert "clock cannot be set" in project.suite(target=server.model(), world=world).run().err
    run = project.suite(target=server.model(system="It is {{ clock }}"), world=world).run()
    assert (run.report["not_assessed"], "2028-02-01T00:00" in str(server.requests[-1].body)) == ([], True)


@pytest.mark.parametrize("world", [{"clock": "Monday"}, {"timezone": "Mars"}, {"files": "none"}, {"clok": 1}])
@pytest.mark.slow
def test_a_wrong_world_is_refused(project, world):
    assert project.suite(world=world).run().code == 2
    assert project.suite(cases=[{"input": "good", "world": world}]).run().code == 2


@pytest.fixture
def recorded(project):
    project.write("live.json", '{"total": 40, "token": "abcdefghijkl"}')
    project.suite(ORDERS, cases=[{"id": "a", "input": "A42", "live": True}], repeats=1)
    assert project.run("--record").code == 0
    return project


def test_stale_recording(recorded):
    assert (recorded.cli("recordings", "verify").code, recorded.run("--replay").code) == (0, 0)
    recorded.write("live.json", '{"amount": 40, "token": "abcdefghijkl"}')
    check = recorded.cli("recordings", "verify")
    assert (check.code, "get_order: $.total was renamed to $.amount" in check.out) == (1, True)
    assert (recorded.run("--replay").code, recorded.cli("recheck").code) == (3, 3)
    assert (recorded.folder / "refunds").read_text() == "x"
    recorded.cli("recordings", "verify", "--allow", "refund")
    assert (recorded.folder / "refunds").read_text() == "xx"


def test_old_recordings_cannot_ship_and_hold_no_secret(recorded):
    (file,) = (recorded.folder / "recordings").iterdir()
    assert "abcdefghijkl" not in file.read_text()
    file.write_text(
        json.dumps({**json.loads(file.read_text()), "made": str(datetime.now(UTC) - timedelta(8))})
    )
    assert recorded.run("--replay").gate("recordings")["status"] == "inconclusive"
    recorded.cli("recordings", "verify")
    assert recorded.run("--replay").code == 0


@pytest.mark.parametrize("world", [None, {}])
def test_a_call_with_no_recording_is_an_error_even_if_it_is_caught(recorded, world):
    cases = [{"id": "a", "input": "A42"}, {"id": "b", "input": "B7"}]
    run = recorded.suite(cases=cases, repeats=1, world=world).run("--replay")
    assert (run.counts, (recorded.folder / "refunds").read_text()) == ((1, 0, 1), "x")
    assert 'no recording of get_order({"order": "B7"})' in run.err


@pytest.mark.parametrize(
    ("now", "changes"),
    [
        ({"a": [], "b": "y"}, []),
        ({"a": [{"n": "1"}], "b": "x"}, ["$.a[].n was a number, and is now text"]),
        ({"a": [{}], "b": "x", "c": 1}, ["$.a[].n was removed", "$.c was added"]),
    ],
)
def test_shapes(now, changes):
    assert list(shape_changes([{"a": [{"n": 1}], "b": "x"}], [now])) == changes


@given(
    st.recursive(st.none() | st.integers() | st.text(), lambda s: st.lists(s) | st.dictionaries(st.text(), s))
)
@pytest.mark.slow
def test_a_value_has_its_own_shape(value):
    assert list(shape_changes([value], [value])) == []


def test_a_difference_stands_until_its_tool_is_compared_or_recorded_again(project):
    code = (
        "import json, nofluke\n@nofluke.tool\ndef get_a():\n    yield 1\n@nofluke.tool\ndef pay():\n    "
        "return json.load(open('live.json'))\n"
    )
    project.write("live.json", '{"a": 1}')
    project.suite(
        code + "def answer(text):\n    pay()\n    return text * next(get_a())",
        cases=[{"input": "good", "live": True}],
    ).run("--record")
    project.write("live.json", '{"b": 1}')
    assert [project.cli("recordings", "verify", *flags).code for flags in (["--allow", "pay"], [])] == [1, 1]
    assert [project.run(flag).code for flag in ("--replay", "--record", "--replay")] == [3, 0, 0]


def test_a_result_that_a_recording_cannot_hold_is_missing_evidence(project):
    code = (
        "import datetime, nofluke\n@nofluke.tool\ndef due():\n    return {'on': "
        "datetime.date.today()}\ndef answer(text):\n    return due()['on'].year and text"
    )
    assert project.suite(code).run("--record").code == 0
    run = project.run("--replay")
    assert (run.counts, "Annotate" in run.err) == ((0, 0, 5), True)


def test_a_replayed_write_leaves_state_without_evidence(project):
    project.cli("init", "--template", "agent")
    assert [project.run(*flags).code for flags in (["--record"], ["--replay"], [])] == [0, 3, 0]
