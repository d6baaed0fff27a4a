"""A sign-off belongs to the decision that its person saw, and shows wherever the decision does."""

import json
from pathlib import Path

import pytest

import nofluke
from nofluke.core.errors import SuiteError
from nofluke.core.report import SignOff, Withdrawal
from nofluke.features.sign_offs.record import LONGEST_NAME, LONGEST_REASON, sign_off, withdraw
from nofluke.mcp_server.tools import Tools
from nofluke.render.sign_off_lines import sign_off_label, sign_off_sentence, sign_off_stands, sign_offs_label
from nofluke.store.location import Location
from nofluke.store.store import Store
from tests.support import execute_on, turn_back_to_second_revision

FAILING = [{"equals": "x"}]


def opened(address=".nofluke"):
    return Store(Location.of(address.removeprefix("sqlite:///")))


def sign(address=".nofluke", person="Ana", verdict="ship", reason="a stale case", seen="hold"):
    with opened(address) as store:
        return sign_off(store, store.run(), person, verdict, reason, seen)


def take_back(address=".nofluke", position=0, person="Bo"):
    with opened(address) as store:
        return withdraw(store, store.run(), position, person, "the wrong run")


def listed(project, *flags):
    return project.cli("report", "--json", "-", *flags).report["sign_offs"]


def test_it_shows_wherever_the_decision_does(project):
    project.suite(checks=FAILING).run()
    sign()
    report = project.cli("report", "--markdown", "report.md", "--junit", "report.xml")
    assert report.code == 1
    tools = Tools(calls=1, cost=None)
    files = [Path(name).read_text() for name in ("report.md", "report.xml")]
    for text in (report.out, *files, nofluke.load()._repr_html_(), tools.report()):
        assert "Ana overrode HOLD on" in text
    for text in (project.cli("history").out, project.cli("assess").out, tools.history()):
        assert "Released anyway by Ana" in text
    assert project.cli("history", "--json", "-").report["runs"][0]["sign_offs"] == listed(project)


def test_a_comparison_is_not_signed(project):
    project.suite(checks=FAILING).run()
    project.run()
    sign()
    assert project.cli("compare", "previous", "latest", "--json", "-").report["sign_offs"] == []


def test_it_does_not_carry_over_to_a_later_decision(project):
    project.suite(repeats=2, budget={"calls": 1}).run()
    sign(verdict="hold", seen="inconclusive")
    resumed = project.suite(repeats=2).run("--resume")
    assert "Out of date, since the decision is now SHIP. Ana agreed with INCONCLUSIVE" in resumed.err
    with pytest.raises(SuiteError, match="is now SHIP"):
        sign(seen="inconclusive")
    assert [each["decision"] for each in listed(project)] == ["inconclusive"]


def test_it_does_not_carry_over_to_more_evidence_for_the_same_decision(project):
    project.suite(repeats=5, budget={"calls": 1}).run()
    sign(seen="inconclusive")
    resumed = project.suite(repeats=5, budget={"calls": 3}).run("--resume")
    assert "Out of date, since the run went on for 2 more trials. Ana overrode INCONCLUSIVE" in resumed.err
    sign(seen="inconclusive")
    assert [each["later_trials"] for each in listed(project)] == [2, 0]


def test_a_run_that_is_going_cannot_be_signed(project):
    project.suite(checks=FAILING).run()
    with opened() as store, store.working_on(store.run()), pytest.raises(SuiteError, match="still going"):
        sign()


@pytest.mark.parametrize(
    "fields",
    [
        {"person": " "},
        {"reason": ""},
        {"verdict": "inconclusive"},
        {"person": "a" * (LONGEST_NAME + 1)},
        {"reason": "a" * (LONGEST_REASON + 1)},
    ],
)
def test_a_bad_one_is_refused(project, fields):
    project.suite(checks=FAILING).run()
    with pytest.raises(SuiteError):
        sign(**fields)
    assert listed(project) == []


def test_a_repeat_records_nothing_and_a_change_of_mind_does(project, any_store):
    project.suite(checks=FAILING).run()
    for verdict in ("ship", "ship", "canary", "ship"):
        sign(any_store, verdict=verdict)
    assert [each["verdict"] for each in listed(project)] == ["ship", "canary", "ship"]


def test_a_withdrawal_stays_on_the_record(project, any_store):
    project.suite(checks=FAILING).run()
    sign(any_store)
    assert take_back(any_store) == take_back(any_store)
    with pytest.raises(SuiteError, match="Bo has already"):
        take_back(any_store, person="Cy")
    for position in (-1, 1):
        with pytest.raises(SuiteError, match="no sign-off"):
            take_back(any_store, position)
    assert "Withdrawn by Bo on" in project.cli("report").out
    sign(any_store)
    assert [each["withdrawal"] is None for each in listed(project)] == [False, True]


def test_a_bundle_carries_it_and_later_its_withdrawal(project, any_store):
    project.suite(checks=FAILING).run()
    sign(any_store, person="Cy")
    for act in (sign, lambda address: take_back(address, 1)):
        act(any_store)
        project.cli("export", "-o", "runs.gz")
        imported = project.cli("import", "runs.gz", "--store", "copy")
        assert listed(project, "--store", "copy") == listed(project)
    assert "1 brought up to date" in imported.out


def test_one_from_an_older_store_is_of_no_known_decision(project, any_store):
    project.suite(checks=FAILING).run()
    sign(any_store)
    turn_back_to_second_revision(any_store)
    assert "Ana chose to release on" in project.cli("report").out
    project.cli("export", "-o", "runs.gz")
    project.cli("import", "runs.gz", "--store", "copy")
    assert [each["decision"] for each in listed(project, "--store", "copy")] == [None]
    assert execute_on(any_store, "select version_num from nofluke_version") == [("0002",)]

    if not any_store.startswith("sqlite"):
        with pytest.raises(SuiteError, match="nofluke migrate"):
            take_back(any_store)
        project.cli("migrate")
    take_back(any_store)
    assert "the wrong run" in json.dumps(listed(project))


@pytest.mark.parametrize(
    ("verdict", "seen", "now", "label", "words"),
    [
        ("ship", "ship", "ship", "Release approved by Ana", "agreed with SHIP"),
        ("ship", "canary", "canary", "Released anyway by Ana", "overrode CANARY"),
        ("hold", "inconclusive", "inconclusive", "Not released, agreed by Ana", "agreed with INCONCLUSIVE"),
        ("hold", "canary", "canary", "Release stopped by Ana", "overrode CANARY"),
        ("canary", "canary", "canary", "Canary approved by Ana", "agreed with CANARY"),
        ("ship", "inconclusive", "hold", "Sign-off by Ana out of date", "overrode INCONCLUSIVE"),
        ("ship", None, "ship", "Ana chose release, decision not recorded", "was not recorded"),
    ],
)
def test_its_wording(verdict, seen, now, label, words):
    made = SignOff("Ana", verdict, "why", "2026-01-31T12:00:00", seen)
    assert (sign_off_label(made, now), sign_off_stands(made, now)) == (label, seen == now)
    assert words in sign_off_sentence(made, now)


def test_a_list_prefers_the_one_that_stands():
    stands = SignOff("Ana", "ship", "why", "2026-01-31", "hold")
    withdrawn = SignOff("Bo", "hold", "why", "2026-01-31", "hold", Withdrawal("Bo", "oops", "2026-02-01"))
    assert sign_offs_label([stands, withdrawn], "hold") == "Released anyway by Ana"
    assert sign_offs_label([withdrawn], "hold") == "Sign-off by Bo withdrawn"


def test_a_store_that_stays_open_sees_what_a_migration_adds(project, any_store):
    project.suite(checks=FAILING).run()
    turn_back_to_second_revision(any_store)
    with opened(any_store) as store:
        project.cli("migrate")
        made = sign(any_store)
        assert store.past.sign_offs_by_run([store.run().id, "another"]) == {store.run().id: [made]}
