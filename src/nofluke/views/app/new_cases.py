"""The preview of the cases that some failures would become."""

from collections.abc import Sequence
from dataclasses import dataclass

from nofluke.core.units import counted
from nofluke.core.workspace import shown
from nofluke.features.cases.result import CasesPreview, NewCase
from nofluke.views.parts.words import sentence


@dataclass(frozen=True, slots=True)
class NewCasesPage:
    lead: str
    notices: Sequence[str] = ()
    cases: Sequence[NewCase] = ()


def new_cases_page(preview: CasesPreview) -> NewCasesPage:
    notices = [preview.why_empty] if preview.why_empty else []
    if preview.duplicates:
        notices.append(f"Left out: {counted(preview.duplicates, 'case')} that the suite already has.")
    if preview.without_input:
        notices.append(f"Left out: {preview.without_input:,} with no input.")
    if not preview.cases:
        return NewCasesPage(f"There is nothing to add to {preview.suite}.", notices)
    if preview.problem:
        notices.append(sentence(f"The suite could not run with them: {preview.problem}"))
    if not preview.is_listed:
        notices.append("The suite does not read that file until you list it under `cases:`.")
    lead = f"This adds to {shown(preview.path)}, for the suite {preview.suite}."
    return NewCasesPage(lead, [*notices, *preview.warnings], preview.cases)
