"""The types of options, as people write them, and their wording in reports."""

import string
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema

from nofluke.core.signatures import Accepts
from nofluke.core.values import as_number, as_text, quote, storable, yes_or_no

_SECONDS = {
    "ms": 0.001,
    "s": 1.0,
    "sec": 1.0,
    "m": 60.0,
    "min": 60.0,
    "h": 3600.0,
    "d": 86400.0,
    "days": 86400.0,
    "": 1.0,
}


class Percentage(float):
    """A fraction that was written with a % sign, which only makes sense on a scale from 0 to 1."""


def _rate(value: Any) -> float:
    in_percent = isinstance(value, str) and value.strip().endswith("%")
    number = as_number(value.strip()[:-1] if in_percent else value)
    if number is None:
        raise ValueError(f"{quote(value)} is not a rate. Write it like 90% or 0.9")
    if not in_percent and 1 < number <= 100:
        raise ValueError(f"{number:g} is not a rate. Write {number:g}% or {number / 100:g}")
    rate = round(number / 100, 12) if in_percent else number
    if not 0 < rate <= 1:
        raise ValueError(f"{as_text(value)} is out of range. Write a rate above 0% and up to 100%")
    return rate


def as_seconds(value: Any) -> float | None:
    text = as_text(value).strip().lower()
    digits = text.rstrip(string.ascii_lowercase)
    number, unit = as_number(digits), _SECONDS.get(text.removeprefix(digits))
    return None if number is None or unit is None else number * unit


def _duration(value: Any) -> float:
    seconds = as_seconds(value)
    if seconds is None or seconds <= 0:
        raise ValueError(f"{quote(value)} is not a length of time. Write it like 500ms, 30s or 2m")
    return seconds


def as_dollars(value: Any) -> float | None:
    return as_number(value.strip().removeprefix("$") if isinstance(value, str) else value)


def _money(value: Any) -> float:
    amount = as_dollars(value)
    if amount is None or amount < 0:
        raise ValueError(f"{quote(value)} is not an amount. Write US dollars, like 0.05")
    return amount


def _number(value: Any) -> float:
    if (number := as_number(value)) is None:
        raise ValueError(f"{quote(value)} is not a number. Write it like 1234.5")
    return number


def _amount(value: Any) -> float:
    if isinstance(value, str) and value.strip().endswith("%"):
        return Percentage(round(_number(value.strip()[:-1]) / 100, 12))
    return value if isinstance(value, Percentage) else _number(value)


def as_count(value: Any) -> int:
    number = as_number(value)
    if number is None or number < 1 or not number.is_integer():
        raise ValueError(f"{quote(value)} is not a count. Write a whole number, 1 or more")
    return int(number)


def _flag(value: Any) -> bool:
    if (flag := yes_or_no(value)) is None:
        raise ValueError(f"{quote(value)} is neither yes nor no. Write true or false")
    return flag


def _label(value: Any) -> str:
    if value is None or isinstance(value, dict | list) or not as_text(value).strip():
        raise ValueError(f"{quote(value)} is not a name. Write a word or a number")
    return storable(as_text(value).strip())


def _labels(value: Any) -> tuple[str, ...]:
    return tuple(map(_label, value if isinstance(value, list | tuple | set) else [value]))


_NUMBER_OR_TEXT = WithJsonSchema({"type": ["number", "string"]})

Rate = Annotated[float, BeforeValidator(_rate), _NUMBER_OR_TEXT]
Duration = Annotated[float, BeforeValidator(_duration), _NUMBER_OR_TEXT]
Money = Annotated[float, BeforeValidator(_money), _NUMBER_OR_TEXT]
Number = Annotated[float, BeforeValidator(_number), Accepts(float)]
Amount = Annotated[float, PlainValidator(_amount), _NUMBER_OR_TEXT]  # where 5% is 0.05
Count = Annotated[int, BeforeValidator(as_count), WithJsonSchema({"type": "integer", "minimum": 1})]
Flag = Annotated[bool, BeforeValidator(_flag), Accepts(bool)]
Label = Annotated[str, BeforeValidator(_label), _NUMBER_OR_TEXT]
LabelsEntry = str | float | Sequence[str | float] | set[str]
Labels = Annotated[
    tuple[str, ...],
    BeforeValidator(_labels),
    WithJsonSchema({"type": ["array", "string", "number"]}),
    Accepts(LabelsEntry),
]


def percent(rate: float) -> str:
    """A rate to one decimal, with more where rounding would claim all or nothing."""
    for digits in range(1, 7):
        rounded = round(rate * 100, digits)
        if rounded not in (0, 100) or rate in (0, 1):
            break
    return f"{rounded:g}%"


def percent_range(low: float, high: float) -> str:
    return f"{percent(low)[:-1]}–{percent(high)[:-1]}"


def number_text(value: float, sign: str = "") -> str:
    rounded = round(value, 2 if abs(value) >= 10 else 4 if abs(value) >= 0.001 else 9) + 0.0
    return f"{rounded:{sign if rounded else ''}.10g}"


def change_text(change: float, low: float | None = None, high: float | None = None, *, rate: bool) -> str:
    """Such as `-8 points (-15.8 to -0.2)`. A rate changes by percentage points."""

    def signed(value: float) -> str:
        points = round(value * 100, 1) or round(value * 100, 3)
        return number_text(points if rate else value, "+").replace("-", "−")

    interval = "" if low is None or high is None else f" ({signed(low)} to {signed(high)})"
    return signed(change) + (" points" if rate else "") + interval


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{round(value, 2):g} s"


def dollars(value: float) -> str:
    return f"${value:,.2f}" if value >= 1 or value == 0 else "$" + f"{value:.6f}".rstrip("0").ljust(4, "0")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: list[str], limit: int = 5) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
