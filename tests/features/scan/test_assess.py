import os
import shutil
from pathlib import Path

import pytest

from tests.support import REPOSITORY

APP = """
import openai, requests
from langchain_core.tools import tool

SYSTEM_PROMPT = "You answer questions about our shop."
open("ran", "w")

def answer(text):
    store.similarity_search(text)
    return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[])

@tool
def refund(order):
    requests.post("/refund")
"""


def assessed(project, folder="."):
    report = project.cli("assess", folder, "--json", "-").report
    return report, {(found["kind"], found["file"], found["line"]): found for found in report["observed"]}


def test_assess_finds_the_parts_and_runs_nothing(project):
    project.write("app.py", APP)
    project.suite(target={"python": "app.py:answer"}, checks=[{"rubric": "Is polite"}])
    before = sorted(project.folder.rglob("*"))
    report, observed = assessed(project)
    in_the_code = {(kind, line) for kind, file, line in observed if file == "app.py"}
    assert in_the_code == {
        ("prompt", 4),
        ("retrieval", 8),
        ("model call", 9),
        ("unpinned model", 9),
        ("tool", 12),
    }
    assert {kind for kind, file, _ in observed if file == "nofluke.yaml"} == {
        "missing owner",
        "missing blocker",
        "missing holdout",
        "uncalibrated judge",
    }
    assert "requests.post" in observed["tool", "app.py", 12]["text"]
    assert (sorted(project.folder.rglob("*")), report["smallest_run"][-1]) == (
        before,
        "nofluke run nofluke.yaml --repeats auto",
    )


def test_assess_counts_only_a_run_of_todays_code_as_evidence(project):
    def evidence():
        return {
            found["evidence"]
            for (kind, _, _), found in assessed(project)[1].items()
            if kind in ("tool", "retrieval")
        }

    shutil.copytree(
        REPOSITORY / "examples/support-desk",
        project.folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns(".*"),
    )
    run, before = project.run("--repeats", 1).report["run"], project.stored_bytes()
    assert (evidence(), project.stored_bytes()) == ({run}, before)
    project.write("simulated_model.py", "")
    assert evidence() == {None}


@pytest.mark.parametrize(
    ("package", "expected"),
    [("pydantic_ai/models", True), ("huggingface_hub/inference", True), ("anthropic/lib/streaming", False)],
)
@pytest.mark.slow
def test_assess_on_installed_packages(project, package, expected):
    """The last one only shows calls in docstrings."""
    folder = Path(pytest.__file__).parent.parent / package
    calls = [found for (kind, _, _), found in assessed(project, folder)[1].items() if kind == "model call"]
    assert any("chat.completions.create" in found["text"] for found in calls) if expected else not calls
    for found in calls:
        name = found["text"].partition(";")[0].rpartition(".")[2]
        assert name in "".join((folder / found["file"]).read_text().splitlines()[found["line"] - 1 :][:3])


def test_assess_sees_an_edited_prompt_declared_tools_and_marked_tests(project):
    prompt = project.write("prompts/system.md", "Be brief.")
    project.write("app.py", 'T = [{"function": {"name": "refund"}}]\ndef refund():\n    requests.post("/")')
    project.write("test_it.py", "@pytest.mark.nofluke\ndef test_it():\n    pass")
    run = project.suite(target={"python": "bot.py:answer", "sources": ["prompts"]}).run().report["run"]
    assert assessed(project)[1]["prompt", "prompts/system.md", 1]["evidence"] == run
    os.utime(prompt, (2**32, 2**32))
    observed = assessed(project)[1]
    assert observed["prompt", "prompts/system.md", 1]["evidence"] is None
    assert "system.md has changed" in observed["run", "nofluke.yaml", None]["text"]
    assert {("tool", "app.py", 2), ("marked test", "test_it.py", 2)} <= observed.keys()
