"""Lowering a grant takes no evidence, so it must allow nothing that the last grant did not."""

import json

import pytest


@pytest.fixture
def lower(project):
    """Lowers a grant of `recommend` to `observe`, after the agent's code has changed."""
    project.suite(name="desk").run()
    for level in ("observe", "recommend"):
        assert project.cli("grant", level, "--by", "Ada", "--tool", "a,b", "--budget", 5).code == 0
    project.write("bot.py", "def answer(text):\n    return text")
    return lambda *flags: project.cli("grant", "observe", "--by", "Bo", *flags)


def test_a_lowered_grant_keeps_its_id_and_expiry(project, lower):
    assert lower("--tool", "a").code == 0
    *_, before, after = json.loads((project.folder / "grants/desk.json").read_text())["log"]
    assert after == {**before, "level": "observe", "tools": ["a"], "approver": "Bo", "made": after["made"]}


def test_more_of_anything_takes_evidence(lower):
    for flags in (("--tool", "c"), ("--budget", 6), ("--expires", "60d")):
        assert "tested another version" in lower(*flags).err
