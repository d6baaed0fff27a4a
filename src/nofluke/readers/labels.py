"""The labels file: outputs that people were asked about, how they were chosen, and what each person said.

It is JSON Lines, and only ever grows, so that two branches' labels merge.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.judge import Material
from nofluke.core.values import parse_json
from nofluke.core.workspace import shown
from nofluke.readers.text import open_text

LABELS_FILE = "judge-labels.jsonl"
LABELS_FORMAT = 1
Origin = Literal["random", "oversampled", "uncertain", "written"]


@dataclass(frozen=True, slots=True)
class Item:
    """One output under one criterion."""

    id: str
    suite: str  # the file's name
    criterion: str  # its name, which outlives a change of wording
    wording: str
    origin: Origin
    case: dict[str, Any]
    shown: Material


@dataclass(frozen=True, slots=True)
class Draw:
    """Trials of one run that were drawn at random, within each of the judge's verdicts if oversampled."""

    run: str
    criterion: str
    judge: str
    oversampled: bool
    sizes: dict[str, int]  # how many trials had each verdict
    trials: list[tuple[int, str, str]]  # number, item and verdict


@dataclass(frozen=True, slots=True)
class Label:
    item: str
    rater: str
    passed: bool | None  # None takes the rater's label back
    adjudicates: bool
    note: str
    made: str


class Verdict(NamedTuple):
    passed: bool
    by: str


Record = Item | Draw | Label
_KINDS: dict[str, type[Record]] = {"item": Item, "draw": Draw, "label": Label}


def majority(votes: Mapping[str, bool]) -> Verdict | None:
    """None where there is no vote, or an even split."""
    sides = [[rater for rater, vote in votes.items() if vote is side] for side in (False, True)]
    passed = len(sides[1]) > len(sides[0])
    return None if len(sides[0]) == len(sides[1]) else Verdict(passed, ", ".join(sides[passed]))


@dataclass(slots=True)
class Labels:
    items: dict[tuple[str, str], Item] = field(default_factory=dict)  # by suite and id
    draws: list[Draw] = field(default_factory=list)
    votes: dict[str, dict[str, bool]] = field(default_factory=dict)  # by item, then rater; the newest counts
    rulings: dict[str, Verdict] = field(default_factory=dict)  # adjudications
    notes: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and rater

    def take(self, record: Record) -> None:
        if isinstance(record, Label):
            self.notes[record.item, record.rater] = record.note
        if isinstance(record, Item):
            self.items.setdefault((record.suite, record.id), record)
        elif isinstance(record, Draw):
            self.draws.append(record)
        elif record.passed is None:
            if record.adjudicates:
                self.rulings.pop(record.item, None)
            elif (
                self.votes.get(record.item, {}).pop(record.rater, None) is not None
                and not self.votes[record.item]
            ):
                del self.votes[record.item]
        elif record.adjudicates:
            self.rulings[record.item] = Verdict(record.passed, record.rater)
        else:
            self.votes.setdefault(record.item, {})[record.rater] = record.passed

    def verdicts(self) -> dict[str, Verdict]:
        agreed = {item: found for item, votes in self.votes.items() if (found := majority(votes))}
        return {**agreed, **self.rulings}

    def of_suite(self, suite: str) -> list[Item]:
        return [item for item in self.items.values() if item.suite == suite]

    def disputed(self, suite: str) -> list[Item]:
        split = self.votes.keys() - self.verdicts().keys()
        return [item for item in self.of_suite(suite) if item.id in split]


def read_labels(folder: Path) -> Labels:
    path, labels = folder / LABELS_FILE, Labels()
    if not path.exists():
        return labels
    from pydantic import TypeAdapter

    readers = {name: TypeAdapter(kind) for name, kind in _KINDS.items()}
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            place = f"{shown(path)}:{number}"
            try:
                if data := line.strip() and parse_json(line):
                    if data["format"] > LABELS_FORMAT:
                        raise SuiteError("a newer nofluke wrote these labels. Upgrade nofluke", place)
                    labels.take(readers[data["kind"]].validate_python(data))
            except (ValueError, LookupError, TypeError):
                raise SuiteError(
                    "this line is damaged. Repair or delete it; after a merge, keep the lines of both sides",
                    place,
                ) from None
    return labels


def append_labels(folder: Path, records: Iterable[Record]) -> None:
    names, path = {kind: name for name, kind in _KINDS.items()}, folder / LABELS_FILE
    lines = []
    for record in records:
        data = {"format": LABELS_FORMAT, "kind": names[type(record)], **dataclasses.asdict(record)}
        data.update({"shown": record.shown._asdict()} if isinstance(record, Item) else {})
        lines.append(json.dumps(data, default=str) + "\n")
    try:
        with path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            file.write((b"" if file.read(1) in (b"", b"\n") else b"\n") + "".join(lines).encode())
    except OSError as error:
        raise SuiteError(f"cannot be written: {error.strerror}", shown(path)) from None
