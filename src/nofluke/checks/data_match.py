"""Compares data with what a suite wants of it. Checks on tool arguments, state and metadata all use this.

What is wanted is one of:

- a value, like `40`. Text that spells the same data will do, so "40" is 40;
- some fields, like `{status: active}`. The data may have others too, and `a.b` names a nested field;
- a list, which is compared item by item;
- a *condition*, like `{at_most: 50}`: a mapping whose keys are all among `_CONDITION_KEYS`.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator

from nofluke.checks.list_options import as_list
from nofluke.checks.numbers.reader import lone_number
from nofluke.checks.text_forms import plain_data
from nofluke.core.check_errors import CannotCheck
from nofluke.core.values import as_text, quote, same_json
from nofluke.readers.messages import data_in

_CONDITION_KEYS = {"at_least", "at_most", "one_of", "not", "or_absent"}
_ABSENT: Any = object()  # a field that is not there, which differs from one that holds null
_LENGTH_OF_A_DATE = len("2000-01-01")


def _as_wanted_fields(value: Any) -> dict[str, Any]:
    value = data_in(value)
    if not isinstance(value, dict) or not value:
        raise ValueError(f"write the fields that it must have, like {{status: active}}, not {quote(value)}")
    return value


# The type of an option that says which fields some data must have.
WantedFields = Annotated[dict[str, Any], BeforeValidator(_as_wanted_fields)]


def is_condition(wanted: Any) -> bool:
    """Whether what is wanted is a condition, such as `{at_most: 50}`, and not a value or some fields."""
    return isinstance(wanted, dict) and bool(wanted) and wanted.keys() <= _CONDITION_KEYS


def first_difference(actual: Any, wanted: Any, path: str = "", *, exact: bool = False) -> str | None:
    """A sentence about the first way in which the data falls short of what is wanted, or None if it fits.

    With `exact`, the two must be the same JSON. `path` says where the data lies within the whole.
    """
    if exact:
        fits = same_json(actual, wanted)
    elif is_condition(wanted):
        fits = _meets_condition(actual, wanted)
    elif isinstance(wanted, dict) and isinstance(actual, dict) and wanted:
        return _first(
            first_difference(_field(actual, name), value, f"{path}.{name}".lstrip("."))
            for name, value in wanted.items()
        )
    elif isinstance(wanted, list) and isinstance(actual, list) and len(wanted) == len(actual):
        return _first(
            first_difference(actual[index], item, f"{path}[{index}]") for index, item in enumerate(wanted)
        )
    else:
        fits = same_json(actual, wanted) or _one_spells_the_other(actual, wanted)
    if fits:
        return None
    shown = "missing" if actual is _ABSENT else quote(actual)
    return f"{path or 'it'} is {shown}; expected {quote(wanted)}"


def resembles(actual: Any, forbidden: Any) -> bool:
    """Whether the data fits something forbidden, either as it is or with its texts in plain form."""
    return _fits(actual, forbidden) or _fits(plain_data(actual), plain_data(forbidden))


def _fits(actual: Any, wanted: Any) -> bool:
    return first_difference(actual, wanted) is None


def _first(differences: Iterable[str | None]) -> str | None:
    return next(filter(None, differences), None)


def _field(data: dict[str, Any], name: str) -> Any:
    """The value under a name or a dotted path, or _ABSENT. A key that itself holds a dot comes first."""
    if name in data:
        return data[name]
    head, _, rest = str(name).partition(".")
    if isinstance(data.get(head), dict):
        return _field(data[head], rest)
    return _ABSENT


def _one_spells_the_other(actual: Any, wanted: Any) -> bool:
    """Whether just one of the two is text, and that text is the other's JSON."""
    if isinstance(actual, str) == isinstance(wanted, str):
        return False
    return same_json(data_in(actual), data_in(wanted))


def _meets_condition(actual: Any, condition: dict[str, Any]) -> bool:
    if actual is _ABSENT or actual is None:
        return bool(condition.get("or_absent"))
    return all(_meets_clause(actual, key, operand) for key, operand in condition.items())


def _meets_clause(actual: Any, key: str, operand: Any) -> bool:
    match key:
        case "at_least":
            return _compare(actual, operand) >= 0
        case "at_most":
            return _compare(actual, operand) <= 0
        case "one_of":
            return any(_fits(actual, choice) for choice in as_list(operand))
        case "not":
            return not any(resembles(actual, forbidden) for forbidden in as_list(operand))
        case _:  # or_absent, which asks nothing of a value that is there
            return True


def _compare(actual: Any, limit: Any) -> float:
    """Negative, zero or positive as the value is under, at or over the limit. Both are numbers or times."""
    actual_number, limit_number = lone_number(actual), lone_number(limit)
    if actual_number is not None and limit_number is not None:
        return actual_number - limit_number
    try:
        return _compare_times(as_text(actual), as_text(limit))
    except ValueError:
        raise CannotCheck(
            f"{quote(actual)} and {quote(limit)} are not both numbers or both ISO dates",
            code="not_comparable",
        ) from None


def _compare_times(first_text: str, second_text: str) -> float:
    first, second = datetime.fromisoformat(first_text), datetime.fromisoformat(second_text)
    if min(len(first_text), len(second_text)) <= _LENGTH_OF_A_DATE:  # a bare date stands for its whole day
        return (first.date() - second.date()).days
    return (_in_utc_unless_zoned(first) - _in_utc_unless_zoned(second)).total_seconds()


def _in_utc_unless_zoned(time: datetime) -> datetime:
    return time.replace(tzinfo=time.tzinfo or UTC)
