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
from nofluke.core.frozen import frozen
from nofluke.core.judge import Material
from nofluke.core.limits import MOST_TRIALS
from nofluke.core.values import parse_json
from nofluke.core.workspace import shown
from nofluke.readers.label_files import read_beside_labels, save_beside_labels
from nofluke.readers.text import open_text

LABELS_FILE = "judge-labels.jsonl"
LABELS_FORMAT = 1
# A release that knows no alignments would license a judge on the labels that shaped it. So those lines alone
# have a later format, which makes such a release ask for an upgrade.
_ALIGNMENT_FORMAT = 2
# How an output came to be labelled. "written" is one that no trial gave: a person's, or a spoiled copy.
Origin = Literal["random", "oversampled", "uncertain", "written"]


@frozen
class Item:
    """One output under one criterion."""

    id: str
    suite: str  # the file's name
    criterion: str  # its name, which outlives a change of wording
    wording: str
    origin: Origin
    case: dict[str, Any]
    shown: Material
    copy_of: str = ""  # for a spoiled copy, a fingerprint of the real answer that it was made from
    model: str | None = None  # that gave the output. Neither raters nor judges are shown it


@frozen
class Draw:
    """Trials of one run that were drawn at random, within each of the judge's verdicts if oversampled."""

    run: str
    criterion: str
    judge: str
    oversampled: bool
    sizes: dict[str, int]  # how many trials the judge failed ("fail"), and how many it did not ("other")
    trials: list[tuple[int, str, str]]  # each one's number, its item's id, and its key in `sizes`
    # The ids of items that came along because another criterion failed their trial. They get no weight.
    extra: list[str] = field(default_factory=list)


@frozen
class Label:
    """What one person said of one item."""

    item: str
    rater: str
    passed: bool | None  # None takes the rater's label back
    adjudicates: bool  # it settles the item, whatever the other raters said
    note: str
    made: str


@frozen
class PairedCounts:
    """How a judge and a proposal did on the held-back outputs that people passed, or on those they failed."""

    total: int
    # An uncertain or missing verdict is neither right nor wrong.
    right_before: int
    wrong_before: int
    right_after: int
    wrong_after: int
    gained: int  # wrong before, and right after
    lost: int  # right before, and not after

    def __post_init__(self) -> None:
        if not all(0 <= count <= self.total <= MOST_TRIALS for count in dataclasses.astuple(self)):
            raise ValueError("the counts are impossible")


@frozen
class Alignment:
    """One look of `nofluke judge align`: what it proposed, from which labels, and how the proposal did."""

    suite: str
    criterion: str
    judge: str  # the fingerprint of the judge that it set out to improve
    made: str
    tuning_items: list[str]  # the ids of the items whose labels shaped the proposal
    earlier_criteria: list[str]  # fingerprints of the criteria that the suite had then, which it cannot shape
    wording: str | None  # None keeps the wording
    passing: list[str]  # the examples to add
    failing: list[str]
    on_passes: PairedCounts
    on_failures: PairedCounts


class PeoplesVerdict(NamedTuple):
    """What people's labels come to for one item, and who gave that answer."""

    passed: bool
    by: str


Record = Item | Draw | Label | Alignment
_KINDS: dict[str, type[Record]] = {"item": Item, "draw": Draw, "label": Label, "alignment": Alignment}
_LEFT_OUT_IF_EMPTY = ("copy_of", "extra", "model")


def majority(votes: Mapping[str, bool]) -> PeoplesVerdict | None:
    """The verdict of most raters. None where there is no vote, or an even split."""
    passing = [rater for rater, vote in votes.items() if vote is True]
    failing = [rater for rater, vote in votes.items() if vote is False]
    if len(passing) == len(failing):
        return None
    passed = len(passing) > len(failing)
    return PeoplesVerdict(passed, ", ".join(passing if passed else failing))


@dataclass(slots=True)
class Labels:
    """A labels file, with its lines applied in order."""

    items: dict[tuple[str, str], Item] = field(default_factory=dict)  # by suite and id
    draws: list[Draw] = field(default_factory=list)
    votes: dict[str, dict[str, bool]] = field(default_factory=dict)  # by item, then rater; the newest counts
    adjudications: dict[str, PeoplesVerdict] = field(default_factory=dict)  # by item
    notes: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and rater
    # Each rater's newest line about an item, by item, rater and whether it adjudicates. Oldest first.
    newest: dict[tuple[str, str, bool], Label] = field(default_factory=dict)
    alignments: list[Alignment] = field(default_factory=list)

    def apply(self, record: Record) -> None:
        """Takes in one more line of the file."""
        if isinstance(record, Item):
            known = self.items.get((record.suite, record.id))
            if known is None or (known.copy_of and not record.copy_of):  # a trial has now given that text
                self.items[record.suite, record.id] = record
        elif isinstance(record, Draw):
            self.draws.append(record)
        elif isinstance(record, Alignment):
            if record not in self.alignments:  # a merge may repeat a line
                self.alignments.append(record)
        else:
            self.notes[record.item, record.rater] = record.note
            key = (record.item, record.rater, record.adjudicates)
            self.newest.pop(key, None)  # so that a correction moves to the end
            self.newest[key] = record
            if record.adjudicates:
                self._adjudicate(record)
            else:
                self._vote(record)

    def _adjudicate(self, label: Label) -> None:
        if label.passed is None:
            self.adjudications.pop(label.item, None)
        else:
            self.adjudications[label.item] = PeoplesVerdict(label.passed, label.rater)

    def _vote(self, label: Label) -> None:
        votes = self.votes.setdefault(label.item, {})
        if label.passed is None:
            votes.pop(label.rater, None)
        else:
            votes[label.rater] = label.passed
        if not votes:  # an item in `votes` without a verdict counts as disputed
            del self.votes[label.item]

    def verdicts(self) -> dict[str, PeoplesVerdict]:
        """The verdict on each item that has one. An adjudication wins over the votes."""
        agreed = {item: verdict for item, votes in self.votes.items() if (verdict := majority(votes))}
        return {**agreed, **self.adjudications}

    def asked(self) -> set[str]:
        """The ids of the items that somebody has labelled, whether or not people agree."""
        return self.votes.keys() | self.adjudications.keys()

    def copy_ids(self) -> set[str]:
        """The ids of the spoiled copies."""
        return {item.id for item in self.items.values() if item.copy_of}

    def verdicts_for_trials(self) -> dict[str, PeoplesVerdict]:
        """The verdicts that take a judge's place in a run. Those on spoiled copies only test the judge."""
        copies = self.copy_ids()
        return {item: verdict for item, verdict in self.verdicts().items() if item not in copies}

    def of_suite(self, suite: str) -> list[Item]:
        return [item for item in self.items.values() if item.suite == suite]

    def disputed(self, suite: str) -> list[Item]:
        """The suite's items whose votes are evenly split, and that nobody has adjudicated."""
        split = self.votes.keys() - self.verdicts().keys()
        return [item for item in self.of_suite(suite) if item.id in split]


def _newest_format(kind: str | None) -> int:
    return _ALIGNMENT_FORMAT if kind == "alignment" else LABELS_FORMAT


def read_labels(folder: Path) -> Labels:
    """The labels beside a suite, which are empty if there is no file."""
    path = folder / LABELS_FILE
    labels = Labels()
    if not path.exists():
        return labels
    from pydantic import TypeAdapter

    readers = {name: TypeAdapter(kind) for name, kind in _KINDS.items()}
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            place = f"{shown(path)}:{number}"
            try:
                data = parse_json(line) if line.strip() else None
                if data:
                    if data["format"] > _newest_format(data.get("kind")):
                        raise SuiteError("a newer nofluke wrote these labels. Upgrade nofluke", place)
                    if "shown" in data and "files" in data["shown"]:
                        data["shown"]["files"] = read_beside_labels(folder, data["shown"]["files"])
                    labels.apply(readers[data["kind"]].validate_python(data))
            except (ValueError, LookupError, TypeError):
                raise SuiteError(
                    "this line is damaged. Repair or delete it; after a merge, keep the lines of both sides",
                    place,
                ) from None
    return labels


def append_labels(folder: Path, records: Iterable[Record]) -> None:
    """Adds lines to the labels file in this folder."""
    path = folder / LABELS_FILE
    names = {kind: name for name, kind in _KINDS.items()}
    lines = []
    for record in records:
        kind = names[type(record)]
        data: dict[str, Any] = {"format": _newest_format(kind), "kind": kind, **dataclasses.asdict(record)}
        for name in _LEFT_OUT_IF_EMPTY:
            if not data.get(name):
                data.pop(name, None)
        if isinstance(record, Item):
            data["shown"] = record.shown._asdict()  # by name, where JSON would write a list
            del data["shown"]["files"]  # most items have none, and older releases do not know the name
            if record.shown.files:
                data["shown"]["files"] = save_beside_labels(folder, record.shown.files)
        lines.append(json.dumps(data, default=str) + "\n")
    try:
        with path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            if file.read(1) not in (b"", b"\n"):  # an editor dropped the last newline
                lines.insert(0, "\n")
            file.write("".join(lines).encode())
    except OSError as error:
        raise SuiteError(f"cannot be written: {error.strerror}", shown(path)) from None
