"""Images and documents in the report and in the app. None of them can run script."""

import json
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.attaching import attaching, data_url, digest_of, noise
from tests.files import image, pdf
from tests.judging import answers, judged, judging
from tests.pages.app_support import open_newest_run
from tests.pages.report_parts import called, open_case, said
from tests.pages.support import MARKUP, App, open_report
from tests.pages.test_review_page import start_as
from tests.support import recorded

# A script that ran would log an error, which fails the test.
SCRIPT = "<script>console.error('ran')</script>"
SVG = f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 10" onload="console.error('ran')">{SCRIPT}
<rect width="20" height="10" fill="#00f"/></svg>"""
PDF_WITH_SCRIPT = pdf().replace(
    b"/Type /Catalog", b"/Type /Catalog /OpenAction << /S /JavaScript /JS (app.alert(1)) >>"
)

# `nofluke view`, with two files on each output to label.
VIEW_WITH_FILES = """
import dataclasses, nofluke, runpy
from nofluke.core.judge import MaterialFile
from nofluke.views.app import viewer

def with_files(*arguments, queue=viewer.queue, **options):
    photo, invoice = nofluke.File("Beleg.png"), nofluke.File("发票.pdf")
    files = (MaterialFile("input", photo), MaterialFile("context", invoice))
    waiting = queue(*arguments, **options)
    items = [dataclasses.replace(item, files=files) for item in waiting.items]
    return dataclasses.replace(waiting, items=items)

viewer.queue = with_files
runpy.run_module("nofluke", run_name="__main__")
"""


@pytest.fixture(params=["report", "app"])
def open_run(request, project, tab, view):
    """Runs the suite, and opens its page in each of the two ways."""

    def open_it():
        open_report(project, tab)
        if request.param == "app":
            tab.goto(view().address)
            open_newest_run(tab)

    return open_it


def expect_drawn(picture, width):
    expect(picture).to_be_visible()
    expect(picture).to_have_js_property("naturalWidth", width)


def address_of(app, route):
    return app.address.replace("/?", f"/api/{route}{'&' if '?' in route else '?'}")


def test_a_trial_shows_the_files_of_its_case_its_steps_and_its_output(project, tab, axe, open_run):
    project.write("Beleg-收据.png", image("red", (900, 30)))
    project.write("broken.png", noise(0, 20)[:200])
    messages = [
        said("user", f"Und hier? {data_url(image('green', (41, 30)))}"),
        *called("fetch", data_url(image("blue", (42, 30)))),
    ]
    row = {
        "id": "a",
        "ok": False,
        "messages": messages,
        "output": f"Bitte: {data_url(image('black', (43, 30)))}",
    }
    cases = [{"id": "a", "input": "Wie viel?", "scans": ["Beleg-收据.png", "broken.png"]}]
    recorded(project, [row], cases=cases, attachments=["scans"])
    open_run()
    dialog = open_case(tab, "a")

    receipt = dialog.get_by_role("img", name="Beleg-收据.png")
    expect_drawn(receipt, 900)
    expect_drawn(dialog.locator(".message.user img"), 41)
    expect_drawn(dialog.locator(".call img"), 42)
    expect_drawn(dialog.locator(".sheet > .files img").last, 43)
    expect(dialog.get_by_role("figure").filter(has_text="broken.png")).to_contain_text("It is damaged")
    expect(tab.locator("#page")).not_to_contain_text("iVBORw0KGgo")
    dialog.get_by_role("button", name="Actual size").first.click()
    expect(receipt).to_have_js_property("clientWidth", 900)
    axe()


def hostile_suite(project):
    files = {"logo.svg": SVG.encode(), "page.html": SCRIPT.encode(), "scan.pdf": PDF_WITH_SCRIPT}
    files[MARKUP.replace("/", "") + ".png"] = image()
    for name, content in files.items():
        project.write(name, content)
    project.suite(cases=[{"id": "a", "input": "good", "files": list(files)}], attachments=["files"])


def test_an_svg_is_drawn_as_pixels_and_html_as_text(project, tab, axe, open_run):
    hostile_suite(project)
    open_run()
    dialog = open_case(tab, "a")
    expect(dialog.get_by_role("img", name="logo.svg")).to_have_js_property("height", 500)
    middle = "canvas => [...canvas.getContext('2d').getImageData(500, 250, 1, 1).data]"
    assert dialog.get_by_role("img", name="logo.svg").evaluate(middle) == [0, 0, 255, 255]
    expect(dialog.get_by_role("group", name="page.html")).to_have_text(SCRIPT)
    expect(dialog.get_by_role("button", name="Download scan.pdf")).to_be_visible()
    # Nothing else has an address that a browser would offer to open.
    expect_drawn(dialog.locator(".files :is([src], [href], [data], svg, script)"), 8)
    axe()


@pytest.mark.chromium_only
def test_a_pdf_is_saved_and_never_opened_in_the_pages_origin(project, tab, watched, open_run):
    watched.allow("^blob:")
    hostile_suite(project)
    open_run()
    with tab.expect_download() as started:
        open_case(tab, "a").get_by_role("button", name="Download scan.pdf").click()
    saved = started.value
    assert (saved.suggested_filename, Path(saved.path()).read_bytes()) == ("scan.pdf", PDF_WITH_SCRIPT)
    assert tab.context.pages == [tab]
    with tab.expect_download():  # even when its address is opened, it is only saved again
        tab.evaluate("address => { open(address) }", saved.url)


def test_the_app_serves_a_file_only_as_data_and_never_a_held_back_ones(project, view):
    hostile_suite(project)
    run = project.run_apart().report["run"]
    cases = [{"id": "a", "input": "good", "photo": "blue.png", "holdout": True}]
    held_back = attaching(project, ["blue"], cases=cases).run_apart("--holdout").report["run"]
    app = view()

    def ask(run_id, content):
        route = f"page/trial_file?run={run_id}&number=1&digest={digest_of(content)}"
        return urllib.request.urlopen(address_of(app, route))

    for content in (SVG.encode(), SCRIPT.encode(), PDF_WITH_SCRIPT):
        with ask(run, content) as response:
            assert response.headers.get_content_type() == "application/json"
            assert response.headers["X-Content-Type-Options"] == "nosniff"
            assert b"<" not in response.read()
    for run_id, refusal in ((held_back, "held back"), (run, "no such file")):
        with pytest.raises(urllib.error.HTTPError) as refused:
            ask(run_id, image("blue"))
        with refused.value as response:
            assert refusal in json.load(response)["error"]


def test_a_labeller_sees_the_judges_files_in_full(project, server, tab, axe):
    server.script = judging(lambda *_: "UNCERTAIN")
    judged(project, server, answers(2, 0), trusted=True).run_apart()
    project.write("Beleg.png", image("red", (2400, 300)))
    project.write("发票.pdf", pdf())
    command = [sys.executable, "-c", VIEW_WITH_FILES, "view"]
    app = App(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
    try:
        tab.goto(app.address)
        start_as(tab, "Ana")
        expect_drawn(tab.get_by_role("img", name="Beleg.png"), 2400)
        expect(tab.get_by_role("button", name="Download 发票.pdf")).to_be_visible()
        axe()
        tab.keyboard.press("p")
        expect(tab.get_by_text("1 labelled, 1 to go.")).to_be_visible()
        expect_drawn(tab.get_by_role("img", name="Beleg.png"), 2400)

        released = urllib.request.Request(address_of(app, "review"), b'{"rater": "Ana"}')
        with urllib.request.urlopen(released) as response:
            assert json.load(response)["items"][0]["files"][0].startswith("[image Beleg.png, ")
    finally:
        tab.goto("about:blank")
        app.stop()
