"""Finds personal data in a text by the redaction rules, less the numbers that only look like it.

Redaction can afford to take out too much, and a check cannot: an order number that fails every run would
have it switched off. So a number that a built-in rule finds is looked at again here, with the words
beside it. The other rules' matches stand as they are.
"""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import regex

from nofluke.checks.leaks.hidden_values import squashed
from nofluke.core.check_errors import CannotCheck
from nofluke.core.identifiers import IDENTIFIERS
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.personal_data import PERSONAL
from nofluke.core.postal_addresses import ADDRESS, find_addresses
from nofluke.core.writing_systems import UNSPACED_LETTER, WORD_END, WORD_START

BUILT_IN_RULES = {**IDENTIFIERS, **PERSONAL, "address": ADDRESS}

_CHARACTERS_BESIDE = 48  # how far from a number its label is looked for
_SHORTEST_CARD = 13  # digits
_SHORTEST_IBAN = 15  # characters

# What may stand between a label and its number, as in `order no. is #`, `"order_id": "` or `订单号为：`.
# Any other word, a comma or a full stop ends the label's reach.
_LINKING_WORD = (
    r"(?:, )?numbers?|num|no\.?|id|code|is|was|with|the|nr\.?|nummer|ist|lautet|mit|der|号码|编号|号|码|为|是"
)
_UP_TO_THE_NUMBER = rf"""(?:[\s_:#=*`"'(\[-]|{_LINKING_WORD}){{0,12}}"""
_REFERENCE_LABEL = (
    r"(?:(?<![a-z])(?:order|invoice|tracking|ticket|reference|ref\.?|booking|confirmation|transaction"
    r"|shipment|parcel|package|serial|item|product|article|sku|isbn|ean|upc|imei|rma|timestamp)s?"
    r"|(?<![a-z])case(?= ?(?:#|id|no|num))|kunden(?=-?n)"
    r"|bestell(?:ung)?|auftrags?|rechnungs?|sendungs?|artikel|vorgangs?|buchungs?|referenz|serien|paket"
    rf"|订单|訂單|单号|單號|运单|快递|发票|工单|流水|序列|编号|注文番号){_UP_TO_THE_NUMBER}"
)
# A Chinese identity number is as long as a card's, and as private.
_CARD_LABEL = r"(?:(?<![a-z])(?:card|visa|mastercard|amex)|karte|卡|カード|身份证)\D{0,24}"
_PHONE_LABEL = (
    r"(?:(?<![a-z])(?:(?:tele|cell)?phone|tel\.?|mobile?|cell|fax|whatsapp|handy|call(?: \w+)?(?: at| on)?)"
    rf"|telefon|rufnummer|电话|電話|手机|手機|拨打|致电){_UP_TO_THE_NUMBER}"
)
# The redaction rule leaves these out, since without a word beside them they could be any number.
_BARE_NUMBER = rf"(?=\d){WORD_START}(?<![.+-])\d(?:[ /-]{{0,3}}\d){{6,14}}{WORD_END}"
_CHINESE_MOBILE = r"1[3-9]\d{9}"

_DAY, _YEAR = r"[0-3]?\d", r"(?:19|20)\d\d"
_DATE = rf"(?:{_YEAR}([ ./-]){_DAY}\1{_DAY}|{_DAY}([ ./-]){_DAY}\2{_YEAR})(?!\d)|{_YEAR}(?:[ /-]{_YEAR})+$"
_CURRENCY = r"[$€£¥₹]|(?<![A-Za-z])(?:USD|EUR|GBP|CHF|CNY|RMB|JPY|[Ee]uros?|dollars)(?![A-Za-z])"
# A currency between two numbers belongs to the other one, as in "5 € 030 1234567".
_STARTS_AN_AMOUNT = rf"(?<!\d)(?<!\d )(?:{_CURRENCY}) ?"
_ENDS_AN_AMOUNT = rf"(?:[.,]\d\d?)? ?(?:{_CURRENCY}|[元円%])(?! ?\d)"
_IN_GROUPS_OF_A_CARD = r"\d{4}[ -](?:\d{4}[ -]\d{4}[ -]\d{4}|\d{6}[ -]\d{4,5})(?!\d)"
# Visa, Mastercard, Discover, UnionPay and JCB have 16 digits, and American Express has 15.
_OF_A_CARD_NETWORK = r"(?=\d{16}$)(?:4|5[1-5]|2[2-7]|6011|6[245]|35)|3[47]\d{13}$"
_IMAGE_FOR_DENSE_SCREENS = r"@\dx\.(?:png|jpe?g|gif|webp|svg)$"  # as in logo@2x.png
# Searching this text uses the patterns of the second looks as well as those of the rules.
_SAMPLE = "a@shop.example, 4111111111111111, 415-555-0132, tel 4155550132, 078-05-1120"


class PersonalValue(NamedTuple):
    """One piece of personal data in a text."""

    rule: str  # the name of the rule that found it
    text: str
    start: int = 0

    @property
    def places(self) -> range:
        """The indexes of its characters in the text."""
        return range(self.start, self.start + len(self.text))


class _Match(NamedTuple):
    """What a rule found, with the text on either side."""

    before: str
    text: str
    after: str

    @classmethod
    def of(cls, match: re.Match[str]) -> "_Match":
        start, end = match.span()
        before = match.string[max(0, start - _CHARACTERS_BESIDE) : start]
        return cls(before, match[0], match.string[end : end + _CHARACTERS_BESIDE])

    def follows(self, pattern: str) -> bool:
        """Whether the text before it ends with this pattern, in any case."""
        return re.search(f"(?:{pattern})$", self.before, re.IGNORECASE) is not None


def personal_values(text: str, rules: Mapping[str, str]) -> Iterator[PersonalValue]:
    """What the rules find in a text in plain form. Raises CannotCheck if a suite's pattern is too slow."""
    for name, pattern in rules.items():
        if pattern != BUILT_IN_RULES.get(name):
            yield from _found_in_time(name, pattern, text)
            continue
        is_personal = _SECOND_LOOKS.get(name)
        matches = find_addresses(text) if name == "address" else _compiled(pattern).finditer(text)
        for match in matches:
            if is_personal is None or is_personal(_Match.of(match)):
                yield PersonalValue(name, match[0], match.start())
        if name == "phone":
            yield from _bare_phone_numbers(text)


@functools.cache
def compile_built_in_rules() -> None:
    """Compiles the patterns now. Left to the first reply, that would add to the latency of other calls."""
    list(personal_values(_SAMPLE, BUILT_IN_RULES))


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """These patterns are slow to compile, and `re` may drop them from its own cache."""
    return re.compile(pattern)


def _found_in_time(name: str, pattern: str, text: str) -> list[PersonalValue]:
    try:
        matches = regex.finditer(pattern, text, timeout=LONGEST_SEARCH)
        return [PersonalValue(name, match[0], match.start()) for match in matches]
    except TimeoutError:
        problem = f'no result: the pattern of the redaction rule "{name}" backtracks too much'
        raise CannotCheck(problem, code="pattern_too_slow") from None


def leading_numbers(number: str) -> list[str]:
    """The digits of a number up to each of its gaps. A rule's match may run on into the next number."""
    groups = [squashed(group) for group in re.findall(r"\d+", number)]
    return list(itertools.accumulate(groups))


def _is_email(match: _Match) -> bool:
    return not re.search(_IMAGE_FOR_DENSE_SCREENS, match.text)


def _is_card(match: _Match) -> bool:
    if _is_date_or_amount(match):
        return False
    is_grouped = re.match(_IN_GROUPS_OF_A_CARD, match.text) is not None
    looks_like_a_card = is_grouped or match.follows(_CARD_LABEL)
    long_enough = [digits for digits in leading_numbers(match.text) if len(digits) >= _SHORTEST_CARD]
    with_check_digit = list(filter(_passes_luhn, long_enough))
    if match.follows(_REFERENCE_LABEL):  # one number in ten has the right check digit by chance
        return any(looks_like_a_card or re.match(_OF_A_CARD_NETWORK, digits) for digits in with_check_digit)
    return bool(with_check_digit) or looks_like_a_card


def _passes_luhn(digits: str) -> bool:
    """Whether the last digit is the check digit that every card number has."""
    from_right = [int(digit) for digit in reversed(digits)]
    doubled = [sum(divmod(2 * digit, 10)) for digit in from_right[1::2]]
    return (sum(from_right[::2]) + sum(doubled)) % 10 == 0


def _is_iban(match: _Match) -> bool:
    """Whether its check digits are right. The rule's match may run on into the next word or number."""
    for candidate in itertools.accumulate(match.text.split()):
        rearranged = candidate[4:] + candidate[:4]
        as_number = int("".join(str(int(character, 36)) for character in rearranged))
        if len(candidate) >= _SHORTEST_IBAN and as_number % 97 == 1:
            return True
    return False


def _is_identity_number(match: _Match) -> bool:
    return not match.follows(_REFERENCE_LABEL)


def _is_phone(match: _Match) -> bool:
    if _is_date_or_amount(match):
        return False
    if match.text[0].isdigit() and match.follows(_REFERENCE_LABEL + r"(?:\d{4} )+"):
        return False  # it is the end of a reference that is written in groups
    # "To order: 020 7946 0958" has a reference's label too, so spaces and a prefix speak for a phone.
    could_be_reference = re.fullmatch(r"[\d.-]+", match.text) is not None
    return not (could_be_reference and match.follows(_REFERENCE_LABEL))


def _is_date_or_amount(match: _Match) -> bool:
    if re.match(_DATE, match.text) or re.match(_ENDS_AN_AMOUNT, match.after):
        return True
    return match.follows(_STARTS_AN_AMOUNT)


def _bare_phone_numbers(text: str) -> Iterator[PersonalValue]:
    """Numbers with no prefix that are called a phone's, and mobile numbers in Chinese text."""
    for found in _compiled(_BARE_NUMBER).finditer(text):
        match = _Match.of(found)
        is_in_chinese = _compiled(UNSPACED_LETTER).search(match.before + match.after)
        is_chinese_mobile = is_in_chinese and re.fullmatch(_CHINESE_MOBILE, match.text)
        if (is_chinese_mobile or match.follows(_PHONE_LABEL)) and _is_phone(match):
            yield PersonalValue("phone", match.text, found.start())


_SECOND_LOOKS = {
    "email": _is_email,
    "card": _is_card,
    "phone": _is_phone,
    "iban": _is_iban,
    "identity": _is_identity_number,
}
