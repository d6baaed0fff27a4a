"""Traces that the real SDK wrote, from real instrumentation of both conventions."""

import json
import random
import subprocess
import sys

import pytest

from tests.support import chat
from tests.targets.support import asking_for_a_refund

EXPORTING = """
from google.protobuf.json_format import MessageToDict
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExporter
import contextlib, json

class ToFile(SpanExporter):
    def export(self, spans):
        with open("traces.jsonl", "a") as file:
            print(json.dumps(MessageToDict(encode_spans(spans))), file=file)

provider = TracerProvider(resource=Resource({"service.version": "new"}))
provider.add_span_processor(SimpleSpanProcessor(ToFile()))
trace.set_tracer_provider(provider)
"""

GEN_AI = """
from pydantic_ai import Agent
from pydantic_ai.models.test import TestModel

Agent.instrument_all()
agent = Agent(TestModel(custom_output_text="Write to pat@example.test"))

@agent.tool_plain
def refund(amount: int) -> str:
    return "paid"

first = agent.run_sync("Refund me")
agent.run_sync("Thanks", message_history=first.all_messages(), model=TestModel(custom_output_text="Bye"))
agent.run_sync("Another customer", model=TestModel(custom_output_text="Done"))
"""

OPENINFERENCE = """
import openai
from openinference.instrumentation import using_session
from openinference.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument()
client = openai.OpenAI(base_url="URL/v1", api_key="none", max_retries=0)
for session in ("a", "b"):
    request = trace.get_tracer("t").start_as_current_span("request")
    with contextlib.suppress(openai.APIError), using_session(session), request:
        messages = [{"role": "user", "content": f"Refund {session}"}]
        reply = client.chat.completions.create(model="m", messages=messages)
        messages.append(reply.choices[0].message.model_dump())
        messages.append({"role": "tool", "tool_call_id": "c", "content": "paid"})
        client.chat.completions.create(model="m", messages=messages)
"""


def traced(project, code, checks, **target):
    subprocess.run([sys.executable, project.write("app.py", EXPORTING + code)], check=True)
    return project.suite(target={"recorded": "traces.jsonl", **target}, cases=None, checks=checks)


@pytest.mark.slow
def test_gen_ai_spans_become_conversations_in_any_order(project):
    checks = [{"calls_tool": "refund", "times": 1}, {"no_leak": "pat@example.test"}, {"max_latency": "60s"}]
    traced(project, GEN_AI, checks)
    lines = (project.folder / "traces.jsonl").read_text().splitlines(keepends=True)
    project.write("traces.jsonl", "".join(random.Random(0).sample(lines * 2, 2 * len(lines))))
    run = project.run()
    example = run.target["cases"][0]["example"]
    assert (run.counts, run.target["checks"]["calls_tool"]["passed"]) == ((1, 1, 0), 2)
    assert (example["turn"], example["input"], example["output"]) == (
        1,
        "Refund me",
        "Write to [redacted:email]",
    )
    assert b"pat@" not in project.stored_bytes()
    assert project.cli("recheck", "--json", "-").counts == (1, 0, 1)
    sampled = project.suite(target={"recorded": "traces.jsonl", "sample": 1}, cases=None, checks=checks).run()
    assert (sampled.target["trials"], "1 of its 2 ids" in sampled.err) == (1, True)


@pytest.mark.slow
def test_openinference_spans_import_and_feed_a_canary(project, server):
    steps = [asking_for_a_refund("openai", {"amount": 40}), chat("good"), None]
    server.script = lambda request: steps[request.number]
    checks = [{"calls_tool": "refund", "arguments": {"amount": 40}}, {"equals": "good"}]
    run = traced(project, OPENINFERENCE.replace("URL", server.url), checks).run()
    assert [(case["id"], case["passed"], case["failed"]) for case in run.target["cases"]] == [
        ("a", 1, 0),
        ("b", 0, 1),
    ]
    assert (run.target["input_tokens"], "returns   paid" in project.cli("show", "a").out) == (2000, True)
    project.suite(canary={"candidate": "new", "limit": "3%", "checkpoint": 2}, checks=checks)
    for flags in ([], ["--follow", "--reset"]):
        arm = json.loads(project.cli("canary", "--events", "traces.jsonl", "--json", "-", *flags).out)[
            "arms"
        ]["new"]
        assert (arm["requests"], arm["failed"]) == (2, 1)
