"""Names for the checks and the gates that the suite did not name.

Each gets the shortest name that no other could have. A lone `contains` is called `contains`. Two are called
`contains:refund` and `contains:sorry`, and two that even their details do not tell apart get a number.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, TypeVar

from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.units import number_text
from nofluke.core.values import as_text, shorten, storable
from nofluke.gates.implied import RESERVED_NAMES
from nofluke.gates.outcome import kind_of

Key = TypeVar("Key", bound=Hashable)

_LONGEST_VALUE = 40  # characters
_LENGTH_OF_A_HASH = 6


def check_names(
    checks: Mapping[Key, Check], hide_secrets: Callable[[str], str], held_back: Collection[Key]
) -> dict[Key, str]:
    """A name for each check, by the caller's keys. `held_back` has the keys of checks on held-back cases."""
    given = {key: check.name for key, check in checks.items() if check.name}
    choices = {}
    for key, check in checks.items():
        if check.name:
            continue
        if key in held_back:  # its value may be the answer, which a report must not show
            value = check.options_fingerprint()[:_LENGTH_OF_A_HASH]
        else:
            value = storable(shorten(hide_secrets(_value_as_text(check)), _LONGEST_VALUE))
        choices[key] = _possible_names(check.kind or type(check).__name__, value, check.at or "")
    return {**given, **_distinct_names(choices, taken=set(given.values()))}


def goes_by(check: Check, word: str) -> bool:
    """Whether a gate's `score:` may mean this check, though it is not the check's name.

    It may give the kind, the value, or the value's last part, such as the function in `scores.py:relevance`.
    """
    value = _written_value(check)
    if word in (check.kind, value):
        return True
    return isinstance(value, str) and word == re.split("[:.]", value)[-1]


def named_gates(gates: Sequence[Gate]) -> list[Gate]:
    """The gates, each with a name. Raises SuiteError if the suite gives one that is taken."""
    taken = set(RESERVED_NAMES)
    for gate in gates:
        if gate.name in taken:
            raise SuiteError(f'the gate name "{gate.name}" is taken. Choose another', gate.place)
        if gate.name:
            taken.add(gate.name)
    choices = {
        index: _possible_names(kind_of(gate), _selection_as_text(gate), _limit_as_text(gate))
        for index, gate in enumerate(gates)
        if not gate.name
    }
    names = _distinct_names(choices, taken)
    return [gate.model_copy(update={"name": gate.name or names[index]}) for index, gate in enumerate(gates)]


def _written_value(check: Check) -> Any:
    """The check's value as a suite file holds it. It is the first thing in its entry."""
    return next(iter(check.entry().values()))


def _value_as_text(check: Check) -> str:
    value = check.value_in_name
    if value is None:
        return ""
    items = value if isinstance(value, list | tuple) else [value]
    return ",".join(as_text(item) for item in items)


def _limit_as_text(gate: Gate) -> str:
    if text := gate.gate_traits.limit_text:
        return text
    limit = gate.main_value
    return number_text(limit) if isinstance(limit, int | float) else ""


def _selection_as_text(gate: Gate) -> str:
    traits = gate.gate_traits
    label = traits.labels.label if traits.labels else None
    words = [*gate.checks, label, *gate.tags, traits.score_name, gate.by]
    return ",".join(word for word in words if word)


def _possible_names(kind: str, *details: str) -> list[str]:
    """The kind alone, then the kind with each detail, and last the kind with all of them."""
    given_details = [detail for detail in details if detail]
    return [kind, *(f"{kind}:{detail}" for detail in given_details), ":".join([kind, *given_details])]


def _distinct_names(choices: Mapping[Key, list[str]], taken: set[str]) -> dict[Key, str]:
    """For each key, the first of its possible names that is free and that no other key could have."""
    keys_wanting = Counter(name for possible in choices.values() for name in set(possible))
    last_number: Counter[str] = Counter()
    taken = set(taken)
    names = {}
    for key, possible in choices.items():
        name = next((name for name in possible if keys_wanting[name] == 1 and name not in taken), None)
        fullest = possible[-1]
        while name is None or name in taken:
            last_number[fullest] += 1
            name = f"{fullest} ({last_number[fullest]})"
        names[key] = name
        taken.add(name)
    return names
