"""Takes the names of models out of what a judge reads, since judges tend to favour certain authors.

The hard part is to leave ordinary text alone: Claude Monet is a painter, and a llama is an animal. The text
that comes out feeds the ids of users' labels, so a change to these patterns can part labels from outputs.
"""

import functools
import re
from collections.abc import Iterable

from nofluke.core.writing_systems import WORD_END, WORD_START

_ONLY_MODELS = "ChatGPT|GPT|OpenAI|Anthropic|DeepSeek|Mixtral|Qwen|SmolLM"
_ALSO_PEOPLE_OR_THINGS = "Claude|Gemini|Gemma|Llama|Mistral|Grok|Copilot|Bard"
_SIZES = "opus|sonnet|haiku|mini|nano|turbo|pro|flash|ultra|instruct|large|small"
_SHORTEST_NAME = 4
# The first release's ends of a word, which miss a name that stands beside Chinese and similar letters.
_OLD_WORD_START, _OLD_WORD_END = r"(?<!\w)", r"(?!\w)"


class NameHider:
    """Replaces models' names with `[model name]`, `[model name 2]` and so on.

    One hider serves all the texts of a trial, so that a name has the same placeholder in each. A name that
    the question itself holds stays, since the answer is then about that model.
    """

    def __init__(self, authors: Iterable[str | None], question: str, *, for_old_ids: bool = False) -> None:
        """`authors` are the models that wrote the texts, as their providers name them."""
        start, end = (_OLD_WORD_START, _OLD_WORD_END) if for_old_ids else (WORD_START, WORD_END)
        self._patterns = [
            _author_pattern(author, start, end)
            for author in authors
            if author and len(author) >= _SHORTEST_NAME
        ]
        self._patterns.append(_well_known_pattern(start, end))
        self._question = question.casefold()
        self._placeholders: dict[str, str] = {}  # by name

    def hide(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(self._replacement, text)
        return text

    def _replacement(self, match: re.Match[str]) -> str:
        lead = match.groupdict().get("lead") or ""  # words before the name, such as "I am "
        name = match[0].removeprefix(lead).casefold()
        if name in self._question:
            return match[0]
        if name not in self._placeholders:
            number = len(self._placeholders) + 1
            self._placeholders[name] = "[model name]" if number == 1 else f"[model name {number}]"
        return lead + self._placeholders[name]


@functools.cache
def _well_known_pattern(start: str, end: str) -> re.Pattern[str]:
    """Matches the names of well-known models. `start` and `end` are patterns for the ends of a word."""
    version = rf"[- ]?v?\d+(?:\.\d+)?[a-z]?{end}"
    size = rf"[- ](?:{_SIZES}){end}"
    edition = f"(?:{version}|{size})"
    ambiguous = f"(?:{_ALSO_PEOPLE_OR_THINGS})"
    signature = rf"(?P<lead>(?:{start}(?i:I am|I['’]m|as|by|from|this is|name is)|[—–-]) |[(\[—])"
    forms = (
        rf"(?i:{start}(?:{_ONLY_MODELS})(?:{edition}+|{end}))",  # OpenAI, gpt-4o-mini
        rf"(?i:{start}{ambiguous}{edition}+)",  # Llama 3, but not a llama
        rf"{start}Claude{end}(?! [A-Z])",  # Claude, but not Claude Monet
        rf"{signature}{ambiguous}{end}(?! [A-Z][a-z])",  # I am Gemini
        rf"(?m:^{ambiguous}(?=:| here{end}| says{end}|$))",  # a line that opens "Gemini:"
    )
    return re.compile("|".join(forms))


@functools.lru_cache(64)
def _author_pattern(model: str, start: str, end: str) -> re.Pattern[str]:
    """Matches one model's name, with or without the date at its end."""
    names = [model]
    undated = re.sub(r"-\d{4}(-?\d\d-?\d\d)?$", "", model)
    # An undated name that is a plain word, as in "assistant-2026-01-01", would mangle ordinary text.
    if not undated.isalpha():
        names.append(undated)
    return re.compile(f"{start}(?:{'|'.join(map(re.escape, names))}){end}", re.IGNORECASE)
