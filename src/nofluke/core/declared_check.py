"""Checks as the things that list them know them.

A case may list checks of its own, and a check reads a case. The two do not import each other because a case
needs only what is here: a family of kinds that its entries can be parsed into. `Check` builds on this, and
adds everything that takes a case.
"""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, PrivateAttr, WithJsonSchema

from nofluke.core.acceptance import ACCEPTED_BY, MARKS, SUGGESTED_BY, is_a_name
from nofluke.core.kind_registry import KindRegistry
from nofluke.core.kinds import Kind, parse_each
from nofluke.core.places import PlacedDict
from nofluke.core.signatures import Accepts

NEVER_TEMPLATES = ("name", "blocker", "when")


class DeclaredCheck(Kind):
    """The root of the family of checks, which holds their registry. Every kind subclasses `Check`."""

    family = "check"
    registry: ClassVar[MutableMapping[str, Any]] = KindRegistry()

    # The marks say who wrote a check and not what it tests. As options, they would be in its fingerprint.
    _suggested_by: Any = PrivateAttr(None)
    _accepted_by: Any = PrivateAttr(None)

    @classmethod
    def takes_template(cls, field: str) -> bool:
        return field not in NEVER_TEMPLATES

    @property
    def awaits_acceptance(self) -> bool:
        """Whether a model suggested this check, and no person has put their name to it yet."""
        return bool(self._suggested_by) and not is_a_name(self._accepted_by)

    def _validate_and_set(self, data: Mapping[str, Any], place: str | None, context: Any) -> None:
        if not any(mark in data for mark in MARKS) or not takes_marks(type(self)):
            super()._validate_and_set(data, place, context)
            return
        options = PlacedDict(data)
        suggested_by, accepted_by = options.pop(SUGGESTED_BY, None), options.pop(ACCEPTED_BY, None)
        super()._validate_and_set(options, place, context)
        self._suggested_by, self._accepted_by = suggested_by, accepted_by


def takes_marks(kind: type[Kind]) -> bool:
    """False for a plugin's kind to which `suggested_by` or `accepted_by` is an option of its own."""
    if kind.model_config.get("extra") == "allow":
        return False
    aliases = (field.alias for field in kind.model_fields.values())
    return {*kind.model_fields, *aliases}.isdisjoint(MARKS)


# A check, a kind's name, a mapping as in a suite file, or a function.
CheckEntry = DeclaredCheck | str | Mapping[str, Any] | Callable[..., Any]

Checks = Annotated[
    tuple[Any, ...],
    BeforeValidator(parse_each(DeclaredCheck)),
    WithJsonSchema({"x-ref": "checks"}),
    Accepts(CheckEntry | Sequence[CheckEntry] | None),
]
