import json
import re
import subprocess
import sys

import pytest

import nofluke
from nofluke import checks, gates
from tests.support import scripted_cases

pytestmark = pytest.mark.slow

TESTS = """
import itertools, pytest, nofluke
from nofluke import checks

CALLS, SESSIONS = itertools.count(), []

@pytest.fixture(scope="module")
def shared():
    SESSIONS.append(1)

@pytest.fixture
def fresh():
    found = []
    yield found
    assert found == [1]

@pytest.mark.nofluke(repeats=20, pass_rate="80%")
@pytest.mark.parametrize("word", ["a", "b"])
def test_fresh_fixtures(fresh, shared, tmp_path, monkeypatch, caplog, word):
    fresh.append(1)
    (tmp_path / "once").mkdir()
    monkeypatch.chdir(tmp_path)
    assert SESSIONS == [1]
    assert nofluke.passes(word, checks.Equals("{{ expected }}"), expected=word)

class TestInAClass:
    @pytest.mark.nofluke
    async def test_async(self):
        assert not hasattr(self, "seen")
        self.seen = True

@pytest.mark.asyncio
@pytest.mark.nofluke
async def test_under_pytest_asyncio(fresh):
    fresh.append(1)

@pytest.mark.nofluke(repeats=20, pass_rate="80%")
def test_undecided():
    assert next(CALLS) % 20

@pytest.mark.nofluke(repeats="auto", pass_rate="80%")
def test_held():
    assert nofluke.passes("prose", "is_json")

@pytest.mark.nofluke
def test_skipped():
    pytest.skip()

@pytest.mark.nofluke(pas_rate=1)
def test_misspelt():
    pass
"""


def pytest_in(project, *flags):
    command = [sys.executable, "-m", "pytest", "-q", "-rA", "-p", "no:cacheprovider", *flags]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=False).stdout


def test_marked_tests_are_repeated_and_gated_under_xdist(project):
    project.write("test_bot.py", TESTS)
    out = pytest_in(project, "-n", "2")
    assert "3 failed, 4 passed, 1 skipped" in out, out
    for text in (
        "INCONCLUSIVE  test_bot.py::test_undecided: 95%",
        "HOLD  test_bot.py::test_held",
        "is_json: not JSON",
        'mean "pass_rate"',
    ):
        assert text in out


def test_reruns_are_refused(project):
    project.write("test_bot.py", "import pytest\n@pytest.mark.nofluke\ndef test_it():\n    pass")
    project.suite()
    out = pytest_in(project, "--reruns", "1")
    assert ("refuses to run" in out, "2 errors" in out, "passed" in out.splitlines()[-1]) == (
        True,
        True,
        False,
    )


def test_a_project_that_does_not_use_it_loads_none_of_it(project):
    project.write(
        "test_it.py",
        "import sys\ndef test_it():\n    assert sorted(m for m in sys.modules if 'nofluke' in m) == "
        "['nofluke', 'nofluke.pytest_plugin']",
    )
    assert "1 passed" in pytest_in(project)


def test_yaml_python_and_pytest_agree(project):
    def result(report):
        return report["decision"], report["gates"], report["targets"]["target"]["cases"]

    cases = scripted_cases([1] * 5 + [0] * 15)
    from_yaml = project.suite(cases=cases, gates=[{"pass_rate": "90%"}]).run("--store", "a").report
    suite = nofluke.Suite(
        target="bot.py:answer", cases=cases, checks=[checks.Equals("good")], gates=[gates.PassRate("90%")]
    )
    from_python = json.loads(nofluke.run(suite, store="b").to_json())
    assert "INCONCLUSIVE  nofluke.yaml::suite" in pytest_in(project)
    assert result(from_yaml) == result(from_python) == result(project.cli("report", "--json", "-").report)


HIDDEN_FAILURES = """
import collections, logging, unittest, pytest

SEEN, mark = collections.Counter(), pytest.mark.nofluke(repeats=20, pass_rate="50%")

def count(name):
    SEEN[name] += 1
    return SEEN[name]

class TestOldStyle(unittest.TestCase):
    @mark
    def test_hold_plainly(self):
        self.assertEqual(1, 2)

    @mark
    def test_hold_in_a_subtest(self):
        with self.subTest():
            self.fail()

    @mark
    def test_ship_despite_one_failure(self):
        self.assertNotEqual(count("one"), 3)

@mark
def test_hold_with_subtests(subtests):
    with subtests.test():
        assert False

@mark
def test_hold_on_an_old_log_line(caplog):
    if count("log") == 1:
        logging.warning("escalated")
    assert "escalated" in caplog.text

@mark
def test_hold_before_a_late_skip():
    assert count("skip") == 20
    pytest.skip("rate limited")
"""


def test_no_way_of_failing_counts_as_a_pass(project):
    project.folder /= ".hidden"
    project.write("test_bot.py", HIDDEN_FAILURES)
    out = pytest_in(project.suite())
    assert "5 failed, 2 passed" in out, out
    decisions = re.findall(r"(?m)^([A-Z]+)  test_bot.py\S*::test_([a-z]+)\w+: ", out)
    assert sorted(decisions) == [("HOLD", "hold")] * 5 + [("SHIP", "ship")]
    assert ("self.assertEqual(1, 2)" in out, "nofluke run" in out) == (True, False)


UNDECIDED = """
import pytest, app

@pytest.mark.nofluke(repeats=5, pass_rate="80%")
def test_undecided():
    assert app.answer()

@pytest.mark.nofluke(repeats=2)
def test_decided():
    assert app.answer()
"""


def test_more_continues_the_undecided_tests_and_suites_unless_the_code_changed(project):
    project.write("app.py", "def answer():\n    return True")
    project.write("test_bot.py", UNDECIDED)
    project.suite(gates=[{"pass_rate": "80%"}])
    first = pytest_in(project)
    assert "2 failed, 1 passed" in first
    assert len(re.findall(r"80% chance of a decision. Run pytest again with --nofluke-more=\d+", first)) >= 2

    assert "Continued 1 time, with 2 more calls" in pytest_in(project, "--nofluke-more", "2", "test_bot.py")
    project.write("app.py", "def answer():\n    return 'edited'")
    assert "(its file app.py)" in pytest_in(project, "--nofluke-more", "test_bot.py")
    project.write("app.py", "def answer():\n    return True")
    assert "3 passed" in pytest_in(project, "--nofluke-more=200", "-n", "2")
