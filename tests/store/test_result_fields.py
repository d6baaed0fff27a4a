"""A result's code and turn come back from wherever the result was kept, by this release or the first."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

from nofluke.store.location import Location
from nofluke.store.store import Store
from nofluke.store.tables import HEAD, results
from nofluke.store.unsaved import PendingRow, set_aside
from tests.support import execute_on, turn_back_to_second_revision

CODE = """
import nofluke

def answer(text):
    return text

def polite(case, trial):
    return nofluke.Result.of(trial.text != "Go away", "it is rude", code="rude")
"""
SUITE = {
    "cases": [{"id": "talk", "turns": ["Hello", "Go away", "Sorry"]}],
    "checks": [{"python": "bot.py:polite", "name": "polite", "turn": "every"}],
    "repeats": 2,
}


def stored_fields(store=".nofluke"):
    """The reason, code and turn of the results of the latest run."""
    store = store.removeprefix("sqlite:///")
    with Store(Location.of(store)) as opened:
        evidence = opened.checked_trials(opened.run().id, [1, 2])
    polite = [checked.results["polite"] for checked in evidence.values()]
    return {(result.reason, result.code, result.turn) for result in polite}


def revision(address):
    return execute_on(address, "select version_num from nofluke_version")[0][0]


def turn_back_to_first_revision(address):
    turn_back_to_second_revision(address)
    execute_on(address, "alter table results drop column code")
    execute_on(address, "alter table results drop column turn")
    execute_on(address, "update nofluke_version set version_num = '0001'")


def without_codes(report):
    """The report as it is where the store has no reason codes."""
    (group,) = report["targets"]["target"]["failure_groups"]
    group["code"] = ""
    return report


def test_they_survive_the_store_a_recheck_and_a_bundle(project, any_store):
    project.suite(CODE, **SUITE).run()
    expected = {("turn 2: it is rude", "rude", 2)}
    assert stored_fields(any_store) == expected
    project.cli("recheck")
    assert stored_fields(any_store) == expected
    project.cli("export", "-o", "runs.gz")
    project.cli("import", "runs.gz", "--store", "copy")
    assert stored_fields("copy") == expected


def test_they_survive_a_resume(project):
    assert project.suite(CODE, **SUITE, budget={"calls": 1}).run().report["stop"] == "budget"
    assert project.suite(CODE, **SUITE).run("--resume").counts == (0, 2, 0)
    assert stored_fields() == {("turn 2: it is rude", "rude", 2)}


def test_results_with_and_without_a_turn_are_saved_together(project, any_store):
    checks = [{"contains": "Sorry"}, *SUITE["checks"]]
    project.suite(CODE, **{**SUITE, "checks": checks}).run()
    turns = execute_on(any_store, "select distinct check_name, turn from results order by check_name")
    assert turns == [("contains", None), ("polite", 2)]


@pytest.mark.parametrize(
    ("fields", "stored"), [({}, ("", 3)), ({"code": "rude"}, ("rude", None))], ids=["first release", "today"]
)
def test_unsaved_results_are_recovered(project, fields, stored):
    run_id = project.suite().run().report["run"]
    row = {"trial": 1, "check_name": "late", "outcome": "fail", "score": None, "reason": "turn 3: it is rude"}
    with Store(Location.of(None)) as store:
        assert set_aside(store.database, run_id, [PendingRow(results, {**row, **fields})])
    with Store(Location.of(None), "create") as store:
        result = store.checked_trials(run_id, [1])[1].results["late"]
    assert (result.code, result.turn) == stored


def test_a_bundle_gives_a_pruned_turn_back(project):
    project.suite(CODE, **SUITE).run()
    project.cli("export", "-o", "runs.gz")
    project.cli("prune", "--keep", 0)
    assert stored_fields() == {("", "rude", None)}
    project.cli("import", "runs.gz")
    assert stored_fields() == {("turn 2: it is rude", "rude", 2)}


def test_a_first_revision_store_is_read_as_it_is(project, any_store):
    before = project.suite(CODE, **SUITE).run().report
    turn_back_to_first_revision(any_store)
    assert project.cli("report", "--json", "-").report == without_codes(before)
    assert project.cli("export", "-o", "runs.gz").code == 0
    assert revision(any_store) == "0001"
    project.cli("import", "runs.gz", "--store", "copy")
    assert stored_fields(any_store) == stored_fields("copy") == {("turn 2: it is rude", "", 2)}


def test_a_first_revision_store_can_be_pruned(project, any_store):
    project.suite(CODE, **SUITE).run()
    turn_back_to_first_revision(any_store)
    assert project.cli("prune", "--keep", 0).code == 0
    assert stored_fields(any_store) == {("", "", None)}


def test_the_migration_fills_in_the_turns(project, any_store):
    project.suite(CODE, **SUITE).run()
    turn_back_to_first_revision(any_store)
    execute_on(any_store, "update results set reason = 'turn left: it is rude' where trial = 2")
    assert project.cli("migrate").code == 0
    assert revision(any_store) == HEAD
    assert execute_on(any_store, "select code, turn from results order by trial") == [("", 2), ("", None)]


def test_a_recheck_migrates_sqlite_and_asks_before_migrating_postgres(project, any_store):
    project.suite(CODE, **SUITE).run()
    turn_back_to_first_revision(any_store)
    recheck = project.cli("recheck")
    if any_store.startswith("sqlite"):
        assert (revision(any_store), stored_fields()) == (HEAD, {("turn 2: it is rude", "rude", 2)})
    else:
        assert (recheck.code, "nofluke migrate" in recheck.err, revision(any_store)) == (2, True, "0001")


def test_a_first_revision_store_reports_from_a_read_only_folder(project, monkeypatch):
    before = project.suite(CODE, **SUITE).run().report
    turn_back_to_first_revision("sqlite:///.nofluke/store.db")
    stored = project.stored_bytes()
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind the superuser
    assert project.cli("report", "--json", "-").report == without_codes(before)
    assert project.stored_bytes() == stored


@pytest.mark.parametrize("reason", [None, 3])
def test_an_old_result_without_a_text_for_its_reason_is_a_damaged_bundle(project, reason):
    result = {"trial": 1, "check_name": "a", "outcome": "pass", "score": None, "reason": reason}
    records = [["nofluke-bundle", {"format": 1}], ["result", result]]
    lines = "".join(json.dumps(record) + "\n" for record in records).encode()
    end = json.dumps(["end", {"sha256": hashlib.sha256(lines).hexdigest()}]).encode()
    Path("runs.gz").write_bytes(gzip.compress(lines + end + b"\n"))
    assert "not a whole nofluke bundle" in project.suite().cli("import", "runs.gz").err
