"""Names for checks and gates that have none."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import TypeVar

from nofluke.checks.judges.base import Judged
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.values import as_text, shorten, storable
from nofluke.gates.implied import RESERVED_NAMES
from nofluke.gates.outcome import kind_of

K = TypeVar("K", bound=Hashable)

_LONGEST_VALUE = 40


def _distinct(choices: Mapping[K, list[str]], taken: set[str]) -> dict[K, str]:
    """For each key, the first of its choices that no other key has too."""
    uses = Counter(name for names in choices.values() for name in set(names))
    names, numbers = {}, Counter[str]()
    for key, candidates in choices.items():
        name = next((name for name in candidates if uses[name] == 1 and name not in taken), None)
        while name is None or name in taken:
            numbers[candidates[-1]] += 1
            name = f"{candidates[-1]} ({numbers[candidates[-1]]})"
        names[key] = name
        taken.add(name)
    return names


def _choices(kind: str, *details: str) -> list[str]:
    details = tuple(filter(None, details))
    return [kind, *(f"{kind}:{detail}" for detail in details), ":".join([kind, *details])]


def goes_by(check: Check, word: str) -> bool:
    """Besides its name, a score answers to its kind, its recorded field or its function."""
    value = next(iter(check.entry().values()))
    return (
        word == check.kind
        or (isinstance(value, str) and word == re.split("[:.]", value)[-1])
        or word == value
    )


def check_names(
    checks: Mapping[K, Check], hide: Callable[[str], str], held_back: Collection[K]
) -> dict[K, str]:
    def value(key: K, check: Check) -> str:
        if key in held_back:  # its value may be the answer
            return check.options_fingerprint()[:6]
        main = next(iter(check.entry().values()))
        if isinstance(check, Judged) and isinstance(main, dict):
            main = [
                name if name and not name.isdigit() else as_text(entry["criterion"])
                for name, entry in main.items()
            ]
        text = (
            "" if main is None else ",".join(map(as_text, main if isinstance(main, list | tuple) else [main]))
        )
        return storable(shorten(hide(text), _LONGEST_VALUE))

    given = {key: check.name for key, check in checks.items() if check.name}
    unnamed = {
        key: _choices(check.kind or type(check).__name__, value(key, check), check.at or "")
        for key, check in checks.items()
        if not check.name
    }
    return {**given, **_distinct(unnamed, set(given.values()))}


def named_gates(gates: Sequence[Gate]) -> list[Gate]:
    taken = set(RESERVED_NAMES)
    for gate in gates:
        if gate.name in taken:
            raise SuiteError(f'the gate name "{gate.name}" is taken. Choose another', gate.place)
        taken.update(filter(None, [gate.name]))
    choices = {
        index: _choices(
            kind_of(gate),
            ",".join([*gate.checks, *gate.tags, *filter(None, [gate.score_name, gate.by])]),
            gate.limit_text(),
        )
        for index, gate in enumerate(gates)
        if not gate.name
    }
    names = _distinct(choices, taken)
    return [gate.model_copy(update={"name": gate.name or names[index]}) for index, gate in enumerate(gates)]
