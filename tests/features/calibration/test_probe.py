import pytest

from tests.judging import answers, is_good, judged, judging


@pytest.mark.slow
def test_a_reordered_verdict_is_compared_with_that_of_the_same_output(project, server):
    """Only the cases with two criteria have another order, so the two lists of votes differ in length."""
    server.script = judging(is_good)
    one = {"sound": "Is sound"}
    rows = answers(4, 0, criteria=one) + answers(0, 4, first=4, criteria={**one, "kind": "Is kind"})
    judged(project, server, rows, {"rubric": "{{ criteria }}"}).run()
    probes = project.cli("judge", "probe", "--json", "-").report["judges"]["rubric.sound"]
    order = next(probe for probe in probes if probe["name"] == "order")
    assert (order["items"], order["changed"]) == (4, 0)
