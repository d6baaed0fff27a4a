"""Agents that OpenTelemetry's OpenAI instrumentation traces. As a program, it writes spans and logs."""

import sys

import exporting
import openai
import small_agents
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

tracer = exporting.tracer_provider(SimpleSpanProcessor(exporting.SpansToFile())).get_tracer("shop")
OpenAIInstrumentor().instrument(logger_provider=exporting.logger_provider())
gpt = openai.OpenAI(base_url=f"{small_agents.URL}/v1", api_key="none")


def chat(question, *, stream=False):
    with tracer.start_as_current_span("POST /chat"):
        return small_agents.chat_loop(gpt, question, lambda order: "paid", stream=stream)


if __name__ == "__main__":
    chat(sys.argv[1])
    chat(sys.argv[1], stream=True)
