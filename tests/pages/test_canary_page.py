"""What the app says of a rollout."""

import re
import sys

from playwright.sync_api import expect

from tests.pages.app_support import command, open_page
from tests.stories.test_production import append, only, planned, stream

WATCH = ["canary", "--events", "events.jsonl"]


def test_a_failed_rollback_is_an_alert_above_the_failures(project, tab, axe, view):
    events = stream(4, 40)
    for event in events:
        if event["output"] == "bad":
            event["output"] = f"A wrong answer to {event['input']}"
    del events[1]["output"]
    events.append({"version": "forgotten", "output": "good"})
    planned(project, events, rollback=[sys.executable, "-c", "raise SystemExit(1)"])
    tab.goto(view().address)
    open_page(tab, "Canaries")
    candidate = command(project, *WATCH, "--act").report["arms"]["new"]

    expect(tab.get_by_role("heading", name="Roll back")).to_be_visible()
    expect(tab.get_by_role("alert")).to_contain_text(re.compile("The rollback failed.*to try it again"))
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    expect(tab.get_by_text(f"1 of {candidate['requests']} requests to new gave no evidence.")).to_be_visible()
    expect(tab.get_by_text("Events of other versions were left out: forgotten.")).to_be_visible()

    expect(tab.get_by_role("heading", name=f"{candidate['failed']} failed requests")).to_be_visible()
    tab.get_by_text(f"{candidate['failed'] - 3} more").click()
    outputs = tab.get_by_role("definition").filter(has_text=re.compile("^A wrong answer to question"))
    expect(outputs).to_have_count(candidate["failed"])
    axe()


def test_a_rollback_is_good_news_only_once_traffic_has_switched(project, tab, view):
    command(planned(project, stream(4, 40)), *WATCH)
    tab.goto(f"{view().address}#canaries")
    expect(tab.get_by_role("alert")).to_contain_text("Not rolled back")

    command(project, *WATCH, "--act")
    expect(tab.get_by_text("The rollback is not confirmed")).to_be_visible()

    append(project, only("old", 30))
    command(project, *WATCH, "--act")
    expect(tab.get_by_text("Rolled back", exact=True)).to_be_visible()
    expect(tab.get_by_role("alert")).to_have_count(0)
