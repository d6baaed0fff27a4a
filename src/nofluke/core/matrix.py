"""`matrix:` on a target, which stands for one target for each combination of some options' values.

    target:
      matrix: {model: [openai:a, openai:b], params.temperature: [0, 1]}
      prompt: "Ticket: {{ input }}"

A matrix is no kind of target. It is written out as ordinary entries before any of them is validated, so each
is the target that a person would have written by hand, with the same fingerprint and the same errors. Later
code sees only named targets, and which *group* they came from: the name of the entry that had the matrix.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.kinds import kinds_of
from nofluke.core.limits import MOST_COMBINATIONS
from nofluke.core.matrix_names import combination_names
from nofluke.core.places import PlacedDict, place_of, suggest
from nofluke.core.target import Target
from nofluke.core.values import storable

MATRIX = "matrix"
LONE_TARGET = "target"  # the name of the target of a suite that has `target:` and not `targets:`
_EXAMPLE = "matrix: {model: [openai:a, openai:b]}"

Groups = Mapping[str, Sequence[str]]  # the names of each matrix's targets, by the name of its entry


class Matrix:
    """One target for each combination of these options' values. The other options are the given target's.

    ```python
    router = Model("openai:gpt-4o-mini", prompt="Ticket: {{ input }}")
    suite = Suite(target=Matrix(router, system=["Be brief.", "Be thorough."]), cases="cases.csv")
    ```

    A nested option's key goes in a mapping: `Matrix(router, {"params.temperature": [0, 1]})`.
    """

    def __init__(
        self, target: Target, values: Mapping[str, Sequence[Any]] | None = None, /, **options: Sequence[Any]
    ) -> None:
        if not isinstance(target, Target):
            raise SuiteError(
                'Matrix takes a target, such as Model("openai:…"). A mapping takes the key "matrix"'
            )
        self.target = target
        self.values = {**(values or {}), **options}


class Expanded(NamedTuple):
    keys: Mapping[str, Any]  # of a suite, in which no target has a matrix
    groups: Groups


def expand_matrices(keys: Mapping[str, Any], fill: Callable[[str], str] = str) -> Expanded:
    """A suite's keys with each matrix written out under `targets`. Raises SuiteError.

    `fill` fills in a text's variables, and is used only to name models.
    """
    lone, named = keys.get("target"), keys.get("targets")
    if has_matrix(lone):
        place = place_of(keys, "target")
        if named:
            raise SuiteError("use `target:` or `targets:`, not both", place)
        entries = _combinations(lone, None, place, fill)
        groups = {} if LONE_TARGET in entries else {LONE_TARGET: list(entries)}
    elif isinstance(named, Mapping) and any(map(has_matrix, named.values())):
        entries, groups = _expand_named(named, fill)
    else:
        return Expanded(keys, {})

    expanded = PlacedDict(keys)
    if has_matrix(lone):
        del expanded["target"]
    expanded.put("targets", entries, entries.place)
    return Expanded(expanded, groups)


def names_in_groups(names: Iterable[str], groups: Groups) -> list[str]:
    """The names, with each group's replaced by those of its targets."""
    return list(dict.fromkeys(member for name in names for member in groups.get(name, [name])))


def has_matrix(entry: Any) -> bool:
    """Whether a target's entry has a matrix. A plugin that had a use for the word first keeps it."""
    if isinstance(entry, Matrix):
        return True
    if not isinstance(entry, Mapping) or MATRIX not in entry:
        return False
    kinds = kinds_of(Target)
    other_kinds = [kinds[key] for key in entry if key in kinds and key != MATRIX]
    if not other_kinds:
        return MATRIX not in kinds
    return not any(MATRIX in _fields_by_key(kind) or _takes_any_key(kind) for kind in other_kinds)


def _expand_named(
    named: Mapping[str, Any], fill: Callable[[str], str]
) -> tuple[PlacedDict, dict[str, list[str]]]:
    entries = PlacedDict(place=place_of(named))
    groups = {}
    for name, entry in named.items():
        place = place_of(named, name)
        if not has_matrix(entry):
            entries.put(name, entry, place)
            continue
        combinations = _combinations(entry, storable(name), place, fill)
        groups[storable(name)] = list(combinations)
        for combined_name, combination in combinations.items():
            if combined_name in named or combined_name in entries:
                raise SuiteError(
                    f'the matrix of "{name}" makes a target "{combined_name}", and that name is taken. '
                    "Rename one of the two entries",
                    place,
                )
            entries.put(combined_name, combination, place)
    return entries, groups


def _combinations(entry: Any, group: str | None, place: str | None, fill: Callable[[str], str]) -> PlacedDict:
    """The entries that one with a matrix stands for, by name. The first option varies slowest."""
    kind: type[Target] | None
    if isinstance(entry, Matrix):
        kind, matrix = type(entry.target), entry.values
        shared = PlacedDict({kind.key_for(field): value for field, value in entry.target.given().items()})
    else:
        shared = PlacedDict(entry, place_of(entry) or place)
        matrix = shared.pop(MATRIX)
        kind = _kind_of(shared, matrix)
    _validate(matrix, kind, place_of(entry, MATRIX) or place)

    names = combination_names(matrix, shared, kind, group, fill)
    choices = itertools.product(*(range(len(values)) for values in matrix.values()))
    entries = PlacedDict(place=shared.place)
    for name, choice in zip(names, choices, strict=True):
        options = _with_choice(shared, matrix, dict(zip(matrix, choice, strict=True)))
        # An object's class may have no kind that an entry could name, so it is built here.
        combination = _built(type(entry.target), options) if isinstance(entry, Matrix) else options
        entries.put(name, combination, shared.place)
    return entries


def _kind_of(shared: Mapping[str, Any], matrix: Any) -> type[Target] | None:
    """The one kind that the entry or its matrix names, or None. `Target.parse` explains a lack or a clash."""
    keys = [*shared, *matrix] if isinstance(matrix, Mapping) else list(shared)
    kinds = kinds_of(Target)
    named = {kinds[key] for key in kinds if key in keys}
    return named.pop() if len(named) == 1 else None


def _validate(matrix: Any, kind: type[Target] | None, place: str | None) -> None:
    """Raises SuiteError for a mistake in a matrix. No message quotes a value, which could be a secret."""
    if not isinstance(matrix, Mapping) or not matrix:
        raise SuiteError(f"matrix: write each option with a list of its values, like `{_EXAMPLE}`", place)
    for key, values in matrix.items():
        key_place = place_of(matrix, key) or place
        _validate_key(key, kind, key_place)
        if not isinstance(values, list | tuple | range):
            raise SuiteError(
                f"matrix: {key} takes a list, like `{key}: [a, b]`. Put a single value beside `matrix:`",
                key_place,
            )
        if not values:
            raise SuiteError(f"matrix: {key} is an empty list. Give it a value, or remove it", key_place)

    count = math.prod(map(len, matrix.values()))
    if count > MOST_COMBINATIONS:
        raise SuiteError(
            f"matrix: it has {count:,} combinations, and the limit is {MOST_COMBINATIONS}. "
            "Remove some values, or vary fewer options at once",
            place,
        )
    for key, values in matrix.items():
        for earlier, later in itertools.combinations(range(len(values)), 2):
            if _are_same(values[earlier], values[later]):
                raise SuiteError(
                    f"matrix: {key} has the same value twice, as items {earlier + 1} and {later + 1}. "
                    "Remove one",
                    place_of(matrix, key, later) or place,
                )


def _validate_key(key: Any, kind: type[Target] | None, place: str | None) -> None:
    if not isinstance(key, str) or "" in key.split(".") or key == MATRIX:
        raise SuiteError(f'matrix: "{key}" is no option. Write one like model, or params.temperature', place)
    option = key.partition(".")[0]
    if kind and not _takes_any_key(kind) and option not in (known := _fields_by_key(kind)):
        problem = f'matrix: unknown option "{option}" of {kind.title()}. {suggest(option, known)}'
        if "params" in known:
            problem += f" For a parameter of the provider's, write params.{key}."
        raise SuiteError(problem, place)


def _are_same(one: Any, other: Any) -> bool:
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)  # to Python, 0 is False


def _with_choice(shared: PlacedDict, matrix: Mapping[str, Any], positions: Mapping[str, int]) -> PlacedDict:
    """The shared options, with the value at each of these positions in the matrix's lists."""
    options = shared
    # `params` must be set before `params.temperature`, or it would replace that.
    for key in sorted(positions, key=lambda key: key.count(".")):
        place = place_of(matrix, key, positions[key])
        options = _with_value(options, key.split("."), matrix[key][positions[key]], place)
    return options


def _with_value(options: Mapping[str, Any], path: Sequence[str], value: Any, place: str | None) -> PlacedDict:
    """A copy of the options with a value at a path of keys. None leaves that option out."""
    changed = PlacedDict(options)
    key, *inner_path = path
    if not inner_path and value is None:
        changed.pop(key, None)
    elif not inner_path:
        changed.put(key, value, place)
    elif not isinstance(options.get(key, {}), Mapping):
        raise SuiteError(
            f'matrix: "{inner_path[0]}" cannot be set inside {key}, which is no mapping. '
            f"List whole values of {key}",
            place,
        )
    elif key in options or value is not None:
        inner = _with_value(options.get(key, {}), inner_path, value, place)
        changed.put(key, inner, changed.places.get(key, place))
    return changed


def _built(kind: type[Target], options: Mapping[str, Any]) -> Target:
    fields = _fields_by_key(kind)
    return kind.build({fields.get(key, key): value for key, value in options.items()})


def _fields_by_key(kind: type[Target]) -> dict[str, str]:
    """The name that the kind's constructor has for each of its keys in a suite file."""
    return {kind.key_for(name): field.alias or name for name, field in kind.model_fields.items()}


def _takes_any_key(kind: type[Target]) -> bool:
    return kind.model_config.get("extra") == "allow"
