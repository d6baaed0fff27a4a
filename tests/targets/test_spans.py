import pytest

from tests.targets.support import asking_for_a_refund

PYDANTIC_AI = """
from pydantic_ai import Agent

Agent.instrument_all()
agent = Agent("test")

@agent.tool_plain
def refund(amount: int) -> str:
    return "paid"

async def answer(text):
    return (await agent.run(text)).output
"""


OPENINFERENCE = """
import openai
from openinference.instrumentation import OITracer, TraceConfig
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider

provider = TracerProvider()
OpenAIInstrumentor().instrument(tracer_provider=provider)
client = openai.OpenAI(base_url="URL/v1", api_key="none")

def answer(text):
    documents = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.id": text}
    provider.get_tracer("bot").start_span("search", attributes=documents).end()
    client.chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
    return "good"
"""


@pytest.mark.slow
def test_a_pydantic_ai_agent_is_tested_through_its_spans(project):
    checks = [{"calls_tool": "refund", "arguments": {"amount": 0}, "times": 1}, {"max_tokens": 1000}]
    run = project.suite(PYDANTIC_AI, checks=checks, repeats=16).run_apart()
    assert (run.counts, run.target["models"]) == ((16, 0, 0), ["test"])


@pytest.mark.slow
def test_openinference_spans_give_calls_and_documents(project, server):
    server.script = lambda request: asking_for_a_refund("openai", {"amount": request.prompt})
    checks = [
        {"calls_tool": "refund", "arguments": {"amount": "{{ input }}"}, "times": 1},
        {"retrieved": "{{ input }}"},
    ]
    cases = [{"input": name} for name in "xyz"]
    run = project.suite(OPENINFERENCE.replace("URL", server.url), cases=cases, checks=checks).run_apart()
    assert run.counts == (15, 0, 0)
