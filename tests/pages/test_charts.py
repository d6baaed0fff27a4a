"""The charts of a run's page."""

import re

from playwright.sync_api import expect

from tests.pages.report_parts import section, verdict_card
from tests.pages.support import open_report
from tests.support import recorded, scripted_cases, verdicts

# Files that are no part of its fingerprint change it, as a provider does.
CHANGING = """
import os, nofluke

def answer(text):
    if os.path.exists("hold"):
        return nofluke.Reply("bad" if text < "c2" else "good", model="second-model")
    if os.path.exists("outage") and text < "c1":
        raise nofluke.Unavailable("no line")
    return nofluke.Reply("good", model="first-model")
"""


def ticks_of(charts):
    return [chart.locator(".x-axis span").all_text_contents() for chart in charts.all()]


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2


def test_candidates_are_drawn_on_one_scale_with_the_limit_or_zero(project, tab, axe):
    passes = {"old": [5, 5, 4], "worse": [0, 5, 5], "better": [5, 5, 5]}
    for name, counts in passes.items():
        project.rows(f"{name}.jsonl", verdicts(counts, 5, output=name))
    targets = {name: {"recorded": f"{name}.jsonl"} for name in passes}
    recorded(project, [], target=None, targets=targets, baseline="old", gates=[{"pass_rate": "70%"}])
    open_report(project, tab)
    changes = tab.get_by_role("table", name="Key figures").locator('[data-label="Against old"] .badge')
    expect(changes).to_contain_text(["−26.7 points", "+6.7 points"])
    expect(verdict_card(tab)).to_contain_text("worse: Pass rate")

    rates = section(tab, "Requirements").get_by_role("img", name="limit 70%")
    expect(rates).to_have_count(2)
    assert ticks_of(rates) == [["40%", "60%", "80%", "100%"]] * 2
    low, high = (middle(rates.first.get_by_text(label)) for label in ("60%", "80%"))
    assert low < middle(rates.first.locator(".dot")) < middle(rates.first.locator(".limit")) < high

    changes = tab.get_by_role("img", name='beside a line marked "no change"')
    assert ticks_of(changes) == [["−60", "−40", "−20", "0", "+20", "+40"]] * 2
    assert (
        abs(middle(changes.first.locator(".limit")) - middle(changes.first.get_by_text("0", exact=True))) < 2
    )
    expect(tab.get_by_role("heading", name="Share of cases at each pass rate")).to_have_count(2)

    tab.get_by_label("Pass rate to accept").fill("80")
    expect(section(tab, "What does 80% look like?")).to_contain_text(re.compile("4 in every 20.*ok is false"))
    axe()


def test_the_trend_shows_decisions_outages_and_what_changed(project, tab, axe):
    gates = [{"pass_rate": "90%", "evidence": "observed"}]
    project.suite(CHANGING, cases=scripted_cases([0] * 5), repeats=1, gates=gates)
    project.run_apart()
    project.write("outage", "")
    project.run_apart()
    project.write("hold", "")
    open_report(project, tab)

    chart = section(tab, "Over time")
    expect(chart.get_by_role("heading", level=3)).to_have_text("Pass rate, run by run")
    points = [point.get_attribute("aria-label") for point in chart.get_by_role("img").all()]
    assert re.search("Ship: 100%.*Outage.*Hold: 60%", " ".join(points))
    expect(chart.get_by_text("limit 90%")).to_be_visible()
    expect(chart.get_by_role("listitem")).to_contain_text(
        ["Outage: 1 of 5 trials got no answer", "the model, from first-model to second-model"]
    )
    assert all(re.fullmatch(r"\d*[05]%", tick) for tick in chart.locator(".grid-line").all_text_contents())
    axe()
