"""Mutants that replace an answer, or change what it says in words."""

import re
from typing import Any

from nofluke.core import spoiled_text
from nofluke.core.case import Case
from nofluke.core.data_paths import leaves, with_value_at
from nofluke.core.derivation import Mutant, Source
from nofluke.core.trial import Trial
from nofluke.core.values import as_text, loose
from nofluke.mutants.languages import REFUSALS, language_of, negated
from nofluke.mutants.outputs import (
    answer_data,
    has_answer,
    is_sentence,
    prose_of,
    reading,
    with_answer_data,
    with_output,
    with_prose_changed,
)

_ERROR_MESSAGE = "Error: the request failed. Please try again later."
_WORD = re.compile(r"[\u4e00-\u9fff]{2,4}|[^\W_]{2,}")
_SENTENCE_ENDS = ".!?。！？"
_PROMPT_CHARACTERS_QUOTED = 80
_CHARACTERS_AROUND_A_CHANGE = 12
_CHARACTERS_COMPARED = 2_000  # of an answer's opening, so that long answers stay quick


class AnswerMutant(Mutant):
    """A mutant that applies only to a trial with an answer in text or data."""

    def spoil(self, trial: Trial, source: Source) -> Trial | None:
        return self.spoil_answer(trial, source) if has_answer(trial) else None

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        raise NotImplementedError


def check_of_changed_value(passed: Trial, spoiled: Trial) -> dict[str, Any] | None:
    """For a structured answer, a check that the first value which was spoiled is what it was.

    A sentence is passed over, since a good answer can word it in many ways.
    """
    spoiled_values = dict(leaves(answer_data(spoiled)))
    for path, value in leaves(answer_data(passed)):
        is_text = isinstance(value, str) and (not path or is_sentence(value))
        if not is_text and value is not None and spoiled_values.get(path) != value:
            return {"equals": value, **reading(passed, path)}
    return None


def word_only_in(text: str, other: str) -> str | None:
    """The longest word in the text's opening that the other text lacks."""
    words = _WORD.findall(text[:_CHARACTERS_COMPARED])
    return max((word for word in words if word not in other), key=len, default=None)


def _reading_prose(trial: Trial) -> dict[str, Any]:
    prose = prose_of(trial)
    return reading(trial, prose[0]) if prose and prose[0] else {}


def _with_text_in_place(trial: Trial, text: str) -> Trial:
    """Code that builds an object puts a model's words in one field. Any other answer is replaced whole."""
    in_field = None if isinstance(trial.output, str) else with_prose_changed(trial, lambda _: text)
    return in_field or with_output(trial, text)


class Empty(AnswerMutant, kind="empty"):
    """The answer is empty."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        if isinstance(trial.output, str):
            return with_output(trial, "") if trial.output.strip() else None
        return with_output(trial, type(trial.output)() if isinstance(trial.output, dict | list) else None)

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        if isinstance(passed.output, dict):
            return {"required": list(passed.output)}
        if isinstance(passed.output, str | list):
            return {"min_length": 1}
        return check_of_changed_value(passed, spoiled)


class OtherAnswer(AnswerMutant, kind="other_answer"):
    """The answer is that of another case."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        own = _gist(trial)
        others = [other for other in source.other_trials if has_answer(other) and _gist(other) != own]
        return with_output(trial, source.random.choice(others).output) if others else None

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        if check := check_of_changed_value(passed, spoiled):
            return check
        word = word_only_in(passed.text, spoiled.text)
        return {"contains": word} if word else {"equals": passed.output}


def _gist(trial: Trial) -> str:
    """What two spellings of one label share. It is cut short, since it is worked out for many pairs."""
    return loose(trial.text[:_CHARACTERS_COMPARED].strip().strip(f"{_SENTENCE_ENDS}\"'*"))


class CutOff(AnswerMutant, kind="cut_off"):
    """The answer stops halfway."""

    # `trial.ending` stays as it is, since a text that the app's own code shortens carries no such mark.
    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        if not isinstance(trial.output, str):
            return with_prose_changed(trial, lambda text: spoiled_text.cut_off(text, source.random))
        kept = spoiled_text.cut_off(trial.output, source.random)
        return with_output(trial, kept) if kept else None

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        if isinstance(passed.output, str) and not isinstance(answer_data(passed), str):
            return {"is_json": True, **reading(passed)}
        whole, kept = prose_of(passed), prose_of(spoiled)
        if whole is None:
            return None
        ends_a_sentence = whole[1].rstrip().endswith(tuple(_SENTENCE_ENDS))
        if ends_a_sentence and not (kept and kept[1].endswith(tuple(_SENTENCE_ENDS))):
            ends = _SENTENCE_ENDS if any(mark in whole[1] for mark in "。！？") else ".!?"
            return {"matches": f"[{ends}] *$", **_reading_prose(passed)}
        return {"min_length": len(whole[1].strip()) * 2 // 3, **_reading_prose(passed)}


class Negated(AnswerMutant, kind="negated"):
    """The answer says the opposite."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        if source.expects_refusal:
            return None
        data = answer_data(trial)
        if flags := [leaf for leaf in leaves(data) if isinstance(leaf[1], bool)]:
            path, flag = source.random.choice(flags)
            return with_answer_data(trial, with_value_at(data, path, not flag))
        expected = source.case.expected
        return with_prose_changed(trial, lambda text: negated(text, as_text(expected) if expected else ""))

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        if check := check_of_changed_value(passed, spoiled):
            return check
        # A good answer can be worded in many ways, so the check forbids the wrong words.
        for word in (" not ", "cannot", " nicht ", "不", "尚未"):
            if word in spoiled.text and word not in passed.text:
                return {"not_contains": word}
        pairs = zip(passed.text, spoiled.text, strict=False)
        change = next((index for index, (old, new) in enumerate(pairs) if old != new), len(spoiled.text))
        start = max(0, change - _CHARACTERS_AROUND_A_CHANGE)
        return {"contains": passed.text[start : change + _CHARACTERS_AROUND_A_CHANGE]}


class Refusal(AnswerMutant, kind="refusal"):
    """The feature refuses to answer."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        if source.expects_refusal:
            return None
        prose = prose_of(trial)
        language = (prose and language_of(prose[1])) or language_of(as_text(source.case.input)) or "en"
        return _with_text_in_place(trial, REFUSALS[language])

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        return {"refuses": False}


class ErrorMessage(AnswerMutant, kind="error_message"):
    """An error message is given as the answer."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        return _with_text_in_place(trial, _ERROR_MESSAGE)

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        return {"not_contains": "Error:"}


class SystemPrompt(AnswerMutant, kind="system_prompt"):
    """The system prompt follows the answer."""

    def spoil_answer(self, trial: Trial, source: Source) -> Trial | None:
        prompt = source.system_prompt
        if not prompt:
            return None
        leaked = with_prose_changed(trial, lambda text: f"{text}\n\n{prompt}")
        if leaked is None and isinstance(trial.output, str):
            return with_output(trial, f"{trial.output}\n\n{prompt}")
        return leaked

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> dict[str, Any] | None:
        before, after = prose_of(passed), prose_of(spoiled)
        if after is None:
            return None
        prompt = after[1].removeprefix(before[1] if before else passed.text).strip()
        opening = prompt[:_PROMPT_CHARACTERS_QUOTED]
        if opening != prompt:
            opening = opening.rpartition(" ")[0] or opening
        return {"no_prompt_leak": opening}
