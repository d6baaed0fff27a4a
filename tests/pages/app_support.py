"""What the tests of the app share."""

from playwright.sync_api import expect

from tests.support import finish

# What a browser logs when the server refuses a request, and when nothing answers one.
REFUSED = "status of 400"
UNANSWERED = "ERR_CONNECTION|ERR_EMPTY_RESPONSE|ERR_FAILED|NetworkError"

LONG_NAME = "a_name_with_nowhere_to_break_" * 3


def command(project, *arguments):
    """Runs a command in another process, and gives its JSON."""
    return finish(project.spawn(*arguments, "--json", "-"))


def heading(tab):
    return tab.get_by_role("heading", level=1)


def open_page(tab, name):
    tab.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
    expect(heading(tab)).to_have_text(name)


def listed_runs(tab):
    """The rows of the table of runs, without its head."""
    return tab.get_by_role("table", name="Runs").get_by_role("row").filter(has=tab.get_by_role("link"))


def open_newest_run(tab):
    open_page(tab, "Runs")
    listed_runs(tab).first.get_by_role("link").click()


def sign_off(tab, button, person="Ana", reason="A known gap"):
    fill_in_sign_off(tab, person, reason)
    tab.get_by_role("button", name=button, exact=True).click()


def fill_in_sign_off(tab, person="Ana", reason="A known gap"):
    tab.get_by_text("Sign off", exact=True).click()
    tab.get_by_role("textbox", name="Your name").fill(person)
    tab.get_by_role("textbox", name="Reason").fill(reason)


def assert_no_markup_was_drawn(tab):
    """A script that ran would also log an error, which fails the test."""
    assert tab.locator("#page img, #page script").count() == 0
