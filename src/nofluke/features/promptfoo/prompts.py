"""promptfoo's prompts: text, lists of messages, and conversations."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import plain
from nofluke.core.values import as_text, quote
from nofluke.features.promptfoo.conversion import Conversion, NotCarried, as_list, refuse_other_keys
from nofluke.features.promptfoo.prompt_files import texts_of
from nofluke.features.promptfoo.templates import as_jinja
from nofluke.readers.messages import data_in
from nofluke.readers.yaml import parse_yaml

# The loop with which a prompt repeats the earlier turns. A model target here sends them by itself.
_HISTORY = re.compile(r"\{%-?\s*for \w+ in _conversation\s*-?%\}.*?\{%-?\s*endfor\s*-?%\}", re.DOTALL)
_STARTS_LIKE_MESSAGES = re.compile(r'\s*(\{%.*?%\}\s*)*(\[\s*(\{%|\{\s*")|- role:)')
_DUMPED_VARIABLE = re.compile(r"\s*\{\{\s*([\w.]+)\s*\|\s*dump\s*\}\}\s*")


@dataclass(frozen=True, slots=True)
class Prompt:
    """One prompt, as Jinja."""

    label: str  # for the names of targets
    content: Any  # text, or a list of messages
    for_model: Any = None  # what a model gets in place of `content`, where that is text which spells messages
    messages_field: str | None = (
        None  # the case's field for its messages, where only a template can make them
    )
    turn_variable: str | None = None  # in a conversation, the variable that holds what the user says
    names: tuple[str, ...] = ()  # by which a provider can ask for it
    config: Mapping[str, Any] = field(default_factory=dict)  # laid over the provider's


def prompts_in(entries: Any, conversion: Conversion) -> list[Prompt]:
    """The prompts under `prompts:`. Without any, promptfoo sends the variable `prompt`."""
    if isinstance(entries, dict):
        entries = [{"id": key, "label": label} for key, label in entries.items()]
    prompts: list[Prompt] = []
    for entry in as_list(entries) or ["{{ prompt }}"]:
        options = entry if isinstance(entry, dict) else {"id": entry}
        reference = options.get("raw") or options.get("id")
        try:
            refuse_other_keys(options, ("id", "raw", "label", "display", "config"))
            prompts += _prompts_of(as_text(reference), options, len(prompts), conversion)
        except NotCarried as why:
            conversion.add_suite_todo(f"the prompt {quote(reference)} ({why})")
    return prompts


def _prompts_of(
    reference: str, options: Mapping[str, Any], earlier: int, conversion: Conversion
) -> list[Prompt]:
    """The prompts of one entry. `earlier` is the number of those before it."""
    texts = texts_of(reference, conversion)
    entry_label = options.get("label") or options.get("display")
    prompts = []
    for index, found in enumerate(texts, 1):
        label = found.label or f"prompt-{earlier + index}"
        if entry_label and not found.label:
            label = entry_label if len(texts) == 1 else f"{entry_label}-{index}"
        names = (label, entry_label, options.get("id"), found.file)
        prompt = _prompt(found.text, as_text(label), earlier + index, conversion)
        given_names = tuple(as_text(name) for name in names if name)
        prompts.append(replace(prompt, names=given_names, config=options.get("config") or {}))
    return prompts


def _prompt(text: str, label: str, number: int, conversion: Conversion) -> Prompt:
    without_history = _HISTORY.sub("", text)
    messages = messages_in(without_history)
    if messages is None:
        return _text_prompt(text, label, number)
    messages = conversion.loaded(messages)
    if without_history != text:
        return _conversation(messages, label)
    if _is_yaml(text):  # only a model's provider reads it as messages
        return Prompt(label, as_jinja(text), for_model=as_jinja(messages))
    return Prompt(label, as_jinja(messages))


def _text_prompt(text: str, label: str, number: int) -> Prompt:
    """A prompt that is no list of messages as it stands, though it may spell one once it is filled in."""
    if "_conversation" in text:
        raise NotCarried("its conversation is built by a template")
    if dumped := _DUMPED_VARIABLE.fullmatch(text):
        unless_text = "{{ X | dump if X is string else X }}".replace("X", dumped[1])
        return Prompt(label, as_jinja(text), for_model=as_jinja(unless_text))
    if _STARTS_LIKE_MESSAGES.match(text):
        name = f"messages_{number}"
        return Prompt(label, as_jinja(text), for_model=f"{{{{ {name} }}}}", messages_field=name)
    return Prompt(label, as_jinja(text))


def _conversation(messages: list[dict[str, Any]], label: str) -> Prompt:
    *instructions, last = messages
    lone_variable = re.fullmatch(r"\s*\{\{\s*(\w+)\s*\}\}\s*", as_text(last["content"]))
    if not lone_variable or any(message["role"] != "system" for message in instructions):
        raise NotCarried("a conversation's prompt must be instructions, the history and one variable")
    return Prompt(label, as_jinja(instructions), turn_variable=lone_variable[1])


def messages_in(text: str) -> list[dict[str, Any]] | None:
    """The messages that a text spells in JSON or YAML, or None."""
    data = data_in(text)
    if _is_yaml(text):
        with contextlib.suppress(SuiteError):
            data = plain(parse_yaml(text, "the prompt"))
    if not isinstance(data, list) or not data:
        return None
    return data if all(map(_is_message, data)) else None


def _is_yaml(text: str) -> bool:
    return text.lstrip().startswith("- role:")


def _is_message(data: Any) -> bool:
    # In YAML, a content that is a bare {{ variable }} reads as a mapping.
    return (
        isinstance(data, dict) and "role" in data and isinstance(data.get("content", {}), str | list | None)
    )
