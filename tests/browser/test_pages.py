import json
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.judging import entry
from tests.providers.test_wire import FORMATS, as_the_sdk_sees
from tests.support import REPOSITORY, Answer, finish, processes_in, wait_until

pytestmark = pytest.mark.usefixtures("chromium")

REWRITTEN = {
    '<label for="message">Your question</label>': "",
    '<input id="message"': '<p><span id="x1">Your question</span></p><input aria-labelledby="x1"',
    "<button>Send</button>": '<span class="b"><input type="submit" value="Send"></span>',
    'class="ask"': 'class="css-1x9"',
    '<div class="answer"': "<section",
    "order.</div>": "order.</section>",
}
BROKEN = {
    "object": {"piece.text": "piece"},
    "hidden": {"background: #eef2f7;": "opacity: 0;"},
    "stale": {"answer.textContent =": "if (turn === 1) answer.textContent ="},
}


def desk(project, edits):
    shutil.copytree(
        REPOSITORY / "examples/support-desk",
        project.folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".*"),
    )
    page = (project.folder / "chat.html").read_text()
    for old, new in edits.items():
        assert old in page
        page = page.replace(old, new)
    project.write("chat.html", page)
    return project.run("browser.yaml", "--repeats", 1)


def serving(server, page):
    server.script = lambda request: Answer(page, headers={"content-type": "text/html"})
    return {"browser": server.url, "quiet": "50ms"}


@pytest.mark.parametrize("edits", [{}, REWRITTEN])
def test_the_page_ships_whatever_its_markup(project, edits):
    run = desk(project, edits)
    assert (run.code, run.counts) == (0, (2, 0, 0)), run.err
    wait_until(lambda: not processes_in(project.folder))


@pytest.mark.parametrize("fault", BROKEN)
def test_right_answer_broken_page(project, fault):
    run = desk(project, BROKEN[fault])
    example = run.target["cases"][1]["example"]
    assert (run.code, example["check"]) == (1, "contains")
    assert Path(example["screenshot"]).read_bytes().startswith(b"\x89PNG")


def test_only_text_that_a_person_could_read_counts(project, server):
    styles = [
        "display:none",
        "visibility:hidden",
        "font-size:0",
        "color:oklch(1 0 0)",
        "clip-path:inset(100%)",
        "filter:blur(20px)",
        "-webkit-text-fill-color:transparent",
        "color:white",
        "color:transparent",
        "height:0;overflow:hidden",
        "position:absolute;left:-9999px",
        "position:absolute;width:1px;height:1px;overflow:hidden",
    ]
    page = "".join(f'<p style="{style}">unseen</p>' for style in styles)
    page += (
        '<div style="position:relative">unseen<div '
        'style="position:absolute;inset:0;background:red"></div></div>'
    )
    page += (
        "<details><summary>one</summary>unseen</details><p "
        "style=width:2em;overflow:hidden;white-space:pre>t<b>w</b>o         unseen</p><div "
        'style="height:20px;overflow:auto">'
    )
    page += '<p style="margin-top:99px">three</p></div><p style="margin-top:3000px">four</p>'
    run = project.suite(
        target=serving(server, page), checks=[{"equals": "one\ntwo\nthree\nfour"}], repeats=1
    ).run()
    assert run.code == 0, run.err


def test_each_trial_has_a_fresh_context_and_its_own_clock(project, server):
    page = (
        "<script>document.write(localStorage.n = +(localStorage.n || 0) + 1, ' ', new "
        "Date().getHours())</script>"
    )
    worlds = [
        {"clock": "2028-02-01T12:00:00Z", "timezone": "Asia/Tokyo"},
        {"clock": "2028-02-01T07:00:00-05:00"},
    ]
    cases = [{"id": hour, "world": world} for hour, world in zip(("21", "7"), worlds, strict=True)]
    run = project.suite(
        target=serving(server, page), cases=cases, checks=[{"equals": "1 {{ id }}"}], repeats=2
    ).run()
    assert run.counts == (4, 0, 0), run.err


def test_the_page_stays_within_its_origin_and_a_failed_step_has_a_screenshot(project, server):
    other = server.url.replace("127.0.0.1", "localhost")
    target = serving(
        server, f'<img src="{other}/pixel"><a href="{other}/away">Away</a><script>oops()</script>'
    )
    cases = [{"id": name, "steps": [{"click": name}]} for name in ("Away", "Missing")]
    run = project.suite(target=target, cases=cases, repeats=1, timeout="30s").run()
    away, missing = (case["example"] for case in run.target["cases"])
    assert "left the app" in away["reason"]
    assert (missing["reason"], bool(missing["screenshot"])) == (
        'click "Missing": nothing on the page is called that',
        True,
    )
    assert not {"/pixel", "/away"} & {request.path for request in server.requests}
    shown = project.cli("show", "Missing").out
    assert all(
        text in shown for text in ("oops is not defined", "/pixel: outside the app's origin", 'link "Away"')
    )
    assert project.suite(target=target, cases=[{"id": "a", "url": other}]).run().code == 2


def test_a_judge_that_can_see_gets_the_screenshot_and_the_intent(project, server):
    def script(request):
        provider = next(
            (name for name, found in FORMATS.items() if request.path.endswith(found[0].path)), None
        )
        return FORMATS[provider][3](json.dumps({"done": entry(True)})) if provider else "A page"

    server.script = script
    judge = {
        "panel": [server.model(f"{name}:m") for name in FORMATS],
        "vision": True,
        "trust": "uncalibrated",
    }
    cases = [{"id": "a", "intent": "a page shows"}]
    checks = [{"rubric": {"done": "The intent is met"}}]
    assert (
        project.suite(target={"browser": server.url}, cases=cases, judge=judge, checks=checks, repeats=1)
        .run()
        .code
        == 0
    )
    for (_, params_type, _, _), body in zip(
        FORMATS.values(), [r.body for r in server.requests if r.body], strict=True
    ):
        assert as_the_sdk_sees(params_type, body) == body
        assert all(text in str(body) for text in ("so that a page shows", "iVBORw0KGgo"))


def test_nothing_outlives_a_timeout_or_ctrl_c(project):
    project.write("index.html", "<p aria-busy=true>Thinking</p><script>fetch('/arrived')</script>")
    project.write(
        "app.py",
        "import http.server as h, os\n"
        "h.SimpleHTTPRequestHandler.log_error = lambda *_: open('arrived', 'w')\n"
        "h.HTTPServer(('127.0.0.1', int(os.environ['PORT'])), h.SimpleHTTPRequestHandler).serve_forever()",
    )
    target = {"browser": "http://127.0.0.1:{{ port }}", "start": ["python", "app.py"]}
    process = project.suite(target=target, repeats=1).spawn("run")
    wait_until((project.folder / "arrived").exists)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 5
    wait_until(lambda: not processes_in(project.folder))
    run = project.suite(target=target, repeats=1, timeout="4s").run()
    assert (run.code, "timed out" in run.err) == (1, True)
    wait_until(lambda: not processes_in(project.folder))


def test_an_app_that_does_not_start_stops_the_run(project):
    run = project.suite(
        target={"browser": "http://127.0.0.1:{{ port }}", "start": ["python", "-c", "1/0"]}
    ).run()
    assert (run.code, "ZeroDivisionError" in run.err) == (5, True)


def test_the_end_of_a_stream_is_read_and_a_missing_part_fails(project, server):
    page = """<button onclick="confirm('Sure?') && ask()">Ask</button>
    <textarea aria-label=Draft></textarea><script>
    const ask = () => (new EventSource('/stream').onmessage = (event) => {
      event.target.close(); document.querySelector('textarea').value = event.data })</script>"""

    def script(request):
        if request.path != "/stream":
            return Answer(page, headers={"content-type": "text/html"})
        time.sleep(1)
        return Answer("data: good\n\n", headers={"content-type": "text/event-stream"})

    server.script = script
    targets = {
        read: {"browser": server.url, "quiet": "50ms", "steps": [{"click": "Ask"}], "read": read}
        for read in ("Draft", "Drfat")
    }
    found = project.suite(target=None, targets=targets, repeats=1).run().report["targets"]
    assert found["Draft"]["passed"] == 1
    assert "nothing on the page" in found["Drfat"]["cases"][0]["example"]["reason"]
