"""Every parser of ours, with a sample. Whatever it is given, it may raise only the error that it promises."""

import asyncio
import contextlib
import gzip
import hashlib
import json
from pathlib import Path

from nofluke.core.errors import NoflukeError
from nofluke.core.matrix import expand_matrices
from nofluke.core.option_types import as_dollars, as_seconds
from nofluke.core.places import plain
from nofluke.core.secrets import Secrets
from nofluke.core.suite_sections import CaseFile
from nofluke.core.trial import Slot
from nofluke.core.values import as_number, yes_or_no
from nofluke.core.workspace import Workspace
from nofluke.features.canary.events import batches_in
from nofluke.features.cases.acceptance.edits import Edit
from nofluke.features.cases.acceptance.marked_file import read_case_file
from nofluke.features.drafting.documents.formats import document_text
from nofluke.features.drafting.documents.sections import Document, chosen_sections
from nofluke.features.drafting.logs.sample import sample_logs
from nofluke.features.drafting.rules.system_prompt import read_prompt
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
from nofluke.readers.names import ANSWER_NAMES, CASE_NAMES, Names
from nofluke.readers.recordings import read_live_check
from nofluke.readers.replies import trial_from, without_reasoning
from nofluke.readers.rows import read_rows
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml
from nofluke.store.bundle import read_bundle
from nofluke.suitefile.changed_text import changed_text
from nofluke.suitefile.load import load_suite
from nofluke.targets.browser.goals.steps_file import StepsFile
from nofluke.targets.browser.steps import Goal, actions_in
from tests.readers import samples
from tests.readers.text_parsers import PROMPT, TEXT_PARSERS
from tests.support import REPOSITORY, chat

STORED = REPOSITORY / "tests/promises/format-1"
WITH_FILES = REPOSITORY / "tests/promises/schema-0005/runs.jsonl.gz"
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


def exported_answers(path):
    found = []
    for row in read_rows(path, Names({**CASE_NAMES, **ANSWER_NAMES}, {})):
        with contextlib.suppress(ValueError):
            trial = trial_from(reply_of(row), Slot("t", "c", 0))
            found.append(
                (row.get("input"), trial.output, trial.tool_calls, trial.input_tokens, trial.latency)
            )
    return found


def bundle_with_its_checksum(path):
    """A change would otherwise be caught by the checksum, and never by what reads the record."""
    content = path.read_bytes().removesuffix(b"\n") + b"\n"
    end = json.dumps(["end", {"sha256": hashlib.sha256(content).hexdigest()}])
    path.write_bytes(content + end.encode())
    return bundle(path)


def saved_steps(path):
    before = StepsFile(path, Secrets()).steps_of("page", Goal("Ask for Größe"))
    StepsFile(path, Secrets()).save("page", Goal("Leave"), actions_in([{"click": "Bye"}]))
    return before, StepsFile(path, Secrets()).steps_of("page", Goal("Ask for Größe"))


def matrix_names(path):
    keys = parse_yaml(read_text(path), path.name)
    return list(expand_matrices(keys).groups.values()) if isinstance(keys, dict) else None


def chat_log(path):
    return sample_logs(path, 5).cases


def document(path):
    return [section.text for section in chosen_sections([Document("a", document_text(path))], 3)]


def accepted_and_rejected(path):
    """The cases of a file after the first is accepted and the second rejected."""
    file = read_case_file(path, CaseFile(file=path.name), is_listed=True)
    people = ("Jörg", None)
    marked = (case for case in file.cases() if "suggested_by" in case.data)
    edits = [Edit(case.path, person) for case, person in zip(marked, people, strict=False)]
    if edits:
        path.write_bytes(file.content_after(edits))
    return [(case.input, getattr(case, "accepted_by", None)) for case in cases(path)]


def changed_rubric(path):
    text = read_text(path)
    data = plain(parse_yaml(text, path.name))
    if isinstance(data, dict):
        changed = changed_text(text, {**data, "checks": [{"rubric": {"kind": "Is kind:\nvery"}}, "is_json"]})
        return changed and plain(parse_yaml(changed, path.name))
    return None


def converted_table(path):
    config = {"prompts": ["{{a}}"], "providers": ["echo"], "tests": f"file://{path.name}"}
    path.with_name("config.json").write_text(json.dumps(config))
    converted(path.with_name("config.json"))
    return load_suite(path.with_name("nofluke.yaml"), None).cases


def of_text(parser):
    return lambda path: parser(path.read_text("utf-8", "replace"))


def json_lines(rows):
    return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)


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
    "promptfoo-tests.csv": (converted_table, samples.PROMPTFOO_TABLE),
    "langfuse.csv": (exported_answers, samples.LANGFUSE_TABLE),
    "langfuse.jsonl": (exported_answers, json_lines(samples.LANGFUSE_OBSERVATIONS)),
    "langsmith.jsonl": (exported_answers, json_lines(samples.LANGSMITH_RUNS)),
    "examples.jsonl": (cases, json_lines([samples.LANGSMITH_EXAMPLE])),
    "inspect.json": (exported_answers, json.dumps(samples.INSPECT_LOG)),
    "vercel.jsonl": (exported_answers, json_lines([samples.VERCEL_TRACE])),
    "files.gz": (
        bundle_with_its_checksum,
        "".join(gzip.decompress(WITH_FILES.read_bytes()).decode().splitlines(True)[:-1]),
    ),
    "suite.steps.yaml": (saved_steps, samples.SAVED_STEPS),
    "matrix.yaml": (matrix_names, samples.MATRIX),
    "chats.jsonl": (chat_log, json_lines(samples.CHATS)),
    "chats.csv": (chat_log, samples.CHAT_TABLE),
    "chats.log": (chat_log, samples.CHAT_TRANSCRIPT),
    "document.html": (document, samples.HTML_DOCUMENT),
    "prompt.md": (lambda path: read_prompt(path, Secrets()).sentences, PROMPT),
    "suggested.yaml": (accepted_and_rejected, samples.SUGGESTED_YAML),
    "suggested.jsonl": (accepted_and_rejected, json_lines(samples.SUGGESTED_ROWS)),
    "suggested.csv": (accepted_and_rejected, samples.SUGGESTED_TABLE),
    "aligned.yaml": (changed_rubric, samples.RUBRIC),
    **{f"{name}.text": (of_text(parser), sample) for name, (parser, sample) in TEXT_PARSERS.items()},
}


def parse(name, content, folder):
    path = Path(folder, name)
    path.write_bytes(content)
    with contextlib.suppress(NoflukeError):
        PARSERS[name][0](path)
