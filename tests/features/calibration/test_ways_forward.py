"""Whatever says that a judge may not gate gives both ways forward, and no report hides a judge's caveat."""

import pytest

from tests.judging import answers, calibrate, calibrated, is_good, judged, judging, label
from tests.stories.test_production import canary, planned

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("fair_judge")]

CHECKED, UNCHECKED = "nofluke judge sample", "trust: uncalibrated"


@pytest.mark.parametrize("trusted", [False, True])
def test_reports_a_shown_case_and_a_try_give_both_ways(project, server, trusted):
    judged(project, server, answers(1, 1), trusted=trusted)
    report = project.cli("run", "--junit", "r.xml").out
    junit = (project.folder / "r.xml").read_text("utf-8")
    judges_section = report.partition("\nJudges\n")[2].partition("\n\n")[0]
    for text in (judges_section, junit, project.cli("show", "c0").out, project.cli("try").out):
        words = " ".join(text.split())
        assert words
        assert (CHECKED in words, UNCHECKED in words) == (not trusted, not trusted)


def test_a_summary_gives_both_ways_under_judges_and_next_and_not_for_each_gate(project, server):
    judged(project, server, answers(1, 1))
    run = project.run("--markdown", "r.md")
    assert UNCHECKED in run.report["gates"][0]["reason"]
    for text in (project.cli("report").out, (project.folder / "r.md").read_text("utf-8")):
        assert text.count(UNCHECKED) == 2
        assert "has no licence to gate" in text


def test_the_way_round_is_offered_until_the_judge_may_gate(project, server):
    judged(project, server, answers(25, 25)).run()
    without_labels = calibrate(project).err
    assert (CHECKED in without_labels, UNCHECKED in without_labels) == (True, True)
    enough = label(project, "--size", 49).out
    assert ("Next: nofluke judge calibrate" in enough, UNCHECKED in enough) == (True, True)
    assert UNCHECKED not in calibrate(project).err
    assert UNCHECKED not in label(project).out


def test_a_judge_that_gates_unchecked_is_not_told_to(project, server):
    judged(project, server, answers(2, 1), trusted=True).run()
    assert UNCHECKED not in label(project).out


def test_a_barred_slice_has_both_ways(project, server):
    french = answers(0, 3, first=100, tags=["french"])
    server.script = judging(lambda output, _: is_good(output) or any(output == r["output"] for r in french))
    judged(project, server, [*answers(25, 60, tags=["english"]), *french])
    (line,) = [line for line in calibrated(project).err.splitlines() if "may not gate on" in line]
    assert all(words in line for words in ("french", "nofluke judge align", UNCHECKED))


def test_a_canary_names_a_judge_that_is_unchecked_or_licensed_on_written_answers(project, server):
    def warnings(**trust):
        events = [{"id": "r", "version": "new", "output": "good"}]
        checks = [{"rubric": {"sound": "The answer is sound"}}]
        watched = canary(planned(project, events, checks, {"judge": server.model(**trust)}))
        return "\n".join(watched.report["warnings"])

    judged(project, server, answers(25, 0)).run()
    label(project, more=[{"input": "q", "output": f"bad {n}", "verdict": "fail"} for n in range(20)])
    assert calibrate(project).code == 0
    assert "Not assessed: How the judge of rubric.sound does on real outputs" in warnings()
    assert "Not assessed: Whether the judge of rubric agrees with people" in warnings(trust="uncalibrated")
