"""What a canary's events lack never switches off a blocker, and never helps a promotion."""

import pytest

from tests.stories.test_production import canary, only, planned

NO_SECRET = {"not_contains": "SECRET", "blocker": True}
LEAK = {"version": "new", "output": "SECRET"}


@pytest.mark.parametrize(
    "other", [{"equals": "{{ expected }}"}, {"contains": "{{ order.id }}", "blocker": True}]
)
@pytest.mark.parametrize("first", [True, False])
def test_a_blocker_applies_though_another_check_lacks_its_field(project, other, first):
    checks = [NO_SECRET, other] if first else [other, NO_SECRET]
    found = canary(planned(project, [*only("new", 3), LEAK], checks))
    arm = found.report["arms"]["new"]
    assert (found.code, arm["failed"], arm["errors"]) == (1, 1, 3)


@pytest.mark.parametrize(
    "flaw", [{"latency": "slow"}, {"messages": 7}, {"input_tokens": 1.5}, {"blocker": "perhaps"}]
)
def test_a_blocker_applies_though_another_field_cannot_be_read(project, flaw):
    events = [{"version": "new", "output": "good", **flaw}, {**flaw, **LEAK}]
    found = canary(planned(project, events, [{**NO_SECRET, "not_contains": ["SECRET", "{{ version }}!"]}]))
    arm = found.report["arms"]["new"]
    assert (found.code, arm["failed"], arm["errors"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("row", "errors"),
    [
        ({"input": "x", "error": "HTTP 500"}, 50),
        ({"error": {"code": 500}, "output": None, "version": None}, 50),
        ({"input": "x", "status": 500}, 50),
        ({"output": "good", "error": "the stream broke"}, 50),
        ({"output": "bad"}, 50),
        ({"output": "good"}, 0),
        ({"level": "info", "message": "alive"}, 0),
    ],
)
def test_failures_with_no_version_count_against_promotion(project, row, errors):
    found = canary(planned(project, [*only("new", 300), *[row] * 50]))
    assert (found.code, found.report["arms"]["new"]["errors"]) == (3 if errors else 0, errors)


def test_a_passing_label_for_an_unknown_request_counts_for_nothing(project):
    requests = [{**row, "ok": True} for row in only("new", 300)]
    labels = [{"id": f"earlier{index}", "ok": True} for index in range(50)]
    assert canary(planned(project, requests + labels, [{"recorded": "ok"}, {"min_length": 1}])).code == 0


def test_one_blocker_failure_with_no_version_withholds_promotion(project):
    found = canary(planned(project, [*only("new", 600), {"output": "SECRET"}], [NO_SECRET]))
    assert (found.code, "events.jsonl:601" in found.report["reason"]) == (3, True)


def from_table(project, text, checks):
    project.write("events.csv", text.encode())
    return planned(project, [], checks).cli("canary", "--events", "events.csv", "--json", "-")


def test_the_first_event_of_a_table_is_never_taken_for_units(project):
    found = from_table(project, "version;input;ok\nnew;;false\n", [{"recorded": "ok", "blocker": True}])
    assert found.code == 1
    assert found.report["warnings"] == ["events.csv: the separator was taken to be a semicolon."]


def test_a_list_of_documents_that_was_cut_short_is_missing_evidence(project):
    text = "version,output,retrieved\n" + "new,good,['a' ... 'z']\n" * 300
    found = from_table(project, text, [{"not_retrieved": "payroll"}])
    assert (found.code, found.report["arms"]["new"]["errors"]) == (3, 300)
