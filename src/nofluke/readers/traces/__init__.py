"""Reads traces: what instrumentations record of a request.

Every format first becomes plain spans (`raw_span.py`): OTLP by `otlp.py`, and the exports of LangSmith and
Langfuse by `exports/`. `conventions/` knows where each instrumentation puts things in a span, and `spans.py`
makes a trial of them. A trace that cannot be read in full must never pass for one with no tool call.

Read `rows.py` first. It makes a recorded row of each request or conversation in a file.
"""
