"""An assessment, in words."""

from collections.abc import Iterator

from nofluke.features.scan.result import Assessment
from nofluke.render.outline import one_line

_MOST = 40


def assessment_lines(found: Assessment) -> Iterator[str]:
    sections = {
        "Observed": found.observed,
        "Assumed": found.assumed,
        "Proposed": found.proposed,
        "NOT ASSESSED": found.not_assessed,
    }
    for title, findings in sections.items():
        yield title
        for finding in findings[:_MOST]:
            place = f"{finding.file}{f':{finding.line}' * bool(finding.line)}: " * bool(finding.file)
            yield one_line(f"  {place}{finding.text}")
        yield from ["  Nothing."] * (not findings) + [f"  {len(findings) - _MOST:,} more are in --json."] * (
            len(findings) > _MOST
        )
        yield ""
    yield "The smallest useful run"
    yield from (one_line(f"  {command}") for command in found.smallest_run)
