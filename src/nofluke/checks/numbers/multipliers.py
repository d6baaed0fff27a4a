"""Words and signs that multiply the number before them, as in 3万, 1.2 million or $5k."""

from typing import NamedTuple

from nofluke.core.lazy_pattern import lazy_regex

_MOST_IN_A_ROW = 3  # 3千万 has two

# The multipliers of scripts that put no space between words, by factor. The look-aheads leave out words that
# only begin with one, such as 千克 (kilogram).
_SIGNS = {
    10**2: "[百佰](?![分帕科度货貨])|백(?![분화신업])",
    10**3: "[千仟](?![克米瓦卡焦帕伏赫字葉])|천(?![사국장안])",
    10**4: "[万萬](?![圣聖能博])|만(?![큼족약])|หมื่น",
    10**5: "แสน",
    10**6: "ล้าน",
    10**8: "[億亿억]",
    10**12: "兆(?![字瓦赫帕焦比Bb])|조(?= ?(?:원|달러|[0-9]+[천백억]))",
}
# Whole words in any case, by factor. The Turkish "bin" is a thousand, but not in "bin ich" or "1 bin".
_WORDS = {
    10**2: "hundred",
    10**3: "thousand|tausend|tsd|mille|mil|mila|duizend|(?<!\\b1 )bin(?! ich| bag| liner)|ribu"
    "|nghìn|ngàn|tys|tysi[ąę]c[ey]?|тыс|тысяч[аи]?|[أا]لف|آلاف|हज़ार|हजार",
    10**5: "lakhs?|लाख",
    10**6: "millions?|millionen|mio|mill[oó]n|millones|milhão|milhões|milion[eiy]?|milionów|miljoen|milyon"
    "|mln|juta|triệu|млн|миллион(?:а|ов)?|مليون|ملايين",
    10**7: "crores?|करोड़",
    10**9: "billions?|bn|milliards?|milliarden?|mrd|bilhão|bilhões|miliard[oiy]?|miliardów|miljard|milyar"
    "|miliar|mld|tỷ|tỉ|млрд|миллиард(?:а|ов)?|مليار|مليارات",
    10**12: "trillions?|billionen|billón|billones|trilhão|trilhões|trilyon|triliun|трлн",
}
# Without a currency, 5M may be a concentration, 5m a length and 5K a temperature.
_FACTOR_BY_LETTER = {"k": 10**3}
_FACTOR_BY_LETTER_FOR_MONEY = {"k": 10**3, "K": 10**3, "m": 10**6, "M": 10**6, "b": 10**9, "B": 10**9}

# One letter that starts no word. 401k is a pension, though $401k is an amount.
_LONE_LETTER = lazy_regex(r"[A-Za-z](?<!(?<![\w.,\p{Sc}])401k)(?![\p{Latin}\p{Greek}0-9])")

_GROUP_PREFIX = "times"


def _any_of(pattern_by_factor: dict[int, str]) -> str:
    """One pattern for all the factors. The name of the group that matches tells which, as in `times1000`."""
    return "|".join(
        f"(?P<{_GROUP_PREFIX}{factor}>{pattern})" for factor, pattern in pattern_by_factor.items()
    )


_GAP = r"(?:[多余餘]|\*\*)? ?"  # 30多万 is "300,000-odd", and in **3** million only the digits are bold
_END_OF_A_WORD = r"(?![\p{L}\p{M}])"
_MULTIPLIER = lazy_regex(f"{_GAP}(?:{_any_of(_SIGNS)}|(?i:{_any_of(_WORDS)}){_END_OF_A_WORD})")


class Multipliers(NamedTuple):
    """The multipliers that follow one number."""

    factors: list[int]
    end: int  # the position after the last of them


def multipliers_at(text: str, position: int, *, is_money: bool) -> Multipliers:
    """The multipliers that are written from this position on. There may be none."""
    factor_by_letter = _FACTOR_BY_LETTER_FOR_MONEY if is_money else _FACTOR_BY_LETTER
    letter = _LONE_LETTER.match(text, position)
    if letter and letter[0] in factor_by_letter:
        return Multipliers([factor_by_letter[letter[0]]], letter.end())
    factors: list[int] = []
    while len(factors) < _MOST_IN_A_ROW and (match := _MULTIPLIER.match(text, position)):
        group = next(name for name, matched in match.groupdict().items() if matched)
        factors.append(int(group.removeprefix(_GROUP_PREFIX)))
        position = match.end()
    return Multipliers(factors, position)
