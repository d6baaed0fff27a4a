import pytest

from tests.public_data.test_published_figures import PRIME, llmdrift

pytestmark = pytest.mark.public_data


def summary(pattern):
    counts = [pattern[name] for name in ("failed_with", "trials_with", "failed_without", "trials_without")]
    return pattern["fact"], pattern["found"], *counts


@pytest.mark.parametrize("check", [{"python": "mine.py:accepted"}, {"recorded": "directly_usable"}])
def test_junes_code_fails_with_a_fence(project, data, check):
    project.write(
        "mine.py", "def accepted(case, trial):\n    return trial.fields['verdict_raw'] == 'Accepted'"
    )
    targets = llmdrift(project, data, "leetcode", checks=[check]).report["targets"]
    assert list(map(summary, targets["june"]["patterns"])) == [
        ("the output has a code fence", "across", 44, 44, 1, 6)
    ]
    assert targets["march"]["patterns"] == []


def test_composites_fail_in_march_and_primes_in_june(project, data):
    project.write("mine.py", PRIME)
    targets = llmdrift(project, data, "prime", checks=[{"python": "mine.py:right"}]).report["targets"]
    march, june = targets["march"]["patterns"], targets["june"]["patterns"]
    assert summary(march[0]) == ('the field expected is "No"', "across", 148, 500, 12, 500)
    assert summary(june[0]) == ('the field expected is "yes"', "across", 488, 500, 1, 500)
    assert march[1]["kind"] == "length"


@pytest.mark.parametrize(
    ("fields", "source"),
    [({}, "the field info.task.instruction"), ({"input": "info.task.instruction"}, "the input")],
)
def test_tau_bench_has_hard_and_easy_cases_and_nothing_within(project, data, fields, source):
    target = {
        "recorded": str(data / "tau-bench/gpt-4o-airline.json"),
        "fields": {"id": "task_id", "messages": "traj", **fields},
    }
    found = project.suite(target=target, cases=None, checks=[{"recorded": "reward"}]).run().target["patterns"]
    assert list(map(summary, found[:2])) == [
        ('the tool "transfer_to_human_agents" was called', "across", 13, 48, 103, 152),
        (f'{source} has "economy"', "across", 64, 80, 52, 120),
    ]
    assert {pattern["found"] for pattern in found} == {"across"}
    assert "reward" not in str(found)
