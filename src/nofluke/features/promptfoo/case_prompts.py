"""Prompts that are filled in for each case during the conversion, because a run could not do it."""

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.secrets import map_texts
from nofluke.core.templates import names_in, render
from nofluke.core.values import Fields, as_text, texts_in
from nofluke.features.promptfoo.conversion import TEST_FIELD, Conversion, NotCarried
from nofluke.features.promptfoo.prompts import Prompt, messages_in


def add_prompts(case: dict[str, Any], prompts: Sequence[Prompt], conversion: Conversion) -> None:
    """Gives a case the messages that templates build, and the prompts that scripts may read."""
    for prompt in prompts:
        if prompt.messages_field in conversion.messages_fields:
            conversion.note(
                f"The template of {prompt.label} builds its messages, so each case holds them, filled in, "
                f"as `{prompt.messages_field}`."
            )
            case[str(prompt.messages_field)] = _messages(prompt, case, conversion)
        if conversion.scripts.reads_prompt and TEST_FIELD in case:
            conversion.note(f"For a script's `context.prompt`, each case holds a copy under `{TEST_FIELD}`.")
            with contextlib.suppress(NotCarried):  # a script that reads it then gives no evidence
                case[TEST_FIELD].setdefault("prompts", {})[prompt.label] = _filled_in(prompt, case)


def _messages(prompt: Prompt, case: dict[str, Any], conversion: Conversion) -> Any:
    text = ""
    try:
        text = _filled_in(prompt, case)
        if messages := messages_in(text):
            return messages
        raise NotCarried("it does not give a list of messages")
    except NotCarried as why:
        case["checks"].append(conversion.todo(f"the prompt {prompt.label} for some tests ({why})"))
        return text


def _filled_in(prompt: Prompt, case: Mapping[str, Any]) -> str:
    """The prompt's text, as promptfoo hands it to a provider. Raises NotCarried."""
    if any(re.search(r"(?<!\$)\$\{\w", text) for text in texts_in(prompt.content)):
        raise NotCarried("it reads the environment")
    content = map_texts(prompt.content, lambda text: text.replace("$${", "${"))
    try:
        filled = render(content, Fields({name: case.get(name, "") for name in names_in(content)}))
    except SuiteError as error:
        raise NotCarried(error.problem) from None
    return as_text(filled) if isinstance(content, str) else json.dumps(filled, indent=2, ensure_ascii=False)
