"""Reads the files under `starter/`, and holds what `init` is about to write."""

from dataclasses import dataclass, field
from importlib.resources import files


@dataclass(slots=True)
class NewFiles:
    """Files that are yet to be written, and what to tell the user about them."""

    contents: dict[str, str] = field(default_factory=dict)  # by path within the project's folder
    notes: list[str] = field(default_factory=list)

    def extend(self, other: "NewFiles") -> None:
        self.contents.update(other.contents)
        self.notes += other.notes


def starter_text(name: str) -> str:
    """The text of a file under `starter/`, such as `rag/bot.py`."""
    return (files("nofluke.features.init") / "starter" / name).read_text("utf-8")
