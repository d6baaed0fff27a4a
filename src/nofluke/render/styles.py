"""The few ANSI styles that terminals get."""

import os
from typing import TextIO

BOLD, DIM, GREEN, RED, YELLOW = "1", "2", "1;32", "1;31", "1;33"


def styled(text: str, style: str, *, colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if colour and text else text


def takes_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # On Windows, only Windows Terminal, which sets WT_SESSION, is trusted with escape codes.
    return stream.isatty() and (os.name != "nt" or "WT_SESSION" in os.environ)
