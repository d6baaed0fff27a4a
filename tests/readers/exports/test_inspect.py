"""Logs that the real Inspect AI writes, and damaged ones."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nofluke import SuiteError
from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases
from nofluke.readers.exports import inspect_logs
from nofluke.targets.recorded import Recorded

SAMPLE = {
    "id": 1,
    "epoch": 1,
    "input": "2+2?",
    "target": "4",
    "output": {"choices": [{"message": {"role": "assistant", "content": "4"}}]},
}
LOG = {"version": 2, "status": "success", "eval": {"task": "t"}, "samples": [SAMPLE]}


@pytest.fixture(scope="module")
def folder(inspect_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    script = Path(__file__).with_name("write_inspect_logs.py")
    variables = {**os.environ, "PYTHONPATH": "", "XDG_DATA_HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
    subprocess.run([inspect_python, script, folder], cwd=folder, env=variables, check=True, timeout=600)
    return folder


@pytest.fixture(params=[".eval", ".json"])
def log(request, folder):
    """The path of a real log, in each format in turn."""
    return lambda name: str(folder / f"{name}{request.param}")


def run_on(project, file, checks, **keys):
    return project.suite(target={"recorded": file}, cases=None, checks=checks, **keys).run()


def run_on_sample(project, checks, **changes):
    project.write("log.json", json.dumps({**LOG, "samples": [{**SAMPLE, **changes}]}))
    return run_on(project, "log.json", checks)


@pytest.mark.parametrize("source", [{}, {"source": "input"}])
@pytest.mark.parametrize("own_calls", [0, 1])
def test_calls_in_a_samples_input_are_not_the_models(project, source, own_calls):
    question = {"role": "user", "content": "2+2?"}
    call = {"id": "c", "function": "refund", "arguments": {}}
    refund = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "paid"},
    ]
    given = [question, *refund, question]
    messages = [{**message, **source} for message in given]
    messages += [*refund * own_calls, {"role": "assistant", "content": "4"}]
    checks = [{"calls_tool": "refund", "times": 1}]
    run = run_on_sample(project, checks, input=given, messages=messages)
    assert run.counts == (own_calls, 1 - own_calls, 0)


@pytest.mark.slow
class TestRealLogs:
    def test_epochs_are_repeats_and_metadata_are_fields(self, project, log):
        gates = [{"pass_rate": "100%", "by": "topic"}]
        run = run_on(project, log("good"), [{"equals": "{{ expected }}"}, {"max_latency": 600}], gates=gates)
        assert (run.code, run.counts, run.report["warnings"][1:]) == (0, (36, 0, 0), [])
        assert [(case["id"], case["trials"]) for case in run.target["cases"]] == [
            (str(number), 3) for number in range(1, 13)
        ]

    @pytest.mark.parametrize("name", ["match", "score", "scores.match", "scores.match.value"])
    def test_a_scorer_under_each_of_its_names(self, project, log, name):
        assert run_on(project, log("worse"), [{"recorded": name}]).counts == (18, 18, 0)

    def test_two_logs_are_compared_in_pairs(self, project, folder):
        targets = {"old": {"recorded": f"{folder}/good.eval"}, "new": {"recorded": f"{folder}/worse.json"}}
        keys = {"checks": [{"recorded": "match"}], "gates": [{"max_drop": "5%"}]}
        run = project.suite(target=None, cases=None, targets=targets, baseline="old", **keys).run()
        assert (run.code, run.comparison["difference"], run.comparison["regressed"]) == (1, -0.5, 6)

    def test_runs_on_two_logs_are_compared(self, project, log):
        for name in ("good", "worse"):
            run_on(project, log(name), [{"recorded": "match"}])
        compared = project.cli("compare", "--max-drop", "5%", "--json", "-")
        assert (compared.code, compared.comparison["regressed"]) == (1, 6)
        assert "run a suite with" in project.cli("compare", log("good"), log("worse")).err

    @pytest.mark.parametrize("name", ["letter", "parts.tone"])
    def test_only_correct_passes_and_partly_correct_is_a_half(self, project, log, name):
        run = run_on(project, log("letters"), [{"recorded": name}, {"recorded_score": name, "name": "s"}])
        assert {case["id"]: case["passed"] for case in run.target["cases"]} == {
            "C": 1,
            "I": 0,
            "P": 0,
            "N": 0,
        }
        assert (run.counts, run.target["scores"]["s"]["mean"]) == ((1, 3, 0), 0.375)

    def test_a_score_of_several_parts_says_how_to_name_one(self, project, log):
        assert "such as parts.tone" in run_on(project, log("letters"), [{"recorded": "parts"}]).out

    def test_a_sub_agents_calls_count_and_a_graders_tokens_do_not(self, project, log):
        project.write(
            "seen.py",
            """
            def check(case, trial):
                assert [(call.name, call.result) for call in trial.tool_calls] == [
                    ("refund", "Error: the order is closed"), ("clerk", "Tidied"), ("erase", "erased")
                ]
                assert trial.tool_calls[2].arguments == {"note": trial.output} == {"note": "Größe 尺寸 " * 30}
                assert (trial.input_tokens, trial.output_tokens) == (5 * 120, 5 * 7)
                return True
            """,
        )
        assert run_on(project, log("agent"), [{"python": "seen.py:check"}]).counts == (1, 0, 0)
        assert run_on(project, log("agent"), [{"never_calls": "erase"}]).code == 1

    def test_an_error_is_missing_evidence_although_the_model_had_answered(self, project, log):
        run = run_on(project, log("one_error"), [{"equals": "{{ expected }}"}])
        assert (run.code, run.counts) == (3, (3, 0, 1))
        assert "the sandbox is gone" in run.out

    @pytest.mark.parametrize("name", ["cancelled.eval", "cancelled.json", "failed.eval", "killed.eval"])
    def test_an_unfinished_log_cannot_ship(self, project, folder, name):
        gates = [{"pass_rate": "10%", "evidence": "observed"}]
        run = run_on(project, str(folder / name), [{"recorded": "match"}], gates=gates)
        assert (run.code, run.gate("pass_rate")["status"]) == (3, "pass")
        assert "of 6 samples logged" in run.gate("unfinished")["reason"]
        assert project.cli("report").code == 3
        assert "cases would be lost" in project.suite(cases=str(folder / name)).run().err

    def test_an_unfinished_baseline_lets_nothing_ship(self, project, log):
        targets = {"old": {"recorded": log("cancelled")}, "new": {"recorded": log("good")}}
        run = project.suite(
            target=None, cases=None, targets=targets, baseline="old", checks=[{"recorded": "match"}]
        ).run()
        assert (run.code, "was cancelled" in run.gate("unfinished")["reason"]) == (3, True)

    def test_a_log_without_samples_is_refused(self, project, log):
        run = run_on(project, log("no_samples"), [{"recorded": "match"}])
        assert (run.code, "holds no samples" in run.err) == (2, True)

    def test_as_cases_each_sample_comes_once_without_its_answers(self, tmp_path, log):
        cases = read_cases(log("good"), Workspace(tmp_path), None)
        assert (len(cases), cases[1].expected) == (12, "2")
        assert cases[1].visible() == {
            "id": "2",
            "input": [{"role": "system", "content": "Rechne. 请计算。"}, {"role": "user", "content": "1+1"}],
            "tags": [],
            "topic": "odd",
            "metadata": {"topic": "odd"},
        }


def test_the_least_that_a_log_can_hold(project):
    assert run_on_sample(project, [{"equals": "{{ expected }}"}]).code == 0


def test_metadata_and_scorers_cannot_replace_the_answer(project):
    metadata = {"output": "5", "question": "?", "cost": "much", "checks": ["x"]}
    scores = {"answer": {"value": "C"}, "output": {"value": "I"}}
    checks = [{"equals": "4"}, {"recorded": "answer"}, {"contains": "4", "when": {"metadata.cost": "much"}}]
    assert run_on_sample(project, checks, metadata=metadata, scores=scores).code == 0


def test_usage_is_priced_with_its_cached_tokens(project):
    usage = {"input_tokens": 1_000_000, "input_tokens_cache_read": 1_000_000, "output_tokens": 0}
    for limit, code in [(0.226, 0), (0.224, 1)]:  # $0.15 and $0.075 a million
        run = run_on_sample(project, [{"max_cost": limit}], model_usage={"openai/gpt-4o-mini": usage})
        assert run.code == code


@pytest.mark.parametrize(
    "changes", [{"scores": {"m": {"value": float("nan")}}}, {"invalidation": {"author": "a"}}]
)
def test_an_unscored_or_invalid_sample_is_missing_evidence(project, changes):
    samples = [
        {**SAMPLE, "scores": {"m": {"value": 1}}},
        {**SAMPLE, "id": 2, "scores": {"m": {"value": 1}}, **changes},
    ]
    project.write("log.json", json.dumps({**LOG, "samples": samples}))
    assert run_on(project, "log.json", [{"recorded": "m"}]).counts == (1, 0, 1)


def test_an_absent_epoch_is_missing_evidence_and_a_short_log_is_unfinished(project):
    samples = [SAMPLE, {**SAMPLE, "epoch": 2}, {**SAMPLE, "id": 2}]
    project.write("log.json", json.dumps({**LOG, "results": {"total_samples": 4}, "samples": samples}))
    run = run_on(project, "log.json", [{"equals": "4"}])
    assert (run.counts, "3 of 4 samples" in run.gate("unfinished")["reason"]) == ((3, 0, 1), True)


def test_an_archive_that_is_cut_short_or_too_large_is_refused(project, monkeypatch):
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps(LOG))
        archive.writestr("samples/1_epoch_1.json", json.dumps({**SAMPLE, "store": {"a": "a" * 2000}}))
    assert run_on(project, "log.eval", [{"equals": "4"}]).code == 0
    project.write("cut.eval", Path("log.eval").read_bytes()[:-30])
    assert "cannot be read as a log of Inspect" in run_on(project, "cut.eval", [{"equals": "4"}]).err
    monkeypatch.setattr(inspect_logs, "LARGEST_UNPACKED", 1000)
    assert "unpacks to over the limit" in run_on(project, "log.eval", [{"equals": "4"}]).err


KEYS = ("role", "content", "type", "event", "model", "output", "usage", "value", "choices", "message", "id")
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "tool", "model", "attachment://a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)
PARTS = [*SAMPLE, "messages", "events", "scores", "metadata", "model_usage", "error", "limit", "total_time"]


@pytest.mark.slow
@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(part=st.sampled_from(PARTS), value=JSON)
def test_a_sample_of_any_shape_is_read_or_refused(tmp_path, part, value):
    (tmp_path / "log.json").write_text(json.dumps({**LOG, "samples": [{**SAMPLE, part: value}]}))
    target = Recorded("log.json")
    try:
        target.prepare(Workspace(tmp_path))
    except SuiteError as error:
        assert "log.json" in str(error)
    else:
        assert len(target.target_traits().recorded.answers()) == 1
