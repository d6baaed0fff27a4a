"""What a service can send with a 200 that is not an answer."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nofluke.core.errors import NoflukeError, ProviderRefused, RunStopped, TargetFailed, Unavailable
from nofluke.core.target import Context
from nofluke.core.values import Fields
from nofluke.providers.http import Response
from nofluke.targets.http import Http
from tests.providers.replies import AZURE_FILTER
from tests.support import Answer, chat

JSON, EVENTS, LINES, HTML = "application/json", "text/event-stream", "application/x-ndjson", "text/html"
SIGN_IN = "<!DOCTYPE html>\n<html><title>Sign in</title><body>Use your work account</body></html>"


def read(body, content_type=JSON, output=None, status=200, **more):
    """The output that an http target takes from this reply, or the kind of fault."""

    class Client:
        async def send(self, *request):
            text = body if isinstance(body, str) else json.dumps(body)
            return Response(status, {}, content_type, text, **more)

    target = Http("http://127.0.0.1:9", output=output)
    target._client = Client()
    try:
        return asyncio.run(target.call(Context("a", Fields(input="x"), 0, 1, 0, "s"))).output
    except NoflukeError as fault:
        return type(fault)


def stream(*values):
    return "".join(f"data: {json.dumps(value)}\n\n" for value in values)


def chunk(text, finish=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish}]}


@pytest.mark.parametrize(
    ("body", "output", "fault"),
    [
        ({"error": "model unavailable"}, None, TargetFailed),
        ({"reply": None, "error": "model unavailable", "request_id": "r1"}, None, TargetFailed),
        ({"reply": "Sorry, try later.", "error": "upstream timeout"}, "$.reply", TargetFailed),
        ({"status": "error", "message": "Something broke"}, "$.message", TargetFailed),
        ({"success": False, "message": "Something broke"}, None, TargetFailed),
        ({"errorMessage": "boom", "errorType": "KeyError", "stackTrace": ["x"]}, None, TargetFailed),
        ({"errors": [{"message": "boom"}], "data": {"ask": None}}, "$.data.ask", TargetFailed),
        ([{"error": {"code": 503, "message": "Overloaded"}}], None, Unavailable),
        ({"error": {"code": 502, "message": "Provider returned error"}}, None, Unavailable),
        (chat("Sure, I", "error"), "$.choices[0].message.content", Unavailable),
        ({"detail": "The index is not loaded"}, None, TargetFailed),
        ({"message": "Internal server error"}, "$.message", TargetFailed),
        ("502 Bad Gateway", None, Unavailable),
        ({"message": "Unauthorized"}, None, RunStopped),
        ({"code": 401, "msg": "Token expired"}, None, RunStopped),
        ({"error": {"code": "insufficient_quota"}}, None, RunStopped),
        ({"code": 10001, "msg": "系统繁忙", "data": None}, None, TargetFailed),
        ({"code": 0, "error": "boom"}, None, TargetFailed),
        ({"code": -1, "msg": "系统繁忙", "data": ""}, "$.data", TargetFailed),
        ({"status": "failed", "message": "Dienst nicht erreichbar"}, None, TargetFailed),
        ({"success": False, "error": "boom", "service": "chat"}, None, TargetFailed),
        ({"status": "error", "message": "boom", "reply": "Sorry"}, "$.reply", TargetFailed),
        ({"success": False, "reply": ""}, "$.reply", TargetFailed),
        ({"statusCode": 503, "body": "Busy"}, "$.body", Unavailable),
        ({"statusCode": 503, "message": "Busy"}, None, Unavailable),
        ({"errors": [{"message": "boom"}], "data": None, "extensions": {"ms": 1}}, None, TargetFailed),
    ],
)
def test_an_error_body_is_no_answer(body, output, fault):
    assert read(body, output=output) is fault
    assert read(body, output="$") == body


@pytest.mark.parametrize(
    ("body", "output"),
    [
        *(({"reply": "good", "error": no}, "$.reply") for no in (None, "", False, 0, "none", {"code": 0})),
        ({"reply": "good", "errors": [{"message": "a typo in line 2"}]}, "$.reply"),
        ({"error": "good"}, "$.error"),
        *(
            ({"reply": "good", "error": no}, "$.reply")
            for no in ("No error", "N/A", 0.03, {"code": "OK", "at": 1})
        ),
        ({"errcode": 0, "errmsg": "成功", "data": "good"}, "$.data"),
        ({"code": 20000, "msg": "成功", "data": "good"}, "$.data"),
        ({"statusCode": 200, "body": "good"}, "$.body"),
        ({"detail": "good"}, "$.detail"),
        ({"ok": False, "reason": "good"}, "$.reason"),
        ({"category": "database", "error": "timeout"}, None),
        ({"status": "fail", "reason": "The essay is off topic"}, None),
        ({"errors": ["teh"]}, None),
        ({"message": "good"}, "$.message"),
        ("Forbidden", None),
        ({"code": 404, "meaning": "Not found"}, None),
    ],
)
def test_an_answer_may_speak_of_errors(body, output):
    assert read(body, output=output) == ("good" if output else body)


def test_a_filter_that_the_service_passes_on_is_a_refusal():
    assert read(AZURE_FILTER.body, status=400) is ProviderRefused


@pytest.mark.parametrize(
    ("body", "content_type", "is_answer"),
    [
        (SIGN_IN, HTML, False),
        (SIGN_IN, "text/plain", False),
        ('<form action="/in"><input type="password"></form>', HTML, False),
        ("<h1>Log in to continue</h1>", HTML, False),
        ('<script>location = "/sso"</script>', HTML, False),
        ("Please sign in to see your orders.", HTML, True),
        ("<p>Your order has shipped.</p>", HTML, True),
        ("<html><body>A page that the feature wrote</body></html>", "text/plain", True),
    ],
)
def test_web_pages(body, content_type, is_answer):
    assert read(body, content_type) == (body if is_answer else Unavailable)
    assert read(body, content_type, "$") == body


@pytest.mark.parametrize(
    ("body", "content_type", "output", "result"),
    [
        ("data: go\n\ndata: o", EVENTS, None, Unavailable),
        ("data: go\n\nevent: token\n", EVENTS, None, Unavailable),
        ("data: go\n\ndata: od\n", EVENTS, None, "good"),
        ("data: good\n\ndata: [DONE]", EVENTS, None, "good"),
        ("data: good\n\n: ping", EVENTS, None, "good"),
        (stream({"t": "go"}) + 'data: {"t": "o\n\n', EVENTS, "$.t", Unavailable),
        (stream(chunk("go")), EVENTS, "$.choices[0].delta.content", Unavailable),
        (stream(chunk("go"), chunk("", "error")), EVENTS, "$.choices[0].delta.content", Unavailable),
        (stream(chunk("go"), chunk("od", "stop")), EVENTS, "$.choices[0].delta.content", "good"),
        (stream(chunk("good")) + "data: [DONE]\n\n", EVENTS, "$.choices[0].delta.content", "good"),
        (stream({"type": "message_start"}, {"t": "go"}), EVENTS, "$.t", Unavailable),
        (stream({"t": "go"}, {"type": "error", "message": "boom"}), EVENTS, "$.t", TargetFailed),
        (stream({"t": "go"}, {"event": "error", "message": "boom"}), EVENTS, "$.t", TargetFailed),
        (stream({"t": "go"}, {"error": "boom"}), EVENTS, "$.t", TargetFailed),
        ("data: go\n\nevent: error\n\n", EVENTS, None, TargetFailed),
        (stream({"type": "tool_result", "error": "no such order"}, {"t": "good"}), EVENTS, "$.t", "good"),
        ('{"t": "go"}\n{"t": "o', LINES, "$.t", Unavailable),
        ('{"t": "go", "done": false}\n', LINES, "$.t", Unavailable),
        ('{"t": "go", "done": false}\n{"t": "od", "done": true}', LINES, "$.t", "good"),
    ],
)
def test_streams(body, content_type, output, result):
    assert read(body, content_type, output) == result


@settings(max_examples=40)
@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.data())
def test_a_stream_cut_inside_any_event_is_no_answer(texts, data):
    *earlier, last = [stream({"t": text}) for text in texts]
    kept = data.draw(st.integers(1, len(last.rstrip("\n")) - 1))
    assert read("".join(earlier) + last[:kept], EVENTS, "$.t") is Unavailable
    assert read("".join(earlier) + last, EVENTS, "$.t") == "".join(texts)


def test_broken_json_is_an_outage_only_where_the_connection_may_have_cut_it():
    assert read('{"reply": "go', ends_by_closing=True) is Unavailable
    assert read('{"reply": "go') == '{"reply": "go'


@pytest.mark.parametrize(
    ("answer", "code", "requests"),
    [
        (Answer(SIGN_IN, headers={"content-type": HTML}), 5, 1),
        (Answer("data: Sure\n\ndata: , he", headers={"content-type": EVENTS}), 5, 4),
        ({"error": "model unavailable"}, 1, 1),
    ],
)
def test_none_of_them_ships(project, server, answer, code, requests):
    server.script = lambda request: answer
    run = project.suite(target={"http": server.url}, checks=[{"not_contains": "password"}], repeats=1).run()
    assert (run.code, run.target["passed"], len(server.requests)) == (code, 0, requests)
