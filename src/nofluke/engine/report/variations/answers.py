"""Reduces outputs to values that can be compared between a case as written and as varied.

Free text differs whenever its input does, and so does a reply that repeats the user's words. Neither is a
change of answer. So only labels count: what a `label` check read, or else values from a small set, with their
case, spacing and punctuation gone, and without the words that the variation itself changed. Of free text,
only the words count that come and go in most cases.

Every rule here treats the trials of both sides alike, which keeps the test exact.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from nofluke.core.breakdown import WrongLabel
from nofluke.core.gate import CaseSample
from nofluke.core.jsonpath import select_all, unfenced
from nofluke.core.ledger import Observation
from nofluke.core.trial import Evidence, Outcome, Status
from nofluke.core.values import as_text, parse_json, texts_in
from nofluke.core.variation_plan import VariationPlan
from nofluke.engine.report.examples import ReadEvidence

_Words = tuple[str, ...]
_Parts = Mapping[str, _Words]  # of an output, by their place in it

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # scripts in which each letter counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|(?<!\w)-?\d+(?:[.,]\d+)*(?!\w)|(?:(?![{_UNSPACED}])[\w\u0900-\u0dff])+")
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")
_MOST_WORDS = 3  # of a label. Two letters of a script without spaces count as one
_LONGEST_TEXT = 2000  # characters; anything longer is free text, whatever is taken out of it
_FEWEST_CASES_OF_A_WORD = 3  # in which a word of free text must come and go
_LEAST_SHARE_OF_CASES = 2 / 3  # likewise
_FREE_TEXT: _Words = ("\0",) * (_MOST_WORDS + 1)


class Answers:
    """The comparable answers of one target's trials. Each distinct output is read once."""

    def __init__(self, plan: VariationPlan, read: ReadEvidence) -> None:
        self._plan, self._read = plan, read
        self._parts_by_hash: dict[int, _Parts] = {}

    def of(self, samples: Sequence[CaseSample]) -> dict[int, Hashable]:
        """By the trial's number, for one variation's samples. One that cannot be compared is left out."""
        labelled = [sample for sample in samples if sample.case.expected_labels]
        others = [sample for sample in samples if not sample.case.expected_labels]
        return {**_labels_read_by_checks(labelled), **self._short_values(others)}

    def _short_values(self, samples: Sequence[CaseSample]) -> dict[int, Hashable]:
        parts: dict[int, _Parts] = {}
        cases_by_value: dict[tuple[str, _Words], set[str]] = defaultdict(set)
        changed_by_case = {sample.case.id: self._changed_words(sample) for sample in samples}
        for sample in samples:
            changed = changed_by_case[sample.case.id]
            for trial in _answered(sample):
                parts[trial.number] = {
                    place: tuple(word for word in words if word not in changed)
                    for place, words in self._parts_of(trial).items()
                }
                for value in parts[trial.number].items():
                    cases_by_value[value].add(sample.case.id)

        expected = {
            words for sample in samples for _, words in _leaves(sample.case.values.get("expected"), "")
        }
        values: dict[int, _Parts] = {}
        given: Counter[str] = Counter()
        labels: Counter[str] = Counter()
        for sample in samples:
            said = set(_words_in(sample.case.values.get("input")))
            for trial in _answered(sample):
                values[trial.number] = {
                    place: words
                    for place, words in parts[trial.number].items()
                    if words in expected or _is_label(words, len(cases_by_value[place, words]), said)
                }
                given.update(parts[trial.number].keys())
                labels.update(values[trial.number].keys())
        places = sorted(place for place in given if labels[place] * 2 >= given[place])
        free_words = {
            number: {word for place, words in by_place.items() if place not in places for word in words}
            for number, by_place in parts.items()
        }
        recurring = _words_that_come_and_go(samples, free_words, changed_by_case)
        if not places and not recurring:
            return {}
        return {
            number: (*map(by_place.get, places), recurring & free_words[number])
            for number, by_place in values.items()
        }

    def _changed_words(self, sample: CaseSample) -> set[str]:
        """The words that the variation put into the case or took out of it, in any repeat."""
        changed: set[str] = set()
        for trial in sample.trials:
            for name, value in self._plan.changed_fields(trial.slot).items():
                before, after = Counter(_words_in(sample.case.values.get(name))), Counter(_words_in(value))
                if value:  # a field that was emptied is not something that the user said
                    changed.update(before - after, after - before)
        return changed

    def _parts_of(self, observation: Observation) -> _Parts:
        if observation.output_hash not in self._parts_by_hash:
            trial, _ = self._read(observation.number)
            has_output = Evidence.OUTPUT in trial.captured and trial.output is not None
            parts = self._split(trial.output) if has_output else {}
            self._parts_by_hash[observation.output_hash] = parts
        return self._parts_by_hash[observation.output_hash]

    def _split(self, output: Any) -> _Parts:
        """What the checks read with `at`, or else every value of the output but its fractions."""
        data = _as_data(output)
        if not isinstance(data, dict | list):
            return dict(_leaves(data, ""))
        chosen = {path: select_all(path, data) for path in self._plan.answer_paths}
        if any(chosen.values()):
            return dict(_leaves(chosen, ""))
        return dict(_leaves(data, "", with_fractions=False))  # such as a confidence


def _labels_read_by_checks(samples: Sequence[CaseSample]) -> dict[int, Hashable]:
    expected = [label for sample in samples for label in sample.case.expected_labels.values()]
    known = {key for label in expected for key in (label.key, label.data_key)}
    # A wrong answer that no case expects is a label only if several cases get it.
    cases_by_key: dict[str, set[str]] = defaultdict(set)
    for sample in samples:
        for trial in _answered(sample):
            for detail in trial.details.values():
                if isinstance(detail, WrongLabel):
                    cases_by_key[detail.key].add(sample.case.id)
    known.update(key for key, cases in cases_by_key.items() if len(cases) > 1)

    def label_of(trial: Observation, check: str) -> Hashable:
        detail = trial.details.get(check)
        if isinstance(detail, WrongLabel) and detail.key in known:
            return detail.key
        return trial.outcomes.get(check) is Outcome.PASS

    return {
        trial.number: tuple(label_of(trial, check) for check in sample.case.expected_labels)
        for sample in samples
        for trial in _answered(sample)
        if trial.outcome(sample.case.expected_labels) is not Outcome.ERROR
    }


def _answered(sample: CaseSample) -> list[Observation]:
    as_written = sample.baseline.trials if sample.baseline else ()
    return [trial for trial in (*as_written, *sample.trials) if trial.status is Status.ANSWERED]


def _words_that_come_and_go(
    samples: Sequence[CaseSample], words: Mapping[int, set[str]], changed: Mapping[str, set[str]]
) -> frozenset[str]:
    """The feature's own words that, in most cases, are in just as many answers as one side has.

    It does not look at which side those answers are on. That is left to the test.
    """
    cases_by_word: Counter[str] = Counter()
    for sample in samples:
        answered = _answered(sample)
        varied = sum(trial.status is Status.ANSWERED for trial in sample.trials)
        sides = (varied, len(answered) - varied)
        if min(sides) < 2:
            continue
        said = {*_words_in(sample.case.values.get("input")), *changed[sample.case.id]}
        answers_by_word = Counter(word for trial in answered for word in words[trial.number])
        for word, answers in answers_by_word.items():
            # A reply that quotes the user may be cut off within a word.
            if answers in sides and word.isalpha() and not any(whole.startswith(word) for whole in said):
                cases_by_word[word] += 1
    fewest = max(_FEWEST_CASES_OF_A_WORD, len(samples) * _LEAST_SHARE_OF_CASES)
    return frozenset(word for word, cases in cases_by_word.items() if cases >= fewest)


def _is_label(words: _Words, cases: int, said: set[str]) -> bool:
    """Whether a value is given for several cases, or is one word of the feature's own."""
    length = sum(0.5 if _UNSPACED_LETTER.fullmatch(word) else 1 for word in words)
    if length > _MOST_WORDS:  # a stock reply, unless it has a figure or mostly repeats the user
        repeated = sum(word in said for word in words)
        return cases > 1 and all(map(str.isalpha, words)) and repeated * 2 < len(words)
    return cases > 1 or (len(words) == 1 and words[0].isalpha() and words[0] not in said)


def _as_data(output: Any) -> Any:
    if not isinstance(output, str):
        return output
    try:
        return parse_json(unfenced(output))
    except ValueError:
        return output


def _leaves(data: Any, place: str, *, with_fractions: bool = True) -> Iterator[tuple[str, _Words]]:
    if isinstance(data, dict | list):
        items = data.items() if isinstance(data, dict) else enumerate(data)
        for key, value in items:
            yield from _leaves(value, f"{place}/{key}", with_fractions=with_fractions)
    elif with_fractions or not isinstance(data, float):
        text = as_text(data)
        if len(text) > _LONGEST_TEXT:
            yield place, _FREE_TEXT
        else:
            yield place, tuple(_words_in(text)) or tuple(text.split())  # a label may be a sign or an emoji


def _words_in(value: Any) -> list[str]:
    texts = (unicodedata.normalize("NFKC", text).casefold() for text in texts_in(value))
    return [word for text in texts for word in _WORD.findall(text)]
