"""Lists, tuples, sets, dicts and arrays as Python and numpy print them, which is how pandas fills a cell.

`ast.literal_eval` does not do for this. numpy leaves out the commas, so it would read `['a' 'b']` as
`['ab']`, and it knows neither `nan` nor `np.int64(1)`. So this is a small parser of its own, in which commas
are optional, and a call such as `array(…)` stands for its first argument.
"""

import ast
import re
import warnings
from typing import Any

from nofluke.core.lazy_pattern import lazy_re
from nofluke.core.limits import DEEPEST, TOO_DEEP
from nofluke.core.values import as_text, quote

# The possessive quantifiers (`*+`, `++`) never give back what they matched, so no cell makes this slow.
_TOKEN = lazy_re(
    r"""\s*+(?:
        (?P<text>'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")
      | (?P<number>[-+]?[0-9]++(?:\.[0-9]*+)?(?:e[-+]?[0-9]++)?(?=[\s,:\])}]))
      | (?P<word>(?:None|True|False|nan|NaT|<NA>)(?=[\s,:\])}]))
      | (?P<call>(?:array|list|np\.\w+|Timestamp|Decimal|Index|frozenset|dict_keys|dict_values)\()
      | (?P<keyword_argument>(?:dtype|tz)=[^()]++)
      | (?P<punctuation>[\[\](){},:])
    )""",
    re.VERBOSE,
)
_CLOSER_OF = {"[": "]", "(": ")", "{": "}"}
_BOOLEANS = {"True": True, "False": False}


def parse_python_literal(text: str) -> Any:
    """The JSON data that the text spells. Tuples and sets become lists. Nothing is run.

    Raises ValueError, with a clause that can follow "looks like a Python list, but".
    """
    parser = _Parser(text.strip())
    value = parser.read_value(depth=0)
    parser.expect_end()
    return value


class _Parser:
    """Reads one text from left to right. Each `read` method moves past what it returns."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0

    def read_value(self, depth: int) -> Any:
        if depth > DEEPEST:
            raise ValueError(TOO_DEEP)
        token = self._peek()
        if token is None or not _starts_a_value(token):
            raise self._error_here()
        self._position = token.end()
        if token["text"]:
            return _unquoted(token["text"])
        if number := token["number"]:
            is_whole = number.lstrip("+-").isdigit()
            return int(number) if is_whole else float(number)
        if token["word"]:
            return _BOOLEANS.get(token["word"])  # the other words all mark a missing value
        if token["call"]:
            return self._read_first_argument(depth)
        return self._read_collection(token["punctuation"], depth)

    def expect_end(self) -> None:
        if self._position < len(self._text):
            raise self._error_here()

    def _read_first_argument(self, depth: int) -> Any:
        """The `[1, 2]` of a call such as `array([1, 2], dtype=int32)`, whose opening has been read."""
        value = self.read_value(depth + 1)
        if self._skip(","):
            token = self._peek()
            if token and token["keyword_argument"]:
                self._position = token.end()
        if not self._skip(")"):
            raise self._error_here()
        return value

    def _read_collection(self, opening_bracket: str, depth: int) -> list[Any] | dict[str, Any]:
        items: list[Any] = []
        pairs: dict[str, Any] = {}
        has_comma = False
        while not self._skip(_CLOSER_OF[opening_bracket]):
            item = self.read_value(depth + 1)
            if opening_bracket == "{" and self._skip(":"):
                pairs[as_text(item)] = self.read_value(depth + 1)
            else:
                items.append(item)
            if self._skip(","):
                has_comma = True
        if opening_bracket == "{" and not items:
            return pairs
        # Without a comma, `(1)` is no tuple but a number in brackets, as prose has them.
        is_only_bracketed = opening_bracket == "(" and not has_comma
        if items and (pairs or is_only_bracketed):
            raise ValueError("it is not a list, a tuple or a dict")
        return items

    def _peek(self) -> re.Match[str] | None:
        return _TOKEN.match(self._text, self._position)

    def _skip(self, punctuation: str) -> bool:
        """Move past this punctuation if it comes next, and say whether it did."""
        token = self._peek()
        if token is None or token["punctuation"] != punctuation:
            return False
        self._position = token.end()
        return True

    def _error_here(self) -> ValueError:
        rest = self._text[self._position :].lstrip()
        if not rest or rest.startswith("..."):  # numpy prints "..." for the middle of a long array
            return ValueError("it was cut short when it was written")
        return ValueError(f"it stops being data at {quote(rest, 30)}")


def _starts_a_value(token: re.Match[str]) -> bool:
    if token["punctuation"]:
        return token["punctuation"] in ("[", "(", "{")
    return not token["keyword_argument"]


def _unquoted(literal: str) -> str:
    """The text that a string literal stands for."""
    if "\\" not in literal:
        return literal[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # an unknown escape stays as it is, with a warning
            return str(ast.literal_eval(literal))
    except SyntaxError as error:
        raise ValueError(error.msg) from None
