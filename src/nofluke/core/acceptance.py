"""The marks on a case or a check that a model wrote. It counts only once a person puts their name to it."""

from collections.abc import Mapping
from typing import Any

from nofluke.core.values import yes_or_no

SUGGESTED_BY = "suggested_by"
ACCEPTED_BY = "accepted_by"
MARKS = (SUGGESTED_BY, ACCEPTED_BY)
# In the `suggested_by` of a paraphrase, this stands between the model and the id of the original case.
AS_PARAPHRASE_OF = ", as a paraphrase of "


def is_a_name(accepted_by: Any) -> bool:
    """Whether this value of `accepted_by` accepts. Someone may write "no" where a name would go."""
    return isinstance(accepted_by, str) and bool(accepted_by.strip()) and yes_or_no(accepted_by) is not False


def awaits_acceptance(entry: Mapping[str, Any]) -> bool:
    """Whether a case or a check, as it is written, is marked as a model's and has no person's name yet."""
    return bool(entry.get(SUGGESTED_BY)) and not is_a_name(entry.get(ACCEPTED_BY))
