import pytest

pytestmark = pytest.mark.public_data
CELLS = ("items", "both_pass", "false_alarms", "missed_failures", "both_fail")


def audit(project, file, *flags):
    return project.cli("judge", "audit", file, *flags, "--json", "-").report


def test_nq301(project, data):
    found = audit(project, data / "nq301/labels.csv", "--human", "human", "--judge", "gpt4,davinci")["judges"]
    assert {
        name: [*map(judge.get, CELLS), round(judge["kappa"], 4), judge["blank"]]
        for name, judge in found.items()
    } == {
        "gpt4": [1487, 679, 137, 89, 582, 0.6951, 3],
        "davinci": [1490, 667, 149, 93, 581, 0.6745, 0],
    }
    (people,) = audit(
        project, data / "nq301/labels.csv", "--human", "annotator1,annotator2", "--judge", "gpt4"
    )["people"]
    assert (people["items"], round(people["agreement"], 3), round(people["kappa"], 4)) == (
        1483,
        0.869,
        0.7347,
    )


@pytest.mark.parametrize(
    ("file", "agreement", "same", "items", "first"),
    [
        ("Natural/GPT-4__Vanilla", 0.955, 95, 100, 0.505),
        ("Natural/ChatGPT__Vanilla", 0.815, 71, 100, 0.605),
        ("Neighbor/GPT-4__Vanilla", 0.787, 125, 134, 0.511),
        ("Neighbor/ChatGPT__Vanilla", 0.194, 96, 134, 0.619),
        ("MT-Bench/GPT-4__Vanilla_NoRules", 0.81, 174, 200, 0.51),
    ],
)
def test_llmbar(project, data, file, agreement, same, items, first):
    flags = "--human", "label", "--judge", "winner_original", "--swapped", "winner_swapped"
    found = audit(project, data / f"llmbar/{file}.jsonl", *flags)["judges"]["winner_original"]
    assert (round(found["agreement"], 3), round(found["first_position_rate"], 3)) == (agreement, first)
    assert (found["items"], found["order_consistency"]) == (items, same / items)
