r"""JavaScript's regular expressions, with no flags, as Python's.

The two look alike and differ. In JavaScript `\b`, `\w` and `\d` know only ASCII, `$` does not match before a
last newline, and an unknown escape such as `\A` or `\p` is the letter itself. So no part of a pattern is
copied: each is written out in a form that has one meaning.
"""

import re
from typing import NamedTuple

from nofluke.features.promptfoo.conversion import NotCarried

_WORD = "A-Za-z0-9_"
_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_SETS = {"d": "0-9", "w": _WORD, "s": _SPACE}
_ANCHORS = {
    "^": r"\A",
    "$": r"\Z",
    r"\b": f"(?:(?<![{_WORD}])(?=[{_WORD}])|(?<=[{_WORD}])(?![{_WORD}]))",
    r"\B": f"(?:(?<![{_WORD}])(?![{_WORD}])|(?<=[{_WORD}])(?=[{_WORD}]))",
}
_CONTROLS = {"b": "\b", "t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "0": "\0"}
_CHARACTER = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|[0-9]+|.)|[^\\]"
_PART = re.compile(
    r"(?P<repeat>(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)"
    r"|(?P<anchor>[$^]|\\[bB])"
    r"|(?P<open>\((?:\?(?:[:=!]|<[=!]|<[A-Za-z_$][\w$]*>))?)"
    r"|(?P<sign>[|)])"
    r"|(?P<set>\[(?:\\.|[^\]\\])*\])"
    rf"|(?P<character>(?!\[)(?:{_CHARACTER}))",
    re.DOTALL,
)
# Half of an emoji, or the end of a range that holds such halves.
_SURROGATE = re.compile(r"\\ud[89a-f]|-(?:\\u[ef]|[\ue000-\uffff])")


class Translated(NamedTuple):
    pattern: str
    counts_units: bool  # it can tell that an emoji is two UTF-16 units, so the text must be given as such


def translate(pattern: str) -> Translated:
    """The pattern in Python's syntax, with JavaScript's meaning. Raises NotCarried."""
    parts = _parts(_as_units(pattern))
    written = []
    counts_units = False
    for index, part in enumerate(parts):
        if part["repeat"] and (index == 0 or parts[index - 1].lastgroup in ("repeat", "anchor", "open")):
            raise NotCarried("JavaScript refuses this pattern, or it sets a flag")
        written.append(_written(part, pattern))
        # `.` takes half of an emoji, where `.*` and `.+` take the same text either way.
        following = parts[index + 1].group() if index + 1 < len(parts) else ""
        is_unbounded = following.startswith(("*", "+"))
        if part[0] == r"\B" or (_takes_any_character(part) and not is_unbounded):
            counts_units = True
    whole = "".join(written)
    return Translated(whole, counts_units or bool(_SURROGATE.search(whole)))


def _as_units(text: str) -> str:
    """The text with each emoji as its two UTF-16 units, as JavaScript sees it."""
    after_the_mark = memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]
    return "".join(map(chr, after_the_mark))


def _parts(pattern: str) -> list[re.Match[str]]:
    parts, at = [], 0
    while at < len(pattern):
        if not (part := _PART.match(pattern, at)):
            raise NotCarried("JavaScript refuses this pattern")
        parts.append(part)
        at = part.end()
    return parts


def _written(part: re.Match[str], pattern: str) -> str:
    """One part of the pattern, in Python's syntax."""
    text = part[0]
    if part["anchor"]:
        return _ANCHORS[text]
    if part["open"]:
        return "(" if text.endswith(">") else text  # a named group needs no name here
    if part["set"]:
        return _set(text[1:-1])
    if not part["character"]:
        return text
    if text == ".":
        return r"[^\n\r\u2028\u2029]"
    if re.fullmatch(r"\\[1-9]", text):
        return _backreference(text[1], part, pattern)
    return _set(text) if _is_a_set(text) else _literal(_character(text))


def _backreference(number: str, part: re.Match[str], pattern: str) -> str:
    """A backreference in Python's syntax. Raises NotCarried where the two could differ.

    In JavaScript a group that took no part matches the empty text, and a repeat forgets its groups.
    """
    before = part.string[: part.start()]
    is_closed = len(re.findall(r"(?<!\\)\)", before)) >= int(number)
    if not is_closed or re.search(r"\)[*+{]|\(\?<[=!]", pattern):
        raise NotCarried("its backreference may mean something else here")
    return rf"(?({number})\g<{number}>)"


def _set(inside: str) -> str:
    r"""A set of characters, from what stands between its brackets.

    A negated member such as `\W` cannot be spelled out inside a set, so it becomes an alternative beside it.
    """
    is_negated = inside.startswith("^")
    members = re.findall(_CHARACTER, inside.removeprefix("^"), re.DOTALL)
    listed = ""
    choices = []
    while members:
        first = members.pop(0)
        is_range = len(members) > 1 and members[0] == "-"
        if is_range and not _is_a_set(first) and not _is_a_set(members[1]):
            listed += f"{_literal(_character(first))}-{_literal(_character(members[1]))}"
            del members[:2]
            continue
        # Beside a set such as \w, a hyphen is itself.
        taken = [first]
        if is_range:
            taken += members[:2]
            del members[:2]
        for member in taken:
            if not _is_a_set(member):
                listed += _literal(_character(member))
            elif member[1].islower():
                listed += _SETS[member[1]]
            else:
                choices.append(f"[^{_SETS[member[1].lower()]}]")
    if listed and not choices:
        return f"[^{listed}]" if is_negated else f"[{listed}]"
    if listed:
        choices.append(f"[{listed}]")
    either = "|".join(choices) or "(?!)"  # [] matches nothing
    return f"(?:(?!{either})(?s:.))" if is_negated else f"(?:{either})"


def _is_a_set(written: str) -> bool:
    return bool(re.fullmatch(r"\\[dDwWsS]", written))


def _character(written: str) -> str:
    """The one character that a letter or an escape stands for."""
    if len(written) == 1:
        return written
    escape = written[1:]
    if escape in _CONTROLS:
        return _CONTROLS[escape]
    if escape in ("c", "k") or escape[0] in "0123456789":
        raise NotCarried(f"its escape {written} may mean something else here")
    if len(escape) == 1:
        return escape
    if escape.startswith("c"):  # \cA is Control-A, which has the code 1
        return chr(ord(escape[1]) % 32)
    return chr(int(escape[1:], 16))


def _literal(character: str) -> str:
    if not character.isprintable():
        return rf"\u{ord(character):04x}"
    # With a backslash before each brace and dollar, no template or variable can arise in the suite.
    return f"\\{character}" if character in r"\.^$*+?{}[]()|-&~:" else character


def _takes_any_character(part: re.Match[str]) -> bool:
    if not (part["set"] or part["character"]):
        return False
    return part[0] == "." or part[0].startswith("[^") or bool(re.search(r"\\[DWS]", part[0]))
