"""One trial, in its dialog and as an excerpt."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.pages.report_parts import called, close_trial, open_case, said, section, table_row, table_rows
from tests.pages.support import open_report
from tests.support import recorded

MARKDOWN = "# Title\n\nA **bold** `word`\n\n3. third\n4. fourth\n\n| a | b |\n|---|---|\n| 1 | 2 |"


def test_markdown_json_and_differences_are_drawn(project, tab, axe):
    data = f'{{"id": 12345678901234567890, "few": [1], "many": {list(range(100, 140))}}}'
    rows = [
        {"id": "markdown", "output": MARKDOWN, "ok": True},
        {"id": "json", "output": data, "ok": True},
        {"id": "words", "expected": "Send it in 30 days", "output": "Send it in 14 days", "ok": False},
        {"id": "data", "expected": {"b": 1, "a": "same"}, "output": '{"a":"same","b":2}', "ok": False},
    ]
    open_report(recorded(project, rows), tab)
    dialog = open_case(tab, "markdown")
    expect(dialog.locator("strong")).to_have_text("bold")
    expect(dialog.locator("ol[start='3'] > li")).to_have_text(["third", "fourth"])
    expect(dialog.get_by_role("cell")).to_have_text(["1", "2"])
    expect(dialog.get_by_role("heading", name="Title")).to_have_count(0)
    axe()
    dialog.get_by_role("button", name="Raw").click()
    assert dialog.locator("pre").text_content() == MARKDOWN
    close_trial(tab)

    open_case(tab, "json")
    expect(dialog.get_by_text('"id": 12345678901234567890,')).to_be_visible()
    expect(dialog.get_by_text("139")).to_be_hidden()
    dialog.get_by_text("40 items").click()
    assert dialog.get_by_text("139").inner_text() == "    139"
    close_trial(tab)

    for case, expected, actual in (("data", "1", "2"), ("words", "30", "14")):
        open_case(tab, case)
        expect(dialog.locator("del")).to_have_text(expected)
        expect(dialog.locator("ins")).to_have_text(actual)
        close_trial(tab)


def test_a_conversation_opens_at_its_failing_call(project, tab, axe):
    messages = [
        said("system", "Be brief."),
        said("user", "Hello"),
        *called("look_up", "order found", order=1),
        said("assistant", "A long story.\n\n" * 60),
        said("user", "Refund me"),
        *called("refund", "money sent", amount=500),
        said("assistant", "Done"),
        said("user", "###STOP###"),
    ]
    rows = [{"id": "a", "messages": messages}]
    open_report(recorded(project, rows, checks=[{"never_calls": "refund"}]), tab)
    expect(section(tab, "Why trials failed")).to_contain_text(re.compile("Turn 2Refund me(Output|Reply)Done"))
    expect(table_row(tab, "a")).to_contain_text(re.compile("Hello.*Turn 2: Refund meDone"))

    dialog = open_case(tab, "a")
    failing = dialog.locator("details", has_text="Fails never_calls")
    expect(failing.locator("summary").first).to_be_in_viewport()
    expect(failing.get_by_text("money sent")).to_be_visible()
    expect(dialog.get_by_text("order found")).to_be_hidden()
    expect(dialog.get_by_text("Be brief.")).to_be_hidden()
    steps = dialog.get_by_role("list", name="Timeline of steps").get_by_role("button")
    expect(steps).to_have_text(["User", "look_up", "Assistant", "User", "✕ refund", "Assistant", "User"])
    steps.get_by_text("look_up").click()
    expect(dialog.get_by_text("order found")).to_be_in_viewport()
    axe()


@pytest.mark.public_data
def test_tau_bench_rows_pair_each_reply_with_its_message(project, data, tab):
    def start(text):
        return " ".join(text[:40].split())

    path = data / "tau-bench/gpt-4o-airline.json"
    openings, exchanges = set(), set()
    for row in json.loads(path.read_text()):
        spoken = [message for message in row["traj"] if message.get("content")]
        last = max(index for index, message in enumerate(spoken) if message["role"] == "assistant")
        asked = [message["content"] for message in spoken[:last] if message["role"] == "user"]
        openings.add((str(row["task_id"]), start(asked[0])))
        exchanges.add((str(row["task_id"]), start(asked[-1]), start(spoken[last]["content"])))

    target = {"recorded": str(path), "fields": {"id": "task_id", "messages": "traj"}}
    open_report(project.suite(target=target, cases=None, checks=[{"recorded": "reward"}]), tab)
    expect(table_rows(tab)).to_have_count(25)
    expect(tab.get_by_text("Loading…")).to_have_count(0)
    rows = table_rows(tab).evaluate_all(
        """rows => rows.map((row) => ["th", ".answers li"].map(
            (part) => [...row.querySelector(part).querySelectorAll("p")].map((line) => line.textContent)))"""
    )
    for (case, opening), (asked, reply, *_) in rows:
        assert (case, start(opening)) in openings
        assert (case, start(re.sub(r"^(In one, turn|Turn) \d+: ", "", asked)), start(reply)) in exchanges
