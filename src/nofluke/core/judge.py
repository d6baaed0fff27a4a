"""What a judge is shown, how well it agrees with people, and whether it may gate."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from nofluke.core.values import fingerprint

Standing = Literal["licensed", "waived", "unlicensed"]


class Material(NamedTuple):
    """What a judge or a person reads, without secrets and model names."""

    input: str
    output: str
    context: str = ""
    transcript: str = ""
    compared_with: str | None = None
    screenshot: str = ""  # PNG in base64; no two are quite alike, so it is no part of an id

    def item(self, wording: str) -> str:
        """The id that a label is kept under. It opens with a letter, so a spreadsheet leaves it alone."""
        return "k" + fingerprint(wording, *self[:-1])

    def any_wording(self, criterion: str) -> str:
        """The id of this output under a criterion's name."""
        return fingerprint(self[:-1], criterion)


def label_name(check: str, key: str) -> str:
    """A criterion's own name where it has one, since a check is renamed when a second of its kind arrives."""
    return key if key and not key.isdigit() else f"{check}.{key}".rstrip(".")


class Confusion(NamedTuple):
    """A judge against people. Counts are fractions where answers were oversampled."""

    both_pass: float
    false_alarms: float
    missed_failures: float
    both_fail: float

    @classmethod
    def of(cls, verdicts: Iterable[tuple[bool, bool, float]]) -> "Confusion":
        """From whether the person passed it, whether the judge did, and its weight."""
        cells: list[float] = [0, 0, 0, 0]
        for person, judge, weight in verdicts:
            cells[2 * (not person) + (not judge)] += weight
        return cls(*(round(cell, 4) for cell in cells))

    @property
    def passes(self) -> float:
        return self.both_pass + self.false_alarms

    @property
    def failures(self) -> float:
        return self.missed_failures + self.both_fail

    @property
    def total(self) -> float:
        return self.passes + self.failures


class Tallied(NamedTuple):
    counted: Confusion
    weighted: Confusion  # as a plain random sample would have given


class Spent(NamedTuple):
    """What judges' calls took."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def plus(self, other: Sequence[float]) -> "Spent":
        return Spent(*map(operator.add, self, other))


@dataclass(frozen=True, slots=True)
class Ruling:
    """How a judged result came about. Its outcome is what gates read, and may not be the judge's."""

    judge: str  # a fingerprint
    item: str
    verdict: str  # the judge's own Outcome
    confidence: float | None = None
    labelled_by: str | None = None
    models: str = ""  # those that answered, joined by commas
    spent: Spent = field(default_factory=Spent)


@dataclass(frozen=True, slots=True)
class JudgeRecord:
    """What was known of one criterion's judge when a run began."""

    standing: Standing
    reason: str
    models: list[str]  # those that answered when it was calibrated
    calibration: Sequence[float] | None = None  # a Confusion over every label
    sampled: Sequence[float] | None = None  # a Confusion over trials drawn at random from earlier runs
    drawn: list[int] = field(default_factory=list)  # this run's trials that were drawn for labelling
