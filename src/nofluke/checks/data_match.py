"""Compares data with what a suite wants of it: a value, some of its fields, or a condition."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator

from nofluke.checks.list_options import as_list
from nofluke.checks.numbers.reader import lone_number
from nofluke.checks.text_forms import plain_data
from nofluke.core.errors import NoflukeError
from nofluke.core.values import as_text, quote, same_json
from nofluke.readers.messages import data_in

_CONDITIONS = {"at_least", "at_most", "one_of", "not", "or_absent"}
_ABSENT: Any = object()


def is_condition(wanted: Any) -> bool:
    return isinstance(wanted, dict) and bool(wanted) and wanted.keys() <= _CONDITIONS


def _fields(value: Any) -> dict[str, Any]:
    value = data_in(value)
    if not isinstance(value, dict) or not value:
        raise ValueError(f"write the fields that it must have, like {{status: active}}, not {quote(value)}")
    return value


WantedFields = Annotated[dict[str, Any], BeforeValidator(_fields)]


def difference(found: Any, wanted: Any, path: str = "", *, exact: bool = False) -> str | None:
    """The first way in which it falls short. Unless `exact`, it may have more fields, and "4" is 4."""
    if not exact and is_condition(wanted):
        fits = _meets(found, wanted)
    elif isinstance(wanted, dict) and isinstance(found, dict) and wanted and not exact:
        each = (
            difference(_field(found, key), item, f"{path}.{key}".lstrip(".")) for key, item in wanted.items()
        )
        return next(filter(None, each), None)
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found) and not exact:
        each = (difference(*pair, f"{path}[{i}]") for i, pair in enumerate(zip(found, wanted, strict=True)))
        return next(filter(None, each), None)
    else:
        fits = same_json(found, wanted) or (not exact and _spelled_alike(found, wanted))
    if fits:
        return None
    return f"{path or 'it'} is {'missing' if found is _ABSENT else quote(found)}; expected {quote(wanted)}"


def resembles(found: Any, forbidden: Any) -> bool:
    """Whether it fits something forbidden, as it is or with full-width and decomposed letters made plain."""
    return not difference(found, forbidden) or not difference(plain_data(found), plain_data(forbidden))


def _field(data: dict[str, Any], name: str) -> Any:
    if name in data:
        return data[name]
    head, _, rest = str(name).partition(".")
    return _field(data[head], rest) if isinstance(data.get(head), dict) else _ABSENT


def _spelled_alike(found: Any, wanted: Any) -> bool:
    if isinstance(found, str) == isinstance(wanted, str):
        return False
    return same_json(*(data_in(side) for side in (found, wanted)))


def _meets(found: Any, condition: dict[str, Any]) -> bool:
    if found is _ABSENT or found is None:
        return bool(condition.get("or_absent"))
    tests: dict[str, Callable[[Any], bool]] = {
        "at_least": lambda limit: _order(found, limit) >= 0,
        "at_most": lambda limit: _order(found, limit) <= 0,
        "one_of": lambda choices: any(not difference(found, choice) for choice in as_list(choices)),
        "not": lambda others: not any(resembles(found, other) for other in as_list(others)),
        "or_absent": lambda _: True,
    }
    return all(tests[name](value) for name, value in condition.items())


def _order(found: Any, limit: Any) -> float:
    """Of two numbers or two ISO times. A bare date stands for its whole day."""
    first, second = lone_number(found), lone_number(limit)
    if first is not None and second is not None:
        return first - second
    try:
        times = [datetime.fromisoformat(as_text(side)) for side in (found, limit)]
    except ValueError:
        raise NoflukeError(
            f"{quote(found)} and {quote(limit)} are not both numbers or both ISO dates"
        ) from None
    if min(len(as_text(side)) for side in (found, limit)) <= len("2000-01-01"):
        return (times[0].date() - times[1].date()).days
    return (
        times[0].replace(tzinfo=times[0].tzinfo or UTC) - times[1].replace(tzinfo=times[1].tzinfo or UTC)
    ).total_seconds()
