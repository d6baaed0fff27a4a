"""Regular expressions that are compiled on first use.

A run imports some two hundred patterns and uses few of them. A long one takes a millisecond or more to
compile, which every start would wait for.
"""

import re
from collections.abc import Callable
from typing import Any, cast


class _LazyPattern:
    """Stands in for a compiled pattern, which it compiles when one of its methods is first asked for."""

    def __init__(self, compile_pattern: Callable[[], Any]) -> None:
        self._compile = compile_pattern

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._compile(), name)
        setattr(self, name, member)  # later uses find it without coming here
        return member


def lazy_re(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Call the result's methods; `re`'s own functions do not take it."""
    return cast(re.Pattern[str], _LazyPattern(lambda: re.compile(pattern, flags)))


def lazy_regex(pattern: str, flags: int = 0) -> Any:
    """As `regex.compile`. Call the result's methods; `regex`'s own functions do not take it."""
    import regex

    return _LazyPattern(lambda: regex.compile(pattern, flags))
