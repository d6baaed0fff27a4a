"""Every parser of ours, with a sample. Whatever it is given, it may raise only the error that it promises."""

import asyncio
import contextlib
import gzip
import json
from pathlib import Path

from nofluke.core.errors import NoflukeError
from nofluke.core.option_types import as_dollars, as_seconds
from nofluke.core.trial import Slot
from nofluke.core.values import as_number, yes_or_no
from nofluke.core.workspace import Workspace
from nofluke.features.canary.events import batches_in
from nofluke.features.promptfoo.convert import convert
from nofluke.features.scan.source_parts import parts_in
from nofluke.guards.grant_file import read_grants
from nofluke.providers import ChatCompletions, Messages, Responses
from nofluke.providers.streams import server_sent_events
from nofluke.providers.structured import objects_in
from nofluke.readers.answers import reply_of
from nofluke.readers.baseline import read_baseline
from nofluke.readers.calibration import read_calibrations
from nofluke.readers.cases import read_cases
from nofluke.readers.labels import read_labels
from nofluke.readers.names import CASE_NAMES, Names
from nofluke.readers.recordings import read_live_check
from nofluke.readers.replies import trial_from, without_reasoning
from nofluke.readers.rows import read_rows
from nofluke.store.bundle import read_bundle
from nofluke.suitefile.load import load_suite
from tests.support import REPOSITORY, chat

STORED = REPOSITORY / "tests/promises/format-1"
CALL = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": '{"amount": 4}'}}
ROW = {
    "id": 1,
    "input": "Hi",
    "version": "new",
    "latency": 1.5,
    "retrieved": [{"id": "d", "text": "t", "rank": 1}],
    "messages": [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "2", "name": "a", "input": {}}]},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "1", "content": "paid"},
    ],
}
ATTRIBUTES = {
    "gen_ai.operation.name": {"stringValue": "chat"},
    "gen_ai.usage.input_tokens": {"intValue": "3"},
    "gen_ai.output.messages": {
        "stringValue": '[{"role": "assistant", "parts": [{"type": "text", "content": "Hi"}]}]'
    },
    "openinference.span.kind": {"stringValue": "LLM"},
    "llm.input_messages.0.message.role": {"arrayValue": {"values": [{"stringValue": "user"}]}},
}
SPAN = {
    "traceId": "ab" * 16,
    "spanId": "cd" * 8,
    "name": "chat",
    "status": {"code": 1},
    "startTimeUnixNano": "1",
    "endTimeUnixNano": "2",
    "attributes": [{"key": key, "value": value} for key, value in ATTRIBUTES.items()],
}
PROMPTFOO = {
    "prompts": ["Hi {{a}}"],
    "providers": ["echo", {"id": "openai:m", "config": {"temperature": 0}, "prompts": ["*"]}],
    "defaultTest": {"assert": [{"type": "python", "value": "True", "threshold": 1}]},
    "tests": [
        {"vars": {"a": ["b"]}, "metadata": {"c": 1}, "assert": [{"type": "contains-any", "value": "b, c"}]}
    ],
}
TABLE = 'Title\nid;Question;tags;blocker;checks\n1;"a;""b""\nc";x,y;yes;contains: a\n'


def cases(path):
    return read_cases(path.name, Workspace(path.parent), None)


def answers(path):
    for row in read_rows(path, Names(CASE_NAMES, {})):
        with contextlib.suppress(ValueError):
            trial_from(reply_of(row), Slot("t", "c", 0))


def events(path):
    async def read():
        return [batch async for batch in batches_in(path, Names(CASE_NAMES, {}), follow=False)]

    return asyncio.run(read())


def bundle(path):
    path.write_bytes(gzip.compress(path.read_bytes(), 1))
    return list(read_bundle(path))


def grants(path):
    with contextlib.suppress(ValueError):
        read_grants(path)


def source(path):
    with contextlib.suppress(SyntaxError, ValueError):
        parts_in(path.read_bytes())


def replies(path):
    text = path.read_text("utf-8", "replace")
    for parse in (server_sent_events, objects_in):
        list(parse(text))
    for parse in (without_reasoning, as_seconds, as_dollars, as_number, yes_or_no):
        parse(text)
    for form in (ChatCompletions, Responses, Messages):
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            form().read(json.loads(text), {})


def converted(path):
    for name in ("nofluke.yaml", "promptfoo_bridge.py"):
        path.with_name(name).unlink(missing_ok=True)
    return convert(path)


def stored(name):
    return (STORED / name).read_text()


def one_of_each_kind(lines):
    return "".join({line[:14]: line for line in reversed(lines.splitlines(keepends=True))}.values())


# By the name of the file that each reads.
PARSERS = {
    "cases.csv": (cases, TABLE),
    "cases.yaml": (cases, "- &a {id: 1, input: [a], tags: b, checks: [{equals: 1.10}]}\n- {<<: *a, id: 2}"),
    "cases.json": (cases, '{"cases": [{"input": "a", "holdout": "no", "checks": ["is_json"]}, "b"]}'),
    "rows.jsonl": (answers, json.dumps(ROW)),
    "traces.jsonl": (answers, json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]})),
    "events.jsonl": (events, json.dumps(ROW)),
    "suite.yaml": (lambda path: load_suite(path, "leaky"), stored("suite.yaml")),
    "baseline.json": (read_baseline, stored("baseline.json")),
    "judge-calibration.json": (lambda path: read_calibrations(path.parent), stored("judge-calibration.json")),
    "judge-labels.jsonl": (
        lambda path: read_labels(path.parent).verdicts(),
        one_of_each_kind(stored("judge-labels.jsonl")),
    ),
    "live-check.json": (lambda path: read_live_check(path.parent), stored("recordings/live-check.json")),
    "grant.json": (grants, stored("grants/desk.json")),
    "runs.gz": (
        bundle,
        "".join(gzip.decompress((STORED / "runs.jsonl.gz").read_bytes()).decode().splitlines(True)[:7]),
    ),
    "app.py": (source, stored("bot.py")),
    "reply.txt": (replies, json.dumps(chat("<think>a</think>{}", tool_calls=[CALL]))),
    "promptfooconfig.yaml": (converted, json.dumps(PROMPTFOO)),
}


def parse(name, content, folder):
    path = Path(folder, name)
    path.write_bytes(content)
    with contextlib.suppress(NoflukeError):
        PARSERS[name][0](path)
