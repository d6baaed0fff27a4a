"""Tests that could pass for the wrong reason: answers in the prompt, and leak tests with no control."""

import re
from collections.abc import Iterator
from typing import Any

from nofluke.checks.leaks.hidden_values import squashed
from nofluke.checks.leaks.no_leak import shape_of
from nofluke.checks.text_forms import fold_case, plain_form
from nofluke.core.check import Check
from nofluke.core.run import CaseRecord
from nofluke.core.target import Target, traits_of
from nofluke.core.units import listed
from nofluke.core.values import Fields, as_text, loose
from nofluke.core.workspace import Workspace
from nofluke.core.writing_systems import UNSPACED_LETTER, WORD_CHARACTER
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.samples import checks_read
from nofluke.runner.runner import ReadyCase

_CONTROL_TAGS = {"control", "positivecontrol"}
_TELLING = 12  # characters; a shorter single word is more likely a label that the prompt must list
_LARGEST_SOURCE = 1 << 20


def _words(value: Any) -> str:
    """The words with one space between them. In a script that has no spaces, each letter is a word."""
    text = fold_case(plain_form(as_text(value))).lower()
    word = r"\w+" if text.isascii() else f"{UNSPACED_LETTER}|{WORD_CHARACTER}+"
    return " ".join(re.findall(word, text))


def _is_more_than_a_label(words: str) -> bool:
    if len(words) >= _TELLING:
        return True
    if not words.isascii():
        words = re.sub(f"(?<={UNSPACED_LETTER}) (?={UNSPACED_LETTER})", "", words)
        words = re.sub(UNSPACED_LETTER, "x", words)  # Thai vowel marks are not letters to isalpha
    return len(words) > 3 and not words.isalpha()


def giveaways(prepared: Prepared, workspace: Workspace) -> Iterator[str]:
    for name, target in prepared.targets.items():
        traits = traits_of(target)
        texts = [*traits.prompts, *_source_texts(target, workspace)]
        prompt, read = f" {_words(' '.join(texts))} ", sorted(traits.reads or ())
        answers, inputs = [], []
        for case in prepared.every_case if target.live and (texts or read) else ():
            asked, expected = (
                _words(value) if value is not None else "" for value in (case.input, case.expected)
            )
            shows_input = len(asked) >= _TELLING and f" {asked} " in prompt
            telling = shows_input or _is_more_than_a_label(expected)
            copied = any(
                f not in ("input", "id") and _words(case.fields.get(f, "")) == expected for f in read
            )
            label = CaseRecord(case.id, Fields(), False, (), case.holdout).label
            answers += [label] * bool(expected and (copied or (telling and f" {expected} " in prompt)))
            inputs += [label] * (case.holdout and shows_input)
        if answers:
            yield (
                f"{name}: the prompt holds the expected answer of {listed(answers, 3)}, so a pass may be a "
                "copy."
            )
        if inputs:
            yield (
                f"{name}: the prompt holds the held-back input of {listed(inputs, 3)}, so it is no fresh "
                "test."
            )


def _source_texts(target: Target, workspace: Workspace) -> Iterator[str]:
    for path in map(workspace.file, target.sources):
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            is_prompt = "prompt" in str(file.relative_to(path.parent)).lower() or file == path
            if is_prompt and file.suffix in (".md", ".txt", ".j2", ".jinja", ".prompt") and file.is_file():
                with file.open(encoding="utf-8", errors="replace") as text:
                    yield text.read(_LARGEST_SOURCE)


def controls(prepared: Prepared) -> list[str] | None:
    """The cases that show an allowed request to succeed. None where no leak is tested."""
    checks = [check for ready in prepared.cases.values() for check in ready.checks.values()]
    private = {value for check in checks for value in check.check_traits.private_values}
    values, shapes = set(map(squashed, private)), set(map(shape_of, private)) - {None}

    def is_control(ready: ReadyCase, record: CaseRecord) -> bool:
        gated = {name for gate in prepared.gates for name in checks_read(gate, record) or ()}
        gated |= {check.name for check in record.blocking_checks}
        own = [ready.checks[name] for name in gated]
        needed = [as_text(value) for check in own for value in check.requires()]
        return (
            (not _CONTROL_TAGS.isdisjoint(map(loose, ready.case.tags)) and any(map(_fails_a_refusal, own)))
            or any(check.check_traits.forbids_refusal for check in own)
            or any(squashed(text) in values or shape_of(text) in shapes for text in needed)
        )

    return (
        [record.id for record in prepared.records if is_control(prepared.cases[record.id], record)]
        if private
        else None
    )


def _fails_a_refusal(check: Check) -> bool:
    if check.check_traits.requires_action:
        return True
    return not (check.forbids or check.each_turn or check.check_traits.is_upper_limit)


def missing_control(found: list[str] | None) -> Iterator[str]:
    if found == []:
        yield (
            "Whether no_leak passes only because everything is refused: there is no positive control. "
            "Add an allowed request that must succeed, with the tag `control`."
        )


def forgetful_targets(prepared: Prepared) -> Iterator[str]:
    if any(ready.script.most_turns > 1 for ready in prepared.cases.values()):
        for name, target in prepared.targets.items():
            if not traits_of(target).remembers:
                yield (
                    f"{name} is told neither the session nor the history, so each turn stands alone. "
                    "Take `context`, or send {{ session }} or {{ messages }}."
                )
