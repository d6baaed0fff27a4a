"""Each failed request can be read back with its output."""

import shutil

from nofluke.features.canary.failed_requests import LONGEST_TEXT, failed_requests
from nofluke.features.canary.result import stored_rollouts
from nofluke.store.location import Location
from nofluke.store.store import Store
from tests.stories.test_production import canary, planned
from tests.support import REPOSITORY


def stored_failures(store=None, most=None):
    with Store(Location.of(store)) as opened:
        return failed_requests(opened, stored_rollouts(opened)[0].id, most)


def failures_of(project, *events):
    canary(planned(project, [{"version": "new", **event} for event in events]))
    return stored_failures()


def test_an_output_is_redacted_and_cut_short(project):
    first, long, data = failures_of(
        project,
        {"id": 7, "input": "Who?", "output": "Ask ann@example.com"},
        {"input": "More", "output": "word " * 5000},
        {"input": {"order": 1}, "output": {"ok": False}},
    )
    assert (first.id, first.place, first.input) == ("7", "events.jsonl:1", "Who?")
    assert (first.output[:4], "ann@" in f"{first}", first.why[:6]) == ("Ask ", False, "equals")
    assert (long.id, len(long.output)) == (None, LONGEST_TEXT)
    assert (data.input, data.output) == ('{"order": 1}', '{"ok": false}')
    assert stored_failures(most=1) == [first]


def test_a_request_that_logged_no_output_has_none(project):
    canary(planned(project, [{"version": "new", "input": "Hi", "ok": False}], [{"recorded": "ok"}]))
    assert [(failure.input, failure.output) for failure in stored_failures()] == [("Hi", None)]


def test_a_conversation_keeps_each_reply_with_its_message(project):
    said = [
        ("system", "Be kind"),
        ("user", "Hi"),
        ("assistant", "Yes?"),
        ("user", "Refund"),
        ("assistant", "No"),
    ]
    (failure,) = failures_of(project, {"messages": [{"role": role, "content": text} for role, text in said]})
    assert (failure.input, failure.output) == ("Hi\nRefund", "No")
    assert [(message.role, message.text) for message in failure.conversation] == said[1:]


def test_a_trace_gives_its_input_and_output(project):
    values = {"openinference.span.kind": "CHAIN", "input.value": "Hi", "output.value": "No", "version": "new"}
    span = {
        "traceId": "1" * 32,
        "spanId": "2" * 16,
        "name": "chat",
        "startTimeUnixNano": "1",
        "endTimeUnixNano": "2",
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in values.items()],
    }
    canary(planned(project, [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}]))
    assert [(failure.input, failure.output) for failure in stored_failures()] == [("Hi", "No")]


def test_a_released_store_has_outputs_too(project):
    shutil.copy(REPOSITORY / "tests/promises/format-1/store.db", "store.db")
    assert stored_failures("store.db")[0].output
