"""Our field names, and what other tools call them."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import PlacedDict, place_of, suggest
from nofluke.core.values import Fields, as_number, loose, yes_or_no

CASE_NAMES: dict[str, tuple[str, ...]] = {
    "id": (),
    "input": ("inputs", "user_input", "question", "query", "prompt"),
    "expected": ("target", "expected_output", "reference", "ideal", "ground_truth"),
    "tags": (),
    "blocker": (),
    "holdout": (),
    "checks": (),
}
ANSWER_NAMES: dict[str, tuple[str, ...]] = {
    "output": ("actual_output", "response", "answer"),
    "retrieved": ("retrieval_context", "retrieved_contexts", "contexts"),
    "messages": (),
    "state": (),
    "attempt": (),
    "otlp spans": (),
}
MEASURE_NAMES: dict[str, tuple[str, ...]] = dict.fromkeys(
    ("latency", "cost", "input_tokens", "output_tokens", "model"), ()
)


# Public data sets keep the right answer under these names, beside a column for what the model said.
_OFTEN_THE_RIGHT_ANSWER = ("answer", "response")
_LIKE_AN_OUTPUT = re.compile(
    r"(?:.*prediction|pred|predicted|generated|generation|completion|hypothesis|reply|output|response)s?"
    r"|ypred|(?:answer|response)(?:pred|predicted|generated|model|llm)"
    r"|(?:pred|prediction|predicted|gen|generated|model|llm|ai|bot|chatbot|assistant|agent|rag|system"
    r"|actual|candidate|(?:chat)?gpt.*|claude.*|gemini.*|llama.*)"
    r"(?:answer|output|response|reply|text|label|completion|generation|pred|result)s?"
)


class Row(PlacedDict):
    """A row under our names. A renamed field also keeps the file's name, so templates can use either."""

    renamed: dict[str, str]
    unreadable: dict[str, str]  # optional fields that cannot be read, each with the reason


class Names:
    def __init__(self, ours: Mapping[str, tuple[str, ...]], mapped: Mapping[str, str]) -> None:
        for name in mapped:
            if name not in ours:
                raise SuiteError(
                    f'fields: "{name}" is not one of our names, which go on the left. {suggest(name, ours)}'
                )
        self._ours, self._mapped = ours, mapped
        self._unseen = dict(mapped)
        self._first_keys: list[str] = []
        theirs = [name for names in ours.values() for name in names]
        self._known = {loose(name) for name in [*ours, *theirs, *mapped.values()]}

    def is_known(self, name: str) -> bool:
        return len(name) < 100 and loose(name) in self._known

    def rename(self, data: Mapping[str, Any], place: str | None) -> Row:
        row = Row(data, place)
        row.renamed, row.unreadable = {}, {}
        self._first_keys = self._first_keys or list(data)
        spelled = {loose(key): key for key in data if key not in self._mapped.values()}
        for ours, theirs in self._ours.items():
            if ours in self._mapped:
                self._take_mapped(row, data, ours)
            elif ours in data:
                continue
            elif key := spelled.get(loose(ours)):
                row.put(ours, row.pop(key), place_of(data, key))
            elif found := [spelled[loose(name)] for name in theirs if loose(name) in spelled]:
                _take_alias(row, {key: data[key] for key in spelled.values()}, ours, found)
        return row

    def _take_mapped(self, row: Row, data: Mapping[str, Any], ours: str) -> None:
        fields, theirs = Fields(data), self._mapped[ours]
        try:
            row[ours] = fields.dig(theirs)
        except KeyError:
            row.pop(ours, None)
            return
        self._unseen.pop(ours, None)
        key = fields.spelling(theirs)
        if key is None and ours == "expected":  # a target must not see the field that holds it
            key = fields.spelling(theirs.partition(".")[0])
        if key and key not in self._ours:
            row.renamed[ours] = key

    def confirm_mapping(self, place: str) -> None:
        """Refuse a `fields:` entry that no row matched."""
        for ours, theirs in self._unseen.items():
            raise SuiteError(
                f'no row has "{theirs}", which `fields:` names as the {ours}. '
                + suggest(theirs, self._first_keys),
                place,
            )


def _take_alias(row: Row, unmapped: Mapping[str, Any], ours: str, found: list[str]) -> None:
    """`found` holds the row's other names for ours."""
    if len(found) > 1:
        problem = (
            f'"{found[0]}" and "{found[1]}" could both be the {ours}. '
            f"Choose with `fields: {{{ours}: {found[0]}}}` beside the file's name"
        )
        if ours != "retrieved":
            raise SuiteError(problem, row.place)
        row.unreadable[ours] = problem  # it matters only if a check reads documents
        return
    if ours == "output":
        _confirm_no_other_output(found[0], unmapped, row.place)
    row.put(ours, unmapped[found[0]], place_of(row, found[0]))
    row.renamed[ours] = found[0]


def _confirm_no_other_output(taken: str, data: Mapping[str, Any], place: str | None) -> None:
    if loose(taken) not in _OFTEN_THE_RIGHT_ANSWER:
        return
    for key, value in data.items():
        if key != taken and _could_be_the_output(key, value):
            raise SuiteError(
                f'"{taken}" and "{key}" could both be the output. If "{taken}" is the right answer, write '
                f"`fields: {{output: {key}, expected: {taken}}}` beside the file's name; "
                f"if it is the model's, `fields: {{output: {taken}}}`",
                place,
            )


def _could_be_the_output(key: str, value: Any) -> bool:
    if loose(key) == "result":  # LangChain's name for the output, and many people's for a verdict
        is_verdict = yes_or_no(value) is not None or as_number(value) is not None
        return isinstance(value, str) and bool(value.strip()) and not is_verdict
    return _is_named_like_an_output(key)


@functools.lru_cache(maxsize=1024)
def _is_named_like_an_output(key: str) -> bool:
    return len(key) < 100 and bool(_LIKE_AN_OUTPUT.fullmatch(loose(key)))
