"""Small files of the kinds that users bring, for `parsers.py` to damage."""

import json

_QUESTION = {"role": "user", "content": "Größe? 尺寸"}
_CALL = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": '{"order": 7}'}}
_ASKING = {"role": "assistant", "content": None, "tool_calls": [_CALL]}
_START, _END = "2026-03-01T12:00:00Z", "2026-03-01T12:00:02.5Z"

LANGFUSE_TABLE = '''\
id,input,output,tags,metadata,sessionId,bookmarked,accuracy
"""t1""","""Größe?""","""M""","[""a""]","{""topic"": ""x""}","""""",false,[1]
"""t2""","""Wann?""","""Heute""",[],{},"""""",false,[0]
'''
_OBSERVATION = {"traceId": "t", "parentObservationId": "root", "startTime": _START, "endTime": _END}
LANGFUSE_OBSERVATIONS = [
    {
        **_OBSERVATION,
        "id": "root",
        "type": "SPAN",
        "parentObservationId": None,
        "input": "Größe?",
        "output": "M",
    },
    {
        **_OBSERVATION,
        "id": "a",
        "type": "GENERATION",
        "model": "m",
        "input": [_QUESTION],
        "output": _ASKING,
        "usageDetails": {"input": 10, "output": 2},
    },
    {**_OBSERVATION, "id": "b", "type": "TOOL", "name": "refund", "input": {"order": 7}, "output": "paid"},
]
_RUN = {"trace_id": "r", "parent_run_id": "r", "start_time": _START, "end_time": _END, "error": None}
LANGSMITH_RUNS = [
    {
        **_RUN,
        "id": "r",
        "parent_run_id": None,
        "run_type": "chain",
        "inputs": {"input": "Größe?"},
        "outputs": {"output": "M"},
    },
    {
        **_RUN,
        "id": "a",
        "run_type": "llm",
        "inputs": {"messages": [_QUESTION]},
        "outputs": {
            "choices": [{"message": _ASKING}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 2},
        },
        "extra": {"metadata": {"ls_model_name": "m"}},
    },
    {
        **_RUN,
        "id": "b",
        "run_type": "retriever",
        "inputs": {},
        "outputs": {"documents": [{"page_content": "d"}]},
    },
]
LANGSMITH_EXAMPLE = {"inputs": {"question": "Größe?"}, "outputs": {"answer": "M"}, "metadata": {"topic": "x"}}
INSPECT_LOG = {
    "version": 2,
    "status": "success",
    "eval": {"task": "t", "model": "m", "config": {"epochs": 1}},
    "samples": [
        {
            "id": 1,
            "epoch": 1,
            "input": [_QUESTION],
            "target": "M",
            "messages": [
                _QUESTION,
                {
                    "role": "assistant",
                    "content": "",
                    "tool_calls": [{"id": "c", "function": "f", "arguments": {}}],
                },
                {"role": "tool", "tool_call_id": "c", "content": "paid"},
                {"role": "assistant", "content": [{"type": "text", "text": "M"}]},
            ],
            "output": {
                "choices": [{"message": {"role": "assistant", "content": "M"}, "stop_reason": "stop"}]
            },
            "scores": {"match": {"value": "C"}},
            "model_usage": {"m": {"input_tokens": 10, "output_tokens": 2}},
            "metadata": {"topic": "x"},
            "total_time": 1.5,
        }
    ],
}
_VERCEL_ATTRIBUTES = {
    "ai.operationId": {"stringValue": "ai.generateText.doGenerate"},
    "ai.model.id": {"stringValue": "m"},
    "ai.prompt.messages": {"stringValue": json.dumps([_QUESTION])},
    "ai.response.text": {"stringValue": "M"},
    "ai.response.toolCalls": {"stringValue": '[{"toolCallId": "c", "toolName": "refund", "input": "{}"}]'},
    "ai.usage.promptTokens": {"intValue": "10"},
}
_VERCEL_SPAN = {
    "traceId": "ab" * 16,
    "spanId": "cd" * 8,
    "name": "ai.generateText.doGenerate",
    "startTimeUnixNano": "1000000000",
    "endTimeUnixNano": "2000000000",
    "attributes": [{"key": key, "value": value} for key, value in _VERCEL_ATTRIBUTES.items()],
}
VERCEL_TRACE = {"resourceSpans": [{"scopeSpans": [{"spans": [_VERCEL_SPAN]}]}]}

PROMPTFOO_TABLE = """\
a,__expected,__expected2,__metadata:topic[],__threshold
Größe,contains: M,not-icontains: sorry,"x,y",
Wann,regex: ^a+$,is-json,z,
"""
SAVED_STEPS = """\
# Ours.
format: 1
goals:
  - goal: Ask for Größe
    target: page
    steps:
      - open: /chat
      - {fill: Question, with: "Größe 42?"}
      - click: Send  # twice would pay twice
"""
MATRIX = """\
targets:
  bot:
    system: Be brief.
    matrix:
      model: [openai:gpt-4o-mini, "ollama:qwen3:8b"]
      params: [{temperature: 0}, {temperature: 0.7, stop: [Größe]}]
      prompt: [{file: prompts/a.md}, "Say {{ input }}"]
"""
CHATS = [
    {"id": "1", "messages": [_QUESTION, {"role": "assistant", "content": "M"}]},
    {"id": "2", "messages": [{"role": "user", "content": [{"type": "text", "text": "Mail jo@example.com"}]}]},
]
CHAT_TABLE = """\
conversation_id,timestamp,role,content
1,2026-03-01 12:00:00,user,Welche Größe passt mir?
1,2026-03-01 12:00:05,assistant,M
1,2026-03-01 12:00:09,user,"Danke, und die Farbe?"
2,2026-03-01 13:00:00,user,Where is my order?
2,2026-03-01 13:00:04,assistant,On its way
"""
CHAT_TRANSCRIPT = """\
[12:00:01] User: Welche Größe passt mir?
Ich bin groß.
[12:00:02] Agent: L
---
User: Where is my order?
Assistant: On its way.
"""
HTML_DOCUMENT = """\
<html><head><title>Help</title><style>p {}</style></head><body><h1>Rückgabe &amp; Größe</h1>
<p>You can return any item within 30 days of delivery, and we pay the postage for every return.</p>
<table><tr><td>Size</td><td>M</td></tr></table><ul><li>Keep it<br>and the box.</li></ul></body></html>
"""
SUGGESTED_ROWS = [{"input": text, "suggested_by": "m"} for text in ("Größe?", "Wann?", "Wo?")]
SUGGESTED_YAML = """\
# Drafted.
- input: Größe?
  suggested_by: m  # by a model
- {input: "Wann?", suggested_by: m}
- input: |-
    Wo?
  suggested_by: m
"""
SUGGESTED_TABLE = 'input,suggested_by\n"Größe, bitte?",m\nWann?,m\nWo?,m\n'
RUBRIC = """\
name: Größe  # ours
checks:
  - rubric:
      kind: >-
        Is kind
gates: [{pass_rate: 90%}]
"""
