"""promptfoo's prompts: text, files of text, lists of messages, and conversations."""

import re
from typing import Any, NamedTuple

from nofluke.core.values import as_text, quote
from nofluke.features.promptfoo.conversion import (
    FILE,
    Conversion,
    NotCarried,
    as_list,
    data_of,
    is_code,
    refuse_other_keys,
)
from nofluke.features.promptfoo.templates import as_jinja
from nofluke.readers.messages import data_in
from nofluke.readers.text import read_text

_FILE_NAME = re.compile(r"[\w./*-]+\.(txt|md|json|ya?ml|j2|py|js)(:\w+)?")
# The loop with which a prompt repeats the earlier turns. A model target here sends them by itself.
_HISTORY = re.compile(r"\{%-?\s*for \w+ in _conversation\s*-?%\}.*?\{%-?\s*endfor\s*-?%\}", re.DOTALL)


class Prompt(NamedTuple):
    """One prompt, as Jinja."""

    label: str
    content: Any  # text, or a list of messages
    turn_variable: str | None = None  # in a conversation, the variable that holds what the user says


def prompts_in(entries: Any, conversion: Conversion) -> list[Prompt]:
    """The prompts under `prompts:`. Without any, promptfoo sends the variable `prompt`."""
    if isinstance(entries, dict):
        entries = [{"id": key, "label": label} for key, label in entries.items()]
    prompts: list[Prompt] = []
    for entry in as_list(entries) or ["{{ prompt }}"]:
        options = entry if isinstance(entry, dict) else {"id": entry}
        reference = options.get("raw", options.get("id"))
        try:
            refuse_other_keys(options, ("id", "raw", "label"))
            texts = _texts(as_text(reference), conversion)
            label = options.get("label") if len(texts) == 1 else None
            numbered = enumerate(texts, len(prompts) + 1)
            prompts += [_prompt(text, label or f"prompt-{number}") for number, text in numbered]
        except NotCarried as why:
            conversion.add_suite_todo(f"the prompt {quote(reference)} ({why})")
    return prompts


def _texts(reference: str, conversion: Conversion) -> list[str]:
    """The prompt itself, or the prompts in the files that it names."""
    if not reference.startswith(FILE) and not _FILE_NAME.fullmatch(reference):
        return [reference]
    if is_code(reference) or reference.endswith((".csv", ".jsonl")):
        raise NotCarried("only text, Markdown, JSON and YAML prompts are read")
    texts = []
    for path in conversion.files(reference):
        if path.suffix in (".yaml", ".yml"):
            texts.append(as_text(data_of(path)))
        elif path.suffix == ".txt":  # it may hold several, with a line of `---` between
            texts.extend(re.split(r"(?m)^---[ \t]*$", read_text(path)))
        else:
            texts.append(read_text(path))
    return [text.strip() for text in texts if text.strip()]


def _prompt(text: str, label: str) -> Prompt:
    without_history = _HISTORY.sub("", text)
    messages = data_in(without_history)
    if not _are_messages(messages):
        starts_like_messages = re.match(r'\s*\[\s*(\{%|\{\s*")', text)
        if "_conversation" in text or starts_like_messages:
            raise NotCarried("its messages are built by a template")
        return Prompt(label, as_jinja(text))
    if without_history == text:
        return Prompt(label, as_jinja(messages))
    *instructions, last = messages
    lone_variable = re.fullmatch(r"\s*\{\{\s*(\w+)\s*\}\}\s*", as_text(last.get("content")))
    if not lone_variable or any(message["role"] != "system" for message in instructions):
        raise NotCarried("a conversation's prompt must be instructions, the history and one variable")
    return Prompt(label, as_jinja(instructions), turn_variable=lone_variable[1])


def _are_messages(data: Any) -> bool:
    if not isinstance(data, list) or not data:
        return False
    return all(isinstance(message, dict) and "role" in message for message in data)
