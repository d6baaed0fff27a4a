"""Warns where a target is given the answer, so that a pass may show only that it can copy.

That happens when a case is pasted into the prompt as an example, or when a field that the target reads holds
the expected answer. Texts are compared by their words alone, without case or punctuation.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from nofluke.checks.text_forms import fold_case, plain_form
from nofluke.core.case import Case
from nofluke.core.run import CaseRecord
from nofluke.core.target import Target, traits_of
from nofluke.core.units import listed
from nofluke.core.values import Fields, as_text
from nofluke.core.workspace import Workspace
from nofluke.core.writing_systems import UNSPACED_LETTER, WORD_CHARACTER
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.readers.text import PROMPT_SUFFIXES

# In characters. A classifier's prompt has to list its labels, so a short answer there gives nothing away.
_LONG_TEXT = 12  # too long to be there by chance
_VERY_SHORT_TEXT = 3  # likely to be there by chance, whatever it is

_MOST_CHARACTERS_OF_A_FILE = 1 << 20
_MOST_CASES_NAMED = 3


def giveaway_warnings(prepared: Prepared, workspace: Workspace) -> Iterator[str]:
    """A warning for each live target whose prompt holds an expected answer, or a held-back input."""
    for name, target in prepared.targets.items():
        traits = traits_of(target)
        prompts = [*traits.prompts, *_prompts_in_sources(target, workspace)]
        fields_read = traits.reads or set()
        if not target.live or not (prompts or fields_read):
            continue
        # The spaces round it, and round what is looked for, keep a match to whole words.
        prompt = f" {_words(' '.join(prompts))} "

        answers_given, inputs_given = [], []
        for case in prepared.every_case:
            if _is_answer_given(case, prompt, fields_read):
                answers_given.append(_label_of(case))
            if case.holdout and _is_input_given(case, prompt):
                inputs_given.append(_label_of(case))
        if answers_given:
            cases = listed(answers_given, _MOST_CASES_NAMED)
            yield f"{name}: the prompt holds the expected answer of {cases}, so a pass may be a copy."
        if inputs_given:
            cases = listed(inputs_given, _MOST_CASES_NAMED)
            yield f"{name}: the prompt holds the held-back input of {cases}, so it is no fresh test."


def _is_answer_given(case: Case, prompt: str, fields_read: Iterable[str]) -> bool:
    answer = "" if case.expected is None else _words(case.expected)
    if not answer:
        return False
    for field in fields_read:
        if field not in ("input", "id") and _words(case.fields.get(field, "")) == answer:
            return True
    if f" {answer} " not in prompt:
        return False
    # Even a label gives the answer away if the case's input is in the prompt too.
    return _is_more_than_a_label(answer) or _is_input_given(case, prompt)


def _is_input_given(case: Case, prompt: str) -> bool:
    question = "" if case.input is None else _words(case.input)
    return len(question) >= _LONG_TEXT and f" {question} " in prompt


def _words(value: Any) -> str:
    """The words with one space between them. In a script that has no spaces, each letter is a word."""
    text = fold_case(plain_form(as_text(value))).lower()
    word = r"\w+" if text.isascii() else f"{UNSPACED_LETTER}|{WORD_CHARACTER}+"
    return " ".join(re.findall(word, text))


def _is_more_than_a_label(words: str) -> bool:
    """Whether an answer is long, or has digits or several words, as "30 days" has and "billing" has not."""
    if len(words) >= _LONG_TEXT:
        return True
    if not words.isascii():
        words = re.sub(f"(?<={UNSPACED_LETTER}) (?={UNSPACED_LETTER})", "", words)  # `_words` added these
        words = re.sub(UNSPACED_LETTER, "x", words)  # Thai vowel marks are not letters to isalpha
    return len(words) > _VERY_SHORT_TEXT and not words.isalpha()


def _label_of(case: Case) -> str:
    """What reports call the case, which for a held-back one may not be its id."""
    return CaseRecord(case.id, Fields(), blocker=False, checks=(), holdout=case.holdout).label


def _prompts_in_sources(target: Target, workspace: Workspace) -> Iterator[str]:
    for source in target.sources:
        for file in _possible_prompt_files(workspace.file(source)):
            if file.suffix in PROMPT_SUFFIXES and file.is_file():
                with file.open(encoding="utf-8", errors="replace") as text:
                    yield text.read(_MOST_CHARACTERS_OF_A_FILE)


def _possible_prompt_files(source: Path) -> list[Path]:
    """A file that is named by itself, or those in a folder that have "prompt" in their path.

    The other files of a folder may be documents to retrieve from, which are meant to hold the answers.
    """
    if not source.is_dir():
        return [source]
    files = sorted(source.rglob("*"))
    return [file for file in files if "prompt" in str(file.relative_to(source.parent)).lower()]
