"""The types of options: how `90%`, `30s` and `$0.05` are read, in a suite file and in Python alike.

A wrong value raises a ValueError that says how to write a right one. `Declared` adds the key and the line.
`units.py` goes the other way, from a number to the words in a report.
"""

import string
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema

from nofluke.core.signatures import Accepts
from nofluke.core.values import as_number, as_text, quote, storable, yes_or_no

_SECONDS_IN_UNIT = {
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


def _before_percent_sign(value: Any) -> str | None:
    """The "90" of "90%", or None if the value is not written as a percentage."""
    if isinstance(value, str) and value.strip().endswith("%"):
        return value.strip()[:-1]
    return None


def _fraction_of(percentage: float) -> float:
    # Without rounding, "99.9%" would be 0.9990000000000001, and differ from 0.999.
    return round(percentage / 100, 12)


def _parse_rate(value: Any) -> float:
    digits = _before_percent_sign(value)
    is_percentage = digits is not None
    number = as_number(digits if is_percentage else value)
    if number is None:
        raise ValueError(f"{quote(value)} is not a rate. Write it like 90% or 0.9")
    if not is_percentage and 1 < number <= 100:
        raise ValueError(f"{number:g} is not a rate. Write {number:g}% or {number / 100:g}")
    rate = _fraction_of(number) if is_percentage else number
    if not 0 < rate <= 1:
        raise ValueError(f"{as_text(value)} is out of range. Write a rate above 0% and up to 100%")
    return rate


def as_seconds(value: Any) -> float | None:
    """The seconds in a length of time such as `500ms`, `2m` or plain `30`, or None if it is not one."""
    text = as_text(value).strip().lower()
    digits = text.rstrip(string.ascii_lowercase)
    number = as_number(digits)
    seconds_in_unit = _SECONDS_IN_UNIT.get(text.removeprefix(digits))
    if number is None or seconds_in_unit is None:
        return None
    return number * seconds_in_unit


def _parse_duration(value: Any) -> float:
    duration = as_seconds(value)
    if duration is None or duration <= 0:
        raise ValueError(f"{quote(value)} is not a length of time. Write it like 500ms, 30s or 2m")
    return duration


def as_dollars(value: Any) -> float | None:
    """The number in an amount such as `$0.05` or `0.05`, or None if it is not one."""
    if isinstance(value, str):
        value = value.strip().removeprefix("$")
    return as_number(value)


def _parse_money(value: Any) -> float:
    amount = as_dollars(value)
    if amount is None or amount < 0:
        raise ValueError(f"{quote(value)} is not an amount. Write US dollars, like 0.05")
    return amount


def _parse_number(value: Any) -> float:
    if (number := as_number(value)) is None:
        raise ValueError(f"{quote(value)} is not a number. Write it like 1234.5")
    return number


def _parse_amount(value: Any) -> float:
    if isinstance(value, Percentage):  # a check is validated again once its templates are filled in
        return value
    digits = _before_percent_sign(value)
    if digits is None:
        return _parse_number(value)
    return Percentage(_fraction_of(_parse_number(digits)))


def as_count(value: Any) -> int:
    """The whole number, 1 or more, that a value is or spells. Raises ValueError."""
    number = as_number(value)
    if number is None or number < 1 or not number.is_integer():
        raise ValueError(f"{quote(value)} is not a count. Write a whole number, 1 or more")
    return int(number)


def _parse_flag(value: Any) -> bool:
    if (flag := yes_or_no(value)) is None:
        raise ValueError(f"{quote(value)} is neither yes nor no. Write true or false")
    return flag


def _parse_label(value: Any) -> str:
    if isinstance(value, PurePath):
        value = value.as_posix()  # the same on every system, since it may go into a fingerprint
    if value is None or isinstance(value, dict | list) or not as_text(value).strip():
        raise ValueError(f"{quote(value)} is not a name. Write a word or a number")
    return storable(as_text(value).strip())


def _parse_labels(value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple | set) else [value]
    return tuple(_parse_label(item) for item in items)


_NUMBER_OR_TEXT = WithJsonSchema({"type": ["number", "string"]})

# Each of these is the type of a field. Its validator reads what was written, and its other markers tell the
# suite file's schema and the constructor's signature what may be written.

# "90%" or 0.9, as a fraction above 0 and up to 1.
Rate = Annotated[float, BeforeValidator(_parse_rate), _NUMBER_OR_TEXT]
# "500ms", "2m" or 30, as seconds above 0.
Duration = Annotated[float, BeforeValidator(_parse_duration), _NUMBER_OR_TEXT]
# "$0.05" or 0.05, as US dollars.
Money = Annotated[float, BeforeValidator(_parse_money), _NUMBER_OR_TEXT]
# Any finite number.
Number = Annotated[float, BeforeValidator(_parse_number), Accepts(float)]
# Any finite number, or "5%" for 0.05. The validator is plain, since pydantic's own would drop `Percentage`.
Amount = Annotated[float, PlainValidator(_parse_amount), _NUMBER_OR_TEXT]
# A whole number, 1 or more.
Count = Annotated[int, BeforeValidator(as_count), WithJsonSchema({"type": "integer", "minimum": 1})]
# True or false, also as a spreadsheet has them: "yes", "x", 0.
Flag = Annotated[bool, BeforeValidator(_parse_flag), Accepts(bool)]
# Text that is not blank. A number counts, since YAML reads `name: 2024` as one.
Label = Annotated[str, BeforeValidator(_parse_label), _NUMBER_OR_TEXT]
# One such text or a list of them, as a tuple.
LabelsEntry = str | float | Sequence[str | float] | set[str]
Labels = Annotated[
    tuple[str, ...],
    BeforeValidator(_parse_labels),
    WithJsonSchema({"type": ["array", "string", "number"]}),
    Accepts(LabelsEntry),
]
