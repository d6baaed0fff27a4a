"""Targets, checks and gates are chosen by a kind's name. Subclassing with `kind=` registers one."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

from nofluke.core.declared import Declared
from nofluke.core.errors import SuiteError, describe
from nofluke.core.places import PlacedDict, place_of, suggest
from nofluke.core.units import Percentage
from nofluke.core.values import quote

ENTRY_POINT_GROUP = "nofluke.kinds"


@functools.cache
def load_plugins() -> None:
    """Imports each module named under our entry points, which registers its kinds and its providers."""
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception as error:
            raise SuiteError(
                f"the plugin {entry.value} cannot be loaded: {describe(error)}. Repair or uninstall it"
            ) from error


@functools.cache
def _import_working_kinds() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINT_GROUP):
        with contextlib.suppress(Exception):
            entry.load()


class Kind(Declared):
    """The first field that a kind declares is its value: `contains: hello`, or `Contains("hello")`."""

    family: ClassVar[str]
    registry: ClassVar[dict[str, Any]]
    kind: ClassVar[str] = ""
    value_field: ClassVar[str | None] = None

    def __init_subclass__(cls, kind: str = "", **options: Any) -> None:
        super().__init_subclass__(**options)

    @classmethod
    def __pydantic_init_subclass__(cls, kind: str = "", **options: Any) -> None:
        if not kind:
            return
        taken = cls.registry.get(kind)
        if taken and (taken.__module__, taken.__qualname__) != (cls.__module__, cls.__qualname__):
            raise TypeError(f'the {cls.family} kind "{kind}" already belongs to {taken.__module__}')
        own = [name for name in inspect.get_annotations(cls) if name in cls.model_fields]
        cls.kind = kind
        cls.value_field = cls.value_field or (own[0] if own else None)
        cls.registry[kind] = cls

    def __init__(self, /, *value: Any, **options: Any) -> None:
        if len(value) > bool(self.value_field):
            raise TypeError(f"{type(self).__name__} takes its options by keyword")
        if value and self.value_field:
            options[self.value_field] = value[0]
        super().__init__(**options)

    @classmethod
    def title(cls) -> str:
        return f"the {cls.kind} {cls.family}"

    @classmethod
    def key_for(cls, field: str) -> str:
        return cls.kind if field == cls.value_field else field

    @classmethod
    def kinds(cls) -> dict[str, type[Self]]:
        load_plugins()
        return cls.registry

    @classmethod
    def installed(cls, kind: str) -> type[Self] | None:
        """The class of a kind that a stored run names, or None. A broken plugin must not hide old runs."""
        _import_working_kinds()
        return cls.registry.get(kind)

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any]) -> Self | None:
        """What `entry()` was called on, or None if its kind is absent or no longer takes these options."""
        kind = cls.installed(next(iter(entry)))
        if kind is None:
            return None
        try:
            return kind.build(kind._options_of(entry, None))
        except Exception:  # a plugin's validators may raise anything
            return None

    @classmethod
    def parse(cls, entry: Any, place: str | None = None) -> Self:
        """The right kind for an entry of a suite: a bare name, a mapping, or a Python function."""
        if isinstance(entry, cls):
            return entry
        if isinstance(entry, type) and issubclass(entry, Kind):
            raise SuiteError(f"{entry.__name__} is a class. Call it: {entry.__name__}(…)", place)
        place = place_of(entry) or place
        if callable(entry) or (isinstance(entry, str) and ".py:" in entry and " " not in entry):
            entry = {"python": entry}
        elif isinstance(entry, str):
            return cls._kind_among([entry], lambda _: place).build({}, place)
        if not isinstance(entry, Mapping) or not entry:
            raise SuiteError(f"{quote(entry)} is not a {cls.family}. {suggest('', cls.kinds())}", place)
        kind = cls._kind_among(list(entry), lambda key: place_of(entry, key) or place)
        return kind.build(kind._options_of(entry, place), place)

    @classmethod
    def _kind_among(cls, keys: list[str], locate: Callable[[str], str | None]) -> type[Self]:
        kinds = cls.kinds()
        named = [key for key in keys if key in kinds]
        if not named:
            options = {name for kind in kinds.values() for name in kind.model_fields}
            key = next((key for key in keys if key not in options), keys[0])
            raise SuiteError(f'unknown {cls.family} "{key}". {suggest(key, kinds)}', locate(key))
        for key in named:
            if all(other == key or other in kinds[key].model_fields for other in named):
                return kinds[key]
        raise SuiteError(
            f'"{named[0]}" and "{named[1]}" are two {cls.family}s. Give each an entry of its own',
            locate(named[1]),
        )

    @classmethod
    def _options_of(cls, entry: Mapping[str, Any], place: str | None) -> PlacedDict:
        options = PlacedDict(entry, place)
        value = options.pop(cls.kind)
        if cls.value_field is None:
            if value not in (None, True):
                raise SuiteError(f"{cls.kind} takes no value. Write its options beside it", place)
        elif cls.value_field in options:
            raise SuiteError(f'write the value after "{cls.kind}:", not under "{cls.value_field}"', place)
        else:
            options.put(cls.value_field, value, place_of(entry, cls.kind))
        return options

    @property
    def main_value(self) -> Any:
        return getattr(self, self.value_field) if self.value_field else None

    def entry(self) -> dict[str, Any]:
        """This as a suite file would hold it."""
        options = {self.key_for(name): _entry_value(value) for name, value in self.given().items()}
        return {self.kind or type(self).__qualname__: _entry_value(self.main_value), **options}


def _entry_value(value: Any) -> Any:
    if isinstance(value, Percentage):
        return f"{value * 100:.12g}%"
    if isinstance(value, Declared):
        return value.given()
    return getattr(value, "__qualname__", type(value).__qualname__) if callable(value) else value


def parse_each(family: type[Kind]) -> Callable[[Any], tuple[Kind, ...]]:
    """A validator for a list of entries, or a single one."""

    def parse(entries: Any) -> tuple[Kind, ...]:
        if not isinstance(entries, list | tuple):
            entries = [] if entries is None else [entries]
        return tuple(family.parse(entry, place_of(entries, index)) for index, entry in enumerate(entries))

    return parse
