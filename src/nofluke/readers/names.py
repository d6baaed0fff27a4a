"""Our field names, and what other tools call them."""

import functools
from collections.abc import Mapping
from typing import Any

from nofluke.core.case import TRIAL_SETUP_FIELDS
from nofluke.core.errors import SuiteError
from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.places import PlacedDict, place_of, suggest
from nofluke.core.values import Fields, as_number, loose, yes_or_no
from nofluke.readers.row_details import ReplyDetails

# Each of our names, with the names that other tools use for it.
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
    "otlp spans": (),  # `traces.SPANS`, the field in which a trace travels as a row
}
MEASURE_NAMES: dict[str, tuple[str, ...]] = dict.fromkeys(
    ("latency", "cost", "input_tokens", "output_tokens", "model"), ()
)


# Public data sets keep the right answer under these names, beside a column for what the model said.
_OFTEN_THE_RIGHT_ANSWER = ("answer", "response")
# Such as "prediction", "y_pred" and "model_answer", as `loose` spells them.
_LIKE_AN_OUTPUT = lazy_re(
    r"(?:.*prediction|pred|predicted|generated|generation|completion|hypothesis|reply|output|response)s?"
    r"|ypred|(?:answer|response)(?:pred|predicted|generated|model|llm)"
    r"|(?:pred|prediction|predicted|gen|generated|model|llm|ai|bot|chatbot|assistant|agent|rag|system"
    r"|actual|candidate|(?:chat)?gpt.*|claude.*|gemini.*|llama.*)"
    r"(?:answer|output|response|reply|text|label|completion|generation|pred|result)s?"
)
# A longer cell is a sentence, and is not worth normalising.
_LONGEST_NAME = 99


_OUR_NAMES = {
    loose(name) for name in (*CASE_NAMES, *ANSWER_NAMES, *MEASURE_NAMES, *TRIAL_SETUP_FIELDS, "error")
}
_ALIASES = {loose(alias) for aliases in (*CASE_NAMES.values(), *ANSWER_NAMES.values()) for alias in aliases}


def is_ours(name: str) -> bool:
    """Whether nofluke acts on a field of this name."""
    return loose(name) in _OUR_NAMES


def is_reserved(name: str) -> bool:
    """Whether a field of this name is one of ours, or would be taken for one."""
    return is_ours(name) or loose(name) in _ALIASES


class Row(PlacedDict):
    """A row under our names. A renamed field also keeps the file's name, so templates can use either."""

    renamed: dict[str, str]  # the file's name for each of ours
    unreadable: dict[str, str]  # optional fields that cannot be read, each with the reason
    details: ReplyDetails | None = None  # what another tool's export says of the reply
    expected_from: str | None = (
        None  # an export's own column for the right answer, which targets must not see
    )


class Names:
    """Renames the fields of one file's rows.

    `ours` gives each of our names its aliases. `mapped` is the user's `fields:`, which wins over them.
    """

    def __init__(self, ours: Mapping[str, tuple[str, ...]], mapped: Mapping[str, str]) -> None:
        for name in mapped:
            if name not in ours:
                raise SuiteError(
                    f'fields: "{name}" is not one of our names, which go on the left. {suggest(name, ours)}'
                )
        self._ours, self._mapped = ours, mapped
        self._unseen = dict(mapped)  # the mapped fields that no row has had yet
        self._first_keys: list[str] = []  # for "Did you mean"
        theirs = [name for names in ours.values() for name in names]
        self._known = {loose(name) for name in [*ours, *theirs, *mapped.values()]}

    def is_known(self, name: str) -> bool:
        """Whether this is one of our names, an alias or a mapped name, however it is spelled."""
        return len(name) <= _LONGEST_NAME and loose(name) in self._known

    @property
    def reads_answers(self) -> bool:
        """Whether the file is read for a model's answers, and not only for cases."""
        return "output" in self._ours

    def is_mapped(self, ours: str) -> bool:
        """Whether `fields:` says where this field of ours is."""
        return ours in self._mapped

    def maps_from(self, column: str) -> bool:
        """Whether `fields:` names this column, or a path into it."""
        return any(loose(theirs.partition(".")[0]) == loose(column) for theirs in self._mapped.values())

    def rename(self, data: Mapping[str, Any], place: str | None) -> Row:
        """The row under our names. Raises SuiteError where two of its fields could be the same one."""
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
            elif aliases := [spelled[loose(name)] for name in theirs if loose(name) in spelled]:
                unmapped = {key: data[key] for key in spelled.values()}
                _take_alias(row, unmapped, ours, aliases)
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
        """Refuses a `fields:` entry that no row matched."""
        if self._unseen:
            ours, theirs = next(iter(self._unseen.items()))
            raise SuiteError(
                f'no row has "{theirs}", which `fields:` names as the {ours}. '
                + suggest(theirs, self._first_keys),
                place,
            )


def _take_alias(row: Row, unmapped: Mapping[str, Any], ours: str, aliases: list[str]) -> None:
    """Fills our field from the row's alias for it. With two aliases, the user has to choose."""
    alias = aliases[0]
    if len(aliases) > 1:
        problem = (
            f'"{alias}" and "{aliases[1]}" could both be the {ours}. '
            f"Choose with `fields: {{{ours}: {alias}}}` beside the file's name"
        )
        if ours != "retrieved":
            raise SuiteError(problem, row.place)
        row.unreadable[ours] = problem  # it matters only if a check reads documents
        return
    if ours == "output":
        _confirm_no_other_output(alias, unmapped, row.place)
    row.put(ours, unmapped[alias], place_of(row, alias))
    row.renamed[ours] = alias


def _confirm_no_other_output(taken: str, data: Mapping[str, Any], place: str | None) -> None:
    """Refuses a row whose "answer" may be the right one. Checked as the output, it would always pass."""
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
    return len(key) <= _LONGEST_NAME and bool(_LIKE_AN_OUTPUT.fullmatch(loose(key)))
