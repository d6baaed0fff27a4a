"""Profiles: named changes to a suite's keys, chosen with `--profile`.

    repeats: 5
    profiles:
      nightly: {repeats: 20, target: {params: {temperature: 1}}}

A profile is laid over the parsed YAML before anything is validated, so it may hold just part of a target.
Every key keeps the line that it came from, and an error points at the profile if the profile set it.
"""

from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import PlacedDict, place_of, suggest
from nofluke.core.suite import Suite
from nofluke.core.target import Target

# These may be written as a mapping, but merging two would make one entry out of two different ones.
_NEVER_MERGED = ("cases", "checks", "gates", "baseline")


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


def _merged(base: PlacedDict, changes: PlacedDict) -> PlacedDict:
    """`base` with the changes made. Mappings merge at any depth, and anything else is replaced."""
    if _name_different_target_kinds(base, changes):
        return changes  # the options of an `http` target would be unknown keys of a `python` one
    merged = PlacedDict(base)
    for key, value in changes.items():
        are_mappings = isinstance(value, PlacedDict) and isinstance(base.get(key), PlacedDict)
        if are_mappings and key not in _NEVER_MERGED:
            value = _merged(base[key], value)
        merged.put(key, value, place_of(changes, key))
    return merged


def _name_different_target_kinds(base: PlacedDict, changes: PlacedDict) -> bool:
    old_kinds = base.keys() & Target.kinds().keys()
    new_kinds = changes.keys() & Target.kinds().keys()
    return bool(old_kinds and new_kinds) and old_kinds.isdisjoint(new_kinds)
