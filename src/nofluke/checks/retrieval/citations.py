import re
from typing import Annotated, Any

import regex
from pydantic import BeforeValidator, Field

from nofluke.checks.retrieval.document_match import _titles
from nofluke.checks.text.patterns import Pattern
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import counted, listed
from nofluke.core.values import as_text, quote, texts_in
from nofluke.readers.messages import data_in

_BRACKETS = r"\[([^\[\]\n]{1,200})\](?!\()"


class Cites(Check, kind="cites"):
    """Every citation names a retrieved document, by its id or its rank."""

    pattern: Annotated[
        Pattern, BeforeValidator(lambda value: _BRACKETS if value in (None, True) else value)
    ] = Field(_BRACKETS, description="Finds a citation in text. By default, [this].")
    at_least: int = Field(1, ge=0, description="The fewest citations.")
    needs = Evidence.OUTPUT | Evidence.RETRIEVED

    def _citations(self, output: Any) -> list[str]:
        data = data_in(output)
        if isinstance(data, dict):
            data = next((data[key] for key in ("citations", "sources") if key in data), data)
        if isinstance(data, list) and (data is not output or self.at or not isinstance(output, str)):
            return [as_text(item.get("id") if isinstance(item, dict) else item) for item in data]
        texts = texts_in(data) if isinstance(data, dict) else [as_text(output)]
        return [
            m[m.lastindex or 0]
            for text in texts
            for m in regex.finditer(self.pattern, text, timeout=LONGEST_SEARCH)
        ]

    def judge(self, case: Case, trial: Trial) -> Result:
        ids = {document.text if document.id is None else document.id for document in trial.retrieved}
        ranks = set() if any(str(id_).isdigit() for id_ in ids) else {str(d.rank) for d in trial.retrieved}
        cited = [
            name.strip()
            for found in self._citations(trial.output)
            for name in ([found] if found in ids else re.split("[,;，；、،]", found))
        ]
        if strangers := [quote(name) for name in cited if name not in ids | ranks]:
            return Result.of(False, f"cites {listed(strangers)}, but it retrieved {_titles(trial.retrieved)}")
        return Result.of(
            len(cited) >= self.at_least, f"{counted(len(cited), 'citation')}; it needs {self.at_least}"
        )
