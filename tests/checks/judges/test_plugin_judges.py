"""A third party's judge is run, labelled and licensed as the built-in ones are."""

import pytest

from nofluke.checks import Check, Rubric
from nofluke.checks.judges.base import JudgeCheck
from tests.judging import answers, calibrate, calibrated, is_good, judged, judging, only_judge

CALM = {"test_tone": "calm"}


@pytest.fixture
def tone(server):
    class Tone(JudgeCheck, kind="test_tone"):
        mood: str

        @property
        def criteria(self):
            return {"fits": f"The output sounds {self.mood}"}

    server.script = judging(is_good)
    yield Tone
    del Check.registry["test_tone"]


def licence_status(project):
    (judge,) = project.run().target["judges"].values()
    return judge["standing"]


def test_criteria_are_all_that_it_must_write(project, server, tone):
    run = judged(project, server, answers(2, 1), CALM, trusted=True).run()
    assert (run.counts, list(run.target["judges"])) == ((2, 1, 0), ["test_tone.fits"])
    assert "- fits: The output sounds calm" in server.requests[0].prompt


@pytest.mark.slow
@pytest.mark.parametrize("change", ["prompt", "identity"])
@pytest.mark.parametrize("is_built_in", [True, False])
def test_a_licence_lapses_with_a_change_in_the_kinds_code(
    project, server, monkeypatch, tone, is_built_in, change
):
    kind, check = (Rubric, None) if is_built_in else (tone, CALM)
    assert only_judge(calibrated(judged(project, server, answers(20, 20), check)))["may_gate"]
    assert licence_status(project) == "licensed"
    if change == "prompt":
        monkeypatch.setattr(kind, "prompt", lambda *args: "Be strict.\n" + JudgeCheck.prompt(*args))
    else:
        monkeypatch.setattr(kind, "identity", lambda self: "the second edition of the policy")
    assert licence_status(project) == "unlicensed"
    assert only_judge(calibrate(project))["may_gate"]
    assert licence_status(project) == "licensed"


def test_a_judge_with_no_criteria_is_refused(project, server, monkeypatch, tone):
    monkeypatch.setattr(tone, "criteria", {})
    run = judged(project, server, answers(1, 0), CALM, trusted=True).run()
    assert (run.code, "it has no criteria" in run.err) == (2, True)
