"""A frozen dataclass that is cheap to define, for the modules that every run imports.

`@dataclass` writes and compiles six methods for a class as its module is imported. A run imports over a
hundred such classes and uses a third of them, so that was a tenth of its start-up. `@frozen` writes each
method when it is first needed.

Keep `@dataclass` for an exported class. Users may subclass it with `@dataclass(frozen=True)`, which refuses a
base class that it did not freeze itself.
"""

import copy
import dataclasses
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")

_LATE_METHODS = ("__init__", "__repr__", "__eq__", "__hash__")


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def frozen(cls: type[T]) -> type[T]:
    """Like `@dataclass(frozen=True, slots=True)`, for a class with no `InitVar` and no `init=False`."""
    cls = dataclasses.dataclass(cls, init=False, repr=False, eq=False, slots=True)
    methods: dict[str, object] = {name: _LateMethod(cls, name) for name in _LATE_METHODS}
    methods |= {"__setattr__": _refuse_change, "__delattr__": _refuse_change}
    methods |= {"__getstate__": _values, "__setstate__": _restore}
    for name, method in methods.items():
        if name not in vars(cls):
            setattr(cls, name, method)
    return cls


class _LateMethod:
    """Stands for a method until it is first looked up, and then puts the real one in its place."""

    def __init__(self, cls: type[Any], name: str) -> None:
        self._cls = cls
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        cls, name = self._cls, self._name
        method = _init_of(cls) if name == "__init__" else _standard_method(cls, name)
        setattr(cls, name, method)
        return method.__get__(instance, owner)


def _standard_method(cls: type[Any], name: str) -> Any:
    """The method that `@dataclass` writes for a copy of the class. It uses only the names of fields."""
    fields = [(field.name, field.type, copy.copy(field)) for field in dataclasses.fields(cls)]
    return vars(dataclasses.make_dataclass(cls.__name__, fields, frozen=True))[name]


def _init_of(cls: type[Any]) -> Any:
    """The constructor. Every class in use needs one, and a copy of the class would take far longer."""
    namespace: dict[str, Any] = {"_NO_VALUE": dataclasses.MISSING}
    positional = ["self"]
    by_keyword: list[str] = []
    statements = []
    for field in dataclasses.fields(cls):
        parameter = value = name = field.name
        if field.default is not dataclasses.MISSING:
            namespace[f"_default_{name}"] = field.default
            parameter = f"{name}=_default_{name}"
        elif field.default_factory is not dataclasses.MISSING:
            namespace[f"_make_{name}"] = field.default_factory
            parameter = f"{name}=_NO_VALUE"
            value = f"_make_{name}() if {name} is _NO_VALUE else {name}"
        (by_keyword if field.kw_only else positional).append(parameter)
        namespace[f"_set_{name}"] = getattr(cls, name).__set__  # of the slot, past `_refuse_change`
        statements.append(f"_set_{name}(self, {value})")
    if hasattr(cls, "__post_init__"):
        statements.append("self.__post_init__()")
    parameters = [*positional, "*", *by_keyword] if by_keyword else positional
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(statements) or 'pass'}", namespace)
    namespace["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
    return namespace["__init__"]


def _refuse_change(self: object, name: str, value: object = None) -> NoReturn:
    raise dataclasses.FrozenInstanceError(f"cannot change the field {name!r}")


def _values(self: Any) -> list[Any]:
    return [getattr(self, field.name) for field in dataclasses.fields(self)]


def _restore(self: Any, values: list[Any]) -> None:
    """Sets the fields for `pickle` and `copy`, whose own way `_refuse_change` would stop."""
    for field, value in zip(dataclasses.fields(self), values, strict=False):
        object.__setattr__(self, field.name, value)
