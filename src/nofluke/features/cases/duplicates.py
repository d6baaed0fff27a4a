"""When two cases count as the same question."""

import unicodedata
from collections.abc import Mapping
from typing import Any

from nofluke.core.secrets import map_texts
from nofluke.core.values import as_text
from nofluke.readers.messages import data_in


def question_key(values: Mapping[str, Any]) -> str | None:
    """A text that is equal for cases whose input and turns differ only in case and spacing.

    It is None for a case that has neither.
    """
    # A table holds structured input as the text of its JSON, which must match the same input as data.
    question = [data_in(values.get("input")), data_in(values.get("turns"))]
    if question == [None, None]:
        return None
    # Spacing is evened out before this becomes JSON too, since JSON writes a line break as `\n`.
    text = as_text(map_texts(question, _single_spaced))
    return _single_spaced(unicodedata.normalize("NFKC", text).casefold())


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
