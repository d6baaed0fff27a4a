"""Users' subclasses of a built-in judge keep what release f712741 stored for them."""

import json
import re
import runpy
import shutil
from pathlib import Path

import pytest

from nofluke.checks import Check, Rubric
from tests.judging import calibrate, is_good, judging

WRITTEN_BY_THE_RELEASE = Path(__file__).with_name("judge-subclasses")


@pytest.fixture
def old(project, server, monkeypatch):
    shutil.copytree(WRITTEN_BY_THE_RELEASE, project.folder, dirs_exist_ok=True)
    Path("labelled.yaml").rename("nofluke.yaml")  # under that name, pytest would run it as a suite
    runpy.run_path("kinds.py")
    server.script = judging(is_good)
    monkeypatch.setenv("JUDGE_URL", server.url)
    yield project
    del Check.registry["audience"], Check.registry["strict"]


def licences(project):
    judges = project.run("blocker.yaml").target["judges"]
    return [judges[name]["standing"] for name in ("audience.clear", "strict.sound")]


def reword_prompts(monkeypatch):
    for kind in ("audience", "strict"):
        monkeypatch.setattr(Check.registry[kind], "prompt", lambda *args: "Be kind. " + Rubric.prompt(*args))


def calibrated_judges():
    return list(json.loads(Path("judge-calibration.json").read_text())["judges"])


@pytest.mark.slow
def test_they_keep_their_licences(old):
    assert licences(old) == ["licensed", "licensed"]


@pytest.mark.slow
def test_their_stopped_run_resumes(old):
    old.cli("import", "runs.jsonl.gz")
    old.write("stopped.yaml", Path("stopped.yaml").read_text().replace("calls: 1", "calls: 100"))
    assert old.run("stopped.yaml", "--resume").counts == (2, 1, 0)


@pytest.mark.slow
def test_their_blocker_failures_stand_even_after_a_new_calibration(old, server):
    old.cli("import", "runs.jsonl.gz")
    assert calibrate(old).code == 0
    server.script = judging(lambda *_: True)
    assert "the code has not changed since" in old.run("blocker.yaml").gate("blockers")["reason"]


@pytest.mark.slow
def test_a_new_calibration_lapses_with_the_prompt(old, monkeypatch):
    as_released = calibrated_judges()
    calibrate(old)
    assert (calibrated_judges(), licences(old)) == (as_released, ["licensed", "licensed"])
    with monkeypatch.context() as patch:
        reword_prompts(patch)
        assert licences(old) == ["unlicensed", "unlicensed"]
        calibrate(old)
        assert licences(old) == ["licensed", "licensed"]
    assert licences(old) == ["unlicensed", "unlicensed"]


@pytest.mark.slow
def test_a_new_calibration_outlasts_an_unused_option(old):
    calibrate(old)
    old.write("kinds.py", Path("kinds.py").read_text().replace('"adults"', '"adults"\n    age: int = 30'))
    runpy.run_path("kinds.py")
    assert licences(old) == ["licensed", "licensed"]


@pytest.mark.slow
def test_a_recheck_restores_the_blocker_failure_of_one_that_was_never_calibrated(old, server):
    old.cli("import", "runs.jsonl.gz")
    server.script = judging(lambda *_: True)
    warnings = " ".join(old.run("waived.yaml").report["warnings"])
    server.script = judging(is_good)
    for run_id in set(re.findall(r"nofluke recheck ([\w-]+)", warnings)):
        old.cli("recheck", run_id, "--suite", "waived.yaml")
    server.script = judging(lambda *_: True)
    assert "the code has not changed since" in old.run("waived.yaml").gate("blockers")["reason"]
