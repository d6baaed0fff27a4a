"""The formats that nofluke does not read. Each is refused by its name, with a way to convert it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import shown
from nofluke.readers.exports.parquet import PARQUET_SUFFIXES

_OPENING_BYTES = 32
_PARQUET_OPENING = b"PAR1\x15"


class _Format(NamedTuple):
    name: str
    advice: str
    suffixes: str = ""  # with spaces between
    # How such a file begins. It is looked for whatever the file's name, so no file of rows may begin so.
    openings: tuple[bytes, ...] = ()


def _with_pandas(call: str) -> str:
    return f'Convert it with pandas: `pd.{call}.to_json("rows.jsonl", orient="records", lines=True)`'


_UNPACK = "Unpack it, and name the file inside"
_COPY_THE_TABLE = "Copy its table into a spreadsheet, and save that as CSV or xlsx"
_SAVE_AS_XLSX = "Save it as xlsx or CSV"

_FORMATS = (
    _Format("an Arrow or Feather file", _with_pandas("read_feather(path)"), ".feather .ipc", (b"ARROW1\0",)),
    _Format(
        "an Arrow file",
        'Convert it with `datasets.Dataset.from_file(path).to_parquet("rows.parquet")` if Hugging Face '
        "wrote it, and otherwise with pandas' `read_feather`",
        ".arrow .arrows",
    ),
    _Format(
        "a Python pickle",
        "Loading one can run any code. If you trust it, load it yourself, and save its rows as JSON Lines",
        ".pkl .pickle .joblib",
        (b"\x80\x04\x95", b"\x80\x05\x95"),
    ),
    _Format(
        "an SQLite database",
        "Export a table: `sqlite3 -json FILE 'select * from TABLE' > rows.json`",
        ".sqlite .sqlite3 .db",
        (b"SQLite format 3\0",),
    ),
    _Format("a DuckDB database", "Export a table: `COPY name TO 'rows.parquet'`", ".duckdb"),
    _Format("an Avro file", "Convert it: `fastavro FILE > rows.jsonl`", ".avro", (b"Obj\x01",)),
    _Format("an ORC file", _with_pandas("read_orc(path)"), ".orc"),
    _Format("an HDF5 file", _with_pandas("read_hdf(path)"), ".h5 .hdf .hdf5", (b"\x89HDF",)),
    _Format("a Stata file", _with_pandas("read_stata(path)"), ".dta"),
    _Format("an SPSS file", _with_pandas("read_spss(path)"), ".sav"),
    _Format("a SAS file", _with_pandas("read_sas(path)"), ".sas7bdat"),
    _Format("an XML file", _with_pandas("read_xml(path)"), ".xml"),
    _Format("an HTML page", _with_pandas("read_html(path)[0]"), ".html .htm"),
    _Format("a file of R's data", "Save it from R with `write.csv`", ".rds .rdata"),
    _Format("a NumPy file", "Load it with `numpy.load`, and save its rows as CSV", ".npy .npz"),
    _Format("a TOML file", "Write its rows as YAML", ".toml"),
    _Format("a Jupyter notebook", "Have it save its rows as JSON Lines, CSV or Parquet", ".ipynb"),
    _Format("a Markdown file", _COPY_THE_TABLE, ".md"),
    _Format("a PDF", _COPY_THE_TABLE, ".pdf", (b"%PDF-",)),
    _Format("a Word document", _COPY_THE_TABLE, ".docx .doc .rtf"),
    _Format("an OpenDocument text", _COPY_THE_TABLE, ".odt"),
    _Format("a PowerPoint file", _COPY_THE_TABLE, ".pptx .ppt"),
    _Format("an Apple Numbers file", _SAVE_AS_XLSX, ".numbers"),
    _Format("a binary Excel workbook", _SAVE_AS_XLSX, ".xlsb"),
    _Format("a link to a Google Sheet", "Download the sheet as xlsx or CSV", ".gsheet"),
    _Format("a zip archive", _UNPACK, ".zip"),
    _Format("a tar archive", _UNPACK, ".tar .tgz"),
    _Format("a 7-Zip or RAR archive", _UNPACK, ".7z .rar"),
    _Format("a gzip archive", _UNPACK, ".gz", (b"\x1f\x8b",)),
    _Format("a bzip2 archive", _UNPACK, ".bz2"),
    _Format("an xz archive", _UNPACK, ".xz", (b"\xfd7zXZ",)),
    _Format("a Zstandard archive", _UNPACK, ".zst", (b"\x28\xb5\x2f\xfd",)),
    _Format(
        "a Git LFS pointer in place of the data",
        "Fetch the data with `git lfs pull`",
        openings=(b"version https://git-lfs.",),
    ),
)


class _ResultFile(NamedTuple):
    name: str
    keys: tuple[str, ...]  # the outermost object has all of these
    advice: str


def _with_jq(program: str) -> str:
    return f"Write its rows as JSON Lines: `jq -c '{program}' FILE > rows.jsonl`"


_RESULT_FILES = (
    _ResultFile(
        "a result file of promptfoo",
        ("evalId", "results", "config"),
        _with_jq(".results.results[] | {input: .vars, output: .response.output, success}")
        + ". That mixes its prompts and providers, so `select` one of each",
    ),
    _ResultFile("a test run of DeepEval", ("testCases", "conversationalTestCases"), _with_jq(".testCases[]")),
    _ResultFile(
        "a summary from lm-evaluation-harness",
        ("results", "configs", "versions"),
        "Run it with --log_samples, and name a file of samples, with "
        "`fields: {id: doc_id, input: doc, output: filtered_resps}`",
    ),
    _ResultFile(
        "a scenario state of HELM",
        ("adapter_spec", "request_states"),
        _with_jq(".request_states[] | {input: .instance.input.text, output: .result.completions[0].text}"),
    ),
)
_OPENAI_EVALS = _with_jq('select(.type == "match") | .data + {id: .sample_id, output: .data.sampled}')


def refuse_unread_format(path: Path, *, has_known_suffix: bool) -> None:
    """Raises SuiteError unless the file has a suffix that we read, and does not begin as another format."""
    if path.is_dir():
        if path.suffix.lower() in PARQUET_SUFFIXES:
            advice = 'Write it as one file: `pandas.read_parquet(folder).to_parquet("all.parquet")`'
            raise SuiteError(f"this is a folder of Parquet's partitions. {advice}", shown(path))
        raise SuiteError("this is a folder. Name a file in it", shown(path))
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
    except OSError as error:
        raise SuiteError(f"cannot be read: {error.strerror}", shown(path)) from None
    if opening.startswith(_PARQUET_OPENING) and path.suffix.lower() not in PARQUET_SUFFIXES:
        raise SuiteError("this is a Parquet file. Give it a name that ends in .parquet", shown(path))
    by_content = (each for each in _FORMATS if opening.startswith(each.openings))
    by_suffix = (each for each in _FORMATS if path.suffix.lower() in each.suffixes.split())
    if found := next(by_content, None) or next(by_suffix, None):
        raise _refusal(found.name, found.advice, shown(path))
    if not has_known_suffix:
        raise SuiteError(
            "its name must end in .yaml, .json, .jsonl, .csv, .tsv, .xlsx, .parquet or .eval", shown(path)
        )


def refuse_result_file(value: Mapping[str, Any], place: str) -> None:
    """Raises SuiteError if this object holds all the results of another tool, and would pass for one row."""
    for known in _RESULT_FILES:
        if all(key in value for key in known.keys):
            raise _refusal(known.name, known.advice, place)
    if isinstance(value.get("spec"), dict) and "eval_name" in value["spec"]:
        raise _refusal("a log of OpenAI Evals", _OPENAI_EVALS, place)


def _refusal(name: str, advice: str, place: str) -> SuiteError:
    return SuiteError(f"this is {name}, which nofluke does not read. {advice}", place)
