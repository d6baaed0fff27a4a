"""Words and signs that multiply the number before them, as in 3万, 1.2 million or $5k."""

import regex

_MOST_IN_A_ROW = 3  # 3千万 has two

# Chinese, Japanese and Korean signs, less the words that only begin with one, such as 千克 (kilogram).
_SIGNS = {
    10**2: "[百佰](?![分帕科度货貨])|백(?![분화신업])",
    10**3: "[千仟](?![克米瓦卡焦帕伏赫字葉])|천(?![사국장안])",
    10**4: "[万萬](?![圣聖能博])|만(?![큼족약])|หมื่น",
    10**5: "แสน",
    10**6: "ล้าน",
    10**8: "[億亿억]",
    10**12: "兆(?![字瓦赫帕焦比Bb])|조(?= ?(?:원|달러|[0-9]+[천백억]))",
}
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
_LETTERS_AFTER_MONEY = {"K": 10**3, "m": 10**6, "M": 10**6, "b": 10**9, "B": 10**9}
_LETTERS = {"k": 10**3}

_LETTER = regex.compile(r"[A-Za-z](?<!(?<![\w.,\p{Sc}])401k)(?![\p{Latin}\p{Greek}0-9])")  # 401k is a pension
_MULTIPLIER = regex.compile(
    "(?:[多余餘]|\\*\\*)? ?(?:{signs}|(?i:{words})(?![\\p{{L}}\\p{{M}}]))".format(
        signs="|".join(f"(?P<times{factor}>{signs})" for factor, signs in _SIGNS.items()),
        words="|".join(f"(?P<times{factor}>{words})" for factor, words in _WORDS.items()),
    )
)


def multipliers_at(text: str, position: int, *, is_money: bool) -> tuple[list[int], int]:
    """The factors that are written from this position on, and the position after them."""
    letters = _LETTERS | _LETTERS_AFTER_MONEY if is_money else _LETTERS
    if (letter := _LETTER.match(text, position)) and letter[0] in letters:
        return [letters[letter[0]]], letter.end()
    factors: list[int] = []
    while len(factors) < _MOST_IN_A_ROW and (found := _MULTIPLIER.match(text, position)):
        name = next(name for name, written in found.groupdict().items() if written)
        factors.append(int(name.removeprefix("times")))
        position = found.end()
    return factors, position
