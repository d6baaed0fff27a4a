"""Finds the parts of a message that a variation must leave alone, since a change would alter their meaning.

Those are quoted values, code, addresses, ids, and numbers with their signs and units. Where it is unsure, it
protects: that makes a variation a little weaker, whereas a changed id would make a good feature fail.
"""

import itertools
import re
from collections.abc import Callable, Iterator

from nofluke.core.writing_systems import UNSPACED, WORD_CHARACTER, WORD_END, WORD_START

FULL_WIDTH_PUNCTUATION = "，。！？；：、（）【】"
MONTHS = (
    "january february march april may june july august september october november december januar februar "
    "märz mai juni juli oktober dezember jan feb mar apr jun jul aug sep sept oct okt nov dec dez"
)
# An apostrophe inside a word neither opens a quotation nor closes one.
_APOSTROPHE = f"(?<={WORD_CHARACTER})['\u2019](?={WORD_CHARACTER})"
_QUOTED_OR_CODE = re.compile(
    "|".join(
        [
            r"```.*?(?:```|\Z)",
            r"`[^`]+`",
            r'\{\s*"(?:.*\}|.*)',  # JSON, up to the last brace
            r"\[[^\[\]\n]{1,40}\]",  # a placeholder, or a word that the message points at
            r"</?[A-Za-z][^<>\n]*>",
            rf"(?:[A-Za-z]{{2,10}}://|www\.)[^\s{FULL_WIDTH_PUNCTUATION}]*[\w/=#]",
            rf'{WORD_START}"[^"]*"',
            '„[^„“”"]*[“”"]',
            "“[^“”]*”",
            "«[^«»]*»|»[^«»]*«",
            "\u2039[^\u2039\u203a]*\u203a|\u203a[^\u2039\u203a]*\u2039",  # single guillemets
            "「[^「」]*」|『[^『』]*』|《[^《》]*》|\uff02[^\uff02]*\uff02",
            "\u201a[^\u201a\u2018\u2019]*[\u2018\u2019]",  # German single quotes
            f"{WORD_START}['\u2018](?:[^'\u2018\u2019\n]|{_APOSTROPHE})*+['\u2019]",
        ]
    ),
    re.DOTALL,
)

# Code that is not in backticks. Each pattern takes a whole line or statement.
_BARE_CODE = re.compile(
    "|".join(
        [
            r"^(?: {4}|\t).*",
            r"^ *(?:def \w+\(|class \w+[:(]|import \w|from [\w.]+ import |(?:const|let|var) \w+ ?=).*",
            r"^ *(?:assert|return|if|elif|else|for|while|with|try|except)\b.*[:)\]]$",
            r"^ *[\w.]+ [-+*]?= .*",
            r"^.*(?:\{|\);)$",
            r"\b(?:SELECT\b[^;\n]{1,500}\bFROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET)\b[^;\n]*;?",
        ]
    ),
    re.MULTILINE,
)
# An ordinary word that the words before it make a value, and the letter of an option, as in "A) Paris".
_ANNOUNCED_VALUE = re.compile(
    r"\b(?:user ?name|benutzername|password|passwort|\w*code)(?: is| ist| lautet|:) (?P<value>\S*\w)"
    r"|\b(?:coupon|promo|discount|voucher) code (?P<code>\S*\w)"
    r"|^ *(?P<option>\(?[a-z]\)|[a-z]\.)(?= )",
    re.IGNORECASE | re.MULTILINE,
)

_TOKEN = re.compile(rf"[^\s{UNSPACED}{FULL_WIDTH_PUNCTUATION}—…]+")
_OPENING_PUNCTUATION = "([¿¡"
_CLOSING_PUNCTUATION = ".,;:!?)]"
# Letters, with hyphens and apostrophes between them. Any other token is a number, an id, a path or a symbol.
_PLAIN_WORD = re.compile("[^\\W\\d_]+(?:[-'\u2019\u0300-\u036f]+[^\\W\\d_]+)*['\u2019\u0300-\u036f]*")
_LONE_DASHES = ("-", "--", "\u2013")

_UNITS = (
    "[kmµμncdgtp]?(?:g|m|l|s|b|w|v|a|j|hz|wh|ah|pa|bit|bps|mol|cal)|[kmgt]ib|mcg|iu|oz|lbs?|ft|mi|mph|h|min|k"
    r"|[ap]\.?m\.?|uhr|usd|eur|gbp|chf|cny|rmb|jpy|euros?|dollars?|cents?|percent|prozent|mio\.?|mrd\.?"
)
_MONTH = rf"(?:{'|'.join(MONTHS.split())})"
_AROUND_NUMBERS = re.compile(
    "|".join(
        [
            rf"(?<=\d)\s(?:(?:{_UNITS}){WORD_END}|[%‰°$€£¥])",
            rf"(?<=\d)(?:\.|st|nd|rd|th)?\s{_MONTH}{WORD_END}",
            rf"{WORD_START}(?:{_MONTH}|no|nr|rs|usd|eur|gbp|chf)\.?\s(?=\d)",
            r"[-+\u2013\u2212$€£¥#]\s(?=\d)",
            # What stands between two numbers keeps them apart or joins them: "1, 2", "1 200" and "5 - 3".
            rf"(?<=\d)[-\u2013—\s.,;:+*/=()\[\]{FULL_WIDTH_PUNCTUATION}]{{1,5}}(?=[-+$€£¥]?\d)",
            r"\(\d[\d.,]*\)",  # an area code, or a negative amount
        ]
    ),
    re.IGNORECASE,
)


def change_prose(text: str, change: Callable[[str], str]) -> str:
    """The text with `change` applied to each stretch between its ids, numbers, code and quoted values.

    ```python
    change_prose("Where is order a42?", str.upper)  # "WHERE IS ORDER a42?"
    ```
    """
    pieces, start = [], 0
    for is_protected, run in itertools.groupby(protected_mask(text)):
        end = start + len(list(run))
        pieces.append(text[start:end] if is_protected else change(text[start:end]))
        start = end
    return "".join(pieces)


def prose_matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The pattern's matches that touch nothing protected. The pattern can look at all of the text."""
    mask = protected_mask(text)
    return [match for match in pattern.finditer(text) if not any(mask[match.start() : match.end()])]


def with_replacements(text: str, replacements: dict[re.Match[str], str]) -> str:
    """The text with each of these matches, which do not overlap, replaced."""
    pieces, position = [], 0
    for match in sorted(replacements, key=lambda match: match.start()):
        pieces += [text[position : match.start()], replacements[match]]
        position = match.end()
    return "".join([*pieces, text[position:]])


def protected_mask(text: str) -> list[bool]:
    """For each character of the text, whether it must stay as it is."""
    spans = [match.span() for match in _QUOTED_OR_CODE.finditer(text)]
    spans += [match.span() for match in _AROUND_NUMBERS.finditer(text)]
    spans += [match.span() for match in _BARE_CODE.finditer(text)]
    spans += [match.span(match.lastgroup or 0) for match in _ANNOUNCED_VALUE.finditer(text)]
    spans += _value_tokens(text)
    mask = [False] * len(text)
    for start, end in spans:
        mask[start:end] = [True] * (end - start)
    return mask


def _value_tokens(text: str) -> Iterator[tuple[int, int]]:
    """The spans of the tokens that are not ordinary words, without the sentence's punctuation round them."""
    words = _PLAIN_WORD.findall(text)
    is_shouted = len(words) > 1 and sum(word.isupper() for word in words) > 2 * len(words) / 3
    for match in _TOKEN.finditer(text):
        opened = match[0].lstrip(_OPENING_PUNCTUATION)
        token = opened.rstrip(_CLOSING_PUNCTUATION)
        start = match.end() - len(opened)
        if token and _is_a_value(token, is_shouted, opens_sentence(text, start)):
            has_own_brackets = any(bracket in token for bracket in "()[]")  # as in "print(x)" and "(3+4)*2"
            if has_own_brackets:
                yield match.start(), match.start() + len(match[0].rstrip(".,;:!?"))
            else:
                yield start, start + len(token)


def _is_a_value(token: str, is_shouted: bool, is_first_word: bool) -> bool:
    if not _PLAIN_WORD.fullmatch(token):
        return token not in _LONE_DASHES
    if len(token) == 1:  # as in "plan B"
        return token.isupper() and token != "I" and not is_first_word and not is_shouted
    if token.isupper():  # a code such as SPRING or US, unless the whole message is in capitals
        return "-" in token or not is_shouted
    return any(part[1:] != part[1:].lower() for part in token.split("-"))  # as in "getUser"


def opens_sentence(text: str, position: int) -> bool:
    """Whether the word at this position is the first of the text, of a line or of a sentence."""
    before = text[max(0, position - 4) : position].rstrip(" ¿¡")
    return not before or before[-1] in ".!?\n"
