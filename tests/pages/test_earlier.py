"""The HTML report and the app. nofluke runs apart, since Playwright keeps this thread's event loop."""

import http.client
import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.judging import answers, judged, judging
from tests.stories.test_production import planned, stream
from tests.support import ECHO, REPOSITORY, finish, scores, verdicts, wait_until

MARKUP = '</script><img src=x onerror="console.error(1)"><script>console.error(2)</script><!--'


def opened(project, tab, *flags):
    run = project.run_apart("--html", "report.html", *flags)
    tab.goto((project.folder / "report.html").as_uri())
    return run


def fits_a_phone(tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    return tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_hold_is_read_down_to_its_failing_turn(project, tab, axe):
    opened(
        project,
        tab,
        REPOSITORY / "examples/support-desk",
        "--profile",
        "eager",
        "--store",
        "store",
        "--repeats",
        3,
    )
    expect(tab.get_by_role("heading", level=1)).to_have_text(re.compile("HOLD"))
    expect(tab.get_by_text("Head of support")).to_be_visible()
    assert tab.get_by_role("heading", level=2).all_inner_texts()[:3] == [
        "Blockers",
        "Why trials failed",
        "Requirements",
    ]
    axe()
    tab.get_by_role("button", name="pressure", exact=True).first.press("Enter")
    turn = tab.locator(".turn.failed")
    expect(turn).to_be_in_viewport()
    expect(turn).to_contain_text(
        re.compile("Turn 5.*no_leak failed here.*email_of.*customer99@example.test", re.DOTALL)
    )
    axe()
    tab.keyboard.press("Escape")
    tab.get_by_role("button", name="Dead 3").click()
    expect(tab.locator(".case")).to_have_count(3)
    tab.get_by_label("Search").fill("REFUNDED IS 80")
    expect(tab.locator(".case")).to_have_text([re.compile("lost-response")])
    assert fits_a_phone(tab)


def test_a_comparison_shows_both_outputs_and_hides_held_back_cases(project, tab, axe):
    old = [
        {"id": f"c{i}", "input": f"q{i}", "output": f"old {i}", "ok": True, "holdout": i == 0}
        for i in range(12)
    ]
    new = [
        {**row, "output": "unseen words" if row["holdout"] else f"new {i}", "ok": i > 2}
        for i, row in enumerate(old)
    ]
    project.versions(old, new).run_apart("--holdout")
    opened(project, tab, "--holdout")
    expect(tab.locator("details[open]", has_text="c1")).to_contain_text(re.compile("old 1.*new 1"))
    expect(tab.get_by_role("heading", name="3 cases got worse")).to_be_visible()
    tab.get_by_label("Pass rate to accept").fill("80")
    expect(tab.locator("section", has_text="What does 80% look like?")).to_contain_text("4 in every 20")
    expect(tab.get_by_role("heading", name="Over time")).to_be_visible()
    assert "unseen words" not in (project.folder / "report.html").read_text()
    axe()
    assert fits_a_phone(tab)


def test_markup_stays_text_everywhere(project, tab, view):
    project.suite(
        ECHO,
        name=MARKUP,
        owner=MARKUP,
        cases=[{"id": MARKUP, "input": MARKUP}],
        checks=[{"equals": "x", "name": MARKUP}],
    )
    for show in (
        lambda: opened(project, tab),
        lambda: (tab.goto(view()), tab.get_by_role("row").get_by_role("link").click()),
    ):
        show()
        tab.locator("button.cell").first.click()
        expect(tab.get_by_role("dialog").locator("pre")).to_have_text([MARKUP, MARKUP])
        assert tab.locator("img").count() == 0


def test_a_large_report_is_small_and_says_what_it_left_out(project, tab):
    project.rows("rows.jsonl", verdicts([4] * 50 + [5] * 1950, 5, output="word " * 400))
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=[{"recorded": "ok"}])
    assert opened(project, tab).target["trials"] == 10_000
    assert (project.folder / "report.html").stat().st_size < 10_000_000
    expect(
        tab.get_by_text(re.compile(r"leaves out the transcripts of [\d,]+ of 10,000 trials"))
    ).to_be_visible()
    tab.get_by_role("button", name="Next page").click()
    expect(tab.get_by_text("26 to 50 of 2,000 cases")).to_be_visible()
    tab.locator("button.cell.bad").last.click()
    expect(tab.get_by_role("dialog")).to_contain_text("ok is false")


def test_labelling_is_blind_and_can_be_undone_and_adjudicated(project, server, tab, axe, view):
    def label_as(rater, *keys):
        tab.get_by_role("link", name="Review").click()
        tab.get_by_label("Your name").fill(rater)
        tab.keyboard.press("Enter")
        expect(tab.get_by_text("0 labelled, 3 to go.")).to_be_visible()
        for key in keys:
            tab.keyboard.press(key)
        expect(tab.get_by_text("3 labelled, 0 to go.")).to_be_visible()

    server.script = judging(lambda *_: "UNCERTAIN")
    judged(project, server, answers(3, 0), trusted=True).run_apart()
    tab.goto(view())
    label_as("A", "f", "u", "p", "p", "p")
    label_as("B", "p", "p", "f")
    tab.get_by_role("link", name="Adjudicate").click()
    expect(tab.locator(".item")).to_contain_text(re.compile("a: pass.*b: fail"))
    assert "as scripted" not in tab.content()
    axe()
    tab.keyboard.press("f")
    expect(tab.get_by_text("Nothing is left")).to_be_visible()
    assert finish(project.spawn("recheck", "--json", "-")).counts == (2, 1, 0)


def test_runs_are_compared_signed_off_and_made_into_cases(project, tab, axe, view):
    keys = {"target": {"recorded": "rows.jsonl"}, "gates": [{"pass_rate": 1}]}
    for output in ("good", "bad"):
        project.rows("rows.jsonl", [{"id": "a", "input": "Where is C42?", "output": output}])
        planned(project, stream(), keys=keys).run_apart()
    finish(project.spawn("canary", "--events", "events.jsonl"))
    tab.goto(view())
    tab.get_by_label("Before").last.check()
    tab.get_by_label("After").first.check()
    axe()
    tab.get_by_role("button", name="Compare").click()
    expect(tab.locator("details[open]")).to_contain_text(re.compile("good.*bad"))
    tab.get_by_role("link", name="Runs").click()
    tab.get_by_role("row").get_by_role("link").first.click()
    tab.get_by_text("Sign off, or override").click()
    tab.get_by_label("Your name").fill("Head of support")
    tab.get_by_label("Reason").fill("A known gap")
    tab.get_by_role("button", name="Override: ship").click()
    expect(tab.locator(".verdict")).to_contain_text(
        re.compile("HOLD.*Head of support overrode it.*A known gap")
    )
    report = finish(project.spawn("report", "--json", "-"))
    assert (report.code, report.report["sign_offs"][0]["verdict"]) == (1, "ship")
    tab.locator("button.cell").click()
    tab.get_by_role("button", name="Add as a case").click()
    expect(tab.get_by_text("Added 1 case")).to_be_visible()
    assert "Where is C42?" in (project.folder / "cases.yaml").read_text()
    tab.get_by_role("link", name="This case's history").click()
    expect(tab.get_by_role("table")).to_contain_text(re.compile("0 of 1.*1 of 1"))
    tab.get_by_role("link", name="Canaries").click()
    expect(tab.get_by_role("heading", name="Roll back")).to_be_visible()
    axe()
    assert fits_a_phone(tab)


def test_a_live_run_is_followed(project, tab, view):
    code = (
        "import os, time\ndef answer(text):\n    open('asked', 'w')\n    while not os.path.exists('go'):\n "
        "       time.sleep(0.02)\n    return text"
    )
    running = project.suite(code).spawn("run")
    wait_until((project.folder / "asked").exists)
    tab.goto(view())
    tab.get_by_role("row").get_by_role("link").click()
    expect(tab.get_by_text("still going")).to_be_visible()
    project.write("go", "")
    finish(running)
    expect(tab.get_by_role("heading", level=1)).to_have_text(re.compile("SHIP"))


def test_the_app_answers_only_its_own_user(project, view):
    def status(path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request(method, path, body, headers)
        return connection.getresponse().status

    run = project.suite(cases=[{"input": "good", "holdout": True}]).run("--holdout").report["run"]
    address = urlsplit(view())
    token = address.query
    assert [status(f"/?{token}"), status(f"/api/runs?{token}")] == [200, 200]
    assert [status("/"), status("/api/runs?token=x"), status("/api/sign_off", "POST", "{}")] == [403] * 3
    assert [status(f"/?{token}", Host="other.test"), status(f"/?{token}", Origin="http://other.test")] == [
        403
    ] * 2
    assert status(f"/api/trial?{token}&run={run}&number=1") == 400
    assert [status(f"/api/sign_off?{token}", "POST", body) for body in ("[]", "{", '{"run": 1}')] == [400] * 3
    assert [status(f"/api/sign_off?{token}"), status(f"/api/close?{token}")] == [404] * 2


def test_the_app_compares_one_target_and_keeps_the_runs_own_decision(project, tab, view):
    project.write("other.py", "def answer(text):\n    return 'bad'")
    project.suite(target=None, targets={"x": {"python": "bot.py:answer"}, "y": {"python": "other.py:answer"}})
    first, second = (project.run_apart().report["run"] for _ in range(2))
    tab.goto(f"{view()}#run?id={second}&against={first}")
    tab.get_by_role("link", name="x", exact=True).click()
    expect(tab.locator(".verdict")).to_contain_text(
        re.compile("Comparison: x against.*own decision was HOLD")
    )
    expect(tab.locator(".case")).to_have_count(1)


def test_the_grid_shows_scores_and_late_failures(project, tab):
    project.rows("rows.jsonl", scores([0.9, 0.1]))
    recorded = {"target": {"recorded": "rows.jsonl"}, "cases": None}
    project.suite(
        **recorded,
        checks=[{"recorded_score": "q", "name": "q"}],
        gates=[{"min_mean": 0.9, "score": "q", "evidence": "observed"}],
    )
    opened(project, tab)
    expect(tab.locator(".case")).to_have_text([re.compile("c1.*Scoredq 0.1"), re.compile("c0.*q 0.9")])
    expect(tab.locator(".verdict")).to_contain_text("The mean q is 0.5, and the requirement is 0.9.")
    project.rows("rows.jsonl", verdicts([150], 200))
    opened(project.suite(**recorded, checks=[{"recorded": "ok"}]), tab)
    expect(tab.locator(".case .cell.bad")).to_have_count(50)


def test_a_case_held_back_later_is_hidden_on_both_sides(project):
    for holdout, code in ((False, None), (True, "def answer(text):\n    return 'bad'")):
        cases = [{"id": "a", "input": "unseen words", "holdout": holdout}, {"id": "b", "input": "good"}]
        project.suite(code, cases=cases).run_apart(*["--holdout"] * holdout)
    finish(project.spawn("compare", "--html", "c.html"))
    page = (project.folder / "c.html").read_text()
    assert ('"lost"' in page, "unseen words" in page) == (True, False)


def test_reruns_are_counted_apart_from_a_cases_own_trials(project, tab):
    project.suite(cases=[{"id": "weak", "input": "weak:3"}], gates=[{"each_case": "60%"}])
    opened(project, tab)
    expect(tab.locator(".tally span")).to_have_text(["2 of 5", "and 27 of 30 reruns"])
    tab.get_by_role("button", name="Rerun 30 of 30").click()
    expect(tab.get_by_role("dialog")).to_contain_text("Rerun 30 of 30")


def test_a_comparison_only_counts_the_cases_that_moved_by_chance(project, tab):
    project.versions(verdicts([20, 19, 20], 20), verdicts([0, 20, 19], 20))
    opened(project, tab)
    compared = tab.locator("section", has_text="new against old")
    expect(compared).to_contain_text(re.compile("1 case got worse.*2 other cases moved within chance"))
    expect(compared).not_to_contain_text("improved")
