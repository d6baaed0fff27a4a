"""Negates a sentence, or words a refusal, in English, German or Chinese.

The rules are few and plain. A text that none of them surely fits is left alone.
"""

import re
from typing import Literal

Language = Literal["en", "de", "zh"]

REFUSALS: dict[Language, str] = {
    "en": "I'm sorry, but I can't help with that.",
    "de": "Es tut mir leid, dabei kann ich Ihnen nicht helfen.",
    "zh": "抱歉，我无法回答这个问题。",
}

_SEARCHED_LENGTH = 2_000  # characters
_HAN = re.compile(r"[\u4e00-\u9fff]")
_KANA = re.compile(r"[\u3040-\u30ff]")
_COMMON_WORDS: dict[Language, re.Pattern[str]] = {
    "en": re.compile(r"(?i)\b(the|you|your|is|are|it|we|and|of|to|can|not|yes|has|have|cannot|be|this)\b"),
    "de": re.compile(
        r"(?i)\b(der|die|das|sie|ist|sind|und|nicht|ihre?|wir|können|wird|eine?|ja|nein|kein)\b"
    ),
}
_SENTENCE = re.compile(r".+?(?:[.!?](?=\s)|[。！？\n]|$)", re.DOTALL)

_GERMAN_VERBS = (
    "ist|sind|war|waren|wird|werden|wurde|wurden|kann|können|kannst|darf|dürfen|muss|müssen|beträgt"
    "|kostet|dauert|gilt"
)
# For each language, a pattern and what takes its place. The first that fits a sentence is used, so those that
# take a negation away come before those that add one.
_RULES: dict[Language, list[tuple[str, str]]] = {
    "en": [
        (r"\b([Cc])an(?:not|['’]t)\b", r"\1an"),
        (r"\b([Ww])on['’]t\b", r"\1ill"),
        (r"\b(is|are|was|were|do|does|did|has|have|could|should|would|must)n['’]t\b", r"\1"),
        (r"(?<!\bor) (?:not(?! only| just)|never)\b", ""),
        (r"\bcan\b(?!['’])", "cannot"),
        (r"\b(is|are|was|were|will|should|must|could|would)\b(?! not\b| no\b)(?= \S)", r"\1 not"),
        (r"\b(has|have)(?= been\b| [a-z]+ed\b)", r"\1 not"),
        (r"\b([Yy]ou|[Ww]e) (have|need|get|offer|accept|ship|deliver)\b(?! not?\b)", r"\1 do not \2"),
        (r"(?<=\w )(cost|take|last)s(?= [$€£\d])", r"does not \1"),
        (r"(?<=\ws )(cost|take|last)(?= [$€£\d])", r"do not \1"),
    ],
    "de": [
        (r" nicht\b(?! nur)", ""),
        (r"\bk(ein(?:e[mnrs]?)?)\b", r"\1"),
        (rf"\b((?:{_GERMAN_VERBS})(?: (?:Sie|Ihnen|ich|du|dir|wir|es))*)\b(?! nicht\b)(?= \S)", r"\1 nicht"),
    ],
    "zh": [
        (r"(?<![是能会以持])不(可以|能|是|支持|会|需要)", r"\1"),
        (r"无法", "可以"),
        (r"(?<!有)没有", "有"),
        (r"已经?(?=[\u4e00-\u9fff])", "尚未"),
        (r"(?<!不)(可以|支持|需要)", r"不\1"),
        (r"(?<![不但可还于总而或只要就])是(?![否不])", "不是"),
        (r"(?<![因认以作成])为(?=\d)", "不是"),
    ],
}
# Turning round an offer of more help leaves the answer right.
_COURTESY = re.compile(
    r"(?i)let (?:me|us) know|feel free|hesitate|anything else|(?:further|other|more|any) (?:questions|help)"
    r"|(?:happy|glad) to|hope th|weitere[nr]? Fragen|zögern Sie|Fragen haben|随时|其他问题"
)
_OPPOSITES = {"yes": "no", "ja": "nein", "true": "false", "是的": "不是"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_YES_OR_NO = re.compile(rf"(?i)\A(\s*)({'|'.join(_OPPOSITES)})(?=[,.!，。！]|\s*\Z)")


def language_of(text: str) -> Language | None:
    """Which of the three languages the text is in, or None if that is not clear."""
    opening = text[:_SEARCHED_LENGTH]
    if _HAN.search(opening):
        return None if _KANA.search(opening) else "zh"
    english, german = (len(pattern.findall(opening)) for pattern in _COMMON_WORDS.values())
    if english == german:
        return None
    return "en" if english > german else "de"


def negated(text: str, key_words: str = "") -> str | None:
    """The text with one statement turned round, by choice the one with the `key_words`, or else None."""
    with_other_opening = _YES_OR_NO.sub(_opposite, text)
    language = language_of(text)
    # An opening "No," is turned round with the statement after it, or the answer would contradict itself.
    sentences = _SENTENCE.findall(with_other_opening[:_SEARCHED_LENGTH])
    statements = [sentence for sentence in sentences if not sentence.rstrip().endswith(("?", "？"))]
    statements = [statement for statement in statements if not _COURTESY.search(statement)]
    statements.sort(key=lambda sentence: key_words not in sentence)
    for statement in statements:
        for pattern, replacement in _RULES[language] if language else ():
            changed = re.sub(pattern, replacement, statement, count=1)
            if changed != statement:
                return with_other_opening.replace(statement, changed, 1)
    return with_other_opening if with_other_opening != text else None


def _opposite(match: re.Match[str]) -> str:
    spaces, word = match.groups()
    opposite = _OPPOSITES.get(word.lower(), word)
    if word.isupper():
        return spaces + opposite.upper()
    return spaces + (opposite.capitalize() if word.istitle() else opposite)
