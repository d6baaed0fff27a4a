"""`nofluke try --watch`, as a process of its own. How soon it reacts is measured in benchmarks/watch.py."""

import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.judging import is_good, judging
from tests.support import chat, wait_until

pytestmark = pytest.mark.slow

BOT = """
import pathlib
import helper

def answer(text):
    with open("calls", "a") as log:
        print(text, file=log)
    return pathlib.Path("prompt.txt").read_text() + helper.ENDING
"""
TWO_CASES = [{"id": "a", "input": "one"}, {"id": "b", "input": "two"}]


class Watch:
    def __init__(self, project, arguments, program, stdin):
        self._screen = project.folder.parent / f"{project.folder.name}-screen"
        self._calls = project.folder / "calls"
        self._seen = 0
        with self._screen.open("w") as screen:
            command = [sys.executable, *program, "try", "--watch", *arguments]
            self.process = subprocess.Popen(command, stdin=stdin, stdout=screen, stderr=screen)

    def next_output(self):
        """What it prints until it next waits for a save."""
        wait_until(lambda: "Ctrl-C ends.\n" in self._unseen() or self.process.poll() is not None)
        output = self._unseen()
        self._seen += len(output)
        return output

    def _unseen(self):
        return self._screen.read_text()[self._seen :]

    @property
    def calls(self):
        return self._calls.read_text().split()


@pytest.fixture
def watch(project):
    project.write("helper.py", "ENDING = '!'")
    project.write("prompt.txt", "good")
    project.suite(BOT, cases=TWO_CASES, checks=[{"contains": "good"}])
    started = []

    def start(*arguments, program=("-m", "nofluke"), stdin=subprocess.DEVNULL):
        started.append(Watch(project, arguments, program, stdin))
        return started[-1]

    yield start
    for watching in started:
        watching.process.kill()
        watching.process.wait()


AS_ON_MACOS = (
    "-c",
    "import types, nofluke.features.tries.watch.try_process as t, sys, nofluke.cli.process as p;"
    "t.sys = types.SimpleNamespace(platform='darwin'); p.main()",
)


@pytest.mark.parametrize("program", [("-m", "nofluke"), AS_ON_MACOS], ids=["forked", "spawned"])
def test_it_tries_again_on_fresh_code_after_each_kind_of_save(project, watch, program):
    watching = watch(program=program)
    assert "output    good!" in watching.next_output()

    project.write("helper.py", "ENDING = '?'")  # of the same size
    output = watching.next_output()
    assert "Changed: helper.py" in output
    assert "change    good[-!-]{+?+}" in output

    project.write("draft", "bad").replace("prompt.txt")  # as many editors save
    assert "0 of 2 trials passed (2 newly failing)" in watching.next_output()

    project.suite(cases=[*TWO_CASES, {"id": "c", "input": "three"}], checks=[{"contains": "good"}])
    assert "(2 answers reused). Spent since the watch began: 7 calls." in watching.next_output()
    assert watching.calls[6:] == ["three"]

    watching.process.send_signal(signal.SIGINT)
    assert watching.process.wait(30) == 0


def test_an_edit_of_the_checks_calls_nothing(project, watch, server):
    server.script = judging(is_good)
    project.write("cases.csv", "id,input,expected\na,one,good\nb,two,good\n")
    project.write("checks.py", "def short(case, trial):\n    return len(trial.text) < 9")
    checks = [{"contains": "{{ expected }}"}, {"python": "checks.py:short"}, {"rubric": "It is sound"}]
    project.suite(cases="cases.csv", checks=checks, judge=server.model())
    watching = watch()
    assert "2 of 2 trials passed" in watching.next_output()

    project.write("cases.csv", "id,input,expected\na,one,good\nb,two,fine\n")
    output = watching.next_output()
    assert "FAIL  b  the same answer, checked again" in output
    assert "pass  a" not in output
    judged = len(server.requests)

    project.write("checks.py", "def short(case, trial):\n    return len(trial.text) < 2")
    assert "0 of 2 trials passed" in watching.next_output()
    project.suite(cases="cases.csv", checks=checks[2:], judge=server.model())
    assert "2 of 2 trials passed" in watching.next_output()
    assert (len(watching.calls), len(server.requests)) == (2, judged)


def test_state_that_a_try_left_in_a_library_is_gone_in_the_next(project, watch):
    project.write("helper.py", "import os, string\nstring.mark = os.environ['MARK'] = 'old'\nENDING = ''")
    watching = watch()
    watching.next_output()
    project.write(
        "helper.py", "import os, string\nENDING = getattr(string, 'mark', '+') + os.getenv('MARK', '+')"
    )
    assert "output    good++" in watching.next_output()


def test_a_mistake_is_shown_and_the_watch_goes_on(project, watch):
    project.write("helper.py", "ENDING = (")
    watching = watch()
    assert "bot.py cannot be imported: SyntaxError" in watching.next_output()
    project.write("helper.py", "import os\nos._exit(3)")
    assert "process ended with the code 3" in watching.next_output()
    project.write("helper.py", "ENDING = ''")
    assert "2 of 2 trials passed" in watching.next_output()


def test_the_budget_counts_all_its_tries(project, watch, server):
    server.script = lambda _: chat("good")
    target = {**server.model(), "system": {"file": "prompt.txt"}, "price": {"input": 1000, "output": 0}}
    project.suite(target=target, cases=TWO_CASES, budget={"cost": 3}, concurrency=1)
    watching = watch()
    assert "2 calls and $2.00 of $3.00" in watching.next_output()
    project.write("prompt.txt", "Be kind.")
    assert "Stopped: The budget of $3.00 is spent." in watching.next_output()
    project.write("prompt.txt", "Be brief.")
    watching.next_output()
    assert [request.body["messages"][0]["content"] for request in server.requests] == [
        "good",
        "good",
        "Be kind.",
    ]


def test_a_save_cuts_a_slow_try_short(project, watch):
    project.write("bot.py", BOT.replace("    return", "    helper.wait()\n    return"))
    project.write("helper.py", "import time\nENDING = ''\ndef wait():\n    time.sleep(600)")
    watching = watch("--limit", "1")
    wait_until((project.folder / "calls").exists)
    project.write("helper.py", "ENDING = ''\ndef wait():\n    pass")
    assert "1 of 1 trial passed. Spent since the watch began: 2 calls." in watching.next_output()


def test_a_file_that_the_target_writes_starts_no_try(project, watch):
    project.write("state.txt", "")
    project.write(
        "helper.py",
        "import pathlib\nENDING = ''\ns = pathlib.Path('state.txt')\ns.write_text(s.read_text() + 'x')",
    )
    watching = watch()
    watching.next_output()
    project.write("prompt.txt", "good again")
    output = watching.next_output()
    assert (output.count("Changed:"), "Changed: prompt.txt\n" in output) == (1, True)
    assert (project.folder / "state.txt").read_text() == "xx"


def test_failed_keeps_the_cases_that_it_began_with(project, watch):
    project.write("prompt.txt", "bad")
    project.cli("try", "--case", "b")
    watching = watch("--failed")
    watching.next_output()
    for prompt in ("good", "good still"):
        project.write("prompt.txt", prompt)
        assert "1 of 1 trial passed" in watching.next_output()


def test_in_a_terminal_enter_calls_again(watch):
    keyboard, terminal = pty.openpty()
    watching = watch(stdin=terminal)
    assert "Enter calls the target again" in watching.next_output()
    os.write(keyboard, b"\n")
    assert "Calling again" in watching.next_output()
    assert len(watching.calls) == 4
    os.close(keyboard)
    os.close(terminal)


def test_whatever_the_targets_code_reads_or_lists_makes_it_call_again(project, watch):
    code = """
    import pathlib

    def seed():
        yield pathlib.Path("seed.txt").read_text()

    def answer(text, context):
        return context.world + "".join(sorted(file.name for file in pathlib.Path("docs").iterdir()))
    """
    project.write("seed.txt", "old-")
    project.write("docs/a", "")
    project.suite(code, target={"python": "bot.py:answer", "fixture": "bot.py:seed"})
    watching = watch()
    watching.next_output()
    project.write("docs/b", "")
    assert "output    old-ab" in watching.next_output()
    project.write("seed.txt", "new-")
    assert "output    new-ab" in watching.next_output()
    project.write("notes.txt", "nothing reads this")
    assert "(1 answer reused)" in watching.next_output()


def test_a_file_that_another_program_writes_causes_no_endless_loop(project, watch):
    project.write("calls", "")
    target = {"command": ["sh", "-c", "echo x >> calls; echo good"], "sources": ["calls"]}
    project.suite(target=target)
    watching = watch()
    while "calls changes during every try" not in watching.next_output():
        assert len(watching.calls) < 4
    project.suite(target=target, checks=[{"equals": "other"}])
    assert "0 of 1 trial passed" in watching.next_output()
    assert len(watching.calls) <= 5


def test_calls_that_were_cut_short_count_against_the_budget(project, watch):
    code = """
    import time, nofluke

    def answer(text):
        prompt = open("prompt.txt").read()
        print(text, file=open("calls", "a"), flush=True)
        time.sleep(600 if prompt == "slow" else 0)
        return nofluke.Reply("good", cost=1)
    """
    project.suite(code, budget={"cost": 2})
    watching = watch()
    watching.next_output()
    project.write("prompt.txt", "slow")
    wait_until(lambda: len(watching.calls) == 2)
    project.write("prompt.txt", "quick")
    assert "The budget of $2.00 is spent" in watching.next_output()
    assert len(watching.calls) == 2
