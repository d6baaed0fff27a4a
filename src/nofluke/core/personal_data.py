"""Patterns for the personal data that `redact` takes out of what is stored."""

from nofluke.core.writing_systems import UNSPACED, UNSPACED_LETTER, WORD_CHARACTER, WORD_END

# ASCII, full-width, Arabic, Persian, Devanagari, Bengali, Thai, Lao, Myanmar and Khmer.
_ZEROS = "0\uff10\u0660\u06f0\u0966\u09e6\u0e50\u0ed0\u1040\u17e0"
_SPACES = " \u3000"
_HYPHENS = "－ー-"  # Japanese keyboards give the second. The last must end a character class


def _digit(lowest: int, highest: int) -> str:
    """A pattern for one digit in this range, in any of the scripts above."""
    ranges = [f"{chr(ord(zero) + lowest)}-{chr(ord(zero) + highest)}" for zero in _ZEROS]
    return f"[{''.join(ranges)}]"


def _word_character_or(signs: str) -> str:
    return f"(?:{WORD_CHARACTER}|[{signs}])"


def _start_unless_after(character: str) -> str:
    """JSON often spells a Chinese letter as an escape, whose last digit is no part of what follows."""
    return rf"(?:(?<!{character})|(?<=\\u[0-9a-fA-F]{{4}}))"


_IN_KEY = _word_character_or("-")
# The first look ahead in this and later patterns only lets the search pass over most characters quickly.
_KEY = (
    rf"(?=[sprghxAe]){_start_unless_after(WORD_CHARACTER)}"
    rf"(?:(?:sk|pk|rk|ghp|gho|ghs|github_pat|glpat|hf|xox[a-z])[-_]{_IN_KEY}{{16,}}"
    rf"|AKIA[0-9A-Z]{{16}}|AIza{_IN_KEY}{{30,}}|(?<!-)eyJ{_IN_KEY}{{8,}}\.{_IN_KEY}{{8,}}\.{_IN_KEY}+)"
    rf"|(?<=Bearer ){_word_character_or('.~+/=-')}{{16,}}"
)

# An address may itself be in Chinese, say. Only then can it not be told from the words beside it.
_IN_MAILBOX = _word_character_or(".+-")
# JSON's escape for a Thai, Chinese, Japanese or Korean letter, or for a wide sign, less its backslash.
_ESCAPE = "u(?i:0e[0-9a-f]{2}|[3-9a-df][0-9a-f]{3})"
_MAILBOX_START = rf"(?:(?<!{_IN_MAILBOX})(?!(?<=\\){_ESCAPE}{_IN_MAILBOX})|(?<=\\{_ESCAPE}))"
_MAILBOX = rf"{_MAILBOX_START}{_IN_MAILBOX}+|(?<![\w.+-])[\w.+-]+(?<={UNSPACED_LETTER})"
_FULL_WIDTH_MAILBOX = r"(?<![０-９Ａ-Ｚａ-ｚ．＿＋－])[０-９Ａ-Ｚａ-ｚ．＿＋－]+"
_DOMAIN = (
    rf"{_IN_KEY}+(?:\.{_IN_KEY}+)*\.(?:中国|中國|香港|台湾|台灣|日本|한국|ไทย|[^\W\d_{UNSPACED}]{{2,}})"
    r"|[\w-]+(?:\.[\w-]+)*?\.[A-Za-z]{2,}(?:\.[A-Za-z]{2,})*"
    r"|[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}"
    r"|[０-９Ａ-Ｚａ-ｚ－]+(?:．[０-９Ａ-Ｚａ-ｚ－]+)*．[Ａ-Ｚａ-ｚ]{2,}"
)
EMAIL = f"(?:{_FULL_WIDTH_MAILBOX}|{_MAILBOX})(?:[@＠]|%40)(?:{_DOMAIN})"

_NUMBER_START = _start_unless_after(_word_character_or(".-"))
_NEXT_DIGIT = rf"(?:[{_SPACES}{_HYPHENS}]?\d)"
_CARD = rf"(?=\d){_NUMBER_START}{_digit(2, 6)}\d{{3}}{_NEXT_DIGIT}{{9,15}}(?!{_word_character_or('-')})"

_GAP = f"[{_SPACES}.{_HYPHENS}]"
_PHONE = (
    r"(?=[\d+＋(（])(?:"
    rf"{_start_unless_after(_word_character_or('+'))}"
    rf"[+＋]\d(?:[{_SPACES}()（）.{_HYPHENS}]{{0,2}}\d){{7,14}}"
    rf"|{_NUMBER_START}(?:(?:[(（]\d{{3}}[)）] ?|\d{{3}}{_GAP})\d{{3}}{_GAP}\d{{4}}(?!\d)"
    rf"|1[3-9]\d{_GAP}\d{{4}}{_GAP}\d{{4}}(?!{_NEXT_DIGIT})"  # a Chinese mobile number
    rf"|{_digit(0, 0)}{_digit(1, 9)}{_NEXT_DIGIT}{{8,10}}{WORD_END}))"
)

PERSONAL = {"key": _KEY, "email": EMAIL, "card": _CARD, "phone": _PHONE}

# Stored fingerprints and label ids are hashes of text that these patterns redacted, so they can never change.
PERSONAL_IN_IDS = {
    "key": r"\b(?:(?:sk|pk|rk|ghp|gho|ghs|github_pat|glpat|hf|xox[a-z])[-_][\w-]{16,}"
    r"|AKIA[0-9A-Z]{16}|AIza[\w-]{30,}|(?<!-)eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]+)"
    r"|(?<=Bearer )[\w.~+/=-]{16,}",
    "email": r"(?<![\w.+-])[\w.+-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}",
    "card": r"(?<![\w.-])[2-6]\d{3}(?:[ -]?\d){9,15}(?![\w-])",
    "phone": r"(?<![\w+])\+\d(?:[ ().-]{0,2}\d){7,14}"
    r"|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d)"
    r"|(?<![\w.-])0[1-9](?:[ -]?\d){8,10}(?!\w)",
}
