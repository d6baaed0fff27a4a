"""The types of options, as people write them, and their wording in reports."""

import string
from collections.abc import Sequence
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


_MOST_PERCENT_DECIMALS = 6
_ROUNDS_TO_A_SECOND = 0.9995  # in three digits of milliseconds, this would print as 1e+03


def percent(rate: float) -> str:
    """A rate such as `87.5%`. It gets more decimals where rounding would wrongly claim all or nothing."""
    is_all_or_nothing = rate in (0, 1)
    for decimals in range(1, _MOST_PERCENT_DECIMALS + 1):
        rounded = round(rate * 100, decimals)
        if is_all_or_nothing or rounded not in (0, 100):
            break
    return f"{rounded:g}%"


def percent_range(low: float, high: float) -> str:
    """An interval of rates such as `82.1–93`, without % signs."""
    return f"{percent(low).removesuffix('%')}–{percent(high).removesuffix('%')}"


def number_text(value: float, sign: str = "") -> str:
    """A number with as many decimals as suit its size. With `sign="+"`, a positive one gets a plus."""
    if abs(value) >= 10:
        decimals = 2
    elif abs(value) >= 0.001:
        decimals = 4
    else:
        decimals = 9
    rounded = round(value, decimals)
    if rounded == 0:
        return "0"  # never -0 or +0
    return f"{rounded:{sign}.10g}"


def change_text(change: float, low: float | None = None, high: float | None = None, *, rate: bool) -> str:
    """A change with its interval, such as `−8 points (−15.8 to −0.2)`. A rate's is in percentage points."""
    text = _signed(change, in_points=rate)
    if rate:
        text += " points"
    if low is not None and high is not None:
        text += f" ({_signed(low, in_points=rate)} to {_signed(high, in_points=rate)})"
    return text


def _signed(change: float, *, in_points: bool) -> str:
    if in_points:
        points = change * 100
        change = round(points, 1)
        if change == 0:  # a small change should not read as none
            change = round(points, 3)
    return number_text(change, "+").replace("-", "−")


def seconds(value: float) -> str:
    """A length of time such as `250 ms` or `1.5 s`."""
    if value < _ROUNDS_TO_A_SECOND:
        return f"{value * 1000:.3g} ms"
    return f"{round(value, 2):g} s"


def dollars(value: float) -> str:
    """An amount such as `$1,200.00`. Under a dollar it has up to six decimals, as one call costs little."""
    if value >= 1 or value == 0:
        return f"${value:,.2f}"
    digits = f"{value:.6f}".rstrip("0")
    return "$" + digits.ljust(len("0.00"), "0")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: `1 case`, `1,200 cases`. Give `plural` where adding an s is wrong."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def listed(names: list[str], limit: int = 5) -> str:
    """The first few names, with a count of the rest: `a, b, c, d, e and 7 more`."""
    text = ", ".join(names[:limit])
    if len(names) > limit:
        text += f" and {len(names) - limit:,} more"
    return text
