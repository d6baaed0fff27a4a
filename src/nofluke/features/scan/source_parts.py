"""Finds the parts of an AI feature in Python source, without running it.

Model calls and searches are known by the names that the usual SDKs give them, and prompts and models by the
names that they are assigned to. So a call through the project's own wrapper is missed, and the assessment
says so.
"""

import ast
import re
import warnings
from collections.abc import Iterator

from nofluke.core.writing_systems import count_words
from nofluke.features.scan.part import Part, PartKind
from nofluke.features.scan.source_tools import tools_in
from nofluke.features.scan.syntax import Function, ImportedNames, constant_of, dict_items, dotted_name

_MODEL_CALLS = re.compile(
    r"""
    (^|\.)(
        (completions|responses)\.(create|parse|stream)                      # OpenAI
        | a?generate_content(_stream|_async)?                               # Gemini
        | litellm\.a?completion
        | ollama\.(chat|generate)
        | converse(_stream)? | invoke_model                                 # Bedrock
        | Chat(OpenAI|Anthropic|Bedrock|Ollama|GoogleGenerativeAI)          # LangChain
        | AzureChatOpenAI | init_chat_model                                 # LangChain
    )$
    | ^(pydantic_ai|agents|crewai)\.(\w+\.)*Agent$
    """,
    re.VERBOSE,
)
# Libraries for text messages and chat rooms use these names too, so the call's keywords must agree.
_POSSIBLE_MODEL_CALLS = re.compile(
    r"\.(messages\.(create|stream|parse)|chat\.(complete|stream)(_async)?|chat)$"
)

_SEARCHES = re.compile(
    r"\.a?(similarity_search\w*|max_marginal_relevance_search|get_relevant_documents|as_retriever|query_points)$"
)
_VECTOR_SEARCH_KEYWORDS = {"query_texts", "query_embeddings", "query_vector", "n_results", "top_k"}

_PROMPT_NAMES = re.compile(r"prompt|instruction|^system(_message)?$", re.IGNORECASE)
_MODEL_NAMES = re.compile(r"model(_name|_id)?$", re.IGNORECASE)
_FEWEST_PROMPT_WORDS = 4


def parts_in(source: bytes) -> list[Part]:
    """The parts in one Python file, by line. Raises SyntaxError or ValueError if it cannot be parsed."""
    with warnings.catch_warnings(action="ignore"):  # such as those on an invalid escape in the user's code
        nodes = list(ast.walk(ast.parse(source)))
    imports = ImportedNames(nodes)
    parts = set(tools_in(nodes, imports))
    for node in nodes:
        if isinstance(node, ast.Call):
            parts.update(_parts_in_call(node, imports.full_name(node.func)))
        elif isinstance(node, Function) and _has_nofluke_mark(node, imports):
            parts.add(Part(PartKind.MARKED_TEST, node.lineno, node.name))
        for name, value in _named_values(node):
            parts.update(_parts_in_value(name, value))
    return sorted(parts, key=lambda part: (part.line, part.kind, part.name))


def _has_nofluke_mark(function: Function, imports: ImportedNames) -> bool:
    return any(imports.full_name(decorator).endswith("mark.nofluke") for decorator in function.decorator_list)


def _parts_in_call(call: ast.Call, name: str) -> Iterator[Part]:
    keywords = {keyword.arg for keyword in call.keywords}  # `**options` gives None
    if _is_model_call(name, keywords):
        yield Part(PartKind.MODEL_CALL, call.lineno, name)
        if call.args:  # as in `Agent("openai:gpt-4o")`
            yield from _parts_in_value("model", call.args[0])
    elif _is_search(name, keywords):
        yield Part(PartKind.RETRIEVAL, call.lineno, name)


def _is_model_call(name: str, keywords: set[str | None]) -> bool:
    if _MODEL_CALLS.search(name):
        return True
    if not _POSSIBLE_MODEL_CALLS.search(name):
        return False
    unpacks_options = None in keywords
    return "model" in keywords or (unpacks_options and "messages" in name)


def _is_search(name: str, keywords: set[str | None]) -> bool:
    if _SEARCHES.search(name):
        return True
    return name.endswith((".query", ".search")) and not keywords.isdisjoint(_VECTOR_SEARCH_KEYWORDS)


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """The name and the value of an assignment, a keyword argument, a system message or a request's model."""
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        yield dotted_name(target).rpartition(".")[2], node.value
    elif isinstance(node, ast.keyword) and node.arg:
        yield node.arg, node.value
    elif isinstance(node, ast.Dict):
        items = dict_items(node)
        if constant_of(items.get("role")) in ("system", "developer") and "content" in items:
            yield "system", items["content"]
        if "model" in items:
            yield "model", items["model"]


def _parts_in_value(name: str, value: ast.expr) -> Iterator[Part]:
    """A prompt or a model's name, if the value is a string that suits the name it is given."""
    text = _literal_text(value)
    if _PROMPT_NAMES.search(name) and count_words(text) >= _FEWEST_PROMPT_WORDS:
        yield Part(PartKind.PROMPT, value.lineno, name)
    elif _MODEL_NAMES.search(name) and isinstance(value, ast.Constant) and len(text.split()) == 1:
        yield Part(PartKind.MODEL, value.lineno, text)


def _literal_text(value: ast.expr) -> str:
    """The text of a string, or the fixed text of an f-string."""
    pieces = value.values if isinstance(value, ast.JoinedStr) else [value]
    return "".join(text for text in map(constant_of, pieces) if isinstance(text, str))
