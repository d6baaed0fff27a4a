"""The table of several targets, and the plot of their quality against their cost."""

import itertools

from playwright.sync_api import expect

from tests.pages.support import MARKUP, open_report
from tests.support import verdicts


def open_targets(project, tab, usage_by_target, **keys):
    """The first target passes 39 of 40 cases, and each later one a case fewer."""
    targets = {}
    for number, (name, usage) in enumerate(usage_by_target.items()):
        project.rows(f"{number}.jsonl", verdicts([1] * (39 - number) + [0] * (1 + number), **usage))
        targets[name] = {"recorded": f"{number}.jsonl"}
    gates = [{"pass_rate": "80%"}]
    project.suite(target=None, targets=targets, cases=None, checks=[{"recorded": "ok"}], gates=gates, **keys)
    open_report(project, tab)


def boxes(tab, selector):
    return [element.bounding_box() for element in tab.locator(selector).all()]


def test_the_table_and_the_plot_show_each_target(project, tab, axe):
    usage = {"large": {"cost": 0.1}, "mid": {"cost": 0.01}, MARKUP: {"cost": 0.001}, "local": {}}
    open_targets(project, tab, usage, baseline="mid")
    table = tab.get_by_role("table", name="Key figures")
    expect(table.get_by_role("rowheader")).to_have_text(list(usage))
    large, mid, _, local = table.locator("tbody tr").all()
    for text in ("97.5%", "Likely 86.8% to 99.9%", "$100", "Pass"):
        expect(large).to_contain_text(text)
    expect(mid).to_contain_text("Baseline")
    expect(local.get_by_role("cell").nth(1)).to_have_text("unknown")

    plot = tab.locator("figure.trade-off")
    expect(plot).to_contain_text("on a log scale")
    expect(plot).to_contain_text("Left out, since a figure is unknown: local.")
    dearest, middle, cheapest = boxes(tab, ".trade-off .marker")
    assert abs((dearest["x"] - middle["x"]) - (middle["x"] - cheapest["x"])) < 1
    assert dearest["x"] > cheapest["x"]
    assert dearest["y"] < cheapest["y"]
    axe()


def test_names_never_overlap_and_latency_stands_in_for_cost(project, tab):
    usage = {f"claude-haiku-4-5-20251001_prompt-{number}": {"latency": 1} for number in range(12)}
    open_targets(project, tab, usage)
    expect(tab.get_by_role("heading", name="Pass rate against latency")).to_be_visible()
    for width, media in ((1280, "screen"), (380, "screen"), (720, "print")):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(media=media)
        names, (card,) = boxes(tab, ".point-name"), boxes(tab, ".trade-off")
        assert len(names) == 12
        assert all(upper["y"] + upper["height"] <= lower["y"] for upper, lower in itertools.pairwise(names))
        assert all(name["x"] + name["width"] <= card["x"] + card["width"] for name in names)


def test_the_details_of_many_targets_are_folded(project, tab):
    open_targets(project, tab, {"a": {}, "b": {}, "c": {}})
    expect(tab.locator(".trade-off")).to_have_count(0)
    expect(tab.locator(".failure-group")).to_have_count(1)
    tab.get_by_text("Why trials of c failed").click()
    expect(tab.locator(".failure-group")).to_have_count(2)
    tab.get_by_text("Each target's checks").click()
    expect(tab.get_by_role("table", name="Checks c")).to_be_visible()
