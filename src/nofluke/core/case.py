"""One input to try, with what is known about the right answer."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, Field, PrivateAttr, model_validator

from nofluke.core.cells import cell_data_or_text
from nofluke.core.declared import Declared
from nofluke.core.declared_check import CheckEntry, Checks
from nofluke.core.places import plain
from nofluke.core.units import Flag, Label, Labels, LabelsEntry
from nofluke.core.values import Fields, as_text, fingerprint, yes_or_no

# Fields that shape a trial whatever its target reads.
SCRIPT_FIELDS = ("turns", "simulated_user", "faults", "world")


class Case(Declared):
    """Any field beyond these is kept, for templates, `when` and `by`."""

    model_config = ConfigDict(extra="allow")

    id: Label = Field("", description="Stays the same when the case is edited. By default, from the input.")
    input: Any = Field(None, description="What the target is given.")
    expected: Any = Field(None, description="The right answer, for checks. A target never sees it.")
    tags: Labels = Field((), description="Words that checks and gates select cases by.")
    blocker: Flag = Field(False, description="One failure on this case holds the release.")
    holdout: Flag = Field(False, description="Runs only with --holdout, and stays out of reports.")
    checks: Checks = Field((), description="Checks for this case, on top of the suite's.")

    _expected_as: str | None = PrivateAttr(None)

    if TYPE_CHECKING:
        # For type checkers and editors. tests/api/test_signatures.py holds it equal to the fields.
        def __init__(
            self,
            *,
            id: str | float = ...,
            input: Any = None,
            expected: Any = None,
            tags: LabelsEntry = (),
            blocker: bool = False,
            holdout: bool = False,
            checks: CheckEntry | Sequence[CheckEntry] | None = (),
            **fields: Any,
        ) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _name_after_the_input(cls, data: dict[str, Any]) -> dict[str, Any]:
        data = {key: value if key == "checks" else plain(value) for key, value in data.items()}
        if data.get("id") is None:
            others = {key: value for key, value in data.items() if key not in cls.model_fields}
            if "input" not in data and not others:
                raise ValueError('a case needs an "input" or an "id"')
            data["id"] = id_for(data.get("input", others.get("turns") or others))
        return data

    @classmethod
    def build_renamed(cls, data: Mapping[str, Any], expected_as: str | None) -> "Case":
        """A case whose `expected` also stands under another name, which targets must not see either."""
        case = cls.build(data)
        case._expected_as = expected_as
        return case

    @property
    def fields(self) -> Fields:
        return Fields(self.model_extra or {})

    @property
    def awaits_acceptance(self) -> bool:
        """A model wrote it, and no person has put their name to it."""
        if not self.model_extra or not self.fields.get("suggested_by"):
            return False
        person = self.fields.get("accepted_by")
        return not isinstance(person, str) or not person.strip() or yes_or_no(person) is False

    def values(self) -> Fields:
        """Everything that a check's templates can use."""
        values = self.fields
        values.update(id=self.id, tags=list(self.tags))
        values.update(
            {key: getattr(self, key) for key in ("input", "expected") if key in self.model_fields_set}
        )
        return values

    def visible(self) -> Fields:
        """Everything that a target may see."""
        hidden = "expected", self._expected_as
        return Fields({name: value for name, value in self.values().items() if name not in hidden})

    def detached(self) -> "Case":
        """A copy that shares no data with this one."""
        data = {key: value for key, value in self.values().items() if isinstance(value, list | dict)}
        return self.model_copy(update=plain({**data, "tags": self.tags}))

    def labels(self, field: str) -> list[str]:
        return labels_of(self.values(), field)

    def __getitem__(self, name: str) -> Any:
        return self.values()[name]


def labels_of(values: Fields, field: str) -> list[str]:
    """The groups that a field puts a case in: one for each item of a list, none if it is blank."""
    try:
        value = cell_data_or_text(values.dig(field))
    except KeyError:
        return []
    items = value if isinstance(value, list) else [value]
    return [text for item in items if item is not None and (text := as_text(item).strip())]


def id_for(content: Any) -> str:
    """A few words to recognise it by, and a hash to tell it apart."""
    text = unicodedata.normalize("NFC", as_text(content)[:200]).lower()
    words = "-".join(re.findall(r"[^\W_]+", text)[:4])[:24].strip("-")
    return f"{words or 'case'}-{fingerprint(content)[:8]}"
