"""The names and the order under which a record's fields are stored.

Stored JSON outlives the code that wrote it. If it followed the Python class, renaming or reordering a field
would silently change the format and break every older store. So each stored class has a layout that spells
its stored form out, and the class is free to change around it:

    TOUCH = Layout(Touch, "how what")                            # stored as [how, what], or by those names
    TOUCH = Layout(Touch, "how what", renamed={"how": "action"})  # the same, after a field is renamed

A stored name never changes and never moves. A new field goes last and needs a default, since older records
lack it. tests/store/test_codec.py fails while a class and its layout disagree.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Layout(Generic[T]):
    """How one class is stored: as an object with `as_dict`, or as an array with `as_list`.

    `names` holds the stored names in their stored order, with spaces between. `renamed` gives the Python
    field for each stored name that differs from it. `stored_apart` names the fields that the caller stores
    in some other way. Values are passed through as they are, so the caller converts nested records.
    """

    def __init__(
        self,
        record_type: type[T],
        names: str,
        *,
        renamed: Mapping[str, str] | None = None,
        stored_apart: str = "",
    ) -> None:
        self.record_type = record_type
        self.field_by_name = {name: (renamed or {}).get(name, name) for name in names.split()}
        self.stored_apart = stored_apart.split()
        self._fields = list(self.field_by_name.values())

    def as_dict(self, record: T) -> dict[str, Any]:
        return {name: getattr(record, field) for name, field in self.field_by_name.items()}

    def as_list(self, record: T) -> list[Any]:
        return [getattr(record, field) for field in self._fields]

    def from_dict(self, stored: Mapping[str, Any], **stored_apart: Any) -> T:
        """The record that `stored` holds. Raises KeyError for a name that the layout does not have."""
        fields = {self.field_by_name[name]: value for name, value in stored.items()}
        return self.record_type(**fields, **stored_apart)

    def from_list(self, stored: Sequence[Any]) -> T:
        """The record that `stored` holds. A shorter array leaves the last fields at their defaults."""
        fields = dict(zip(self._fields[: len(stored)], stored, strict=True))
        return self.record_type(**fields)
