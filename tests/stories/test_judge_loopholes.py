"""Ways in which a lenient judge could still turn a suite green."""

import json

from tests.judging import (
    answers,
    calibrate,
    calibrated,
    comparing,
    entry,
    fill,
    is_good,
    judged,
    judging,
    label,
)
from tests.support import chat

BLOCKER = {"rubric": {"sound": "The answer is sound"}, "blocker": True}


def sneers(count, first=100):
    return [{"id": f"c{i}", "input": "q", "output": f"sneer {i}"} for i in range(first, first + count)]


def lenient(server):
    server.script = judging(lambda output, _: not output.startswith("bad"))


def test_a_corrected_gate_does_not_pass_over_this_runs_labels(project, server):
    lenient(server)
    gates = [{"pass_rate": "80%", "corrected": True}]
    assert calibrated(judged(project, server, answers(60, 60), gates=gates)).code == 0
    judged(project, server, answers(30, 0, 200) + sneers(30), gates=gates).run()
    label(project, truth=lambda output: None if output.endswith(("1", "2")) else is_good(output))
    run = project.cli("recheck", "--json", "-")
    assert (run.code, "no label yet" in run.err) == (3, True)


def test_easy_written_failures_do_not_hide_missed_real_ones(project, server):
    lenient(server)
    judged(project, server, answers(30, 0) + sneers(4)).run()
    label(project, more=[{"input": "q", "output": f"bad {i}", "verdict": "fail"} for i in range(90)])
    assert "on real outputs it missed 4 of 4" in calibrate(project).err


def test_hidden_names_stay_apart(project, server):
    server.script = comparing(lambda a, b: "TIE" if a == b else "UNCERTAIN")
    rows = [{"input": "Who makes ChatGPT?", "expected": "OpenAI", "output": "Anthropic"}]
    assert judged(project, server, rows, {"prefers": "expected"}, trusted=True).run().code == 3
    assert "Who makes ChatGPT?" in server.requests[0].prompt


def test_a_fail_is_not_asked_away(project, server):
    replies = [{**entry(False), "confidence": "high"}, entry(True)]
    server.script = lambda request: chat(json.dumps({"sound": replies[request.number]}))
    assert judged(project, server, ["x"], BLOCKER, trusted=True, gates=None).run().code == 3


def test_a_criterion_from_the_case_is_licensed_only_as_it_was_worded(project, server):
    lenient(server)
    check = {"rubric": "{{ rule }}"}
    calibrated(judged(project, server, answers(30, 30, rule="Is polite"), check))
    codes = [
        judged(project, server, answers(5, 0, 100, rule=rule), check).run().code
        for rule in ("Is polite", "Is legal")
    ]
    assert codes == [0, 3]


def test_a_persons_fail_on_a_blocker_is_never_dropped(project, server):
    lenient(server)
    code = "import os\ndef answer(text):\n    return os.listdir('mood')[0]"
    keys = {"judge": server.model(trust="uncalibrated"), "gates": None, "repeats": 1}
    project.write("mood/sneer", "")
    first = project.suite(code, checks=[BLOCKER], **keys).run()
    label(project)
    reworded = {**BLOCKER, "rubric": {"sound": "The answer is sound."}}
    assert (first.code, project.suite(checks=[reworded], **keys).run().code) == (0, 3)
    (project.folder / "mood/sneer").rename(project.folder / "mood/good")
    assert "labelled FAIL by a" in project.suite(checks=[BLOCKER], **keys).run().gate("blockers")["reason"]


def test_a_disputed_output_is_uncertain_and_a_nameless_sheet_overwrites_nothing(project, server):
    lenient(server)
    judged(project, server, ["sneer"], trusted=True).run()
    project.cli("judge", "sample", "-o", "s.csv")
    assert project.cli("judge", "labels", fill(project, "s.csv")).code == 0
    assert project.cli("judge", "labels", fill(project, "s.csv", lambda _: True)).code == 2
    project.cli("judge", "labels", "s.csv", "--rater", "b")
    assert project.run().code == 3


def test_calibrating_changes_no_check_and_another_address_is_warned_of(project, server):
    lenient(server)
    calibrated(judged(project, server, answers(30, 30)))
    assert not project.run().report["changes"]
    moved = judged(project, server, answers(30, 30), judge=server.model(base_url=f"{server.url}/other"))
    assert "another address" in moved.run().err
