"""Past a limit comes a clear refusal. Each is tried under a cap on memory and processor time."""

import gzip
import json
import resource
import zipfile

import openpyxl
import pytest
import xlsxwriter

from nofluke.core import limits
from nofluke.core.secrets import Secrets
from tests.support import REPOSITORY, Answer, finish

pytestmark = pytest.mark.slow


def capped(project, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    done = finish(project.spawn(*arguments, preexec_fn=cap))
    assert "Traceback" not in done.err
    return done


def one_endless_line(path):
    path.write_text("input\n" + "a" * 100_000)
    with path.open("ab") as file:
        file.truncate(20 << 30)  # a hole, which takes no room


def many_lines(size):
    return lambda path: path.write_bytes((b"[" + b" " * 1022 + b"\n") * (size // 1024 + 1))


def text(content):
    return lambda path: path.write_text(content)


def aliases_of_aliases(path):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    path.write_text("\n".join(["l0: &l0 [a]", *levels]))


def workbook(cells):
    def write(path):
        book = openpyxl.Workbook()
        for place, value in {"A1": "input", **cells}.items():
            book.active[place] = value
        book.save(path)

    return write


def repeated_text(path):
    book = xlsxwriter.Workbook(path)
    book.add_worksheet().write_column(0, 0, ["a" * 30_000] * 10_000)
    book.close()


def padded_workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * (limits.LARGEST_UNPACKED + 1))


FILES = {
    "line.csv": (one_endless_line, "line.csv:2: this line is over the limit of 128 MB"),
    "whole.json": (many_lines(limits.LARGEST_TEXT), "read whole, and is over the limit of 128 MB"),
    "large.yaml": (many_lines(limits.LARGEST_YAML), "16 MB for YAML"),
    "deep.jsonl": (text('{"input": ' + "[" * 500 + "]" * 500 + "}"), "limit is 100 levels"),
    "deeper.json": (text("[" * 1_000_000), "limit is 100 levels"),
    "deep.yaml": (text("- input: " + "[" * 150 + "]" * 150), "limit is 100 levels"),
    "deeper.yaml": (text("[" * 100_000), "limit is 100 levels"),
    "loop.yaml": (text("&a [*a]"), "alias contains itself"),
    "aliases.yaml": (aliases_of_aliases, "aliases expand too far"),
    "long-aliases.yaml": (text(f"- &a {'a' * 100_000}\n" + "- *a\n" * 2000), "aliases expand too far"),
    "stray.xlsx": (workbook({"XFD1048576": "x"}), "stray cell"),
    "repeated.xlsx": (repeated_text, "unpacks to over the limit"),
    "padded.xlsx": (padded_workbook, "unpacks to over the limit"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused(project, name):
    write, message = FILES[name]
    write(project.folder / name)
    done = capped(project.suite(cases=name), "run")
    (project.folder / name).unlink()
    assert (done.code, message in done.err, name in done.err) == (2, True, True), done.err


def test_a_bundle_that_unpacks_without_end_is_refused(project):
    project.write("runs.gz", gzip.compress(b" " * (1 << 24)) * 200)
    done = capped(project, "import", "runs.gz")
    assert (done.code, "over the limit of 256 MB" in done.err) == (2, True)


def test_too_many_trials_are_refused(project):
    for flags in (["run", "--repeats", 10**9], ["plan", "--repeats", 10**9]):
        done = capped(project.suite(), *flags)
        assert (done.code, "10,000,000 trials" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (
            Answer(gzip.compress(b" " * (1 << 24)) * 200, headers={"content-encoding": "gzip"}),
            "larger than 64 MB",
        ),
        (Answer("[" * 500 + "]" * 500, headers={"content-type": "application/json"}), "100 levels"),
    ],
    ids=["large", "deep"],
)
def test_a_reply_past_a_limit_fails_its_trial(project, server, answer, problem):
    server.script = lambda _: answer
    project.suite(target={"http": server.url, "body": {"q": "{{ input }}"}}, repeats=1)
    done = capped(project, "run", "--json", "-")
    assert (done.code, problem in done.out) == (1, True), done.err


def test_a_pattern_that_runs_away_gives_no_evidence_and_no_leak(project):
    runaway, words = r"^(a|aa)+$", "a" * 60 + "!"
    project.suite(
        "def answer(text):\n    return text",
        cases=[{"input": words}],
        checks=[{"not_matches": runaway}],
        repeats=1,
    )
    assert capped(project, "run", "--json", "-").counts == (0, 0, 1)
    (secrets := Secrets()).redact({"own": runaway})
    assert secrets.hide(words) == "[redacted:own]"


def test_what_is_just_within_the_limits_goes_all_the_way(project):
    deep = json.loads("[" * 98 + "]" * 98)
    project.rows(
        "rows.jsonl", [{"id": "a", "input": deep, "output": deep}, {"id": "b", "output": "a" * (20 << 20)}]
    )
    project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=["is_json"])
    assert capped(project, "run", "--json", "-", "--html", "report.html").counts == (1, 1, 0)


def test_the_manual_states_every_limit():
    page = (REPOSITORY / "docs/limits.md").read_text()
    for name, value in vars(limits).items():
        if name.startswith(("LARGEST", "MOST", "DEEPEST", "LONGEST")):
            assert (
                f" {limits.megabytes(value) if name.startswith('LARGEST') else format(int(value), ',')} "
                in page
            )


def test_patterns_in_a_path_and_huge_counts_are_limited_too(project):
    check = {"equals": 1, "at": "$[?match(@, '(a|a)+')]"}
    project.suite("def answer(text):\n    return ['a' * 40 + '!']", checks=[check], repeats=1)
    assert capped(project, "run", "--json", "-").counts == (0, 0, 1)
    done = capped(project.suite(checks=[{"matches": "(a{60000}){60000}"}]), "run")
    assert (done.code, "counts too high" in done.err) == (2, True)
