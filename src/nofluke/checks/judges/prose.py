"""Decides whether the words around a judge's verdict object put it in doubt.

A judge is asked for JSON alone, but some show an example object and then give their real verdict in prose.
Prose is never taken as a verdict. It can only disqualify an object, in three ways:

- It names another verdict.
- It presents the object as an example or takes it back, and does not go on to name the same verdict.
- It stands on both sides of the object, and what follows is in a language that is not read here.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple


class Prose(NamedTuple):
    """What a reply holds before a verdict object, and after it."""

    before: str
    after: str


def _words(pattern: str) -> re.Pattern[str]:
    """Matches at the start of a Latin word. Other scripts need no boundary, as many write no spaces."""
    return re.compile(rf"(?<![a-z])(?:{pattern})", re.IGNORECASE)


# English, German, Dutch, French, Spanish, Portuguese, Italian, Polish, Turkish, Russian, Chinese, Japanese,
# Korean and Thai, in that order.
_IN_OTHER_WORDS = {
    "FAIL": _words(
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
    "UNCERTAIN": _words(r"uncertain|unsure|(?:cannot|can['’]t) (?:tell|judge|decide|determine)"),
}
_EXAMPLE = _words(
    r"example|e\.g\.|for instance|such as|sample|template|placeholder|illustrat|hypothetic"
    r"|would (?:look|be|get)|looks? like|like (?:this|so)|(?:in|of) the (?:form|shape)"
    r"|(?:should|must|asked to) (?:reply|respond|answer|use)|(?:format|schema|shape) is"
    r"|if it (?:were|was|had)|I (?:could|might) (?:say|answer|reply|give|write)"
    r"|(?<!in json )(?:format|schema):|(?:expected|required) (?:json )?(?:format|reply|output|response)"
    r"|beispiel|z\. ?b\.|voorbeeld|exempl[eo]|ejemplo|esempio|przykład|örne[kğ]|пример"
    r"|示例|例如|例えば|例[:：]|예시|예를"
)
# What follows an object that the judge takes back. An explanation may well say "for example" or "however".
_TAKEN_BACK = re.compile(
    r"\b(?:is|was|just|only) (?:an?|the) (?:example|format|template|sample)|\bwhat I would\b"
    r"|\A\W*(?:(?-i:but)|actually|wait|correction|on reflection|on second thoughts?)\b",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"\W*|<.*>|because|reason|string|text|why|(?:your |a )?(?:short )?reason here", re.I
)
# Only filler may stand between, or "not polite so FAIL" would read as "not FAIL".
_NEGATION = re.compile(
    r"(?:\b(?:no|not|never|nor|neither|without|nothing|none|than)|n['’]t) "
    r"(?:(?:a|an|any|be|to|it|here|really|reason|grounds|for) ){0,3}$",
    re.IGNORECASE,
)
_ENGLISH = re.compile(
    r"\b(?:the|this|that|it|you|and|with|are|both|hope|thanks?|please|done|regards)\b", re.IGNORECASE
)
_FENCE = re.compile(r"```\w*|</?\w{1,20}>")
_STATES = r"(?:verdict|result|decision|conclusion|winner|answer|so|therefore|actually)\b(?: is)?"
_NEARBY = 200  # characters before the object in which it may be introduced


def other_verdict(
    prose: Prose,
    question: str,
    verdict: str,
    given: Collection[str],
    choices: Collection[str],
    judged_text: str,
) -> str | None:
    """The verdict that the prose gives in place of the object's, if it gives one.

    `given` are the object's verdicts on all its questions, any of which the prose may repeat.
    """
    others = [choice for choice in choices if choice not in given]
    for choice in (choice for choice in choices if choice != verdict):
        about_this_question = rf"(?<!\w){re.escape(question)}[*\"' ]{{0,3}}[:=][*\"' ]{{0,4}}{_token(choice)}"
        if re.search(about_this_question, " ".join(prose)):
            return choice
    # Reasoning before the object may weigh every verdict, so only the last that it states counts.
    stated = list(_stated(prose.before, choices))[-1:]
    stated += _stated(prose.after, choices)
    named = list(_named(prose.after, choices))
    if {"A", "B"} <= set(named):  # an explanation of a comparison names both sides
        named = [choice for choice in named if choice not in ("A", "B")]
    if found := next((choice for choice in (*stated, *named) if choice in others), None):
        return found
    if verdict == "FAIL":
        return None
    text = (
        " ".join(prose) if _is_introduced_as_example(prose) and not _has_words(prose.after) else prose.after
    )
    return next((choice for choice in others if _says_in_other_words(text, choice, judged_text)), None)


def may_be_an_example(prose: Prose, verdict: str, reason: str, choices: Collection[str]) -> bool:
    """Whether the object may not be the judge's own verdict, though the prose names no other."""
    before, after = map(_has_words, prose)
    if verdict in _stated(prose.after, choices):
        return False
    if (before or after) and _PLACEHOLDER.fullmatch(reason):
        return True
    if not after:
        return False
    if _is_introduced_as_example(prose) or _TAKEN_BACK.search(_FENCE.sub("", prose.after)):
        return True
    return before and not _ENGLISH.search(prose.after)


def _has_words(text: str) -> bool:
    return any(character.isalpha() for character in _FENCE.sub("", text))


def _is_introduced_as_example(prose: Prose) -> bool:
    lead = _FENCE.sub("", prose.before).rstrip()[-_NEARBY:]
    last_sentence = re.split(r"(?<!\.\w)[.!?]\s+(?=[A-Z])", lead)[-1]
    return bool(_EXAMPLE.search(last_sentence))


def _token(choice: str) -> str:
    """The verdict as a word of its own. The side A must not be taken for the English article."""
    article = r"(?! (?!is\b|was\b|wins\b|and\b|or\b|has\b)[a-z])" if choice == "A" else ""
    return rf"(?<![A-Za-z]){choice}(?:ED|S)?(?![A-Za-z]){article}"


def _any_of(choices: Collection[str]) -> str:
    return "|".join(f"(?P<{choice}>{_token(choice)})" for choice in choices)


def _without_lists(text: str, choices: Collection[str]) -> str:
    """ "PASS or FAIL" gives neither."""
    word = rf"\b(?:{'|'.join(choices)})\b"
    return re.sub(rf"{word}(?:(?:[,/| ]|\bor\b){{1,6}}{word})+", " ", text)


def _is_negated(text: str, position: int) -> bool:
    return bool(_NEGATION.search(text[max(0, position - 60) : position]))


def _named(text: str, choices: Collection[str]) -> Iterator[str]:
    """The verdicts that stand in the text in capitals."""
    text = _without_lists(text, choices)
    for found in re.finditer(_any_of(choices), text):
        if not _is_negated(text, found.start()):
            yield str(found.lastgroup)


def _stated(text: str, choices: Collection[str]) -> Iterator[str]:
    """The verdicts that the text concludes with, as in "Verdict: fail", "so FAIL." or "B is better"."""
    text, word = _without_lists(text, choices), "|".join(choices)
    ends = r"(?=[*_\"'` ]{0,4}(?:[.!。,;)}\n]|$))"
    forms = (
        rf"(?i:\b{_STATES}\W{{1,6}}({word}))(?:ed|ED)?{ends}",
        rf"(?<![A-Za-z])({word})(?<![A-Za-z ] [AB])(?=[*_\"'` ]{{0,4}}(?:[.!。\n]|$))",
        r"\b([AB]) (?:is (?:\w+ly |much |far |the )?(?:better|best|stronger|preferable|winner)|wins)",
        r"(?i:prefer|choose|pick) (?:[Aa]nswer )?([AB])\b",
    )
    for found in re.finditer("|".join(forms), text):
        choice = found[found.lastindex or 0].upper()
        if choice in choices and not _is_negated(text, found.start()):
            yield choice


def _says_in_other_words(text: str, choice: str, judged_text: str) -> bool:
    """Words that the judged text has too, as in "the payment failed", may be about that and not a verdict."""
    if choice not in _IN_OTHER_WORDS:
        return False
    return any(
        not _is_negated(text, found.start()) and not _is_quoted(text, found, judged_text)
        for found in _IN_OTHER_WORDS[choice].finditer(text)
    )


def _is_quoted(text: str, found: re.Match[str], judged_text: str) -> bool:
    """Whether the judged text has these words, together with the word before them."""
    word_before = text[max(0, found.start() - 40) : found.start()].split()[-1:]
    return " ".join([*word_before, found[0]]).strip("\"'“„").casefold() in judged_text.casefold()
