"""The JSON data that stands for a value in a table whose columns have types."""

import base64
import datetime
import decimal
import math
from typing import Any

from nofluke.core.limits import DEEPEST, TOO_DEEP
from nofluke.core.values import WrittenNumber, as_text


def as_json_data(value: Any, depth: int = 0) -> Any:
    """The value as JSON data. Raises ValueError if it is nested too deeply."""
    if value is None or isinstance(value, str | int):
        return value
    if depth > DEEPEST:
        raise ValueError(TOO_DEEP)
    if isinstance(value, dict):
        return {
            as_text(as_json_data(key, depth)): as_json_data(item, depth + 1) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [as_json_data(item, depth + 1) for item in value]
    return _scalar_as_json(value)


def _scalar_as_json(value: Any) -> Any:
    if isinstance(value, float):
        return None if math.isnan(value) else value  # NaN is how pandas leaves a value out
    if isinstance(value, decimal.Decimal):
        return _decimal_as_json(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        try:
            return value.decode()  # older writers store all text as bytes
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    return str(value)  # such as a UUID


def _decimal_as_json(value: decimal.Decimal) -> int | float | str:
    """A number that keeps its spelling, or text if a float would lose some of its digits."""
    text = f"{value:f}"
    if "." not in text:
        return int(text)
    is_exact = decimal.Decimal(repr(float(value))) == value
    return WrittenNumber.of(text) if is_exact else text
