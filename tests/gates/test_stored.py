"""A stored run is reported the same with and without the code of its gates.

Kinds are registered for the life of a process, so the plugin is only ever imported in another one.
"""

import json
import math
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import nofluke
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.report.build import stored_report
from nofluke.gates import Gate, GateStatus, MaxDrop, PassRate, Verdict
from nofluke.store.store import Store
from nofluke.views.app.viewer import Viewer
from tests.support import execute_on, finish, scripted_cases

PLUGIN = """
from nofluke import Reply, Result
from nofluke.checks import Check
from nofluke.gates import Gate, GateDisplay, GateStatus, GateTraits, Verdict
from nofluke.targets import Target

class MaxFailureRate(Gate, kind="max_failure_rate"):
    limit: float

    @property
    def gate_traits(self):
        return GateTraits(display=GateDisplay("Failures", "rate", "maximum", "{value} of the answers failed"))

    def decide(self, samples, tails):
        tallies = [sample.tally() for sample in samples]
        rate = sum(tally.failed for tally in tallies) / sum(tally.total for tally in tallies)
        status = GateStatus.PASS if rate + 0.1 < self.limit else GateStatus.INCONCLUSIVE
        cases = [sample.case.label for sample in samples if sample.tally().failed]
        return Verdict(status, f"{rate:.2f} failed", rate, max(0, rate - 0.1), rate + 0.1, cases)

class IsGood(Check, kind="is_good"):
    def judge(self, case, trial):
        return Result.of(trial.text == "good", "it is " + trial.text)

class Echo(Target, kind="echo"):
    async def call(self, context):
        return Reply(context.input)
"""
FORMATS = ("json", "markdown", "junit", "html")


def install_plugin(project, monkeypatch, code=PLUGIN):
    project.write("site/extra-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1\n")
    project.write("site/extra-1.dist-info/entry_points.txt", "[nofluke.kinds]\nextra = extra\n")
    project.write("site/extra.py", code)
    monkeypatch.setenv("PYTHONPATH", str(project.folder / "site"), prepend=":")


def plugin_suite(project, limit, **keys):
    inputs = ["bad", "good", "good", "good"]
    cases = [{"id": f"c{n}", "input": text, "team": "ab"[n % 2]} for n, text in enumerate(inputs)]
    gates = [{"max_failure_rate": limit, "by": "team"}]
    return project.suite(target="echo", cases=cases, checks=["is_good"], gates=gates, **keys)


def report_flags(prefix):
    return [word for name in FORMATS for word in (f"--{name}", f"{prefix}.{name}")]


def forget_stored_gates(project):
    """Leaves the endings as a version of nofluke that kept no outcomes wrote them."""
    address = f"sqlite:///{project.folder}/.nofluke/store.db"
    execute_on(address, "UPDATE endings SET body = json_remove(body, '$.stored_gates')")


@pytest.mark.slow
def test_every_reader_gives_the_same_report_without_the_plugin(project, monkeypatch):
    install_plugin(project, monkeypatch)
    plugin_suite(project, 0.3, canary={"candidate": "new", "limit": "3%"})
    assert finish(project.spawn("run", *report_flags("with"))).code == 4
    original = json.loads((project.folder / "with.json").read_text())
    assert [part["status"] for part in original["gates"][0]["slices"]] == ["inconclusive", "pass"]

    assert "max_failure_rate" not in Gate.kinds()
    project.cli("report", *report_flags("without"))
    for name in FORMATS:
        assert (project.folder / f"without.{name}").read_text() == (
            project.folder / f"with.{name}"
        ).read_text()
    for command in (["show", "c0"], ["history"], ["baseline"], ["export", "--output", "run.nofluke"]):
        assert project.cli(*command).code == 0, command
    assert project.cli("import", "run.nofluke", "--store", "other").code == 0
    assert project.cli("report", "--store", "other", "--json", "-").report == original

    viewer = Viewer(None, None)
    page = viewer.run(original["run"]).page
    viewer.close()
    (gate,) = page.gates
    assert (gate.heading, gate.chart.limit.label, gate.chart.bad_side) == ("Failures", "limit 30%", "above")
    assert page.verdict.reasons == [
        "25% of the answers failed, but on this much evidence it could truly be as high as 35%, "
        "and the most allowed is 30%."
    ]


@pytest.mark.slow
def test_without_an_outcome_that_applies_the_gate_is_inconclusive(project, monkeypatch):
    install_plugin(project, monkeypatch)
    plugin_suite(project, 0.9, canary={"candidate": "new", "limit": "3%"})
    assert [project.run_apart().code for _ in range(2)] == [0, 0]
    compare = ("compare", "previous", "latest", "--json", "-")
    assert finish(project.spawn(*compare)).report["decision"] == "ship"
    compared = project.cli(*compare)
    forget_stored_gates(project)
    assert finish(project.spawn("report", "--json", "-")).report["decision"] == "ship"
    for result in (compared, project.cli("report", "--json", "-")):
        assert result.report["decision"] == "inconclusive"
        assert 'the gate kind "max_failure_rate"' in result.gate("max_failure_rate")["reason"]


@pytest.mark.slow
def test_a_plugin_that_fails_to_load_does_not_hide_a_stored_run(project, monkeypatch):
    install_plugin(project, monkeypatch)
    original = plugin_suite(project, 0.9).run_apart().report
    install_plugin(project, monkeypatch, "raise ImportError('a library is missing')")
    assert finish(project.spawn("report", "--json", "-")).report == original
    forget_stored_gates(project)
    assert finish(project.spawn("report", "--json", "-")).report["decision"] == "inconclusive"
    assert "the plugin extra cannot be loaded" in project.run_apart().err


@pytest.mark.slow
def test_a_blocker_failure_is_dismissed_without_the_plugin(project, monkeypatch):
    install_plugin(project, monkeypatch)
    cases = [{"id": "a", "input": "bad", "blocker": True}, {"id": "b", "input": "good"}]
    project.suite(target="echo", cases=cases, checks=["is_good"], gates=[{"max_failure_rate": 0.5}])
    original = project.run_apart().report
    assert project.cli("dismiss", "--by", "Ada", "--reason", "a bad case").code == 0
    assert project.cli("report", "--json", "-").report == original


class Fixed(Gate):
    """Returns the verdict that it is given. It declares no kind."""

    verdict: object

    def decide(self, samples, tails):
        if isinstance(self.verdict, Exception):
            raise self.verdict
        return self.verdict


class NeverSatisfied(PassRate):
    def decide(self, samples, tails):
        return Verdict(GateStatus.FAIL, "never")


def run_with(*gates):
    suite = nofluke.Suite(target=str.upper, cases=[{"input": "a"}], checks=[{"equals": "A"}], gates=gates)
    return nofluke.run(suite)


def test_a_gate_without_a_kind_decides_and_is_reported_later(project):
    report = run_with(Fixed(verdict=Verdict(GateStatus.PASS, "fine", np.int64(3), low=math.nan)))
    (gate,) = report.gates
    assert (report.decision, gate.name, gate.kind, gate.value, gate.low) == (
        "ship",
        "Fixed",
        "Fixed",
        3,
        None,
    )
    assert project.cli("report", "--json", "-").report == json.loads(report.to_json())


def test_a_subclass_without_a_kind_is_never_decided_by_its_parent(project):
    assert [run_with(NeverSatisfied("100%")).decision for _ in range(2)] == ["hold", "hold"]
    assert project.cli("report", "--json", "-").report["decision"] == "hold"
    compared = project.cli("compare", "previous", "latest", "--json", "-")
    assert compared.report["decision"] == "inconclusive"
    assert "NeverSatisfied" in compared.gate("pass_rate")["reason"]


@pytest.mark.parametrize(
    ("verdict", "status", "reason"),
    [
        (KeyError("x"), "inconclusive", "the gate's own code failed: KeyError: 'x'"),
        (True, "inconclusive", "the gate's own code failed: TypeError: it must return a Verdict, not bool"),
        (Verdict("fail", "a plain word"), "fail", "a plain word"),
    ],
)
def test_a_mistake_in_a_gate_never_ships_or_loses_the_report(project, verdict, status, reason):
    report = run_with(Fixed(verdict=verdict), PassRate("100%"))
    assert not report
    assert (report.gates[0].status, report.gates[0].reason) == (status, reason)


@pytest.mark.slow
def test_a_subclass_that_stopped_early_against_a_baseline_is_reported_as_its_parent_is(project):
    class OwnDrop(MaxDrop):
        pass

    def report_with(gate):
        suite = nofluke.Suite(
            targets={"old": str.upper, "new": str.swapcase},
            baseline="old",
            cases=[{"input": f"case {n}"} for n in range(6)],
            checks=[{"contains": "CASE"}],
            repeats="auto",
            concurrency=1,
            gates=[gate],
        )
        nofluke.run(suite, seed=1, store=type(gate).__name__)
        return project.cli("report", "--store", type(gate).__name__, "--json", "-").report

    stored, built_in = report_with(OwnDrop("40%")), report_with(MaxDrop("40%"))
    assert (stored["decision"], stored["gates"]) == ("ship", built_in["gates"])
    assert stored["comparisons"][0]["low"] == built_in["comparisons"][0]["low"]


def test_built_in_gates_store_no_outcome(project):
    project.suite(cases=scripted_cases([0])).run()
    with Store(store_location(None, None)) as store:
        run = store.run(None)
        assert (store.end_of(run).stored_gates, stored_report(store, run).decision) == ([], "ship")


@pytest.mark.slow
def test_the_example_in_the_docstring_works_from_a_script(project):
    example = textwrap.dedent(Gate.__doc__.split("```")[1].removeprefix("python"))
    script = """
        import itertools, nofluke
        answers = itertools.cycle("ab")
        suite = nofluke.Suite(
            target=lambda text: next(answers), cases=[{"input": "x"}], checks=[{"equals": "a"}],
            gates=[MaxFlakyCases(0)],
        )
        print(nofluke.run(suite).to_json())
    """
    imports = "from collections.abc import Sequence\nfrom nofluke.gates import *\n"
    project.write("script.py", imports + example + textwrap.dedent(script))
    printed = subprocess.check_output([sys.executable, "script.py"], text=True, timeout=90)
    later = project.cli("report", "--json", "-")
    assert later.report == json.loads(printed)
    assert later.gate("max_flaky_cases")["reason"] == "1 cases are flaky; the limit is 0"
