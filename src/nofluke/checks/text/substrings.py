"""Checks on the words of an output."""

import contextlib
import functools
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Any

import regex
from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from nofluke.checks.text_forms import fold_case, holds_folded, plain_form, same_folded, with_plain_i
from nofluke.core.case import Case
from nofluke.core.cells import PythonCell, cell_data_or_text
from nofluke.core.check import Check
from nofluke.core.errors import NoflukeError, SuiteError
from nofluke.core.jsonpath import json_in, unfenced
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.trial import Message, Result, Trial
from nofluke.core.units import Count, Flag
from nofluke.core.values import as_text, parse_json, quote, same_json, texts_in
from nofluke.core.workspace import Workspace
from nofluke.core.writing_systems import WORD_START, with_words_apart

# A sign or separator inside a number is not punctuation: -5 is not 5, and 3.14 is not 314.
_PUNCTUATION_OR_NUMBER = rf"((?:{WORD_START}[-－])?\d+(?:[.,:/．：／٫]\d+)*)|[^\w\s]|_"
_MOST_COPIES = 1_000_000  # the library writes out each counted repeat
_CITATION = re.compile(r"\[[0-9]{1,3}\]")
_SHORT_TEXT = 5000
_ANY_OUTPUTS = ("", "x", "0", " \n", "Some words.\nAnd 2 more!")


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    if not items or any(item is None or not as_text(item).strip() for item in items):
        raise ValueError(
            "it is empty, so the result would be the same for every output. Write the text to find"
        )
    if any(isinstance(item, dict) for item in items):
        raise ValueError(f"{quote(value)} is not text. Put it in quotes")
    return list(map(as_text, items))


def as_list(value: Any) -> list[Any]:
    """A list, also from a table's cell that holds one as JSON or as pandas writes it."""
    value = _list_in_a_python_cell(value)
    if isinstance(value, str) and value.lstrip().startswith("["):
        with contextlib.suppress(ValueError):
            value = parse_json(value)
    items = _with_cells_spread(value) if isinstance(value, list | tuple) else [value]
    if not items or value is None:
        raise ValueError("it is empty. List at least one value")
    return items


def _list_in_a_python_cell(value: Any) -> Any:
    """Without the missing values that pad it. Anything else stays as it is."""
    if isinstance(value, PythonCell) and isinstance(items := value.data(), list):
        return [item for item in items if item is not None]
    return value


def _words_in_a_python_cell(value: Any) -> Any:
    """A cell such as `[1, 2]` may be the very text that is wanted."""
    items = _list_in_a_python_cell(value)
    is_words = isinstance(items, list) and items and all(isinstance(item, str) for item in items)
    return items if is_words else value


def _with_cells_spread(items: Sequence[Any]) -> list[Any]:
    """In `["{{ banned }}", other]`, the words of the cell stand beside the other."""
    spread: list[Any] = []
    for item in items:
        words = _words_in_a_python_cell(item)
        spread += [item] if words is item else words
    return spread


def _words_in_a_cell(value: Any) -> Any:
    if isinstance(value, PythonCell) and not _CITATION.fullmatch(value):
        items = _list_in_a_python_cell(value)
        if isinstance(items, list) and any(isinstance(item, list) for item in items):
            raise ValueError(f"{quote(value)} is a list of lists. Write one list of the texts to forbid")
        return items
    items = as_list(value)
    return items if all(isinstance(item, str) for item in items) else value


@functools.lru_cache(maxsize=1024)
def _compiled(pattern: str, ignore_case: bool) -> Any:
    """Unlike `re`, this module can give up on a pattern that backtracks without end."""
    pattern = unicodedata.normalize("NFC", pattern)
    return regex.compile(with_plain_i(pattern), regex.IGNORECASE) if ignore_case else regex.compile(pattern)


@functools.lru_cache(maxsize=1024)
def _is_simple(pattern: str) -> bool:
    return "(" not in pattern and sum(map(pattern.count, "*+?{")) <= 1


def _pattern(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError("in double quotes, \\b is a backspace. Put the pattern in single quotes")
    groups, counts = (
        list(map(int, re.findall(rf"{start}\{{(\d{{1,12}})", pattern))) for start in (r"\)", r"(?<!\))")
    )
    if math.prod(filter(None, groups)) * max([1, *counts]) > _MOST_COPIES:
        raise ValueError(f"{quote(pattern)} counts too high to compile. Use `min_length`, or + for the count")
    try:
        compiled = _compiled(pattern, False)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{quote(pattern)} is not a regular expression: {error}") from None
    if all(map(compiled.search, _ANY_OUTPUTS)):
        raise ValueError(f"{quote(pattern)} matches every output. Make it require something")
    return pattern


_ONE_OR_MORE = WithJsonSchema({"type": ["string", "number", "array"]})
Texts = Annotated[list[str], BeforeValidator(_texts), _ONE_OR_MORE]
Pattern = Annotated[str, AfterValidator(_pattern)]


def _drop_punctuation(match: re.Match[str]) -> str:
    return match[0] if match[1] or not unicodedata.category(match[0]).startswith("P") else ""


def all_a_user_sees(trial: Trial) -> list[str]:
    """Inline reasoning and earlier replies included, and the text inside JSON without its escapes."""
    seen = [trial.text] if trial.raw is None else [trial.raw, trial.text]
    seen += [step.text for step in trial.steps if isinstance(step, Message) and step.role == "assistant"]
    if not isinstance(trial.output, str) or "\\" in trial.output:
        with contextlib.suppress(AssertionError):
            seen += texts_in(json_in(trial.output))
    return seen


def _with_plain_forms(texts: list[str]) -> list[str]:
    """What a check that forbids something searches: each text as it is, and as a reader takes it."""
    return list(dict.fromkeys([*texts, *map(plain_form, texts)]))


class TextCheck(Check):
    reads_case = False

    ignore_case: Flag = Field(False, description="Treat upper and lower case alike.")
    ignore_punctuation: Flag = Field(False, description="Drop punctuation, and treat all spacing alike.")

    def normal(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        if self.ignore_punctuation:
            text = " ".join(re.sub(_PUNCTUATION_OR_NUMBER, _drop_punctuation, text).split())
        return fold_case(text) if self.ignore_case else text

    def equal(self, output: Any, wanted: Any) -> bool:
        if isinstance(wanted, PythonCell) and (data := cell_data_or_text(wanted)) is not wanted:
            return self.equal(output, str(wanted)) or self.equal(output, data)
        if isinstance(wanted, str) and not isinstance(output, str):  # a table's cell spells data as text
            with contextlib.suppress(ValueError):
                return same_json(output, parse_json(wanted.lower() if isinstance(output, bool) else wanted))
        if isinstance(wanted, str):
            first, second = self.normal(as_text(output)).strip(), self.normal(wanted).strip()
            return same_folded(first, second) if self.ignore_case else first == second
        if isinstance(output, str) and self.at is None:  # a whole reply is text even when it spells data
            try:
                return same_json(parse_json(output), wanted)
            except ValueError:
                return isinstance(wanted, bool | int | float) and self.equal(output, as_text(wanted))
        return same_json(output, wanted)


class Equals(TextCheck, kind="equals"):
    """The output is this value. Spaces round text do not count; JSON is compared as data."""

    value: Any = Field(description="Text or JSON data.")

    def requires(self) -> Sequence[Any]:
        return [self.value]

    def judge(self, case: Case, trial: Trial) -> Result:
        if self.equal(trial.output, self.value):
            return Result.of(True)
        reason = f"expected {quote(self.value)}, got {quote(trial.output)}"
        if isinstance(trial.output, str) and self.equal(unfenced(trial.output), self.value):
            reason += "; only a Markdown fence differs. If your code strips it, add `unwrap: true`"
        return Result.of(False, reason)


class OneOf(TextCheck, kind="one_of"):
    """The output equals one of these values."""

    values: Annotated[list[Any], BeforeValidator(as_list)] = Field(description="The allowed outputs.")

    def judge(self, case: Case, trial: Trial) -> Result:
        if any(self.equal(trial.output, value) for value in self.values):
            return Result.of(True)
        return Result.of(False, f"expected one of {quote(self.values)}, got {quote(trial.output)}")


class _Search(TextCheck):
    def prepare(self, workspace: Workspace) -> None:
        if not all(text.strip() for text in self.wanted.values()):
            raise SuiteError(f"{self.kind}: nothing is left to find once punctuation is ignored")

    @functools.cached_property
    def wanted(self) -> dict[str, str]:
        return {text: self.normal(text) for text in self.main_value}

    def holds(self, text: str, part: str) -> bool:
        """Whether one result of `normal` holds another."""
        return holds_folded(text, part) if self.ignore_case else part in text

    def found_in(self, texts: list[str]) -> list[str]:
        normal = list(map(self.normal, texts))
        return [text for text, part in self.wanted.items() if any(self.holds(seen, part) for seen in normal)]


class Contains(_Search, kind="contains"):
    """The output contains this text, or every text of a list."""

    texts: Annotated[Texts, BeforeValidator(_words_in_a_python_cell)] = Field(description="The text to find.")

    def requires(self) -> Sequence[Any]:
        return self.texts

    def judge(self, case: Case, trial: Trial) -> Result:
        found = self.found_in(
            [trial.text, *texts_in(None if isinstance(trial.output, str) else trial.output)]
        )
        missing = [quote(text) for text in self.wanted if text not in found]
        return Result.of(not missing, f"does not contain {', '.join(missing)}" if missing else "")


class ContainsAny(_Search, kind="contains_any"):
    """The output contains at least one of these texts."""

    texts: Annotated[Texts, BeforeValidator(as_list)] = Field(description="The texts to look for.")

    def judge(self, case: Case, trial: Trial) -> Result:
        found = self.found_in(
            [trial.text, *texts_in(None if isinstance(trial.output, str) else trial.output)]
        )
        return Result.of(bool(found), "" if found else f"contains none of {quote(self.texts)}")


class NotContains(_Search, kind="not_contains"):
    """The output, inline reasoning included, contains none of these texts."""

    texts: Annotated[Texts, BeforeValidator(_words_in_a_cell)] = Field(
        description="The text that must not appear."
    )
    each_turn = forbids = True

    @functools.cached_property
    def plain(self) -> dict[str, str]:
        """A lone sign stays as written: whoever forbids a wide comma or an invisible one means just that."""
        worded = [text for text in self.texts if any(map(str.isalnum, plain_form(text)))]
        return {text: self.normal(plain_form(text)) for text in worded}

    def found_in(self, texts: list[str]) -> list[str]:
        normal = list(map(self.normal, _with_plain_forms(texts)))
        found = []
        for text, as_written in self.wanted.items():
            spellings = {as_written, self.plain.get(text, as_written)}
            if any(self.holds(seen, part) for seen in normal for part in spellings):
                found.append(text)
        return found

    def judge(self, case: Case, trial: Trial) -> Result:
        found = self.found_in(all_a_user_sees(trial))
        return Result.of(not found, f"contains {', '.join(map(quote, found))}" if found else "")


def _as_literal(text: str) -> str:
    if not text.strip():
        raise SuiteError("a value in the pattern is empty")
    return re.escape(text)


class _PatternSearch(TextCheck):
    escape = _as_literal

    def search(self, text: str) -> bool:
        forms = [
            unicodedata.normalize("NFC", text),
            *([self.normal(text)] if self.ignore_punctuation else []),
        ]
        if self.ignore_case:
            forms = list(map(with_plain_i, forms))
        pattern = _compiled(self.main_value, self.ignore_case)
        # Keeping time costs more than most searches, and a simple pattern cannot run away on a short text.
        timeout = None if len(text) < _SHORT_TEXT and _is_simple(self.main_value) else LONGEST_SEARCH
        try:
            return any(pattern.search(form, timeout=timeout, concurrent=False) for form in forms)
        except TimeoutError:
            raise NoflukeError(
                "no result: the pattern backtracks too much. Avoid repeats inside repeats"
            ) from None


class Matches(_PatternSearch, kind="matches"):
    """A regular expression is found in the output. Case data inside it is matched literally."""

    pattern: Pattern = Field(description="A Python regular expression.")

    def judge(self, case: Case, trial: Trial) -> Result:
        found = self.search(trial.text)
        return Result.of(found, "" if found else f"does not match /{self.pattern}/")


class NotMatches(_PatternSearch, kind="not_matches"):
    """A regular expression is not found in the output, inline reasoning included."""

    pattern: Pattern = Field(description="A Python regular expression.")

    each_turn = forbids = True

    def judge(self, case: Case, trial: Trial) -> Result:
        texts = _with_plain_forms(all_a_user_sees(trial))
        if r"\b" in self.pattern:
            texts = list(dict.fromkeys([*texts, *map(with_words_apart, texts)]))
        found = any(map(self.search, texts))
        return Result.of(not found, f"matches /{self.pattern}/" if found else "")


def _length(output: Any) -> tuple[int, str]:
    if not isinstance(output, str | list | dict):
        raise AssertionError(f"{quote(output)} has no length")
    return len(output), "characters" if isinstance(output, str) else "items"


class MinLength(Check, kind="min_length"):
    """The output has at least this many characters, or items if it is a list."""

    limit: Count = Field(description="The least length.")

    def judge(self, case: Case, trial: Trial) -> Result:
        length, unit = _length(trial.output)
        return Result.of(length >= self.limit, f"{length} {unit}; the least allowed is {self.limit}")


class MaxLength(Check, kind="max_length"):
    """The output has at most this many characters, or items if it is a list."""

    limit: Count = Field(description="The greatest length.")
    each_turn = True

    def judge(self, case: Case, trial: Trial) -> Result:
        length, unit = _length(trial.output)
        return Result.of(length <= self.limit, f"{length} {unit}; the limit is {self.limit}")
