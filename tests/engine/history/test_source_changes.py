"""What changed since the last run: the files by name, and each prompt's difference."""

from pathlib import Path

import pytest

from tests.git_project import git
from tests.support import ECHO, chat

BOT = """
import pathlib
import helper

SYSTEM_PROMPT = "Answer in two lines."
LIMIT = "not a prompt"

def answer(text):
    pathlib.Path("tone.txt").read_text("utf-8")
    pathlib.Path("customers.csv").read_text()
    return "good"
"""


def prompt_changes(run):
    return {change["prompt"]: change["lines"] for change in run.report["prompt_changes"]}


def test_a_python_targets_files_and_prompts(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "tok-0123456789abcdef")
    for name, text in {"helper.py": "", "tone.txt": "请用中文简短回答。", "customers.csv": "Ada"}.items():
        project.write(name, text)
    project.suite(BOT, repeats=1).run()
    project.write("bot.py", BOT.replace("two", "three").replace("not a", "still no"))
    project.write("tone.txt", "请用德文简短回答。\ntok-0123456789abcdef")
    project.write("customers.csv", "Grace")

    run = project.run("--markdown", "r.md")
    assert run.report["changes"][0].endswith(": the code (bot.py), customers.csv, tone.txt.")
    changes = prompt_changes(run)
    assert changes.keys() == {"bot.py:SYSTEM_PROMPT", "tone.txt"}
    assert changes["bot.py:SYSTEM_PROMPT"] == ["~ Answer in [-two-]{+three+} lines."]
    assert changes["tone.txt"][0] == "~ 请用[-中-]{+德+}文简短回答。"
    assert "What changed in tone.txt" in run.err
    assert "What changed in tone.txt" in Path("r.md").read_text()
    for hidden in (b"tok-0123456789abcdef", b"Grace", b"not a prompt"):
        assert hidden not in project.stored_bytes()
    assert prompt_changes(project.cli("report", "--json", "-")) == changes
    assert prompt_changes(project.run()) == {}


def test_a_models_prompts(project, server):
    server.script = lambda _: chat("good")

    def run_with(system, prompt):
        project.write("prompts/system.md", system)
        target = {**server.model(), "system": {"file": "prompts/system.md"}, "prompt": prompt}
        return project.suite(target=target, repeats=1).run()

    run_with("Be kind.\nBe brief.", "Ticket: {{ input }}")
    run = run_with("Be kind.", "Frage: {{ input }}")
    assert run.report["changes"][0].endswith(": the prompt (prompt, prompts/system.md).")
    assert prompt_changes(run) == {
        "prompts/system.md": ["- Be brief."],
        "prompt": ["~ [-Ticket-]{+Frage+}: {{ input }}"],
    }


def test_markdown_names_the_commit(project):
    project.suite(repeats=1)
    git(project.folder, "init")
    git(project.folder, "add", ".")
    git(project.folder, "commit", "-m", "First")
    project.write("bot.py", "def answer(text):\n    return text")
    run = project.run("--markdown", "r.md")
    assert f"Commit {run.report['origin']['commit']}, with uncommitted edits" in Path("r.md").read_text()


@pytest.mark.parametrize("written", ['"Be WORD.".strip()', 'dedent("Be WORD.")', 'f"Be WORD. {dedent}"'])
def test_a_prompt_in_code_may_be_an_expression(project, written):
    for word in ("kind", "brief"):
        code = f"from textwrap import dedent\nPROMPT = {written.replace('WORD', word)}\n{ECHO}"
        run = project.suite(code, repeats=1).run()
    assert prompt_changes(run)["bot.py:PROMPT"][0].startswith("~ Be [-kind-]{+brief+}.")


def test_keys_and_held_back_text_are_not_kept(project):
    code = """
    def answer(text):
        for name in ("openai_key.txt", "prompt.txt", "contract.txt"):
            open(name).read()
    """
    cases = [{"id": "a", "input": "Hello"}, {"id": "b", "input": "What does Smith owe?", "holdout": True}]
    project.write("openai_key.txt", "the key is hunter2")
    project.write("contract.txt", "Smith owes 500 euros")
    for prompt in ("Be kind.", "Be kind.\nQ: What does Smith owe?\nUse sk-proj-a1b2c3d4e5f6a7b8c9d0"):
        project.write("prompt.txt", prompt)
        run = project.suite(code, cases=cases, repeats=1).run("--holdout")
    assert prompt_changes(run) == {"prompt.txt": ["+ Q: [a held-back input]", "+ Use [hidden]"]}
    for hidden in (b"hunter2", b"500 euros", b"sk-proj"):
        assert hidden not in project.stored_bytes()
