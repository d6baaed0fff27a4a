"""The constructor of a declared class, worked out from its fields.

A field's annotation says what the option holds once it is parsed: a rate is a float. A caller may write
more than that: "90%", or in a check, "{{ limit }}". A signature has to show what may be written, so each
field's type is taken from the first of these that it has:

1. an `Accepts` marker;
2. a `WithJsonSchema` marker, which already says what a suite file may hold there;
3. a validator that runs before parsing, and so might take anything;
4. its annotation.

`help()` shows the result, and the stubs that type checkers read are generated from it.
"""

import functools
import inspect
import operator
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from inspect import Parameter
from keyword import iskeyword
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BeforeValidator, PlainValidator, WithJsonSchema
from pydantic.fields import FieldInfo

from nofluke.core.frozen import frozen

_MODULE_PREFIX = re.compile(r"\b(?:collections\.abc|typing|pathlib|nofluke[a-z_.]*)\.(?=[A-Z])")
_PYTHON_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": Sequence[Any],
    "object": Mapping[str, Any],
}


@frozen
class Accepts:
    """Marks a field with the type that a Python caller may pass, where its JSON Schema cannot say so.

    For example, `Annotated[str, BeforeValidator(os.fspath), Accepts(str | Path)]`.
    """

    python_type: Any


class _ShortSignature(inspect.Signature):
    """A signature that `help()` prints with `Sequence` for `collections.abc.Sequence`, and so on."""

    def __str__(self) -> str:
        return _shortened(super().__str__())

    if sys.version_info >= (3, 13):  # where `help()` calls this in place of `__str__`

        def format(self, **options: Any) -> str:
            return _shortened(super().format(**options))


def _shortened(signature: str) -> str:
    return _MODULE_PREFIX.sub("", signature).replace(" = Ellipsis", " = ...")


def signature_of(declared: Any, value_field: str | None) -> inspect.Signature:
    """The constructor of a Declared class: its main value, if it has one, then its options by keyword."""
    parameters: list[Parameter] = []
    takes_other_keywords = declared.model_config.get("extra") == "allow"
    for name in _fields_in_reading_order(declared, value_field):
        field = declared.model_fields[name]
        keyword = field.alias or name
        if not keyword.isidentifier() or iskeyword(keyword):  # a plugin's `max-words` needs **{…}
            takes_other_keywords = True
            continue
        accepted = _accepted_type(field.annotation, field.metadata, declared.takes_template(name))
        parameters.append(
            Parameter(
                keyword,
                Parameter.POSITIONAL_OR_KEYWORD if name == value_field else Parameter.KEYWORD_ONLY,
                default=_default_of(field, accepted),
                annotation=accepted,
            )
        )
    if takes_other_keywords:
        parameters.append(Parameter("fields", Parameter.VAR_KEYWORD, annotation=Any))
    return _ShortSignature(parameters)


def _fields_in_reading_order(declared: Any, value_field: str | None) -> list[str]:
    """The main value, the class's own fields, then inherited ones. Pydantic lists them the other way."""
    names = [value_field] if value_field else []
    for ancestor in declared.__mro__:
        names.extend(inspect.get_annotations(ancestor))
    return [name for name in dict.fromkeys(names) if name in declared.model_fields]


def _default_of(field: FieldInfo, accepted: Any) -> Any:
    """The default to show. It is `...` where the option may be left out, but its default cannot be passed."""
    if field.is_required():
        return Parameter.empty
    takes_none = accepted is Any or NoneType in get_args(accepted)
    if field.default_factory or (field.default is None and not takes_none):
        return ...
    return field.default


def _accepted_type(annotation: Any, markers: Sequence[Any], takes_template: bool) -> Any:
    if get_origin(annotation) is Annotated:
        annotation, *inner_markers = get_args(annotation)
        markers = [*inner_markers, *markers]
    accepted = _type_from_markers(markers)
    if annotation is Any and accepted is str:
        return Any  # a file can only name the thing, such as a function; Python can pass the thing itself
    if accepted is None:
        accepted = _type_from_annotation(annotation, takes_template)
    return _union([accepted, str]) if takes_template else accepted


def _type_from_markers(markers: Sequence[Any]) -> Any:
    """The type that the markers call for, or None. A later marker overrides an earlier one of its sort."""
    for marker in reversed(markers):
        if isinstance(marker, Accepts):
            return marker.python_type
    for marker in reversed(markers):
        if isinstance(marker, WithJsonSchema):
            return _type_from_schema(marker.json_schema or {})
    if any(isinstance(marker, BeforeValidator | PlainValidator) for marker in markers):
        return Any
    return None


def _type_from_schema(schema: Mapping[str, Any]) -> Any:
    names = schema.get("type", "any")
    if isinstance(names, str):
        names = [names]
    return _union(_PYTHON_TYPES.get(name, Any) for name in names)


def _type_from_annotation(annotation: Any, takes_template: bool) -> Any:
    origin = get_origin(annotation)
    if origin in (None, Literal):
        return annotation
    parts = [_accepted_type(part, (), takes_template) for part in get_args(annotation) if part is not ...]
    if origin in (Union, UnionType):
        return _union(parts)
    # Type checkers treat list and dict as invariant, so a list[int] could not be passed for a list[float].
    if origin in (list, tuple):
        return Sequence[_union(parts)]  # type: ignore[misc]
    if origin is dict:
        key_type, value_type = parts
        return Mapping[key_type, value_type]  # type: ignore[valid-type]
    return annotation


def _union(types: Iterable[Any]) -> Any:
    members = list(types)
    if not members or Any in members:
        return Any
    return functools.reduce(operator.or_, members)
