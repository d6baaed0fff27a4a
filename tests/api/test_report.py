"""The public `Report`: how it prints, and how it reads its trials."""

import asyncio
import copy
import dataclasses
import json
import pickle
import sys
from html.parser import HTMLParser

import pytest

import nofluke
from nofluke import checks, gates
from nofluke.api.report import with_store
from nofluke.store.location import Location
from nofluke.store.store import Store

pytestmark = pytest.mark.usefixtures("project")


def suite_of(*cases, target=lambda text: text, repeats=2):
    return nofluke.Suite(
        target=target,
        cases=list(cases) or [{"id": "a", "input": "good"}, {"id": "b", "input": "bad"}],
        checks=[checks.Equals("good")],
        gates=[gates.PassRate("100%")],
        repeats=repeats,
    )


def test_it_prints_as_the_terminal_summary(project):
    report = nofluke.run(suite_of())
    assert str(report) == repr(report) == project.cli("report").out.rstrip("\n")


def test_a_notebook_gets_the_same_words_and_none_of_the_users_markup():
    markup = "<script>alert(1)</script><img src=x>&amp;\x1b[31mred\x1b[0m"
    report = nofluke.run(suite_of({"id": "<b>", "input": markup}))
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = texts.append
    parser.feed(report._repr_html_())
    assert tags == {"pre", "span"}
    assert "".join(texts) == f"{report}\n"
    assert "<script>alert(1)" in str(report)


def test_every_way_to_a_report_gives_its_trials_from_any_folder(project, monkeypatch):
    reports = [
        nofluke.run(suite_of(), store="here"),
        asyncio.run(nofluke.arun(suite_of())),
        nofluke.load(),
    ]
    reports.append(nofluke.load(reports[0].run, store="here"))
    assert (reports[3], reports[2]) == (reports[0], reports[1])
    monkeypatch.chdir(project.write("other/file", "").parent)
    for report in reports:
        assert isinstance(report, nofluke.Report)
        seen = [
            (trial.case, trial.input, trial.text, trial.passed, trial.checks) for trial in report.trials()
        ]
        good, bad = (
            ("a", "good", "good", True, {"equals": True}),
            ("b", "bad", "bad", False, {"equals": False}),
        )
        assert seen == [good, good, bad, bad]


def test_a_suite_file_has_its_store_beside_it(project, monkeypatch):
    project.suite()
    monkeypatch.chdir(project.write("other/file", "").parent)
    report = nofluke.run("../nofluke.yaml")
    assert len(list(report.trials())) == 5
    assert nofluke.load(suite="../nofluke.yaml") == report
    with pytest.raises(nofluke.SuiteError, match='no run "nope"'):
        nofluke.load("nope", store="../.nofluke")
    with pytest.raises(TypeError, match=r"report\.run"):
        nofluke.load(report)


def test_trials_are_read_only_as_they_are_needed(monkeypatch):
    trials = nofluke.run(suite_of(repeats=100)).trials()
    read, original = [], Store.checked_trials

    def counting(store, run_id, numbers):
        read.extend(numbers)
        return original(store, run_id, numbers)

    monkeypatch.setattr(Store, "checked_trials", counting)
    assert isinstance(next(trials), nofluke.Trial)
    assert 0 < len(read) <= 50
    assert len(list(trials)) == 199


def test_held_back_text_needs_reveal_which_counts():
    suite = suite_of({"input": "good"}, {"input": "secret", "holdout": True})
    report = nofluke.run(suite, holdout=True)
    *_, hidden = report.trials()
    assert (hidden.hidden, "secret" in repr(dataclasses.astuple(hidden))) == (True, False)
    assert list(report.trials(reveal=True))[-1].output == "secret"
    assert nofluke.run(suite, holdout=True).targets["target"].holdout.reveals == 1


def test_it_is_still_a_plain_dataclass():
    report = nofluke.run(suite_of())
    copies = [pickle.loads(pickle.dumps(report)), copy.copy(report), copy.deepcopy(report)]
    for other in (*copies, dataclasses.replace(report)):
        assert (other == report, len(list(other.trials()))) == (True, 4)
    assert dataclasses.replace(report, owner="Ana") != report
    assert {*dataclasses.asdict(report), "format"} == {*json.loads(report.to_json()), "advice"}
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.owner = "Ana"
    rebuilt = nofluke.Report(
        **{field.name: getattr(report, field.name) for field in dataclasses.fields(report)}
    )
    with pytest.raises(nofluke.SuiteError, match=r"nofluke\.load"):
        next(rebuilt.trials())


@pytest.mark.parametrize("address", ["postgresql://me:hunter2@db/x", "postgresql://me@db/x?password=hunter2"])
def test_a_stores_password_never_shows(address):
    report = with_store(nofluke.run(suite_of()), Location.of(address))
    forms = (repr(report), report._repr_html_(), report.to_json(), vars(report), dataclasses.asdict(report))
    assert "hunter2" not in f"{forms} {pickle.dumps(report)}"


def test_without_pandas_the_message_names_the_install(monkeypatch):
    report = nofluke.run(suite_of())
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(nofluke.SuiteError, match=r"pip install .*\[pandas\]"):
        report.to_pandas()


@pytest.mark.slow
def test_to_pandas_keeps_answers_as_they_are_and_gives_columns_to_count_with():
    own_check = {"id": "a", "input": 4, "checks": [checks.Equals(4, name="own")]}
    frame = nofluke.run(
        suite_of(own_check, {"id": "b", "input": 0}, target=lambda n: 8 // n // 2)
    ).to_pandas()
    assert list(frame.columns[:6]) == ["case", "target", "input", "expected", "output", "passed"]
    assert [repr(output) for output in frame["output"]] == ["1", "1", "None", "None"]
    assert [str(frame[name].dtype) for name in ("passed", "equals", "own", "latency")] == [
        "bool",
        "bool",
        "boolean",
        "float64",
    ]
    assert list(frame[~frame["own"]]["case"]) == ["a", "a"]
