"""Makes text that may have come from a model safe to print."""

import re

# Control characters, lone surrogates, and marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with an escape in place of each character that could steer a terminal or break a file."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """Printable text without line breaks or tabs, so that it cannot pass for a line of our own."""
    return printable(text).replace("\n", "\\n").replace("\t", " ")
