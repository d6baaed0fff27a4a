"""What the parts of a conversion share: the configuration's files, its templates, and the notes so far."""

import contextlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import plain, suggest
from nofluke.core.values import shorten
from nofluke.core.workspace import shown
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml

FILE = "file://"
BRIDGE = "promptfoo_bridge.py"


class NotCarried(Exception):
    """This part has no equivalent."""


@dataclass(slots=True)
class Source:
    path: Path
    notes: dict[str, None] = field(default_factory=dict)  # carried over, with a difference
    missing: dict[str, None] = field(default_factory=dict)  # not carried over
    functions: dict[str, str] = field(default_factory=dict)  # the bridge's names, by their code
    code: dict[str, None] = field(default_factory=dict)  # the files that the bridge loads
    asked_for: set[str] = field(default_factory=set)  # the variables that prompts read

    def files(self, reference: str) -> list[Path]:
        name = reference.removeprefix(FILE)
        found = (
            sorted(self.path.parent.glob(name))
            if "*" in name and not Path(name).is_absolute()
            else [self.path.parent / name]
        )
        if not found or not found[0].is_file():
            beside = [entry.name for entry in self.path.parent.iterdir() if entry != self.path]
            raise SuiteError(
                f'it names the file "{name}", which is missing. {suggest(name, beside)}', shown(self.path)
            )
        return found

    def data(self, reference: str) -> Any:
        first, *others = self.files(reference)
        if others:
            raise SuiteError(f'"{reference}" matches several files, where one is needed', shown(self.path))
        return data_of(first)

    def loaded(self, value: Any) -> Any:
        """With each `file://` of text or data replaced by its content. One of code stays."""
        if isinstance(value, dict):
            return {key: self.loaded(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.loaded, value))
        if not isinstance(value, str) or not value.startswith(FILE) or is_code(value):
            return value
        if "*" in value:
            return [self.loaded(f"{FILE}{path.absolute()}") for path in self.files(value)]
        path = self.files(value)[0]
        if path.suffix.lower() in (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".mp3", ".wav", ".mp4"):
            raise NotCarried(f"the file {path.name}, which is not text")
        return data_of(path) if path.suffix in (".yaml", ".yml", ".json") else read_text(path).strip()

    def todo(self, what: str) -> dict[str, Any]:
        what = shorten(" ".join(what.split()), 300)
        self.missing[what] = None
        return {"todo": re.sub(r"\{(?=[{%])|\$(?=\{)", r"\g<0> ", what)}

    def bridged(self, kind: str, code: str) -> str:
        """A function of the bridge. `code` calls it NAME."""
        return f"{BRIDGE}:{self.functions.setdefault(code, f'{kind}_{len(self.functions) + 1}')}"

    def python_function(self, reference: str, usual: str) -> str:
        """Code that gives it."""
        file, name = python_file(reference), reference.rpartition(".py")[2].lstrip(":")
        self.files(file)
        self.code[file] = None
        return f"load({file!r}, {name or usual!r})"


def python_file(reference: str) -> str:
    return re.sub(r"^(file://|python:)", "", reference).rpartition(".py")[0] + ".py"


def is_code(reference: str) -> bool:
    return bool(re.search(r"\.(py|[cm]?js|ts|rb|go)(:[\w.]+)?$", reference))


def data_of(path: Path) -> Any:
    text = read_text(path)
    with contextlib.suppress(ValueError):
        return json.loads(text)
    return plain(parse_yaml(text, shown(path)))


def each(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
