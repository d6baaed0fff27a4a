"""Advice is data, and the sentences of `next_steps` are made from it."""

import json

import nofluke
from nofluke.core.advice import Advice, AdviceKind


def test_a_step_has_a_kind_and_a_command(project):
    project.suite(checks=[{"equals": "bad"}])
    report = nofluke.run()
    command = "nofluke show a --suite nofluke.yaml"
    assert report.advice == [Advice(AdviceKind.READ_CASE, "Read a case's trials in full", command)]
    assert report.next_steps == [f"Read a case's trials in full: {command}"]
    assert "advice" not in json.loads(report.to_json())


def test_a_stopped_run_is_finished_in_the_same_store(project):
    project.suite(budget={"calls": 2})
    (step,) = nofluke.run(store="other runs").advice
    assert step.kind is AdviceKind.FINISH_RUN
    assert step.command == "nofluke run nofluke.yaml --store 'other runs' --resume"
