import re
from typing import Any, NamedTuple

from nofluke.core.values import as_text, quote
from nofluke.features.promptfoo.conversion import FILE, NotCarried, Source, data_of, each, is_code
from nofluke.features.promptfoo.templates import template
from nofluke.readers.messages import data_in
from nofluke.readers.text import read_text

_HISTORY = re.compile(r"\{%-?\s*for \w+ in _conversation\s*-?%\}.*?\{%-?\s*endfor\s*-?%\}", re.DOTALL)


class Prompt(NamedTuple):
    label: str
    content: Any  # text, or a list of messages
    turn_variable: str | None = None  # in a conversation, the one that holds what the user says


def prompts_in(entries: Any, source: Source, gaps: list[dict[str, Any]]) -> list[Prompt]:
    found: list[Prompt] = []
    entries = (
        [{"id": key, "label": label} for key, label in entries.items()]
        if isinstance(entries, dict)
        else entries
    )
    for entry in each(entries) or ["{{ prompt }}"]:
        named = entry if isinstance(entry, dict) else {"id": entry}
        reference = named.get("raw", named.get("id"))
        try:
            for key in named.keys() - {"id", "raw", "label"}:
                raise NotCarried(f"it has a {key}")
            texts = _texts(as_text(reference), source)
            found += [
                _prompt(text, named.get("label") if len(texts) == 1 else None, len(found) + i)
                for i, text in enumerate(texts, 1)
            ]
        except NotCarried as gap:
            gaps.append(source.todo(f"the prompt {quote(reference)} ({gap})"))
    return found


def _texts(reference: str, source: Source) -> list[str]:
    if not reference.startswith(FILE) and not re.fullmatch(
        r"[\w./*-]+\.(txt|md|json|ya?ml|j2|py|js)(:\w+)?", reference
    ):
        return [reference]
    if is_code(reference) or reference.endswith((".csv", ".jsonl")):
        raise NotCarried("only text, Markdown, JSON and YAML prompts are read")
    texts: list[str] = []
    for path in source.files(reference):
        text = as_text(data_of(path)) if path.suffix in (".yaml", ".yml") else read_text(path)
        texts += map(str.strip, re.split(r"(?m)^---[ \t]*$", text) if path.suffix == ".txt" else [text])
    return list(filter(None, texts))


def _prompt(text: str, label: str | None, number: int) -> Prompt:
    label, bare = label or f"prompt-{number}", _HISTORY.sub("", text)
    messages = data_in(bare)
    if not (
        isinstance(messages, list) and messages and all(isinstance(m, dict) and "role" in m for m in messages)
    ):
        if "_conversation" in text or re.match(r'\s*\[\s*(\{%|\{\s*")', text):
            raise NotCarried("its messages are built by a template")
        return Prompt(label, template(text))
    if bare == text:
        return Prompt(label, template(messages))
    said = re.fullmatch(r"\s*\{\{\s*(\w+)\s*\}\}\s*", as_text(messages[-1].get("content")))
    if not said or any(message["role"] != "system" for message in messages[:-1]):
        raise NotCarried("a conversation's prompt must be instructions, the history and one variable")
    return Prompt(label, template(messages[:-1]), said[1])
