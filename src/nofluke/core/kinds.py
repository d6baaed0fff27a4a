"""Targets, checks and gates are chosen by the name of their kind.

Each of the three is a *family*, with a registry of its own. Subclassing with `kind=` adds to it:

    class MaxWords(Check, kind="max_words"):
        limit: int

The first field that a kind declares is its *main value*. A suite file has it after the kind's name, with the
other options beside it, and Python has it as the one positional argument. These two *entries* are the same:

    {max_words: 50, blocker: true}
    MaxWords(50, blocker=True)

A class registers when its module is imported. Modules are found through the `nofluke.kinds` entry points,
which name the packages of built-in kinds as well, so `core` imports none of them. `Kind.kinds()` imports
every kind, so code on the way to a run asks `kinds_of`, which imports only the kinds that are looked up.
"""

import contextlib
import functools
import inspect
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any, ClassVar, Self, TypeVar

from nofluke.core.declared import Declared
from nofluke.core.errors import SuiteError, describe
from nofluke.core.kind_registry import KindRegistry
from nofluke.core.option_types import Percentage
from nofluke.core.places import PlacedDict, nearest_name, place_of, suggest
from nofluke.core.values import quote

ENTRY_POINT_GROUP = "nofluke.kinds"

K = TypeVar("K", bound="Kind")


@functools.cache
def load_plugins() -> None:
    """Import each module named under our entry points, which registers its kinds and its providers."""
    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry_point.load()
        except Exception as error:
            raise SuiteError(
                f"the plugin {entry_point.value} cannot be loaded: {describe(error)}. Repair or uninstall it"
            ) from error


@functools.cache
def load_working_plugins() -> None:
    """Import the plugins that can be imported, and pass over the others."""
    if load_plugins.cache_info().currsize:  # all are imported, and a search reads every installed package
        return
    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        with contextlib.suppress(Exception):
            entry_point.load()


class Kind(Declared):
    """The base of checks, gates and targets: a class that a suite can ask for by name."""

    # The base class of each family sets these two.
    family: ClassVar[str]
    registry: ClassVar[MutableMapping[str, Any]]
    # Registering sets these two.
    kind: ClassVar[str] = ""
    value_field: ClassVar[str | None] = None  # the field that holds the main value
    # True of a built-in kind whose name was free in an earlier release. A plugin that took it keeps it.
    yields_to_plugins: ClassVar[bool] = False

    def __init_subclass__(cls, kind: str = "", **options: Any) -> None:
        # This only keeps `kind=` from `object`, which would refuse it. The fields are not known yet.
        super().__init_subclass__(**options)

    @classmethod
    def __pydantic_init_subclass__(cls, kind: str = "", **options: Any) -> None:
        """Register a subclass that names a kind. Pydantic calls this once it has collected the fields."""
        if not kind:
            return
        # The same class may be defined again, as when a module is reloaded or a notebook's cell is rerun.
        registered: Any = cls.registry.get(kind)
        is_taken = registered is not None and _full_name(registered) != _full_name(cls)
        if is_taken and not _yields(cls) and not _yields(registered):
            raise TypeError(f'the {cls.family} kind "{kind}" already belongs to {registered.__module__}')
        if not cls.value_field:  # a subclass of another kind keeps that kind's main value
            new_fields = (name for name in inspect.get_annotations(cls) if name in cls.model_fields)
            cls.value_field = next(new_fields, None)
        cls.kind = kind
        if not (is_taken and _yields(cls)):
            cls.registry[kind] = cls

    def __init__(self, /, *value: Any, **options: Any) -> None:
        if value:
            if len(value) > 1 or not self.value_field:
                raise TypeError(f"{type(self).__name__} takes its options by keyword")
            options[self.value_field] = value[0]
        super().__init__(**options)

    @classmethod
    def title(cls) -> str:
        return f"the {cls.kind} {cls.family}"

    @classmethod
    def key_for(cls, field: str) -> str:
        return cls.kind if field == cls.value_field else field

    @property
    def main_value(self) -> Any:
        """The value that follows the kind's name in a suite file, or None if the kind takes none."""
        return getattr(self, self.value_field) if self.value_field else None

    # Finding a kind.

    @classmethod
    def kinds(cls) -> dict[str, type[Self]]:
        """Every kind of this family, by name. Raises SuiteError if a plugin cannot be loaded."""
        kinds = kinds_of(cls)
        return kinds.with_all_imported() if isinstance(kinds, KindRegistry) else dict(kinds)

    @classmethod
    def installed_kind(cls, kind: str) -> type[Self] | None:
        """The class of a kind that a stored run names, or None. A broken plugin must not hide old runs."""
        load_working_plugins()
        return cls.registry.get(kind)

    # From an entry to an object.

    @classmethod
    def parse(cls, entry: Any, place: str | None = None) -> Self:
        """The object that an entry of a suite stands for. Raises SuiteError.

        An entry is such an object itself, a kind's bare name, a mapping, a function or `file.py:function`.
        """
        if isinstance(entry, cls):
            return entry
        if isinstance(entry, type) and issubclass(entry, Kind):
            raise SuiteError(f"{entry.__name__} is a class. Call it: {entry.__name__}(…)", place)
        place = place_of(entry) or place
        if callable(entry) or _names_a_function(entry):
            entry = {"python": entry}
        elif isinstance(entry, str):
            return cls._kind_named_in({entry: None}, place).build({}, place)
        if not isinstance(entry, Mapping) or not entry:
            raise SuiteError(f"{quote(entry)} is not a {cls.family}. {suggest('', cls.kinds())}", place)
        kind = cls._kind_named_in(entry, place)
        return kind.build(kind._options_in(entry, place), place)

    @classmethod
    def from_stored_entry(cls, entry: Mapping[str, Any]) -> Self | None:
        """The object that `entry()` was called on, or None if its kind is absent or refuses these options."""
        kind = cls.installed_kind(next(iter(entry)))
        if kind is None:
            return None
        try:
            return kind.build(kind._options_in(entry, None))
        except Exception:  # a plugin's validators may raise anything
            return None

    @classmethod
    def _kind_named_in(cls, entry: Mapping[str, Any], place: str | None) -> type[Self]:
        """The kind that one of the entry's keys names. It need not be the first key."""
        kinds = kinds_of(cls)
        kind_keys = [key for key in entry if key in kinds]
        if not kind_keys:
            # The misspelt key is most likely one that is not an option of any kind either.
            options = {name for kind in kinds.values() for name in kind.model_fields}
            suspects = [key for key in entry if key not in options] or list(entry)
            misspelt = suspects[0]
            advice = _advice_on_unknown_kind(misspelt, kinds)
            raise SuiteError(
                f'unknown {cls.family} "{misspelt}". {advice}', place_of(entry, misspelt) or place
            )
        # One kind's name can be another's option, so take the kind that has all the others as options.
        for key in kind_keys:
            if all(other == key or other in kinds[key].model_fields for other in kind_keys):
                return kinds[key]
        first, second = kind_keys[:2]
        raise SuiteError(
            f'"{first}" and "{second}" are two {cls.family}s. Give each an entry of its own',
            place_of(entry, second) or place,
        )

    @classmethod
    def _options_in(cls, entry: Mapping[str, Any], place: str | None) -> PlacedDict:
        """The entry's options, with the main value moved from under the kind's name to its own field."""
        options = PlacedDict(entry, place)
        main_value = options.pop(cls.kind)
        if cls.value_field is None:
            if main_value not in (None, True):
                raise SuiteError(f"{cls.kind} takes no value. Write its options beside it", place)
        elif cls.value_field in options:
            raise SuiteError(f'write the value after "{cls.kind}:", not under "{cls.value_field}"', place)
        else:
            options.put(cls.value_field, main_value, place_of(entry, cls.kind))
        return options

    # From an object back to an entry.

    def entry(self) -> dict[str, Any]:
        """This object as a suite file would hold it, with the kind's name as the first key.

        Fingerprints are made from this. It leaves out defaults, so a new option changes none of them.
        """
        name = self.kind or type(self).__qualname__  # a class that is used only in Python needs no `kind=`
        options = {self.key_for(field): _as_written(value) for field, value in self.given().items()}
        return {name: _as_written(self.main_value), **options}


def kinds_of(family: type[K]) -> Mapping[str, type[K]]:
    """Like `Kind.kinds()`, but a built-in kind is imported only when it is looked up."""
    load_plugins()
    return family.registry


def _advice_on_unknown_kind(name: str, kinds: Mapping[str, type[Kind]]) -> str:
    owners = [kind for kind in kinds.values() if name in kind.model_fields]
    is_one_kinds_option = len(owners) == 1 and name != owners[0].value_field
    if is_one_kinds_option and nearest_name(name, list(kinds)) is None:
        return f"It is an option of {owners[0].kind}, and goes beside it in the same entry."
    return suggest(name, kinds)


def parse_each(family: type[Kind]) -> Callable[[Any], tuple[Kind, ...]]:
    """The validator of a field that holds a list of this family's entries, a single one, or None."""

    def parse(entries: Any) -> tuple[Kind, ...]:
        if entries is None:
            return ()
        if not isinstance(entries, list | tuple):
            entries = [entries]
        return tuple(family.parse(entry, place_of(entries, index)) for index, entry in enumerate(entries))

    return parse


def _yields(kind: type) -> bool:
    """Whether the class itself gives up its name to a plugin. A subclass of it does not."""
    return bool(vars(kind).get("yields_to_plugins"))


def _full_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _names_a_function(entry: Any) -> bool:
    """Whether an entry is text like `checks.py:is_polite`."""
    return isinstance(entry, str) and ".py:" in entry and " " not in entry


def _as_written(value: Any) -> Any:
    """An option's value as data. A function is given by its name."""
    if isinstance(value, Percentage):
        return f"{value * 100:.12g}%"
    if isinstance(value, Declared):
        return value.given()
    if callable(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    return value
