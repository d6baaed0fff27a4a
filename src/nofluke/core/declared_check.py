"""Checks as the things that list them know them.

A case may list checks of its own, and a check reads a case. The two do not import each other because a case
needs only what is here: a family of kinds that its entries can be parsed into. `Check` builds on this, and
adds everything that takes a case.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, WithJsonSchema

from nofluke.core.kinds import Kind, parse_each
from nofluke.core.signatures import Accepts

NEVER_TEMPLATES = ("name", "blocker", "when")


class DeclaredCheck(Kind):
    """The root of the family of checks, which holds their registry. Every kind subclasses `Check`."""

    family = "check"
    registry: ClassVar[dict[str, Any]] = {}

    @classmethod
    def takes_template(cls, field: str) -> bool:
        return field not in NEVER_TEMPLATES


# A check, a kind's name, a mapping as in a suite file, or a function.
CheckEntry = DeclaredCheck | str | Mapping[str, Any] | Callable[..., Any]

Checks = Annotated[
    tuple[Any, ...],
    BeforeValidator(parse_each(DeclaredCheck)),
    WithJsonSchema({"x-ref": "checks"}),
    Accepts(CheckEntry | Sequence[CheckEntry] | None),
]
