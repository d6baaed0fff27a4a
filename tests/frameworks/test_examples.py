"""The apps in examples/frameworks, as they are, on the real libraries."""

import ast
import json
import shutil
import urllib.request

import pytest

from nofluke.store.codec.trials import trial_of
from tests.frameworks.support import calls_of
from tests.simulated_model import (
    EMBEDDING_TOKENS,
    GPT_4O_MINI_CALL,
    Says,
    calling_then_saying,
    simulated_model,
)
from tests.support import REPOSITORY, execute_on
from tests.survivors import survivors_of

EXAMPLES = REPOSITORY / "examples/frameworks"
RAG_APPS = ["langchain-rag", "llamaindex-rag"]
AGENTS = ["langgraph-agent", "openai-agents", "pydantic-ai"]
ONE_EMBEDDING = EMBEDDING_TOKENS * 0.02e-6


def stored_trials(project, name):
    rows = execute_on(f"sqlite:///{project.folder / name}/.nofluke/store.db", "SELECT * FROM trials")
    return [trial_of(row._mapping) for row in rows]


def trials_of_example(project, name):
    shutil.copytree(EXAMPLES, project.folder, dirs_exist_ok=True)
    finished = project.run_apart(name)
    assert (finished.code, finished.counts) == (0, (5, 0, 0)), finished.err
    assert "adapter" not in finished.err
    trials = stored_trials(project, name)
    assert len(trials) == 5
    return trials


@pytest.mark.slow
@pytest.mark.parametrize("name", RAG_APPS)
def test_a_rag_app_gives_its_text_documents_and_cost(project, model, name):
    model.script = simulated_model(lambda request: Says("You can return it within 30 days."))
    for trial in trials_of_example(project, name):
        assert trial.output == "You can return it within 30 days."
        (document,) = trial.retrieved
        assert document.text.strip() == "You can return an item within 30 days of delivery."
        assert document.metadata["source"] == "returns.md"
        assert trial.tool_calls == []
        assert trial.cost == pytest.approx(GPT_4O_MINI_CALL + ONE_EMBEDDING)
    assert survivors_of(project, "--suite", name) == set()


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_gives_its_text_calls_and_cost(project, model, name):
    model.script = calling_then_saying("look_up_order", {"order": "C42"}, "It has shipped.")
    for trial in trials_of_example(project, name):
        assert trial.output == "It has shipped."
        assert calls_of(trial) == [("look_up_order", {"order": "C42"}, "Order C42 has shipped.")]
        assert (trial.input_tokens, trial.output_tokens, trial.model) == (2000, 200, "gpt-4o-mini")
        assert trial.cost == pytest.approx(2 * GPT_4O_MINI_CALL)
    assert survivors_of(project, "--suite", name) == set()


@pytest.mark.slow
@pytest.mark.live
def test_a_rag_app_on_the_real_local_model(project, model, model_url):
    replies = []

    def ask_the_real_model(request):
        """Passes the app's request on, with a short and repeatable answer. Only embeddings are simulated."""
        body = json.dumps({**request.body, "temperature": 0, "max_tokens": 24}).encode()
        headers = {"content-type": "application/json"}
        onward = urllib.request.Request(f"{model_url}/chat/completions", body, headers)
        with urllib.request.urlopen(onward, timeout=300) as response:
            replies.append(json.load(response))
        return replies[-1]

    model.script = simulated_model(ask_the_real_model)
    shutil.copytree(EXAMPLES, project.folder, dirs_exist_ok=True)
    project.write(
        "langchain-rag/nofluke.yaml",
        """
        target: {python: target.py:answer, price: {input: 1, output: 10}}
        cases: [{input: "Within how many days can I return an item?"}]
        checks: [{retrieved: returns.md}]
        repeats: 1
        timeout: 5m
        """,
    )
    assert project.run_apart("langchain-rag").counts == (1, 0, 0)

    (trial,), (reply,) = stored_trials(project, "langchain-rag"), replies
    usage = reply["usage"]
    assert trial.output.strip() == reply["choices"][0]["message"]["content"].strip() != ""
    assert (trial.model, trial.output_tokens) == (reply["model"], usage["completion_tokens"])
    cost_of_answer = (usage["prompt_tokens"] + 10 * usage["completion_tokens"]) / 1e6
    assert trial.cost == pytest.approx(cost_of_answer + ONE_EMBEDDING)


@pytest.mark.parametrize("name", RAG_APPS + AGENTS)
def test_the_app_is_unmodified_and_its_target_is_one_line(name):
    app, target = ((EXAMPLES / name / file).read_text() for file in ("app.py", "target.py"))
    assert "nofluke" not in app + target
    (statement,) = ast.parse(target).body[-1].body
    assert statement.lineno == statement.end_lineno
