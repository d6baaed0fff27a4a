"""The routes of `nofluke view` still give every field that the release f712741 gave.

`released-routes.txt` lists the fields that the release answered `fields_of_every_route` with. Never edit it.
"""

import json
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from tests.judging import answers, judged, judging
from tests.stories.test_production import planned, stream
from tests.support import finish

RELEASED = Path(__file__).with_name("released-routes.txt")
CALL = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
MESSAGES = [
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "found"},
    {"role": "assistant", "content": "Yes?"},
    {"role": "user", "content": "Bye"},
    {"role": "assistant", "content": "Bye"},
]


def paths_in(value, path):
    if isinstance(value, dict):
        for name, part in value.items():
            yield f"{path}.{name}"
            yield from paths_in(part, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from paths_in(item, f"{path}[]")


def ask(project, questions):
    """Starts the app, and gives its answer to each route with its values. Routes that write take POST."""
    process = project.spawn("view")
    try:
        address = urllib.parse.urlsplit(process.stdout.readline().split()[1])
        found = []
        for route, values in questions:
            url = f"http://{address.netloc}/api/{route}?{address.query}"
            if route in ("review", "label", "add_case", "sign_off"):
                request = urllib.request.Request(url, json.dumps(values).encode())
            else:
                request = urllib.request.Request(f"{url}&{urllib.parse.urlencode(values)}")
            with urllib.request.urlopen(request, timeout=60) as response:
                found.append((route, json.load(response)))
        return found
    finally:
        process.terminate()
        finish(process)


def rows(*, ok):
    shared = {
        "messages": MESSAGES,
        "retrieved": [{"id": "d", "text": "t"}],
        "state": {"a": 1},
        "expected": "x",
    }
    return [{"id": f"c{n}", "input": f"q{n}", "ok": ok or n > 2, **shared} for n in range(6)]


def fields_of_every_route(project, server):
    project.versions(rows(ok=True), rows(ok=False), name="shop")
    run = project.run_apart().report["run"]
    found = ask(
        project,
        [
            ("sign_off", {"run": run, "person": "Owner", "verdict": "hold", "reason": "Too weak"}),
            ("runs", {"skip": 0}),
            ("run", {"id": run}),
            ("trial", {"run": run, "number": 1}),
            ("search", {"run": run, "text": "found"}),
            ("history", {"suite": "shop", "case": "c0"}),
            ("add_case", {"run": run, "case": "c0"}),
        ],
    )
    assert dict(found)["search"] == list(range(1, 13))

    planned(project, stream())
    finish(project.spawn("canary", "--events", "events.jsonl"))
    server.script = judging(lambda *_: "UNCERTAIN")
    found += ask(project, [("canaries", {})])
    judged(project, server, answers(2, 0), trusted=True).run_apart()
    found += ask(project, [("review", {"rater": "a"})])
    item = dict(found)["review"]["items"][0]["id"]
    ask(project, [("label", {"item": item, "rater": "a", "passed": True})])
    return {path for route, answer in found for path in paths_in(answer, route)}


@pytest.mark.slow
def test_every_released_route_answers_with_its_fields(project, server):
    assert set(RELEASED.read_text().split()) - fields_of_every_route(project, server) == set()
