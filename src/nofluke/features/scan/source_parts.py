"""Finds the parts of an AI feature in Python source, without running it."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nofluke.core.tool import reads_by_its_name
from nofluke.core.writing_systems import count_words

_MODEL_CALLS = re.compile(
    r"(^|\.)(completions\.(create|parse|stream)|responses\.(create|parse|stream)|a?generate_content(_stream|_async)?"
    r"|litellm\.a?completion|ollama\.(chat|generate)|converse(_stream)?|invoke_model"
    r"|Chat(OpenAI|Anthropic|Bedrock|Ollama|GoogleGenerativeAI)|AzureChatOpenAI|init_chat_model)$"
    r"|^(pydantic_ai|agents|crewai)\.(\w+\.)*Agent$"
)
_WITH_A_MODEL = re.compile(r"\.(messages\.(create|stream|parse)|chat\.(complete|stream)(_async)?|chat)$")
_SEARCHES = re.compile(
    r"\.a?(similarity_search\w*|max_marginal_relevance_search|get_relevant_documents|as_retriever|query_points)$"
)
_SEARCH_OPTIONS = {"query_texts", "query_embeddings", "query_vector", "n_results", "top_k"}
_TOOL_MARKS = re.compile(r"(^|\.)(tool|tool_plain|function_tool|beta_tool|guard)$")
_WRITES = re.compile(
    r"\.(post|put|patch|delete|commit|write_text|write_bytes|unlink|send_?mail)$|^(subprocess|shutil)\.|^os\.(remove|system)"
)
_PROMPT_NAMES = re.compile(r"prompt|instruction|^system(_message)?$", re.IGNORECASE)
_SHORTEST_PROMPT = 4  # words


class Part(NamedTuple):
    kind: str  # model call, model, prompt, retrieval, tool or marked test
    line: int
    name: str
    effect: str | None = None  # of a tool: a call that writes, or "" where nothing says that it only reads


def parts_in(source: bytes) -> list[Part]:
    """Raises SyntaxError or ValueError."""
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(source)))
    imported = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }

    def called(node: ast.expr) -> str:
        first, dot, rest = _dotted(node).partition(".")
        return imported.get(first, first) + dot + rest

    found: list[Part] = []
    declared = {
        name: node.lineno for node in nodes if isinstance(node, ast.Dict) and (name := _tool_name(node))
    }
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    found += [
        Part("tool", line, name, None if reads_by_its_name(name) else "")
        for name, line in declared.items()
        if name not in defined
    ]
    for node in nodes:
        if isinstance(node, ast.Call):
            found += _in_call(node, called(node.func))
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found += _as_tool(node, called, is_declared=node.name in declared)
            if any(called(mark).endswith("mark.nofluke") for mark in node.decorator_list):
                found.append(Part("marked test", node.lineno, node.name))
        for name, value in _named_values(node):
            found += _in_value(name, value)
    return sorted(set(found), key=lambda part: (part.line, part.kind, part.name))


def _dotted(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    if isinstance(node, ast.Call | ast.Subscript):
        return _dotted(node.func if isinstance(node, ast.Call) else node.value)
    return node.id if isinstance(node, ast.Name) else ""


def _in_call(call: ast.Call, name: str) -> Iterator[Part]:
    options = {keyword.arg for keyword in call.keywords}
    if _MODEL_CALLS.search(name) or (
        _WITH_A_MODEL.search(name) and ("model" in options or (None in options and "messages" in name))
    ):
        yield Part("model call", call.lineno, name)
        yield from (part for first in call.args[:1] for part in _in_value("model", first))
    elif _SEARCHES.search(name) or (name.endswith((".query", ".search")) and options & _SEARCH_OPTIONS):
        yield Part("retrieval", call.lineno, name)


def _items(node: ast.Dict) -> dict[object, ast.expr]:
    pairs = zip(node.keys, node.values, strict=True)
    return {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}


def _tool_name(node: ast.Dict) -> str | None:
    """Of a tool that is declared as the model APIs take it."""
    items = _items(node)
    if isinstance(inner := items.get("function"), ast.Dict):
        items = _items(inner)
    elif items.keys().isdisjoint({"parameters", "input_schema"}):
        return None
    name = getattr(items.get("name"), "value", None)
    return name if isinstance(name, str) else None


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        yield (
            _dotted(node.targets[0] if isinstance(node, ast.Assign) else node.target).rpartition(".")[2],
            node.value,
        )
    elif isinstance(node, ast.keyword) and node.arg:
        yield node.arg, node.value
    elif isinstance(node, ast.Dict):
        items = _items(node)
        if getattr(items.get("role"), "value", None) in ("system", "developer") and "content" in items:
            yield "system", items["content"]
        if "model" in items:
            yield "model", items["model"]


def _in_value(name: str, value: ast.expr) -> Iterator[Part]:
    pieces = value.values if isinstance(value, ast.JoinedStr) else [value]
    text = "".join(
        piece.value for piece in pieces if isinstance(piece, ast.Constant) and isinstance(piece.value, str)
    )
    if _PROMPT_NAMES.search(name) and count_words(text) >= _SHORTEST_PROMPT:
        yield Part("prompt", value.lineno, name)
    elif (
        re.search(r"model(_name|_id)?$", name, re.IGNORECASE)
        and isinstance(value, ast.Constant)
        and len(text.split()) == 1
    ):
        yield Part("model", value.lineno, text)


def _as_tool(
    function: ast.FunctionDef | ast.AsyncFunctionDef, called: Callable[[ast.expr], str], *, is_declared: bool
) -> Iterator[Part]:
    marks = [mark for mark in function.decorator_list if _TOOL_MARKS.search(called(mark))]
    options = {
        k.arg: getattr(k.value, "value", None)
        for mark in marks
        if isinstance(mark, ast.Call)
        for k in mark.keywords
    }
    name = str(options.get("name") or function.name)
    if options.get("retrieves") is True:
        yield Part("retrieval", function.lineno, name)
    elif marks or is_declared:
        calls = [node for line in function.body for node in ast.walk(line) if isinstance(node, ast.Call)]
        writes = [
            called(call.func) for call in calls if _WRITES.search(called(call.func)) or _opens_to_write(call)
        ]
        reads = options.get("read_only", reads_by_its_name(name)) is True
        yield Part("tool", function.lineno, name, writes[0] if writes else None if reads else "")


def _opens_to_write(call: ast.Call) -> bool:
    modes = [getattr(value, "value", None) for value in (*call.args, *(k.value for k in call.keywords))]
    return _dotted(call.func).endswith("open") and any(
        isinstance(m, str) and re.fullmatch(r"[wax][bt+]*", m) for m in modes
    )
