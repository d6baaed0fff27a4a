"""Makes the versions of a target that each lack one rule of its system prompt."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, runtime_checkable

from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_SYSTEM_PROMPT, MOST_RULES_LEFT_OUT
from nofluke.core.secrets import Secrets
from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.features.mutation.prompt.cutting import without_rule
from nofluke.features.mutation.prompt.examples import Span
from nofluke.features.mutation.prompt.rules import rules_in
from nofluke.targets.model_prompt import is_message_list

# The keys and positions that lead from a target's options to one text, such as ("prompt", 0, "content").
_Path = tuple[str | int, ...]
_INSTRUCTING_ROLES = ("system", "developer")


@runtime_checkable
class HasTemplates(Protocol):
    """A target whose options `system` and `prompt` hold all that its model is told."""

    def templates_by_option(self, workspace: Workspace) -> dict[str, Any]: ...


class Version(NamedTuple):
    rule: str  # the one that it lacks, with secrets hidden
    target: Target  # not prepared yet


def versions_of(target: Target, workspace: Workspace) -> list[Version]:
    """One version for each rule. A rule that the prompt repeats is left out of all its places at once."""
    assert isinstance(target, HasTemplates)
    options = target.templates_by_option(workspace)
    texts = dict(_instructions(options))
    if sum(map(len, texts.values())) > LONGEST_SYSTEM_PROMPT:
        limit = f"{LONGEST_SYSTEM_PROMPT:,} characters"
        raise SuiteError(f"its system prompt is over the limit of {limit}. Keep only its rules", target.place)

    wordings: dict[tuple[str, str], str] = {}
    places: dict[tuple[str, str], dict[_Path, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for path, text in texts.items():
        safe_text = " ".join(workspace.secrets.hide(text).split())
        for rule in rules_in(text):
            parts = (rule.lead_in, rule.wording)
            places[parts][path].append(rule.span)
            wordings[parts] = " ".join(_shown(part, safe_text, workspace.secrets) for part in parts if part)
    if not places:
        raise SuiteError("its system prompt has no sentence to leave out", target.place)
    if len(places) > MOST_RULES_LEFT_OUT:
        raise SuiteError(
            f"its system prompt has {len(places):,} rules, and the limit is {MOST_RULES_LEFT_OUT}. "
            "Move its reference text into `prompt:`, which is left as it is",
            target.place,
        )

    versions = []
    for parts, spans_by_path in places.items():
        changed = copy.deepcopy(options)
        for path, spans in spans_by_path.items():
            _replace(changed, path, without_rule(texts[path], spans))
        versions.append(
            Version(wordings[parts], target.model_copy(update=_without_empty_instructions(changed)))
        )
    return versions


def _shown(wording: str, safe_text: str, secrets: Secrets) -> str:
    """A secret may span two sentences, and half of one would not be recognised."""
    hidden = secrets.hide(wording)
    return hidden if hidden in safe_text else "[a sentence with part of a secret]"


def _instructions(options: dict[str, Any]) -> Iterator[tuple[_Path, str]]:
    """The texts of `system:`, and those of the system messages in `prompt:`."""
    if isinstance(options["system"], str):
        yield ("system",), options["system"]
    for option, template in options.items():
        for index, message in enumerate(template if is_message_list(template) else ()):
            if option == "system" or message["role"] in _INSTRUCTING_ROLES:
                yield from _texts_of((option, index, "content"), message["content"])


def _texts_of(path: _Path, content: Any) -> Iterator[tuple[_Path, str]]:
    if isinstance(content, str):
        yield path, content
    elif isinstance(content, dict):
        yield from _texts_of((*path, "text"), content.get("text"))
    elif isinstance(content, list):
        for index, part in enumerate(content):
            yield from _texts_of((*path, index), part)


def _replace(options: Any, path: _Path, text: str) -> None:
    for key in path[:-1]:
        options = options[key]
    options[path[-1]] = text


def _without_empty_instructions(options: dict[str, Any]) -> dict[str, Any]:
    """Some APIs refuse an empty text, and that failure would pass for the rule being noticed."""
    system, prompt = options["system"], options["prompt"]
    if is_message_list(prompt):
        instructions = [message for message in prompt if message["role"] in _INSTRUCTING_ROLES]
        for message in instructions:
            if isinstance(message["content"], list):
                message["content"] = [part for part in message["content"] if not _is_empty(part)]
        emptied = [message for message in instructions if _is_empty(message["content"])]
        prompt = [message for message in prompt if message not in emptied] or prompt
    return {"system": None if _is_empty(system) else system, "prompt": prompt}


def _is_empty(content: Any) -> bool:
    if isinstance(content, dict):
        return _is_empty(content.get("text"))
    return content == [] or (isinstance(content, str) and not content.strip())
