"""Flags whose number may be left out, such as `--more [N]`, for the command line and for pytest."""

import re
from collections.abc import Sequence

# Wider than a valid number, so that a slip such as -5 or 1.5 is refused as one, and not taken for a path.
_MEANT_AS_A_NUMBER = re.compile(r"-?\d[\d,._]*[kK]?")


def with_number_or_blank(arguments: Sequence[str], flag: str) -> list[str]:
    """The arguments with `--flag=` in place of a `--flag` that no number follows."""
    following = [*arguments[1:], ""]
    return [
        f"{flag}=" if argument == flag and not _MEANT_AS_A_NUMBER.fullmatch(after) else argument
        for argument, after in zip(arguments, following, strict=False)
    ]
