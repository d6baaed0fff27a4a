"""Decides which files `nofluke init` writes, and writes them."""

from pathlib import Path
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.features.init.ci_profiles import add_profiles
from nofluke.features.init.ci_workflow import workflow_files
from nofluke.features.init.default_branch import default_branch
from nofluke.features.init.starter_files import NewFiles, starter_text
from nofluke.features.init.starter_suite import TEMPLATES, suite_files
from nofluke.suitefile.load import DEFAULT_NAME
from nofluke.suitefile.new_files import write_new

_SKILL_FOLDERS = (".claude/skills", ".agents/skills", ".cursor/skills")


class InitResult(NamedTuple):
    """The files that `init` wrote, and what the user has yet to do or should know."""

    written: list[Path]
    notes: list[str]


def init(
    folder: Path, template: str | None, inputs: Path | None, ci: str | None, *, agent: bool
) -> InitResult:
    """Writes the files that were asked for into a folder, or none of them if one exists already.

    `inputs` is a file of real inputs to make the cases from, `ci` is `github` or `gitlab`, and `agent` asks
    for the skill. With none of these, it writes the basic suite.
    """
    if template not in (None, *TEMPLATES):
        raise SuiteError(f'there is no template "{template}". {suggest(template, TEMPLATES)}')
    if template and inputs:
        raise SuiteError("choose one of --template and --from")
    had_suite = (folder / DEFAULT_NAME).exists()
    asks_for_suite = bool(template or inputs) or not (agent or ci)
    workflow_needs_suite = bool(ci) and not had_suite

    new = NewFiles()
    if asks_for_suite or workflow_needs_suite:
        new.extend(suite_files(folder, template, inputs))
    if agent:
        for skills in _SKILL_FOLDERS:
            new.contents[f"{skills}/nofluke/SKILL.md"] = starter_text("SKILL.md")
    if not ci:
        return InitResult(write_new(folder, new.contents), new.notes)
    branch = default_branch(folder)
    new.extend(workflow_files(folder, ci, branch))
    written = write_new(folder, new.contents)
    # Last, so that the suite is left alone if a file could not be written.
    new.notes += add_profiles(folder / DEFAULT_NAME, branch)
    return InitResult(written, new.notes)
