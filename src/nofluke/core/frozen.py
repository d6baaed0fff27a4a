"""A frozen dataclass that is cheap to define, for the modules that every run imports.

`@dataclass` writes and compiles six methods for a class as its module is imported. A run imports over a
hundred such classes and uses a third of them, so that was a tenth of its start-up. `@frozen` has the standard
library write each method when it is first needed.

Keep `@dataclass` for an exported class. Users may subclass it with `@dataclass(frozen=True)`, which refuses a
base class that it did not freeze itself.
"""

import copy
import dataclasses
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")

# Each method that is written late, with the option of `@dataclass` that asks for it.
_OPTION_FOR = {"__init__": "init", "__repr__": "repr", "__eq__": "eq", "__hash__": "eq"}


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def frozen(cls: type[T]) -> type[T]:
    """Like `@dataclass(frozen=True, slots=True)`, for a class with no `InitVar`."""
    cls = dataclasses.dataclass(cls, init=False, repr=False, eq=False, slots=True)
    methods: dict[str, object] = {name: _LateMethod(cls, name) for name in _OPTION_FOR}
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
        # These methods refer to fields by name and never to their class, so those of a copy serve.
        fields = [(field.name, field.type, copy.copy(field)) for field in dataclasses.fields(cls)]
        namespace = {"__post_init__": cls.__post_init__} if hasattr(cls, "__post_init__") else {}
        options: dict[str, Any] = {"init": False, "repr": False, "eq": False, _OPTION_FOR[name]: True}
        namespace["__doc__"] = cls.__doc__  # or else one is made from the signature, which is slow
        twin = dataclasses.make_dataclass(cls.__name__, fields, namespace=namespace, frozen=True, **options)
        method = vars(twin)[name]
        setattr(cls, name, method)
        return method.__get__(instance, owner)


def _refuse_change(self: object, name: str, value: object = None) -> NoReturn:
    raise dataclasses.FrozenInstanceError(f"cannot change the field {name!r}")


def _values(self: Any) -> list[Any]:
    return [getattr(self, field.name) for field in dataclasses.fields(self)]


def _restore(self: Any, values: list[Any]) -> None:
    """Sets the fields for `pickle` and `copy`, whose own way `_refuse_change` would stop."""
    for field, value in zip(dataclasses.fields(self), values, strict=False):
        object.__setattr__(self, field.name, value)
