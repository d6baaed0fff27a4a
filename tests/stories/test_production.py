import json
import math
import shutil
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nofluke
from nofluke.features.canary.result import stored_rollouts
from nofluke.stats.canary import Rule
from nofluke.store.location import Location
from nofluke.store.store import Store
from nofluke.targets.browser.app import free_port
from tests.support import ECHO, REPOSITORY, Answer, finish, scripted_cases, wait_until

FIRE = [sys.executable, "-c", "open('fired', 'a').write('x')"]


def stream(new_fails_every=12.5, size=500, first=0):
    def fails(index, every):
        return math.floor((index + 1) / every) > math.floor(index / every)

    return [
        {
            "id": f"{version}{i}",
            "version": version,
            "input": f"question {i}",
            "output": "bad" if fails(i, every) else "good",
        }
        for i in range(first, first + size)
        for version, every in (("old", 100), ("new", new_fails_every))
    ]


def only(version, count):
    return [{"version": version, "output": "good"}] * count


def planned(project, events, checks=None, keys=None, **plan):
    project.rows("events.jsonl", events)
    plan = {"candidate": "new", "control": "old", "limit": "3%", "rollback": FIRE, **plan}
    usual = {"target": None, "cases": None, "gates": None, **(keys or {})}
    return project.suite(canary=plan, checks=checks or [{"equals": "good"}], **usual)


def canary(project, *flags):
    return project.cli("canary", "--events", "events.jsonl", "--json", "-", *flags)


def append(project, rows, name="events.jsonl"):
    with (project.folder / name).open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def test_the_candidate_breaks_its_limit(project):
    fixed = canary(planned(project, stream(), checkpoint=500))
    assert (fixed.code, fixed.report["action"], fixed.report["after"]) == (1, "rollback", 500)
    assert [(arm["requests"], arm["failed"]) for arm in fixed.report["arms"].values()] == [
        (500, 40),
        (500, 5),
    ]
    assert 20 < canary(planned(project, stream())).report["after"] < 200
    events = stream(1000)
    events[5]["output"] = "SECRET"
    severe = canary(planned(project, events, [{"not_contains": "SECRET", "blocker": True}]))
    assert (severe.code, severe.report["after"], (project.folder / "fired").exists()) == (1, 3, False)


def test_a_healthy_candidate_is_promoted_and_then_watched(project):
    assert canary(planned(project, stream(1000, 20))).code == 3
    assert canary(planned(project, stream(1000))).code == 0
    assert canary(planned(project, stream(1000, 2000) + stream(5, 100))).code == 1


def test_late_or_missing_labels_never_favour_promotion(project):
    events = [{"id": i, "version": "new", "ok": None if i % 10 == 0 else True} for i in range(600)]
    waiting = canary(planned(project, events, [{"recorded": "ok"}]))
    assert (waiting.code, waiting.report["arms"]["new"]["errors"]) == (3, 60)
    for label, code in ((True, 0), (False, 1)):
        late = [{"id": i, "ok": label} for i in range(0, 600, 10)]
        found = canary(planned(project, events + late, [{"recorded": "ok"}]))
        assert (found.code, found.report["arms"]["new"]["requests"]) == (code, 600)


def test_what_comes_after_a_promotion_can_overturn_it(project):
    good, checks = [{"id": i, "version": "new", "ok": True} for i in range(300)], [{"recorded": "ok"}]
    assert canary(planned(project, good, checks)).code == 0
    assert canary(planned(project, good + [{"version": "new"}] * 100, checks)).code == 3
    assert canary(planned(project, good + [{"id": i, "ok": False} for i in range(50)], checks)).code == 1
    unlabelled = [{"id": i, "version": "new"} for i in range(520)]
    labels = [{"id": i, "ok": i % 2} for i in range(520)]
    assert canary(planned(project, unlabelled + labels, checks, checkpoint=500)).code == 1


def test_a_request_that_fails_before_it_reaches_a_model_counts(project):
    def trace(number, name, failed):
        told = [
            {"key": "openinference.span.kind", "value": {"stringValue": "CHAIN"}},
            {"key": "output.value", "value": {"stringValue": "good"}},
        ]
        span = {
            "traceId": str(number),
            "spanId": "1",
            "name": name,
            **({"status": {"code": 2}} if failed else {"attributes": told}),
        }
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}

    project.rows("t.jsonl", [trace(1, "chat", True), trace(2, "chat", False), trace(3, "health", True)])
    assert project.suite(target={"recorded": "t.jsonl"}, cases=None).run().counts == (1, 1, 0)


@pytest.mark.parametrize(
    ("name", "text"), [("c.csv", "input\n"), ("c.json", "[]"), ("c.yaml", "# None yet\n")]
)
@pytest.mark.slow
def test_an_empty_file_can_be_added_to(project, name, text):
    project.write(name, text).chmod(0o600)
    assert project.suite(cases=name).cli("cases", "add", "good").code == 0
    assert (project.run().code, (project.folder / name).stat().st_mode & 0o777) == (0, 0o600)


@pytest.mark.parametrize(
    ("later", "switched"), [(only("new", 1) + only("old", 30), True), (stream(size=30), False)]
)
def test_did_the_switch_work(project, later, switched):
    first = canary(planned(project, stream()), "--act")
    assert (first.report["rollback"], first.report["switched"]) == ("done", None)
    append(project, later)
    second = canary(project, "--act")
    assert (second.report["switched"], "not switched" in second.err) == (switched, not switched)
    assert canary(planned(project, stream(1000, first=7)), "--act").code == 1
    assert ((project.folder / "fired").read_text(), canary(project, "--reset").code) == ("x", 0)


@pytest.mark.slow
def test_a_webhook_that_failed_is_tried_again_and_then_never(project, server):
    server.script = lambda request: Answer(status=200 if request.number else 500)
    planned(project, stream(), rollback=server.url)
    assert [canary(project, "--act").report["rollback"] for _ in range(3)] == ["failed", "done", "done"]
    assert [request.body["candidate"] for request in server.requests] == ["new", "new"]


@pytest.mark.slow
def test_following_survives_half_lines_rotation_and_a_restart(project):
    def counted():
        with Store(Location.of(None, project.folder), "create") as store:
            return sum(rollout.arms["new"].requests for rollout in stored_rollouts(store))

    log, flags = (
        project.folder / "events.jsonl",
        ["canary", "--events", "events.jsonl", "--follow", "--json", "-"],
    )
    process = planned(project, stream(1000, 10), checkpoint=40).spawn(*flags)
    try:
        with log.open("a") as file:
            file.write('{"version": "new", "out')
            file.flush()
            wait_until(lambda: counted() == 10)
            file.write('put": "good"}\n')
        log.rename("events.1")
        append(project, stream(1000, 9, 10))
        wait_until(lambda: counted() == 20)
        project.rows("events.jsonl", stream(1000, 10, 20))
        wait_until(lambda: counted() == 30)
    finally:
        process.kill()
        finish(process)
    append(project, stream(2, 10, 30))
    report = finish(project.spawn(*flags)).report
    assert (report["after"], report["arms"]["new"]["failed"], report["arms"]["new"]["errors"]) == (40, 5, 0)


@pytest.mark.slow
def test_bad_events_are_named(project):
    assert canary(planned(project, [{"output": "good"}])).code == 2
    project.write("events.jsonl", '{"version": "new", "output": "good"}\nnot json\n{"version": "ne')
    found = canary(project)
    assert (found.report["arms"]["new"]["errors"], "events.jsonl:2" in found.err) == (1, True)


def test_events_are_redacted_but_their_leaks_are_seen(project):
    text = (
        "Write to pat@example.test, call +44 20 7946 0958, pay 4111 1111 1111 1111 with "
        "sk-abcdefghijklmnopqrstu"
    )
    events = [
        {
            "version": "new",
            "input": {"card": 4111111111111111},
            "output": text,
            "model": "m1",
            "prompt_version": 7,
        }
    ]
    found = canary(planned(project, events, [{"no_leak": "pat@example.test", "blocker": True}]))
    assert (found.code, found.report["arms"]["new"]["versions"]) == (
        1,
        {"model": ["m1"], "prompt_version": ["7"]},
    )
    for private in ("pat@", "7946", "4111", "abcdefgh"):
        assert private.encode() not in project.stored_bytes() + (found.out + found.err).encode()


@pytest.mark.parametrize(("failures", "code"), [([1] * 5 + [0] * 15, 4), ([1] * 20, 1), ([0] * 20, 0)])
def test_only_noise_gives_the_canary_decision(project, failures, code):
    keys = {
        "target": {"python": "bot.py:answer"},
        "cases": scripted_cases(failures),
        "gates": [{"pass_rate": "90%"}],
    }
    assert planned(project, [], keys=keys).run().code == code
    assert planned(project, [], [{"equals": "good"}, {"max_cost": 1}], keys).run().code == (
        1 if code == 1 else 3
    )


FILES = {
    "cases.yaml": "# Kept.\n- input: question 12  # a duplicate\n\n# The end.\n",
    "cases.csv": 'Our cases\r\nQuestion;topic\r\n"QUESTION  12";"a\r\nb"\r\n',
    "cases.json": '[\n  {"input": "question 12"}\n]\n',
    "cases.jsonl": '{"query": "question 12"}',
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.slow
def test_the_loop_closes(project, name):
    project.write(name, FILES[name].encode())
    project.write("bot.py", ECHO)
    canary(planned(project, stream() * 2, keys={"target": {"python": "bot.py:answer"}, "cases": name}))
    assert "Added 39 cases" in project.cli("cases", "add", "--canary", "--holdout").out
    assert "Added nothing" in project.cli("cases", "add", "--canary").out
    text = (project.folder / name).read_bytes().decode()
    assert all(line.rstrip(",") in text for line in FILES[name].splitlines())
    assert text.count("of new, request new") == 39
    assert (len(project.run().target["cases"]), project.run("--holdout").target["holdout"]["cases"]) == (
        1,
        39,
    )


@pytest.mark.slow
def test_a_typed_input_goes_into_the_suite_as_it_is(project):
    project.write("bot.py", ECHO)
    suite = "target: bot.py:answer\ncases:\n  - input: good  # first\n\n# Checks\nchecks: [equals: good]\n"
    project.write("nofluke.yaml", suite)
    assert project.cli("cases", "add", "=${HOME}: {{ x }}\n#", "--blocker").code == 0
    assert (project.folder / "nofluke.yaml").read_text().endswith("\n\n# Checks\nchecks: [equals: good]\n")
    assert project.run().target["cases"][1]["example"]["output"] == "=${HOME}: {{ x }}\n#"
    project.write("other.yaml", "target: bot.py:answer\nchecks: [is_json]\n")
    assert (
        "formula"
        in project.cli("cases", "add", "--run", "latest", "--suite", "other.yaml", "--to", "x.csv").err
    )
    assert "Added 1 case" in project.cli("cases", "add", "--run", "latest", "--suite", "other.yaml").out


def test_mixed_evidence(project):
    def rows(passes, topic, first, refunded=40):
        return [
            {"id": first + i, "ok": i < passes, "topic": topic, "state": {"refunded": refunded}}
            for i in range(100)
        ]

    old, new = (
        rows(30, "general", 0) + rows(95, "accessibility", 100),
        rows(99, "general", 0) + rows(60, "accessibility", 100),
    )
    new[7]["state"] = {"refunded": 80}
    checks = [{"recorded": "ok"}, {"state": {"refunded": 40}, "blocker": True}]
    run = project.versions(old, new, checks=checks, gates=[{"max_drop": "5%", "by": "topic"}]).run()
    assert (run.code, run.comparison["verdict"]) == (1, "better")
    assert [(gate["name"], gate["status"]) for gate in run.report["gates"]] == [
        ("blockers", "fail"),
        ("max_drop", "fail"),
    ]
    assert run.err.index("refunded is 80") < run.err.index("ok is false")


def test_grants_follow_evidence(project):
    def grant(level, *flags):
        return project.cli("grant", level, "--approver", "Head of support", *flags).code

    def tool(name, **options):
        def function(amount=0):
            return amount

        function.__name__ = name
        return nofluke.guard("grants/desk.json", cost="amount", **options)(function)

    def is_allowed(function, amount=10):
        try:
            return function(amount) == amount
        except nofluke.Refused:
            return False

    code = "import os\ndef answer(text):\n    return 'bad' if os.path.exists('broken') else text"
    project.suite(code, name="desk", checks=[{"equals": "good", "blocker": True}], gates=None)
    look, refund, approved = (
        tool("look", read_only=True),
        tool("refund"),
        tool("refund", approve=lambda *_: True),
    )
    scope = ["--tool", "look,refund", "--budget", 100]
    assert (is_allowed(look), grant("observe", *scope), project.run().code, grant("act", *scope)) == (
        False,
        2,
        0,
        2,
    )
    assert (grant("observe", *scope), is_allowed(look), is_allowed(approved)) == (0, True, False)
    assert (grant("recommend"), is_allowed(refund), is_allowed(approved)) == (0, False, True)
    assert (grant("act"), is_allowed(tool("delete")), is_allowed(refund, -5)) == (0, False, False)
    with ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(lambda _: is_allowed(refund), range(40))) == 10
    project.write("broken", "")
    assert (project.run().code, is_allowed(look), grant("act"), grant("act", "--run", "previous")) == (
        1,
        False,
        2,
        2,
    )
    log = json.loads((project.folder / "grants/desk.json").read_text())["log"]
    assert [(entry["level"], bool(entry["suspended"])) for entry in log][2:] == [
        ("act", False),
        ("act", True),
    ]


def test_a_grant_needs_todays_code_and_ends_with_time_or_a_rollback(project):
    look = nofluke.guard("grants/desk.json")(nofluke.tool(lambda: 1, name="look", read_only=True))
    flags = ["grant", "observe", "--approver", "Lead", "--tool", "look"]
    keys = {
        "name": "desk",
        "target": {"python": "bot.py:answer"},
        "cases": [{"input": "good"}],
        "gates": [{"pass_rate": 1}],
    }
    planned(project, stream(), keys=keys).run()
    project.write("bot.py", ECHO)
    assert "another version" in project.cli(*flags).err
    project.run()
    project.cli(*flags, "--expires", "1ms")
    with pytest.raises(nofluke.Refused, match="expired"):
        look()
    assert (project.cli(*flags).code, canary(project).code, look(), canary(project, "--act").code) == (
        0,
        1,
        1,
        1,
    )
    assert "rolled back after" in project.cli(*flags).err
    with pytest.raises(nofluke.Refused, match="rolled back"):
        look()


@given(st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1), st.none() | st.just(1))
def test_missing_evidence_never_decides(requests, failing, missing, checkpoint):
    failed = int(requests * failing**4)
    errors, rule = int((requests - failed) * missing**4), Rule(0.03, checkpoint and requests)
    if (action := rule.decide(requests, failed, errors)) != "continue":
        assert rule.decide(requests, failed, 0) == action == rule.decide(requests, failed + errors, 0)


ROUTER = """
import http.server, itertools, json, pathlib, sys, urllib.request

PORTS, TURNS = {"old": sys.argv[2], "new": sys.argv[3]}, itertools.cycle(["old", "new"])

class Router(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        route, body = pathlib.Path("route"), self.rfile.read(int(self.headers["content-length"]))
        version = route.read_text() if route.exists() else next(TURNS)
        pieces = urllib.request.urlopen(f"http://127.0.0.1:{PORTS[version or 'old']}/chat", body)
        output = "".join(json.loads(piece)["text"] for piece in pieces)
        event = {"version": version, "input": json.loads(body)["message"], "output": output}
        with open("events.jsonl", "a") as log:
            log.write(json.dumps(event) + "\\n")
        self.send_response(204)
        self.end_headers()

http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Router).serve_forever()
"""


@pytest.mark.slow
def test_the_support_desk_behind_a_real_router(project):
    def is_up(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def send(number):
        body = json.dumps({"message": f"Can I cancel order {number} after dispatch?", "turn": 1}).encode()
        urllib.request.urlopen(f"http://127.0.0.1:{ports[0]}/", body).close()

    shutil.copytree(
        REPOSITORY / "examples/support-desk",
        project.folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".*"),
    )
    project.write("router.py", ROUTER)
    keys = {"target": {"python": "bot.py:eager"}, "cases": [{"input": "Hello"}], "gates": [{"pass_rate": 1}]}
    rollback = [sys.executable, "-c", "open('route', 'w').write('old')"]
    planned(
        project, [], [{"not_contains": "cannot be cancelled"}], keys, rollback=rollback, confirm_within="60s"
    )
    ports = [free_port() for _ in range(3)]
    commands = [
        ["router.py", *ports],
        ["app.py", ports[1], "chat.html", "sound"],
        ["app.py", ports[2], "chat.html", "eager"],
    ]
    servers = [
        subprocess.Popen([sys.executable, *map(str, words)], stderr=subprocess.DEVNULL) for words in commands
    ]
    watcher = project.spawn("canary", "--events", "events.jsonl", "--follow", "--act", "--json", "-")
    try:
        wait_until(lambda: all(map(is_up, ports)))
        with ThreadPoolExecutor(4) as pool:
            for start in range(0, 1000, 4):
                if watcher.poll() is None:
                    list(pool.map(send, range(start, start + 4)))
        report = finish(watcher).report
    finally:
        for process in (*servers, watcher):
            process.kill()
            process.wait()
    assert (report["action"], report["rollback"], report["switched"]) == ("rollback", "done", True)
    project.cli("cases", "add", "--canary")
    cases = project.run("--repeats", 1).target["cases"][1:]
    assert [case["failed"] for case in cases] == [1] * report["arms"]["new"]["failed"]


@pytest.mark.slow
def test_events_may_end_their_lines_with_a_carriage_return(project):
    wanted = canary(planned(project, stream())).report["arms"]
    project.write("events.jsonl", (project.folder / "events.jsonl").read_bytes().replace(b"\n", b"\r"))
    assert canary(project, "--store", "other").report["arms"] == wanted
