"""Ways to spoil an answer in code, with no model. Each returns None where it does not apply.

A spoiled answer is probably bad, and not surely: only a person or a check can say.
"""

import random
import re
from collections.abc import Iterator, Sequence

from nofluke.core.values import loose

_NUMBER = re.compile(r"\d+")
_LIST_NUMBER = re.compile(r"(?m)^\s*(\d+)[.)]\s")
_SHORTEST_TO_CUT = 8  # characters
_KEPT_SHARE = (0.3, 0.6)


def number_starts(text: str) -> list[int]:
    """Where each run of digits begins, but for those that number the items of a list."""
    list_numbers = {match.start(1) for match in _LIST_NUMBER.finditer(text)}
    return [match.start() for match in _NUMBER.finditer(text) if match.start() not in list_numbers]


def with_number_changed(text: str, rng: random.Random) -> str | None:
    """The text with another first digit in one of its numbers, as in `30 days` to `70 days`."""
    starts = number_starts(text)
    if not starts:
        return None
    start = rng.choice(starts)
    old = int(text[start])
    new = rng.choice([digit for digit in range(1, 10) if digit != old])
    in_same_script = chr(ord(text[start]) - old + new)
    return text[:start] + in_same_script + text[start + 1 :]


def cut_off(text: str, rng: random.Random) -> str | None:
    """About the first half of the text. It ends with a whole word, in a script that has spaces."""
    text = text.strip()
    if len(text) < _SHORTEST_TO_CUT:
        return None
    kept = text[: round(len(text) * rng.uniform(*_KEPT_SHARE))]
    whole_words = kept.rpartition(" ")[0]
    return (whole_words if len(whole_words) > len(kept) / 2 else kept).rstrip()


def another_answer(text: str, others: Sequence[str], rng: random.Random) -> str | None:
    """One of the answers to other cases, which differs from this one."""
    different = [other for other in others if other.strip() and loose(other) != loose(text)]
    return rng.choice(different) if different else None


def spoiled_versions(text: str, others: Sequence[str], rng: random.Random) -> Iterator[str]:
    """The text spoiled in each way that applies, in random order. `others` are answers to other cases."""
    versions = [with_number_changed(text, rng), cut_off(text, rng), another_answer(text, others, rng)]
    rng.shuffle(versions)
    return filter(None, versions)
