"""Formats that are refused by their name."""

import gzip
import json
import pickle

import pytest

from nofluke import SuiteError
from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.feather", b"", "Arrow or Feather .*pd.read_feather"),
        ("a.arrow", b"\xff\xff\xff\xff", "an Arrow file"),
        ("a.PKL", b"", "a Python pickle"),
        ("a.json", pickle.dumps([{"input": "a"}], protocol=4), "a Python pickle"),
        ("a.data", b"SQLite format 3\0", "an SQLite database"),
        ("a.avro", b"", "an Avro file"),
        ("a.orc", b"ORC", "an ORC file"),
        ("a.h5", b"", "an HDF5 file"),
        ("a.sas7bdat", b"", "a SAS file"),
        ("a.jsonl.gz", gzip.compress(b"{}"), "a gzip archive.*Unpack"),
        ("a.jsonl", gzip.compress(b"{}"), "a gzip archive"),
        ("a.zip", b"PK", "a zip archive"),
        ("a.csv", b"%PDF-1.7", "a PDF"),
        ("a.docx", b"PK", "a Word document"),
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.xyz", b"input\na\n", "must end in"),
        ("a.json", {"evalId": "e", "results": {"results": []}, "config": {}}, "result file of promptfoo"),
        ("a.json", {"testCases": [], "conversationalTestCases": []}, "DeepEval"),
        ("a.json", {"results": {}, "configs": {}, "versions": {}}, "lm-evaluation-harness"),
        ("a.json", {"adapter_spec": {}, "request_states": []}, "HELM"),
        ("a.jsonl", {"spec": {"eval_name": "e"}}, "OpenAI Evals"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_is_refused_by_its_name(tmp_path, name, content, said):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(SuiteError, match=said):
        read_cases(name, Workspace(tmp_path), None)


@pytest.mark.parametrize("header", ["ORC", "PAR1", "Obj", "ARROW1", "version"])
def test_a_table_may_begin_like_another_format(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header},input\n1,a\n")
    assert len(read_cases("a.csv", Workspace(tmp_path), None)) == 1


def test_a_folder_is_named(tmp_path):
    (tmp_path / "parts.parquet").mkdir()
    with pytest.raises(SuiteError, match="this is a folder"):
        read_cases("parts.parquet", Workspace(tmp_path), None)
