"""A DataFrame under `cases=`."""

import datetime

import numpy as np
import pytest

import nofluke
from nofluke import SuiteError, checks
from nofluke.core.values import fingerprint
from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases

pytestmark = pytest.mark.slow  # pandas comes only with the dev extra


@pytest.fixture
def pd():
    import pandas

    return pandas


def read(source, folder):
    cases = read_cases(source, Workspace(folder), None)
    return [
        (case.id, case.values(), fingerprint(case.values()), case.blocker, case.visible()) for case in cases
    ]


@pytest.mark.parametrize("index", [None, "id", ["id", "count"]])
def test_it_gives_the_cases_of_its_parquet_file(pd, tmp_path, index):
    frame = pd.DataFrame(
        {
            "id": [7, 8, 9],
            "Question": ["Größe?", "包裹", "x"],
            "ground_truth": ["a", np.nan, None],
            "count": np.array([1, 2, 3], dtype="int8"),
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "weight": np.array([0.7, np.nan, 2], dtype="float32"),
            "blocker": [True, False, False],
            "tags": ["a, b", None, "c"],
            "vector": [np.array([1.5, np.nan]), np.array([2.0]), None],
            "when": pd.to_datetime(
                ["2026-03-01 10:00:00.123456789", None, "2026-03-02"], format="ISO8601", utc=True
            ),
            "day": [datetime.date(2026, 3, 1), None, None],
            "took": pd.to_timedelta([1.5, None, 2], unit="s"),
            "kind": pd.Categorical(["a", None, "b"]),
            "nested": [{"n": np.int64(1)}, {"n": np.int64(2)}, None],
        }
    )
    frame = frame.set_index(index) if index else frame.drop(columns="id").iloc[[2, 0, 1]]
    frame.to_parquet(tmp_path / "cases.parquet")
    assert read(frame, tmp_path) == read("cases.parquet", tmp_path)


def test_a_table_of_text_gives_the_cases_of_its_csv_file(pd, tmp_path):
    (tmp_path / "cases.csv").write_text('prompt,expected,tags,checks\nHi,a,"x,y",is_json\nHo,,,\nHo,,,\n')
    from_frame = read(pd.read_csv(tmp_path / "cases.csv"), tmp_path)
    assert (from_frame, len(from_frame)) == (read("cases.csv", tmp_path), 2)


def test_it_runs_beside_other_cases_and_may_hold_checks(pd, project):
    frame = pd.DataFrame({"input": [np.int64(1)], "checks": [[checks.Equals(2, name="own")]], 5: ["five"]})
    suite = nofluke.Suite(target=lambda n: n + 1, cases=[frame, {"input": 5}], checks="is_json", repeats=1)
    assert [trial.checks for trial in nofluke.run(suite).trials()] == [
        {"is_json": True, "own": True},
        {"is_json": True},
    ]


def test_a_wrong_frame_is_refused_with_its_place(pd, tmp_path):
    loop = []
    loop.append(loop)
    for frame, message in [
        (pd.DataFrame({"input": []}), "the DataFrame: it has no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), 'two columns are called "a"'),
        (pd.DataFrame({("a", "b"): [1]}), "several levels"),
        (pd.DataFrame({"id": [1, 1], "input": ["a", "b"]}), r"\(row 2\): two cases have the id"),
        (pd.DataFrame({"input": [{"a": loop}]}), r"\(row 1\): nested too deeply"),
    ]:
        with pytest.raises(SuiteError, match=message):
            read(frame, tmp_path)
