"""Reads a suite file."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import PlacedDict, PlacedList, place_of, suggest
from nofluke.core.suite import Suite
from nofluke.core.target import Target
from nofluke.core.values import storable
from nofluke.core.workspace import shown
from nofluke.readers.cases import names_a_file
from nofluke.readers.environment import expand
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml

DEFAULT_NAME = "nofluke.yaml"


def find_suite(path: Path) -> Path:
    """The suite file at a path, or in it if it is a folder."""
    file = path / DEFAULT_NAME if path.is_dir() else path
    if not file.is_file() and file.name == DEFAULT_NAME and file.with_suffix(".yml").is_file():
        return file.with_suffix(".yml")
    if not file.is_file():
        raise SuiteError(f"there is no {shown(file)}. Name a suite file, or start one with `nofluke init`")
    return file


def suite_name(path: Path) -> str:
    """Known without loading the rest, which may need a profile or variables."""
    name = _document(path).get("name")
    return _default_name(path) if name is None else storable(str(expand(name, shown(path))).strip())


def _default_name(path: Path) -> str:
    default = path.resolve().parent.name if path.stem == "nofluke" else path.stem
    return storable(default or "suite")


def load_suite(
    path: Path, profile: str | None = None, targets: Sequence[str] = (), *, with_targets: bool = True
) -> Suite:
    """Targets that `targets` leaves out may lack their variables."""
    data = _with_profile(_document(path), profile)
    if not with_targets:  # which then need no variables
        data.pop("targets", None)
        data["target"] = {"recorded": path.name}
    if isinstance(declared := data.get("targets"), PlacedDict):
        baseline = expand(data.get("baseline"), place_of(data, "baseline"))
        data["targets"] = kept = PlacedDict(declared)
        for name in declared.keys() - chosen_targets(declared, targets, baseline):
            del kept[name]
    for key, value in data.items():
        data[key] = (_expand_cases if key == "cases" else expand)(value, place_of(data, key))
    data.setdefault("name", _default_name(path))
    suite = Suite.build(data)
    return suite.chosen_from(map(storable, declared)) if targets and declared else suite


def chosen_targets(declared: Collection[str], wanted: Sequence[str], baseline: object) -> list[str]:
    """The baseline comes along with any target."""
    for name in wanted:
        if name not in declared:
            raise SuiteError(f'there is no target "{name}". {suggest(name, declared)}')
    return [name for name in declared if not wanted or name in wanted or name == baseline]


def _document(path: Path) -> PlacedDict:
    data = parse_yaml(read_text(path), shown(path))
    if not isinstance(data, PlacedDict):
        raise SuiteError(
            "a suite has the keys target, cases, checks and gates. See `nofluke init`", shown(path)
        )
    return data


def _with_profile(data: PlacedDict, name: str | None) -> PlacedDict:
    place, profiles = place_of(data, "profiles"), data.pop("profiles", None) or {}
    if not isinstance(profiles, dict) or not all(
        isinstance(found, PlacedDict) for found in profiles.values()
    ):
        raise SuiteError("write profiles like `nightly: {repeats: 20}`", place)
    for title, profile in profiles.items():
        for key in profile:
            if key not in Suite.model_fields or key == "name":
                hint = suggest(key, [field for field in Suite.model_fields if field != "name"])
                raise SuiteError(f'the profile {title} cannot set "{key}". {hint}', place_of(profile, key))
    if name is None:
        return data
    if name not in profiles:
        raise SuiteError(f'there is no profile "{name}". {suggest(name, profiles)}', data.place)
    return _overlaid(data, profiles[name])


def _overlaid(base: PlacedDict, changes: PlacedDict) -> PlacedDict:
    """Mappings merge, unless the new one opens with another kind of target. Anything else is replaced."""
    kinds = [{key for key in side if key in Target.kinds()} for side in (base, changes)]
    if all(kinds) and kinds[0].isdisjoint(kinds[1]):
        return changes
    merged = PlacedDict(base)
    for key, value in changes.items():
        if (
            isinstance(value, PlacedDict)
            and isinstance(base.get(key), PlacedDict)
            and key not in ("cases", "checks", "gates", "baseline")
        ):
            value = _overlaid(base[key], value)
        merged.put(key, value, place_of(changes, key))
    return merged


def _expand_cases(cases: Any, place: str | None) -> Any:
    """File names and a case's own checks take variables. A case's data stays as it is."""
    if isinstance(cases, PlacedList):
        for index, entry in enumerate(cases):
            cases[index] = _expand_cases(entry, place_of(cases, index))
    elif names_a_file(cases):
        return expand(cases, place)
    elif isinstance(cases, PlacedDict) and "checks" in cases:
        cases["checks"] = expand(cases["checks"], place_of(cases, "checks"))
    return cases
