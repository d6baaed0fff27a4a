"""Agents that LangSmith traces. As a program, it writes their spans, and their runs as its API gives them."""

import json
import shutil
import sys
from pathlib import Path
from unittest import mock

import anthropic
import exporting
import openai
import small_agents
from langsmith import Client, traceable, wrappers
from langsmith._internal._serde import dumps_json
from langsmith.run_trees import get_cached_client
from langsmith.schemas import Run
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

tracer = exporting.tracer_provider(SimpleSpanProcessor(exporting.SpansToFile())).get_tracer("shop")
gpt = wrappers.wrap_openai(openai.OpenAI(base_url=f"{small_agents.URL}/v1", api_key="none"))
claude = wrappers.wrap_anthropic(anthropic.Anthropic(base_url=small_agents.URL, api_key="none"))


@traceable(run_type="retriever")
def search(query):
    return [small_agents.POLICY]


@traceable(run_type="tool")
def refund(order):
    search(order)
    return "paid"


@traceable
def chat(question):
    return small_agents.chat_loop(gpt, question, refund)


@traceable
def streamed(question):
    return small_agents.chat_loop(gpt, question, refund, stream=True)


@traceable
def responses(question):
    return small_agents.responses_loop(gpt, question, refund)


@traceable
def _messages(question):
    return small_agents.messages_loop(claude, question, refund)


def messages(question):
    # The root is a web server's. Anthropic's SDK also writes a span of its own for each call.
    with tracer.start_as_current_span("POST /chat"):
        return _messages(question)


def on_langchain(question):
    return small_agents.langchain_agent(question)


def write_runs(agents, question):
    """Writes each run as the client sends it, and as `list_runs` would give it back."""
    sent = {}

    def keep(client, run_id=None, **fields):
        run = json.loads(
            dumps_json({name: value for name, value in fields.items() if name in Run.model_fields})
        )
        filled = {name: value for name, value in run.items() if value and name != "child_runs"}
        sent.setdefault(str(run_id or fields["id"]), {}).update(filled)

    with mock.patch.object(Client, "create_run", keep), mock.patch.object(Client, "update_run", keep):
        for agent in agents:
            agent(question)
    with Path("runs.jsonl").open("w", encoding="utf-8") as file:
        for run in sent.values():
            print(Run(**run).model_dump_json(), file=file)


if __name__ == "__main__":
    AGENTS = (chat, streamed, responses, messages, on_langchain)
    for agent in AGENTS:
        agent(sys.argv[1])
    get_cached_client().flush()
    shutil.copy("traces.jsonl", "spans.jsonl")
    write_runs(AGENTS, sys.argv[1])
