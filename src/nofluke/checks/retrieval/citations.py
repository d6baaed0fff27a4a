"""The check that an answer cites only documents that were retrieved."""

import re
from typing import Annotated, Any

import regex
from pydantic import BeforeValidator, Field

from nofluke.checks.retrieval.document_match import describe_documents, id_or_text, names_of
from nofluke.checks.text.patterns import Pattern
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import counted, listed
from nofluke.core.values import as_text, quote, texts_in
from nofluke.readers.messages import data_in

_IN_BRACKETS = r"\[([^\[\]\n]{1,200})\](?!\()"  # [this], but not the Markdown link [this](address)
_KEYS_OF_CITATIONS = ("citations", "sources")
_SEPARATOR = re.compile("[,;，；、،]")  # as in [a, b]


def _default_if_bare(pattern: Any) -> Any:
    """The pattern, or the default for `cites:` and `cites: true`, which give none."""
    return _IN_BRACKETS if pattern in (None, True) else pattern


class Cites(Check, kind="cites"):
    r"""Every citation names a retrieved document, by its id or its rank.

    Example:
        Cites(at_least=2)
        Cites(r"\(source: (\w+)\)")
    """

    pattern: Annotated[Pattern, BeforeValidator(_default_if_bare)] = Field(
        _IN_BRACKETS, description="Finds a citation in text. By default, [this]."
    )
    at_least: int = Field(1, ge=0, description="The fewest citations.")
    needs = Evidence.OUTPUT | Evidence.RETRIEVED

    def judge(self, case: Case, trial: Trial) -> Result:
        ids = {id_or_text(document) for document in trial.retrieved}
        citable = {name for document in trial.retrieved for name in names_of(document)}
        # Where ids are numbers, [2] means the id 2. Taking it for a rank too would pass an invented id.
        if not any(str(document_id).isdigit() for document_id in ids):
            citable.update(str(document.rank) for document in trial.retrieved)

        cited: list[str] = []
        for citation in self._citations_in(trial.output):
            names = (
                [citation] if citation in citable else _SEPARATOR.split(citation)
            )  # an id may hold a comma
            cited += [name.strip() for name in names]

        unknown = [quote(name) for name in cited if name not in citable]
        if unknown:
            reason = f"cites {listed(unknown)}, but it retrieved {describe_documents(trial.retrieved)}"
            return Result.of(False, reason, code="unknown_citation")
        reason = f"{counted(len(cited), 'citation')}; it needs {self.at_least}"
        return Result.of(len(cited) >= self.at_least, reason, code="too_few_citations")

    def _citations_in(self, output: Any) -> list[str]:
        """The items of the output's list of citations if it has one, or else the matches of the pattern."""
        data = data_in(output)
        if isinstance(data, dict):
            data = next((data[key] for key in _KEYS_OF_CITATIONS if key in data), data)
        if isinstance(data, list):
            return [as_text(item.get("id") if isinstance(item, dict) else item) for item in data]
        texts = texts_in(data) if isinstance(data, dict) else [as_text(output)]
        return [
            match[match.lastindex or 0]  # the pattern's last group, or the whole match if it has none
            for text in texts
            for match in regex.finditer(self.pattern, text, timeout=LONGEST_SEARCH)
        ]
