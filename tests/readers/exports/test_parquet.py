"""Parquet files that pandas and pyarrow write."""

import datetime
import decimal
import importlib.util
import json
import uuid

import pytest

from nofluke import SuiteError
from nofluke.core.values import as_text
from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases
from nofluke.readers.exports.parquet import parquet_rows
from nofluke.readers.rows import read_plain_rows


@pytest.fixture
def pa():
    import pyarrow
    import pyarrow.parquet

    return pyarrow


@pytest.fixture
def pd():
    import pandas

    return pandas


@pytest.fixture
def path(project):
    return project.folder / "rows.parquet"


def cases_in(path):
    return read_cases(path.name, Workspace(path.parent), None)


def run_on(project, checks):
    return project.suite(target={"recorded": "rows.parquet"}, cases=None, checks=checks).run()


@pytest.mark.slow
class TestRealFiles:
    def test_each_type_becomes_json_data(self, pa, path):
        columns = {
            "day": [datetime.date(2026, 3, 1)],
            "at": pa.array([1_000_000_001], pa.timestamp("ns", "UTC")),
            "took": pa.array([1_500_000_001], pa.duration("ns")),
            "price": [decimal.Decimal("19.90")],
            "long": [decimal.Decimal("12345678901234567890.12")],
            "small": pa.array([0.7], pa.float32()),
            "text": ["Größe 尺寸".encode()],
            "image": [b"\xff\xd8"],
            "key": pa.array([uuid.UUID(int=1).bytes], pa.uuid()),
            "grades": pa.array([[(7, 2)]], pa.map_(pa.int8(), pa.int8())),
            "nested": [{"items": [{"on": datetime.date(2026, 3, 2), "n": None}]}],
            "category": pa.array(["a"]).dictionary_encode(),
            "nan": [float("nan")],
        }
        pa.parquet.write_table(pa.table(columns), path)
        ((row, place),) = parquet_rows(path)
        assert (place, as_text(row["price"])) == ("rows.parquet (row 1)", "19.90")
        assert row == {
            "day": "2026-03-01",
            "at": "1970-01-01T00:00:01+00:00",
            "took": 1.5,
            "price": 19.9,
            "long": "12345678901234567890.12",
            "small": 0.7,
            "text": "Größe 尺寸",
            "image": "/9g=",
            "key": "00000000-0000-0000-0000-000000000001",
            "grades": {"7": 2},
            "nested": {"items": [{"on": "2026-03-02", "n": None}]},
            "category": "a",
            "nan": None,
        }

    def test_a_named_index_is_a_column_and_row_numbers_are_not(self, pd, path):
        frame = pd.DataFrame({"input": list("abcd")})
        frame.iloc[[0, 1, 3]].to_parquet(path)
        assert [case.fields for case in cases_in(path)] == [{}, {}, {}]
        for index in (pd.RangeIndex(5, 9, name="id"), pd.Index(list("5678"), name="id")):
            frame.set_axis(index).to_parquet(path)
            assert [case.id for case in cases_in(path)] == list("5678")

    def test_cases_are_the_same_as_in_json(self, project, pd, path):
        rows = [
            {"id": "a", "question": "Größe?", "reference": "M", "tags": ["x"], "checks": [{"contains": "M"}]},
            {"id": "b", "question": "尺寸？", "blocker": True, "checks": [{"equals": "L"}]},
        ]
        pd.DataFrame(rows).to_parquet(path)
        both = [cases_in(path), cases_in(project.rows("rows.jsonl", rows))]
        parquet, plain = ([(case.given(), case.values()) for case in cases] for cases in both)
        assert parquet[1][1].pop("reference") is None
        assert parquet == plain

    def test_a_null_output_is_missing_evidence_and_never_the_right_answer(self, project, pd, path):
        pd.DataFrame({"input": ["a", "b"], "output": ["fine", None], "answer": ["x", "y"]}).to_parquet(path)
        assert run_on(project, [{"not_contains": "secret"}]).counts == (1, 0, 1)

    @pytest.mark.parametrize("written", [list, json.dumps])
    def test_messages_as_structs_or_as_json_text(self, project, pd, path, written):
        call = {"id": "1", "function": {"name": "refund", "arguments": '{"amount": 4}'}}
        messages = [{"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": "Done"}]
        pd.DataFrame({"id": ["a"], "messages": [written(messages)]}).to_parquet(path)
        checks = [{"calls_tool": "refund", "arguments": {"amount": 4}}, {"equals": "Done"}]
        assert run_on(project, checks).code == 0

    def test_rows_come_in_order_and_before_the_whole_file_is_read(self, pa, path):
        pa.parquet.write_table(pa.table({"n": range(5000)}), path, row_group_size=1500)
        assert [row["n"] for row, _ in read_plain_rows(path, ["n"])] == list(range(5000))
        # A thousand rows that share one text of a megabyte take a gigabyte if they are unpacked at once.
        shared = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 2**20])
        pa.parquet.write_table(pa.table({"input": shared}), path, store_schema=False)
        rows = parquet_rows(path)
        assert len(next(rows)[0]["input"]) == 2**20
        assert pa.total_allocated_bytes() < 600 * 2**20

    def test_an_audit_and_a_canary_read_it(self, project, pd, path):
        versions = ["new", "old"] * 20
        verdicts = {"person": [True, False] * 20, "judge": [True, False] * 20, "ok": [False, True] * 20}
        pd.DataFrame({"id": range(40), "version": versions, **verdicts}).to_parquet(path)
        audit = project.cli("judge", "audit", path, "--human", "person", "--judge", "judge")
        assert (audit.code, "100%" in audit.out) == (0, True)
        plan = {"candidate": "new", "control": "old", "limit": "3%"}
        project.suite(target=None, cases=None, gates=None, canary=plan, checks=[{"recorded": "ok"}])
        assert project.cli("canary", "--events", path).code == 1

    def test_damaged_and_misnamed_files_are_refused(self, project, pa, path):
        pa.parquet.write_table(pa.table({"input": ["a"]}), path)
        whole = path.read_bytes()
        with pytest.raises(SuiteError, match="this is a Parquet file"):
            cases_in(project.write("rows.csv", whole))
        for damaged in (whole[:-9], b"", whole[:4] + b"\xff" * 30 + whole[34:]):
            with pytest.raises(SuiteError, match="cannot be read as Parquet"):
                cases_in(project.write(path.name, damaged))

    def test_adding_a_case_leaves_the_file_as_it_is(self, project, pa, path):
        pa.parquet.write_table(pa.table({"input": ["good"]}), path)
        before = path.read_bytes()
        added = project.suite(cases=path.name).cli("cases", "add", "new")
        assert (added.code, "--to" in added.err, path.read_bytes()) == (2, True, before)


def test_the_extra_is_named(project, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(SuiteError, match=r'needs the extra "parquet"'):
        cases_in(project.write("rows.parquet", b"PAR1"))
