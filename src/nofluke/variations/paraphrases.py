"""The variation `paraphrases`: the same request in other words, which a person wrote or accepted."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from pydantic import PrivateAttr

from nofluke.core.acceptance import AS_PARAPHRASE_OF, SUGGESTED_BY, awaits_acceptance
from nofluke.core.case import Case
from nofluke.core.derivation import Source, Variation
from nofluke.core.errors import SuiteError
from nofluke.core.values import quote, same_json
from nofluke.readers.messages import data_in

PARAPHRASES_FIELD = "paraphrases"


class Paraphrases(Variation, kind="paraphrases"):
    """The message is one of the case's `paraphrases`, or an accepted one from `nofluke cases suggest`."""

    opening_only: ClassVar[bool] = True

    _suggested: Mapping[str, list[str]] = PrivateAttr({})  # by the id of the original case

    def for_cases(self, cases: Sequence[Case]) -> Self:
        by_id = {case.id: case for case in cases}
        suggested: dict[str, list[str]] = {}
        for case in cases:
            original_id = str(case.fields.get(SUGGESTED_BY)).partition(AS_PARAPHRASE_OF)[2]
            if original_id in by_id and _can_stand_for(case, by_id[original_id]):
                suggested.setdefault(original_id, []).append(case.input)
        bound = self.model_copy()
        bound._suggested = suggested
        return bound

    def vary(self, text: str, source: Source) -> str | None:
        known = [*_listed_on(source.case), *self._suggested.get(source.case.id, ())]
        others = [paraphrase for paraphrase in known if paraphrase != text]
        # They take turns, so that a few repeats try as many as they can.
        return others[source.repeat % len(others)] if others else None

    def other_changes(self, case: Case, varied: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """The list is emptied, since a target that is given every field would read it."""
        name = case.fields.spelling(PARAPHRASES_FIELD)
        return {name: []} if name else {}


def _can_stand_for(paraphrase: Case, original: Case) -> bool:
    if paraphrase.awaits_acceptance or not isinstance(paraphrase.input, str):
        return False
    if paraphrase.holdout and not original.holdout:  # the report would show its text
        return False
    return same_json(paraphrase.expected, original.expected)  # if not, one was edited since


def _listed_on(case: Case) -> list[str]:
    """The accepted paraphrases in the case's own field. Raises SuiteError."""
    written = case.fields.get(PARAPHRASES_FIELD)
    entries = data_in(written)
    if not isinstance(entries, list | dict):
        entries = written.splitlines() if isinstance(written, str) else written
    texts = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if entry is None or (isinstance(entry, dict) and awaits_acceptance(entry)):
            continue
        text = entry.get("input", entry.get("text")) if isinstance(entry, dict) else entry
        if not isinstance(text, str):
            raise SuiteError(
                f"paraphrases: {quote(entry)} is not text. List other wordings, like [Where's my parcel?]",
                case.place_of(PARAPHRASES_FIELD),
            )
        if text.strip():
            texts.append(text)
    return texts
