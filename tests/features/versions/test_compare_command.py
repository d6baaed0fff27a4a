import json

import pytest

from tests.support import MOVING, scripted_cases, verdicts

CASES = scripted_cases([0] * 30)
BROKEN = json.dumps({f"c{index}": 10 for index in range(10)})


def test_the_max_drop_flag_only_adds_a_gate(project):
    project.versions(verdicts([1] * 200), verdicts([0] * 20 + [1] * 180)).run()
    assert project.cli("compare", "latest:old", "latest:new", "--max-drop", "50%").code == 1


@pytest.mark.slow
def test_compare_does_the_same_for_two_stored_runs(project):
    first = project.suite(MOVING, cases=CASES, gates=[{"pass_rate": 0.5}]).run().report["run"]
    project.write("world.json", BROKEN)
    second = project.run().report["run"]
    forward = project.cli("compare", first, second, "--max-drop", "5%", "--json", "-")
    assert (forward.code, forward.comparison["verdict"], forward.comparison["regressed"]) == (1, "worse", 10)
    assert project.cli("compare", "--json", "-").comparison == forward.comparison
    assert project.cli("compare", second, first, "--json", "-").comparison["improved"] == 10
    assert project.cli("compare", first, first).code == 2
    third = project.suite(cases=CASES, checks=[{"contains": "o"}]).run().report["run"]
    assert project.cli("compare", first, third, "--json", "-").comparison["regressed"] == 10
    assert project.cli("report", "--json", "-").report["run"] == third
