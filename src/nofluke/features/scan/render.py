"""Prints an assessment for the terminal."""

from collections.abc import Iterator

from nofluke.features.scan.result import Assessment, Finding
from nofluke.render.printable import one_line

_MOST_FINDINGS = 40  # in each section


def assessment_lines(assessment: Assessment) -> Iterator[str]:
    """The lines that `nofluke assess` prints."""
    sections = {
        "Observed": assessment.observed,
        "Assumed": assessment.assumed,
        "Proposed": assessment.proposed,
        "NOT ASSESSED": assessment.not_assessed,
    }
    for title, findings in sections.items():
        yield title
        for finding in findings[:_MOST_FINDINGS]:
            yield one_line(f"  {_with_place(finding)}")
        if not findings:
            yield "  Nothing."
        elif len(findings) > _MOST_FINDINGS:
            yield f"  {len(findings) - _MOST_FINDINGS:,} more are in --json."
        yield ""
    yield "The smallest useful run"
    for command in assessment.smallest_run:
        yield one_line(f"  {command}")


def _with_place(finding: Finding) -> str:
    if not finding.file:
        return finding.text
    place = f"{finding.file}:{finding.line}" if finding.line else finding.file
    return f"{place}: {finding.text}"
