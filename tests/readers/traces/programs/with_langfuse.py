"""Agents that Langfuse traces. As a program, it writes their spans."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import exporting
import small_agents
from langfuse import Langfuse, observe
from langfuse.api import ObservationV2
from langfuse.openai import OpenAI

langfuse = Langfuse(
    public_key="none",
    secret_key="none",
    base_url=f"{small_agents.URL}/langfuse",
    tracer_provider=exporting.tracer_provider(),
    span_exporter=exporting.SpansToFile(),
)
gpt = OpenAI(base_url=f"{small_agents.URL}/v1", api_key="none")


@observe(as_type="retriever")
def search(query):
    return [small_agents.POLICY]


@observe(as_type="tool")
def refund(order):
    search(order)
    return "paid"


@observe
def chat(question):
    return small_agents.chat_loop(gpt, question, refund)


@observe
def streamed(question):
    return small_agents.chat_loop(gpt, question, refund, stream=True)


@observe
def responses(question):
    return small_agents.responses_loop(gpt, question, refund)


def on_langchain(question):
    from langfuse.langchain import CallbackHandler

    return small_agents.langchain_agent(question, [CallbackHandler()])


def write_observations(path):
    """Writes the spans again as the observations that Langfuse's API makes of them, in its SDK's own type."""
    with path.open("w", encoding="utf-8") as file:
        for span in exporting.EXPORTED:
            own = {
                name.removeprefix("langfuse.observation."): value for name, value in span.attributes.items()
            }
            observation = ObservationV2(
                id=f"{span.context.span_id:016x}",
                trace_id=f"{span.context.trace_id:032x}",
                parent_observation_id=f"{span.parent.span_id:016x}" if span.parent else None,
                project_id="shop",
                type=own["type"].upper(),
                name=span.name,
                start_time=datetime.fromtimestamp(span.start_time / 1e9, UTC),
                end_time=datetime.fromtimestamp(span.end_time / 1e9, UTC),
                input=own.get("input"),
                output=own.get("output"),
                model=own.get("model.name"),
                usage_details={"input": 1000, "output": 100, "total": 1100} if "usage_details" in own else {},
            )
            print(observation.json(), file=file)


if __name__ == "__main__":
    for agent in (chat, streamed, responses, on_langchain):
        agent(sys.argv[1])
    langfuse.flush()
    write_observations(Path("observations.jsonl"))
