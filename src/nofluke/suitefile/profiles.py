"""Profiles: named changes to a suite's keys, chosen with `--profile`.

    repeats: 5
    profiles:
      nightly: {repeats: 20, target: {params: {temperature: 1}}}

A profile is laid over the parsed YAML before anything is validated, so it may hold just part of a target.
Every key keeps the line that it came from, and an error points at the profile if the profile set it.
"""

from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.kinds import kinds_of
from nofluke.core.matrix import MATRIX, has_matrix
from nofluke.core.places import PlacedDict, place_of, suggest
from nofluke.core.suite import Suite
from nofluke.core.target import Target

# These may be written as a mapping, but merging two would make one entry out of two different ones.
_NEVER_MERGED = ("cases", "checks", "gates", "baseline", "variations")


def profile_keys() -> list[str]:
    """The keys that a profile may set. The name is not one, since all profiles share a suite's history."""
    return [key for key in Suite.model_fields if key != "name"]


def apply_profile(document: PlacedDict, name: str | None) -> PlacedDict:
    """A suite file's keys without `profiles:`, and with the changes of the named profile, if any."""
    suite = PlacedDict(document)
    profiles = suite.pop("profiles", None) or {}
    # All of them are looked at, so that a slip in the nightly profile shows up before the night.
    _validate(profiles, place_of(document, "profiles"))
    if name is None:
        return suite
    if name not in profiles:
        raise SuiteError(f'there is no profile "{name}". {suggest(name, profiles)}', document.place)
    return _merged(suite, profiles[name])


def _validate(profiles: Any, place: str | None) -> None:
    if not isinstance(profiles, dict) or not all(isinstance(each, PlacedDict) for each in profiles.values()):
        raise SuiteError("write profiles like `nightly: {repeats: 20}`", place)
    allowed = profile_keys()
    for name, profile in profiles.items():
        for key in profile:
            if key not in allowed:
                hint = suggest(key, allowed)
                raise SuiteError(f'the profile {name} cannot set "{key}". {hint}', place_of(profile, key))


def _merged(base: PlacedDict, changes: PlacedDict, path: tuple[str, ...] = ()) -> PlacedDict:
    """`base` with the changes made. Mappings merge at any depth, and anything else is replaced."""
    is_a_target = path == ("target",) or path[:-1] == ("targets",)
    old_keys, new_keys = (_keys_of_target(side) if is_a_target else set(side) for side in (base, changes))
    if _name_different_target_kinds(old_keys, new_keys):
        return changes  # the options of an `http` target would be unknown keys of a `python` one
    if is_a_target and has_matrix(base):
        base, changes = _without_overridden_matrix(base, changes)
    merged = PlacedDict(base)
    for key, value in changes.items():
        are_mappings = isinstance(value, PlacedDict) and isinstance(base.get(key), PlacedDict)
        if are_mappings and key not in _NEVER_MERGED:
            value = _merged(base[key], value, (*path, key))
        merged.put(key, value, place_of(changes, key))
    return merged


def _keys_of_target(entry: PlacedDict) -> set[str]:
    """The options that an entry sets, itself or in its matrix."""
    is_varied = has_matrix(entry) and isinstance(entry[MATRIX], dict)
    return {*entry, *entry[MATRIX]} if is_varied else set(entry)


def _without_overridden_matrix(base: PlacedDict, changes: PlacedDict) -> tuple[PlacedDict, PlacedDict]:
    """Both entries, less what the profile takes out of the matrix: each option that it sets, or all by null.

    A matrix overrides the options beside it, so a profile's `model:` would otherwise do nothing.
    """
    base, changes = PlacedDict(base), PlacedDict(changes)
    if MATRIX in changes and changes[MATRIX] is None:
        del base[MATRIX], changes[MATRIX]
    elif isinstance(base[MATRIX], PlacedDict) and base[MATRIX]:
        matrix = base[MATRIX] = PlacedDict(base[MATRIX])
        for key in [key for key in matrix if _sets(changes, key)]:
            del matrix[key]
        if not matrix:
            del base[MATRIX]
    return base, changes


def _sets(options: Any, dotted_key: str) -> bool:
    for key in dotted_key.split("."):
        if not isinstance(options, dict) or key not in options:
            return False
        options = options[key]
    return True


def _name_different_target_kinds(old_keys: set[str], new_keys: set[str]) -> bool:
    old_kinds = old_keys & kinds_of(Target).keys()
    new_kinds = new_keys & kinds_of(Target).keys()
    return bool(old_kinds and new_kinds) and old_kinds.isdisjoint(new_kinds)
