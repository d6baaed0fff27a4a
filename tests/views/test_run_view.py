"""The data that a page is drawn from."""

import contextlib

from nofluke.views.viewer import Viewer


def view_of_latest_run():
    with contextlib.closing(Viewer(None, None)) as viewer:
        return viewer.run("latest")


def test_a_page_gets_advice_by_kind(project):
    project.suite(checks=[{"equals": "bad"}]).run()
    assert view_of_latest_run()["report"]["advice"] == [
        {"kind": "read_case", "text": "Read a case's trials in full", "command": "nofluke show a"}
    ]


def test_rows_come_worst_first_and_a_held_back_one_has_no_text(project):
    cases = [
        {"id": "solid", "input": "good"},
        {"id": "dead", "input": "bad", "holdout": True},
        {"id": "blocked", "input": "bad", "blocker": True},
    ]
    project.suite("def answer(text):\n    return text", cases=cases, repeats=2).run("--holdout")
    blocked, dead, solid = view_of_latest_run()["rows"]
    assert (blocked["id"], dead["id"], solid["id"]) == ("blocked", "dead", "solid")
    assert (dead["cells"], solid["cells"], solid["input"]) == ("FF", "PP", "good")
    assert dead["held"]
    assert not {"input", "numbers", "worst"} & set(dead)
