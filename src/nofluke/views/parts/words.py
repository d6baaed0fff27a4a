"""Sentences and figures as pages write them. The formats themselves are those of `core/units.py`."""

import re
from dataclasses import dataclass

from nofluke.core.gate_display import Unit
from nofluke.core.units import change_text
from nofluke.render.plain_reasons import UNIT_FORMATS

UNKNOWN = "–"

_COMMIT_LENGTH = 10
# A first word such as pass_rate, bot.py or right-queue is a name, and keeps its case.
_PLAIN_FIRST_WORD = re.compile(r"[a-z]+[,\s]")


@dataclass(frozen=True, slots=True)
class Fact:
    """A value under its label."""

    label: str
    text: str


def sentence(text: str) -> str:
    """The text with a capital and a full stop."""
    if _PLAIN_FIRST_WORD.match(text):
        text = text[0].upper() + text[1:]
    return text if not text or text.endswith((".", "!", "?")) else f"{text}."


def short_commit(commit: str | None) -> str:
    return (commit or "")[:_COMMIT_LENGTH]


def value_text(value: float | None, unit: Unit) -> str:
    """One figure. Percentage points come without their word, as on an axis."""
    if value is None:
        return UNKNOWN
    if unit == "points":
        return change_text(value, rate=True).removesuffix(" points")
    return UNIT_FORMATS[unit](value)


def estimate_text(value: float, low: float | None, high: float | None, unit: Unit) -> str:
    """A figure with its interval, if it has one: `97% (91.5% to 99.4%)`."""
    if unit == "points":
        return change_text(value, low, high, rate=True)
    if low is None or high is None:
        return value_text(value, unit)
    return f"{value_text(value, unit)} ({value_text(low, unit)} to {value_text(high, unit)})"
