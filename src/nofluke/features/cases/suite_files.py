"""Finds the suite files in a folder, and loads them where not all their variables are set."""

import contextlib
import re
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.workspace import Workspace, shown
from nofluke.features.cases.destination import destination_of
from nofluke.readers.environment import dotenv_applied, unset_variables
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml
from nofluke.suitefile.load import load_suite
from nofluke.targets.pinned_world import variables_set

_KEYS_OF_A_SUITE = {"target", "targets", "canary"}  # a file of cases may have `cases:` too
_STARTS_A_LIST = re.compile(r"(?:\s|#.*\n|---)*+[-\[]")


def suite_files_in(folder: Path) -> list[Path]:
    """The YAML files of a folder that hold a suite."""
    files = sorted(file for file in folder.glob("*") if file.suffix in (".yaml", ".yml"))
    return [file for file in files if not _KEYS_OF_A_SUITE.isdisjoint(_mapping_in(file))]


def profiles_in(suite_file: Path) -> list[str]:
    profiles = _mapping_in(suite_file).get("profiles")
    return list(profiles) if isinstance(profiles, dict) else []


def _mapping_in(file: Path) -> dict[str, Any]:
    """The file's top-level mapping, which is empty if it has none or cannot be read."""
    with contextlib.suppress(SuiteError, OSError):
        text = read_text(file)
        if not _STARTS_A_LIST.match(text):  # a long list of cases is slow to parse
            document = parse_yaml(text, shown(file))
            return document if isinstance(document, dict) else {}
    return {}


def load_without_keys(suite_file: Path, profile: str | None = None, *, with_targets: bool) -> Suite:
    """The suite, in which a variable that is not set stands as it is written. Nothing is to be called."""
    as_written = {name: f"${{{name}}}" for name in unset_variables(suite_file)}
    with variables_set(as_written):
        suite = load_suite(suite_file, profile, with_targets=with_targets)
    return suite if with_targets else suite.model_copy(update={"target": None})


def reads_cases_from(suite_file: Path, case_file: Path) -> bool:
    """Whether the suite lists this file under `cases:`, or is this file."""
    with contextlib.suppress(SuiteError), dotenv_applied(suite_file.parent):
        suite = load_without_keys(suite_file, with_targets=False)
        return destination_of(suite, suite_file, case_file, Workspace(suite_file.parent)).is_listed
    return False
