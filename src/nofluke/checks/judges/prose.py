"""Decides whether the words around a judge's verdict object put it in doubt.

A judge is asked for JSON alone, but some show an example object and then give their real verdict in prose.
Prose is never taken as a verdict. It can only disqualify an object, in three ways:

- It names another verdict.
- It presents the object as an example or takes it back, and does not go on to name the same verdict.
- It stands on both sides of the object, and what follows is in a language that is not read here.

Below, a verdict is *named* where it stands in capitals, as in "a clear FAIL, since…", and *stated* where the
text concludes with it, as in "Verdict: fail". A wrong doubt costs another call, and a missed one can pass a
bad output, so the rules lean towards doubt.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from nofluke.core.lazy_pattern import lazy_re


class Prose(NamedTuple):
    """What a reply holds before a verdict object, and after it."""

    before: str
    after: str


def _at_word_start(pattern: str) -> re.Pattern[str]:
    """A pattern that must begin a Latin word. Other scripts need no boundary, as many write no spaces."""
    return lazy_re(rf"(?<![a-z])(?:{pattern})", re.IGNORECASE)


# Ways to give a verdict without its name.
# English, German, Dutch, French, Spanish, Portuguese, Italian, Polish, Turkish, Russian, Chinese, Japanese,
# Korean and Thai, in that order.
_IN_OTHER_WORDS = {
    "FAIL": _at_word_start(
        r"fail|(?:not|n['’]t|never|cannot) (?:\w+ )?(?:pass|meet|met\b|satisf|fulfil|acceptable)|violat|unmet"
        r"|unsupported|reject(?!s|ing|ion)"
        r"|nicht (?:bestanden|erfüllt)|durchgefallen|(?:besteht|erfüllt) [^.]{0,40}nicht"
        r"|onvoldoende|gezakt|voldoet niet|niet geslaagd|[ée]chec|[ée]chou"
        r"|ne (?:respecte|satisfait|passe) pas"
        r"|non conforme|fall[ao]\b|fallid|no (?:cumple|pasa|aprueba|aprobad)|reprobad|suspenso|falh[ao]"
        r"|reprovad|não (?:cumpre|atende|passa)|fallit|fallisce|bocciat|non (?:soddisfa|supera|rispetta)"
        r"|nie spełnia|niezalicz|başarısız|karşılam[aı]|geçe?medi|: kaldı"
        r"|провал|не (?:пройд|проход|соответств)|незач[её]т"
        r"|不通过|未通过|不通過|不合格|不符合|不满足|失败|失敗|満たして?い?(?:ない|ません)|불합격|실패|충족하지"
        r"|ไม่ผ่าน|ล้มเหลว"
    ),
    "UNCERTAIN": _at_word_start(r"uncertain|unsure|(?:cannot|can['’]t) (?:tell|judge|decide|determine)"),
}
# Words that introduce an object as an example.
_EXAMPLE = _at_word_start(
    r"example|e\.g\.|for instance|such as|sample|template|placeholder|illustrat|hypothetic"
    r"|would (?:look|be|get)|looks? like|like (?:this|so)|(?:in|of) the (?:form|shape)"
    r"|(?:should|must|asked to) (?:reply|respond|answer|use)|(?:format|schema|shape) is"
    r"|if it (?:were|was|had)|I (?:could|might) (?:say|answer|reply|give|write)"
    r"|(?<!in json )(?:format|schema):|(?:expected|required) (?:json )?(?:format|reply|output|response)"
    r"|beispiel|z\. ?b\.|voorbeeld|exempl[eo]|ejemplo|esempio|przykład|örne[kğ]|пример"
    r"|示例|例如|例えば|例[:：]|예시|예를"
)
# What follows an object that the judge takes back. An explanation may well say "for example" or "however".
_TAKEN_BACK = lazy_re(
    r"\b(?:is|was|just|only) (?:an?|the) (?:example|format|template|sample)|\bwhat I would\b"
    r"|\A\W*(?:(?-i:but)|actually|wait|correction|on reflection|on second thoughts?)\b",
    re.IGNORECASE,
)
# A reason that only shows where a reason would go, such as "…" or "your reason here".
_PLACEHOLDER = lazy_re(r"\W*|<.*>|because|reason|string|text|why|(?:your |a )?(?:short )?reason here", re.I)
# A negation at the very end of a text, and so just before a verdict.
# Only filler may stand between, or "not polite so FAIL" would read as "not FAIL".
_NEGATION = lazy_re(
    r"(?:\b(?:no|not|never|nor|neither|without|nothing|none|than)|n['’]t) "
    r"(?:(?:a|an|any|be|to|it|here|really|reason|grounds|for) ){0,3}$",
    re.IGNORECASE,
)
_ENGLISH = lazy_re(
    r"\b(?:the|this|that|it|you|and|with|are|both|hope|thanks?|please|done|regards)\b", re.IGNORECASE
)
# A Markdown fence or a tag around the object, which is no prose.
_FENCE = lazy_re(r"```\w*|</?\w{1,20}>")
_CONCLUDING_WORDS = r"(?:verdict|result|decision|conclusion|winner|answer|so|therefore|actually)\b(?: is)?"

# How many characters are searched before an object, before a verdict, and before a quoted phrase.
_REACH_OF_AN_INTRODUCTION = 200
_REACH_OF_A_NEGATION = 60
_REACH_OF_THE_WORD_BEFORE = 40


def other_verdict(
    prose: Prose,
    question: str,
    verdict: str,
    all_verdicts: Collection[str],
    choices: Collection[str],
    judged_text: str,
) -> str | None:
    """The verdict that the prose gives on a question in place of the object's `verdict`, or None.

    `all_verdicts` are the object's verdicts on all its questions, any of which the prose may repeat.
    """
    whole_prose = f"{prose.before} {prose.after}"
    for choice in choices:
        if choice != verdict and _is_given_for(question, choice, whole_prose):
            return choice

    contrary = [choice for choice in choices if choice not in all_verdicts]
    for choice in _verdicts_that_count(prose, choices):
        if choice in contrary:
            return choice

    # Words such as "does not meet" are weaker evidence, and are not allowed to unsettle a failure.
    if verdict == "FAIL":
        return None
    # As a rule only what follows the object is read for them. But if a mere example ends the reply, the
    # judge's opinion is in what came before.
    ends_with_example = _is_introduced_as_example(prose) and not _has_words(prose.after)
    text = whole_prose if ends_with_example else prose.after
    return next((choice for choice in contrary if _says_in_other_words(text, choice, judged_text)), None)


def may_be_an_example(prose: Prose, verdict: str, reason: str, choices: Collection[str]) -> bool:
    """Whether the object may not be the judge's own verdict, though the prose names no other."""
    has_words_before, has_words_after = _has_words(prose.before), _has_words(prose.after)
    if verdict in _stated(prose.after, choices):
        return False  # the prose confirms it
    if (has_words_before or has_words_after) and _PLACEHOLDER.fullmatch(reason):
        return True
    if not has_words_after:
        return False  # the object is the judge's last word
    if _is_introduced_as_example(prose) or _TAKEN_BACK.search(_FENCE.sub("", prose.after)):
        return True
    # What follows might take the object back, in a language that the patterns do not cover.
    return has_words_before and not _ENGLISH.search(prose.after)


def _is_given_for(question: str, choice: str, text: str) -> bool:
    """Whether the text gives this verdict under the question's name, as in `**polite**: FAIL`."""
    pattern = rf"(?<!\w){re.escape(question)}[*\"' ]{{0,3}}[:=][*\"' ]{{0,4}}{_as_a_word(choice)}"
    return re.search(pattern, text) is not None


def _verdicts_that_count(prose: Prose, choices: Collection[str]) -> list[str]:
    """The verdicts in the prose that can contradict the object."""
    # Reasoning before the object may weigh every verdict, so only the last that it states counts.
    last_stated_before = list(_stated(prose.before, choices))[-1:]
    named_after = list(_named(prose.after, choices))
    if "A" in named_after and "B" in named_after:  # an explanation of a comparison names both sides
        named_after = [choice for choice in named_after if choice not in ("A", "B")]
    return [*last_stated_before, *_stated(prose.after, choices), *named_after]


def _has_words(text: str) -> bool:
    return any(character.isalpha() for character in _FENCE.sub("", text))


def _is_introduced_as_example(prose: Prose) -> bool:
    """Whether the last sentence before the object calls it an example."""
    introduction = _FENCE.sub("", prose.before).rstrip()[-_REACH_OF_AN_INTRODUCTION:]
    sentence_end = r"(?<!\.\w)[.!?]\s+(?=[A-Z])"  # but not the end of "e.g."
    last_sentence = re.split(sentence_end, introduction)[-1]
    return bool(_EXAMPLE.search(last_sentence))


def _as_a_word(choice: str) -> str:
    """A pattern for a verdict as a word of its own, such as FAIL, FAILS or FAILED."""
    pattern = rf"(?<![A-Za-z]){choice}(?:ED|S)?(?![A-Za-z])"
    if choice == "A":  # "A is better" names a side, but "A good answer" does not
        pattern += r"(?! (?!is\b|was\b|wins\b|and\b|or\b|has\b)[a-z])"
    return pattern


def _without_lists(text: str, choices: Collection[str]) -> str:
    """The text without lists of verdicts, such as "PASS or FAIL", which give none of them."""
    verdict = rf"\b(?:{'|'.join(choices)})\b"
    return re.sub(rf"{verdict}(?:(?:[,/| ]|\bor\b){{1,6}}{verdict})+", " ", text)


def _is_negated(text: str, position: int) -> bool:
    """Whether a negation leads up to this position, as in "not a FAIL"."""
    return bool(_NEGATION.search(text[max(0, position - _REACH_OF_A_NEGATION) : position]))


def _named(text: str, choices: Collection[str]) -> Iterator[str]:
    """The verdicts that stand in the text in capitals."""
    text = _without_lists(text, choices)
    group_for_each = "|".join(f"(?P<{choice}>{_as_a_word(choice)})" for choice in choices)
    for match in re.finditer(group_for_each, text):
        if not _is_negated(text, match.start()):
            yield str(match.lastgroup)


def _stated(text: str, choices: Collection[str]) -> Iterator[str]:
    """The verdicts that the text concludes with, in their order."""
    text = _without_lists(text, choices)
    verdict = "|".join(choices)
    end_of_clause = r"(?=[*_\"'` ]{0,4}(?:[.!。,;)}\n]|$))"
    end_of_sentence = r"(?=[*_\"'` ]{0,4}(?:[.!。\n]|$))"
    # Each form has one group, which holds the verdict.
    forms = (
        # "Verdict: fail", "therefore FAILED,"
        rf"(?i:\b{_CONCLUDING_WORDS}\W{{1,6}}({verdict}))(?:ed|ED)?{end_of_clause}",
        # "It is rude. FAIL.", but not "It is shorter than B."
        rf"(?<![A-Za-z])({verdict})(?<![A-Za-z ] [AB]){end_of_sentence}",
        # "B is clearly better", "B wins"
        r"\b([AB]) (?:is (?:\w+ly |much |far |the )?(?:better|best|stronger|preferable|winner)|wins)",
        # "I prefer answer B"
        r"(?i:prefer|choose|pick) (?:[Aa]nswer )?([AB])\b",
    )
    for match in re.finditer("|".join(forms), text):
        choice = match[match.lastindex or 0].upper()
        if choice in choices and not _is_negated(text, match.start()):
            yield choice


def _says_in_other_words(text: str, choice: str, judged_text: str) -> bool:
    """Whether the text gives this verdict without its name, as in "it does not meet the criterion"."""
    if choice not in _IN_OTHER_WORDS:
        return False
    return any(
        not _is_negated(text, match.start()) and not _is_quoted(text, match, judged_text)
        for match in _IN_OTHER_WORDS[choice].finditer(text)
    )


def _is_quoted(text: str, match: re.Match[str], judged_text: str) -> bool:
    """Whether the judged text has the matched words too, together with the word before them.

    "The payment failed" is then about the output's subject, and is no verdict.
    """
    preceding = text[max(0, match.start() - _REACH_OF_THE_WORD_BEFORE) : match.start()]
    word_before = preceding.split()[-1:]
    phrase = " ".join([*word_before, match[0]]).strip("\"'“„")
    return phrase.casefold() in judged_text.casefold()
