"""What the parts of a conversion share: the configuration's files, and what has been noted so far."""

import contextlib
import glob
import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import plain, suggest
from nofluke.core.values import shorten
from nofluke.core.workspace import shown
from nofluke.features.promptfoo.blanks import Blanks
from nofluke.features.promptfoo.scripts import Scripts
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml

FILE = "file://"
BRIDGE = "promptfoo_bridge.py"
TEST_FIELD = "promptfoo_test"  # the field of a case that holds what scripts see of its test
_NOT_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".mp3", ".wav", ".mp4")
_LONGEST_TODO = 300

CheckEntry = dict[str, Any]  # a check as the suite file holds it


class NotCarried(Exception):
    """A part of the configuration has no equivalent here. The message, if any, says why."""


@dataclass(slots=True)
class Conversion:
    """One conversion, as far as it has come. A dict with no values is a set that keeps its order."""

    path: Path  # of the configuration
    scripts: Scripts
    blanks: Blanks = field(default_factory=Blanks)
    suite_checks: list[CheckEntry] = field(default_factory=list)  # those for every case
    notes: dict[str, None] = field(default_factory=dict)  # carried over, with a difference
    missing: dict[str, None] = field(default_factory=dict)  # not carried over
    functions: dict[str, str] = field(default_factory=dict)  # the bridge's names, by their code
    python_files: dict[str, None] = field(default_factory=dict)  # those that the bridge loads
    prompt_variables: set[str] = field(default_factory=set)  # the variables that prompts read
    messages_fields: set[str] = field(default_factory=set)  # see `Prompt.messages_field`; those in use
    is_conversation: bool = False
    checks_on_text: list[CheckEntry] = field(default_factory=list)  # see `add_transform`

    def matching(self, reference: str) -> list[Path]:
        """The files that a `file://` reference names. It may hold `*`, `?`, `[…]` or `{a,b}`."""
        name, folder = reference.removeprefix(FILE), self.path.parent
        if os.path.isfile(folder / name):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            return [folder / name]
        # Path.glob takes no absolute pattern.
        found = (glob.glob(pattern, root_dir=folder, recursive=True) for pattern in _without_braces(name))  # noqa: PTH207
        paths = {folder / match for matches in found for match in matches}
        return sorted(filter(Path.is_file, paths))

    def files(self, reference: str) -> list[Path]:
        """The same as `matching`, but there is at least one."""
        name, paths = reference.removeprefix(FILE), self.matching(reference)
        if not paths:
            beside = [entry.name for entry in self.path.parent.iterdir() if entry != self.path]
            raise SuiteError(
                f'it names the file "{name}", which is missing. {suggest(name, beside)}', shown(self.path)
            )
        return paths

    def data(self, reference: str) -> Any:
        """The JSON or YAML in the one file that a reference names."""
        first, *others = self.files(reference)
        if others:
            raise SuiteError(f'"{reference}" matches several files, where one is needed', shown(self.path))
        return data_of(first)

    def loaded(self, value: Any) -> Any:
        """The value with each `file://` of text or data replaced by its content. One of code stays."""
        if isinstance(value, dict):
            return {key: self.loaded(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.loaded, value))
        if not isinstance(value, str) or not value.startswith(FILE) or is_code(value):
            return value
        if "*" in value:
            return [self.loaded(f"{FILE}{path.absolute()}") for path in self.files(value)]
        path = self.files(value)[0]
        if path.suffix.lower() in _NOT_TEXT:
            raise NotCarried(f"the file {path.name}, which is not text")
        return data_of(path) if path.suffix in (".yaml", ".yml", ".json") else read_text(path).strip()

    def note(self, difference: str) -> None:
        """Tells the user of something that works differently here."""
        self.notes[difference] = None

    def todo(self, what: str) -> CheckEntry:
        """A check that cannot pass, in place of a part that is not carried over. The user is told of it."""
        what = shorten(" ".join(what.split()), _LONGEST_TODO)
        self.missing[what] = None
        # A space breaks up `{{`, `{%` and `${`, which the suite would take for a template or a variable.
        return {"todo": re.sub(r"\{(?=[{%])|\$(?=\{)", r"\g<0> ", what)}

    def add_suite_todo(self, what: str) -> None:
        """Adds a `todo` to the suite's own checks, for a part whose loss concerns every case."""
        if (check := self.todo(what)) not in self.suite_checks:
            self.suite_checks.append(check)

    def bridged(self, kind: str, code: str) -> str:
        """Adds a function to the bridge, and gives the suite's reference to it. `code` calls it NAME."""
        name = self.functions.setdefault(code, f"{kind}_{len(self.functions) + 1}")
        return f"{BRIDGE}:{name}"

    def python_function(self, reference: str, default_name: str) -> str:
        """The expression with which the bridge loads the user's function."""
        file = python_file(reference)
        _, _, after_the_file = reference.rpartition(".py")
        name = after_the_file.lstrip(":") or default_name
        self.files(file)  # refuses a missing one
        self.python_files[file] = None
        return f"load({file!r}, {name!r})"


def _without_braces(pattern: str) -> list[str]:
    """The patterns that one such as `*.{txt,md}` stands for. Only its first braces are read so."""
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if braces is None:
        return [pattern]
    return [pattern.replace(braces[0], choice, 1) for choice in braces[1].split(",")]


def python_file(reference: str) -> str:
    """The file in a reference such as `file://check.py:function`."""
    stem, _, _function = re.sub(r"^(file://|python:)", "", reference).rpartition(".py")
    return f"{stem}.py"


def is_code(reference: str) -> bool:
    """Whether a reference names a program's file, with or without a function."""
    return bool(re.search(r"\.(py|[cm]?[jt]s|rb|go)(:[\w.$]+)?$", reference))


def data_of(path: Path) -> Any:
    """The data in a file of JSON or YAML."""
    text = read_text(path)
    with contextlib.suppress(ValueError):
        return json.loads(text)
    return plain(parse_yaml(text, shown(path)))


def as_list(value: Any) -> list[Any]:
    """The value as a list, since promptfoo takes a lone value wherever it takes a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def refuse_other_keys(entry: Mapping[str, Any], understood: Collection[str]) -> None:
    """Raises NotCarried for any further key, since it might change a verdict."""
    for key in entry:
        if key not in understood:
            raise NotCarried(f"it has a {key}")
