"""examples/plugin is a package of its own, written as a third party would write it."""

import ast
import json
import os
import shutil
import tomllib

import pytest

from tests.judging import judging
from tests.promises.test_public_names import PUBLIC_MODULES
from tests.support import REPOSITORY, finish
from tests.survivors import survivors_of

PLUGIN = REPOSITORY / "examples/plugin"


def test_it_imports_only_public_names():
    public = {f"{module.__name__}.{name}" for module in PUBLIC_MODULES for name in module.__all__}
    imported = set()
    for path in PLUGIN.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                imported.update(f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
    ours = {name for name in imported if name.startswith("nofluke.")}
    assert ours
    assert ours <= public


@pytest.mark.slow
def test_it_passes_mypy_strict(mypy_strict, monkeypatch):
    monkeypatch.setenv("MYPYPATH", str(PLUGIN))
    mypy_strict(PLUGIN / "faq_kit")


@pytest.fixture
def installed(project, server, monkeypatch):
    """Lays the package out as pip would, with the entry points that its pyproject.toml declares."""
    groups = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = []
    for group, entries in groups.items():
        lines += [f"[{group}]", *(f"{name} = {module}" for name, module in entries.items())]
    project.write("site/faq_kit-1.0.dist-info/entry_points.txt", "\n".join(lines))
    project.write(
        "site/faq_kit-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: faq-kit\nVersion: 1.0\n"
    )
    shutil.copytree(PLUGIN / "faq_kit", project.folder / "site/faq_kit")
    shutil.copy(PLUGIN / "faq.json", project.folder)
    shutil.copy(PLUGIN / "suite.yaml", project.folder / "nofluke.yaml")
    monkeypatch.setenv("PYTHONPATH", "site", prepend=os.pathsep)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    server.script = judging(lambda output, criterion: True)


def statuses(run):
    return {gate["kind"]: gate["status"] for gate in run.report["gates"]}


@pytest.mark.slow
def test_its_suite_ships(project, server, installed):
    run = project.run_apart()
    assert (run.code, run.counts) == (0, (40, 0, 0)), run.err
    assert statuses(run)["in_time"] == "pass"
    assert "Judge the tone alone" in server.requests[0].prompt
    assert survivors_of(project) == {"unfilled_template"}


@pytest.mark.slow
def test_each_of_its_kinds_can_hold_a_release(project, server, installed):
    project.write("faq.json", json.dumps({"Where is my order?": "No idea. Wait. Go away."}))
    server.script = judging(lambda output, criterion: False)
    run = project.run_apart()
    assert (run.code, statuses(run)["in_time"]) == (1, "fail"), run.err
    assert {name: counts["passed"] for name, counts in run.target["checks"].items()} == {
        "contains": 0,
        "max_sentences": 0,
        "tone": 0,
        "tone.fits": 0,
    }
    assert "no question is near enough" in run.err


@pytest.mark.slow
def test_its_variation_is_run(project, installed):
    signature = "Sent from a phone whose signature is far longer than the question"
    keys = {"target": {"faq": "faq.json"}, "checks": [{"max_sentences": 2}], "repeats": 10}
    project.suite(cases=[{"input": "Where is my order"}], variations=[{"signed": signature}], **keys)
    run = project.run_apart()
    signed = run.target["variations"]["signed"]
    assert (run.counts, signed["sensitive"], signed["passed"]) == ((10, 0, 0), True, 0), run.err


@pytest.mark.slow
def test_its_mutant_survives_until_the_advised_check_is_added(project, installed):
    def is_caught(*checks):
        project.suite(target={"faq": "faq.json"}, cases=[{"input": "Where is my order"}], checks=checks)
        project.run_apart()
        mutants = finish(project.spawn("mutate", "--json", "-")).report["mutants"]
        return next(mutant["caught"] for mutant in mutants if mutant["name"] == "unfilled_template")

    assert not is_caught({"max_sentences": 2})
    assert is_caught({"max_sentences": 2}, {"not_contains": "customer_name"})
