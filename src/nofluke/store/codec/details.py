"""The detail of a result, to the JSON of the column `results.detail` and back."""

import json

from nofluke.core.breakdown import Detail, WrongLabel
from nofluke.core.secrets import Secrets
from nofluke.store.codec import layouts


def detail_text(detail: Detail, secrets: Secrets) -> str:
    if isinstance(detail, WrongLabel):
        return json.dumps(layouts.WRONG_LABEL.as_dict(detail))
    # A field's name can come from the answer, so it may hold anything that an answer may.
    names_by_mistake = layouts.FIELD_MISTAKES.as_dict(detail)
    return json.dumps(
        {mistake: list(map(secrets.hide, names)) for mistake, names in names_by_mistake.items()}
    )


def detail_of(text: str) -> Detail:
    """The detail that `detail_text` wrote."""
    stored = json.loads(text)
    if "key" in stored:
        return layouts.WRONG_LABEL.from_dict(stored)
    return layouts.FIELD_MISTAKES.from_dict({mistake: tuple(names) for mistake, names in stored.items()})
