"""The facts about a case: its tags, the values of its fields, and the words and length of its input."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.run import CaseRecord
from nofluke.core.values import as_number, as_text, quote, shorten, texts_in
from nofluke.engine.report.patterns.case_fields import Column
from nofluke.engine.report.patterns.facts import LONGEST_NAME, Fact, commonest, splits
from nofluke.engine.report.patterns.words import words_in

MOST_VALUES = 200
MOST_NUMBERS = 20
MOST_WORDS = 400
MOST_CHARACTERS = 4_000_000  # searched for words, in all the cases together

_MOST_CHARACTERS_OF_A_TEXT = 10_000
_FEWEST_CHARACTERS_OF_A_TEXT = 100
_LARGEST_VOCABULARY = 100_000  # of one source; a word that has not come up by then is rare
_MOST_TEXT_FIELDS = 3  # beside the input
_FEWEST_NUMBERS_TO_SPLIT = 3  # different ones; two are told apart by their values
_INPUT_FIELDS = ("input", "turns")


def case_facts(cases: Sequence[CaseRecord], columns: Mapping[str, Column]) -> list[Fact]:
    """The facts to test. `columns` holds the fields that may give some."""
    inputs = {position: _input_text(case) for position, case in enumerate(cases)}
    texts = {"the input": inputs}
    short_columns = {}
    for name, column in columns.items():
        # A column that was read as the input is also kept under the name that its file gave it.
        if all(values == [inputs[position]] for position, values in column.items()):
            continue
        if name == "tags" or not _holds_long_text(column):
            short_columns[name] = column
        elif name.partition(".")[0] not in _INPUT_FIELDS and len(texts) <= _MOST_TEXT_FIELDS:
            texts[_field(name)] = {position: " ".join(values) for position, values in column.items()}
    lengths = {position: len(text) for position, text in inputs.items()}
    return [
        *_value_facts(short_columns, len(cases)),
        *_number_facts(short_columns),
        *_word_facts(texts, len(cases)),
        *(
            Fact(f"the input has {words} characters", "length", True, holders, number="input length")
            for words, holders in splits(lengths)
        ),
    ]


def _input_text(case: CaseRecord) -> str:
    """All the text in a case's input or its turns. An input that is a number counts as text."""
    given = [value for name, value in case.values.items() if name in _INPUT_FIELDS]
    return " ".join(
        texts_in([as_text(value) if isinstance(value, int | float) else value for value in given])
    )


def _holds_long_text(column: Column) -> bool:
    return any(len(value) > LONGEST_NAME for values in column.values() for value in values)


def _field(name: str) -> str:
    return f"the field {shorten(name, LONGEST_NAME)}"


def _value_facts(columns: Mapping[str, Column], cases: int) -> Iterator[Fact]:
    holders: dict[tuple[str, str], list[int]] = defaultdict(list)
    lists = set()
    for name, column in columns.items():
        for position, values in column.items():
            if len(values) > 1:
                lists.add(name)
            for value in dict.fromkeys(values):
                holders[name, value].append(position)
    # Of equal facts the first is shown, and `expected` says more than the file's own name for it.
    kept = sorted(commonest(holders, cases, MOST_VALUES), key=lambda key: key[0] != "expected")
    for name, value in kept:
        quoted = quote(value, LONGEST_NAME)
        if name == "tags":
            yield Fact(f"the case has the tag {quoted}", "tag", True, holders[name, value])
        else:
            verb = "includes" if name in lists else "is"
            yield Fact(f"{_field(name)} {verb} {quoted}", "field", True, holders[name, value])


def _number_facts(columns: Mapping[str, Column]) -> Iterator[Fact]:
    fields_split = 0
    for name, column in columns.items():
        numbers = _numbers_in(column)
        if name == "tags" or len(set(numbers.values())) < _FEWEST_NUMBERS_TO_SPLIT:
            continue
        for words, holders in splits(numbers):
            yield Fact(f"{_field(name)} is {words}", "field", True, holders, number=_field(name))
        fields_split += 1
        if fields_split == MOST_NUMBERS:
            return


def _numbers_in(column: Column) -> dict[int, float]:
    """The column as numbers. It is empty if any case has something else there."""
    numbers = {}
    for position, values in column.items():
        number = as_number(values[0])
        if number is None or len(values) > 1:
            return {}
        numbers[position] = number
    return numbers


def _word_facts(texts: Mapping[str, Mapping[int, str]], cases: int) -> Iterator[Fact]:
    """`texts` has the text of each case, by what a fact calls its source."""
    count = sum(bool(text) for by_case in texts.values() for text in by_case.values())
    fair_share = MOST_CHARACTERS // max(1, count)
    most_characters = min(_MOST_CHARACTERS_OF_A_TEXT, max(_FEWEST_CHARACTERS_OF_A_TEXT, fair_share))
    holders: dict[tuple[str, str], list[int]] = {}
    for source, by_case in texts.items():
        by_word = _cases_by_word(by_case, most_characters)
        for word in commonest(by_word, cases, MOST_WORDS):
            holders[source, word] = by_word[word]
    # Of words that always come together the first is shown, and a long one usually says the most.
    for source, word in sorted(commonest(holders, cases, MOST_WORDS), key=lambda key: -len(key[1])):
        yield Fact(f"{source} has {quote(word, LONGEST_NAME)}", "word", True, holders[source, word])


def _cases_by_word(texts: Mapping[int, str], most_characters: int) -> dict[str, list[int]]:
    positions = list(texts)
    random.Random(0).shuffle(positions)  # a file's first cases may all be of one sort
    by_word: dict[str, list[int]] = defaultdict(list)
    for position in positions:
        has_room = len(by_word) < _LARGEST_VOCABULARY
        for word in dict.fromkeys(words_in(texts[position], most_characters)):
            if has_room or word in by_word:
                by_word[word].append(position)
    return by_word
