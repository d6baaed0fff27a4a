"""Lists, tuples, sets, dicts and arrays as Python and numpy print them, which is how pandas fills a cell.

`ast.literal_eval` does not do for this. numpy leaves out the commas, so it would read `['a' 'b']` as
`['ab']`, and it knows neither `nan` nor `np.int64(1)`.
"""

import ast
import re
import warnings
from typing import Any

from nofluke.core.limits import DEEPEST, TOO_DEEP
from nofluke.core.values import as_text, quote

_TOKEN = re.compile(
    r"""\s*+(?:
        (?P<text>'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")
      | (?P<number>[-+]?[0-9]++(?:\.[0-9]*+)?(?:e[-+]?[0-9]++)?(?=[\s,:\])}]))
      | (?P<word>(?:None|True|False|nan|NaT|<NA>)(?=[\s,:\])}]))
      | (?P<wrapper>(?:array|list|np\.\w+|Timestamp|Decimal|Index|frozenset|dict_keys|dict_values)\()
      | (?P<option>(?:dtype|tz)=[^()]++)
      | (?P<sign>[\[\](){},:])
    )""",
    re.VERBOSE,
)
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_WORDS = {"True": True, "False": False}  # the other words mark a missing value


def parse_python_literal(text: str) -> Any:
    """The JSON data that the text spells. Nothing is run. Raises ValueError."""
    parser = _Parser(text.strip())
    value = parser.value(0)
    parser.confirm_end()
    return value


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def value(self, depth: int) -> Any:
        if depth > DEEPEST:
            raise ValueError(TOO_DEEP)
        found = _TOKEN.match(self._text, self._at)
        if not found or found["option"] or found["sign"] not in (None, *_CLOSERS):
            raise self._error()
        self._at = found.end()
        if found["text"]:
            return _unescaped(found["text"])
        if number := found["number"]:
            return int(number) if number.lstrip("+-").isdigit() else float(number)
        if found["word"]:
            return _WORDS.get(found["word"])
        if found["wrapper"]:
            return self._wrapped(depth)
        return self._collection(found["sign"], depth)

    def confirm_end(self) -> None:
        if self._at < len(self._text):
            raise self._error()

    def _wrapped(self, depth: int) -> Any:
        """The first argument of a call such as `array([1, 2], dtype=int32)`."""
        value = self.value(depth + 1)
        if self._take(",") and (found := _TOKEN.match(self._text, self._at)) and found["option"]:
            self._at = found.end()
        if not self._take(")"):
            raise self._error()
        return value

    def _collection(self, opener: str, depth: int) -> Any:
        items, pairs, has_comma = [], {}, False
        while not self._take(_CLOSERS[opener]):
            item = self.value(depth + 1)
            if opener == "{" and self._take(":"):
                pairs[as_text(item)] = self.value(depth + 1)
            else:
                items.append(item)
            has_comma = self._take(",") or has_comma
        if items and (pairs or (opener == "(" and not has_comma)):
            raise ValueError("it is not a list, a tuple or a dict")
        return pairs if opener == "{" and not items else items

    def _take(self, sign: str) -> bool:
        found = _TOKEN.match(self._text, self._at)
        if not found or found["sign"] != sign:
            return False
        self._at = found.end()
        return True

    def _error(self) -> ValueError:
        rest = self._text[self._at :].lstrip()
        if not rest or rest.startswith("..."):
            return ValueError("it was cut short when it was written")
        return ValueError(f"it stops being data at {quote(rest, 30)}")


def _unescaped(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # an unknown escape stays as it is
            return str(ast.literal_eval(literal))
    except SyntaxError as error:
        raise ValueError(error.msg) from None
