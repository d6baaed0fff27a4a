"""Assesses a project: its suites first, then each part of its source against what those suites reach."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from nofluke.core.errors import SuiteError, describe
from nofluke.core.units import counted
from nofluke.core.workspace import shown
from nofluke.features.scan.folder import LARGEST_FILE, ProjectFile, project_files
from nofluke.features.scan.part import Part, PartKind
from nofluke.features.scan.result import Assessment, Finding
from nofluke.features.scan.source_parts import parts_in
from nofluke.features.scan.suites import ReviewedSuite, review_suite, unpinned_model_finding
from nofluke.providers.versions import may_be_an_alias
from nofluke.readers.text import PROMPT_SUFFIXES
from nofluke.suitefile.load import DEFAULT_NAME

_OTHER_CODE_SUFFIXES = (".js", ".ts", ".tsx", ".go", ".java", ".rb", ".cs", ".ipynb")


def assess(folder: Path) -> Assessment:
    """What the project in this folder has, and which of it a run has reached."""
    if not folder.is_dir():
        raise SuiteError("there is no such folder", shown(folder))
    assessment, files = Assessment(), project_files(folder.resolve())
    suites = [suite for file in files if (suite := review_suite(file, assessment))]
    for file in files:
        for part in _parts_of(file, assessment):
            _add_part(part, file, suites, assessment)
    _add_limits(files, assessment)
    _add_smallest_run(folder, suites, assessment)
    return assessment


def _parts_of(file: ProjectFile, assessment: Assessment) -> list[Part]:
    """The parts in one file. Python that cannot be read is listed as not assessed."""
    path = file.path
    if path.suffix in PROMPT_SUFFIXES and "prompt" in file.name.lower():
        return [Part(PartKind.PROMPT, 1, path.name)]
    if path.suffix != ".py":
        return []
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError("it is too large")
        return parts_in(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError) as error:
        assessment.not_assessed.append(file.finding("source", f"it cannot be read: {describe(error)}"))
        return []


def _add_part(part: Part, file: ProjectFile, suites: Sequence[ReviewedSuite], assessment: Assessment) -> None:
    kind = part.kind.value
    if part.kind is PartKind.MARKED_TEST:
        assessment.observed.append(file.finding(kind, f"marked test {part.name}", part.line))
        assessment.not_assessed.append(file.finding(kind, f"what {part.name} reaches", part.line))
        return
    if part.kind is PartKind.MODEL:
        if may_be_an_alias(part.name):
            assessment.observed.append(unpinned_model_finding(part.name, file, part.line))
        return

    reaching = [suite for suite in suites if suite.reaches(file.path)]
    evidence = next((suite.evidence for suite in reaching if suite.evidence), None)
    if evidence:
        status = f"reached by run {evidence}"
    elif reaching:
        status = "in a suite, with no run of today's code"
    else:
        status = "in no suite"
    effect = f", with a side effect: it calls {part.writing_call}" if part.writing_call else ""
    assessment.observed.append(
        file.finding(kind, f"{kind} {part.name}{effect}; {status}", part.line, evidence)
    )

    if part.may_write and not part.writing_call:
        text = f"the tool {part.name} has a side effect, since nothing says that it only reads"
        assessment.assumed.append(file.finding("side effect", text, part.line))
    if part.may_write and not any(suite.checks_tool(part.name) for suite in reaching):
        text = f"check what {part.name} does, with calls_tool, never_calls or state"
        assessment.proposed.append(file.finding("check", text, part.line))


def _add_limits(files: Sequence[ProjectFile], assessment: Assessment) -> None:
    """Says what reading Python source cannot show."""
    if others := sum(file.path.suffix in _OTHER_CODE_SUFFIXES for file in files):
        assessment.not_assessed.append(
            Finding("source", f"{counted(others, 'file')} of code other than Python.")
        )
    assessment.not_assessed.append(
        Finding("source", "Calls through wrappers or plain HTTP, and whatever is only known at run time.")
    )
    if any(finding.evidence for finding in assessment.observed):
        text = "A run reaches the code that its target imports, though it may not execute every line."
        assessment.assumed.append(Finding("evidence", text))


def _add_smallest_run(folder: Path, suites: Sequence[ReviewedSuite], assessment: Assessment) -> None:
    """Adds the commands to run next. They name the folder as the user wrote it."""
    if suites:
        # A suite that lacks evidence has the most to teach. Among equals, the usual name goes first.
        suite = min(suites, key=lambda suite: (bool(suite.evidence), suite.file.path.name != DEFAULT_NAME))
        path = str(folder / suite.file.name)
        commands = [["nofluke", verb, path, "--repeats", "auto"] for verb in ("plan", "run")]
    elif any(finding.kind == PartKind.MARKED_TEST for finding in assessment.observed):
        commands = [["pytest", "-m", "nofluke", str(folder)]]
    else:
        text = "There is no suite. Write one for the model call whose failure would cost most."
        assessment.proposed.append(Finding("suite", text))
        commands = [["nofluke", verb, str(folder)] for verb in ("init", "run")]
    assessment.smallest_run.extend(shlex.join(command) for command in commands)
