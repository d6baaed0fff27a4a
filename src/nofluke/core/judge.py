"""The records about judges that several packages share.

A judge is a model that checks outputs. These types say what it is shown, how well it agrees with people,
and whether it has a licence to gate. The checks that ask it are in `checks/judges`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import field
from typing import Literal, NamedTuple

from nofluke.core.files import File
from nofluke.core.frozen import frozen
from nofluke.core.units import listed
from nofluke.core.values import fingerprint

LicenceStatus = Literal["licensed", "waived", "unlicensed"]  # "waived" is `trust: uncalibrated`
MaterialSource = Literal["input", "context", "transcript", "output", "compared_with"]

# The two ways forward, which every message about a judge without a licence gives.
CHECK_AGAINST_PEOPLE = "check it against people with `nofluke judge sample`"
GATE_UNCHECKED = "let it gate unchecked with `trust: uncalibrated`"
BOTH_WAYS_FORWARD = f"{CHECK_AGAINST_PEOPLE}, or {GATE_UNCHECKED}"
HOW_TO_GET_A_LICENCE = f" until it is shown to agree with people: {BOTH_WAYS_FORWARD}"  # ends a gate's reason

_COUNT_DECIMALS = 4
_MOST_CHECKS_NAMED = 3


def no_licence_sentences(checks: list[str]) -> str:
    """What is said of the judge of these checks where there is no room for the reason."""
    names = listed(checks, _MOST_CHECKS_NAMED)
    return f"The judge of {names} has no licence to gate. Either {BOTH_WAYS_FORWARD}."


class MaterialFile(NamedTuple):
    """An image or a document in what a judge reads."""

    source: MaterialSource  # the text that names it
    file: File


class Material(NamedTuple):
    """What a judge, or a person who labels, reads of a trial. Secrets and models' names are taken out.

    Example:
        def prompt(self, material: Material) -> str:
            return f"The output has {len(material.output)} characters.\\n" + super().prompt(material)
    """

    input: str
    output: str
    context: str = ""  # the case's `context`, and the retrieved documents
    transcript: str = ""
    compared_with: str | None = None  # the other answer, in a comparison
    screenshot: str = ""  # PNG in base64
    files: tuple[MaterialFile, ...] = ()  # one that has no content is named to the judge, and not shown

    @property
    def texts(self) -> tuple[str | None, ...]:
        """The parts that ids are made from. No two screenshots are quite alike, so they are left out."""
        return self.input, self.output, self.context, self.transcript, self.compared_with

    def label_id(self, wording: str) -> str:
        """The id that a label is kept under: of this output, under a criterion in this exact wording."""
        # It opens with a letter, so that a spreadsheet does not take it for a number.
        return "k" + fingerprint(wording, *self.texts)

    def id_in_any_wording(self, criterion_name: str) -> str:
        """An id of this output under a criterion, which stays the same when the criterion is reworded."""
        return fingerprint(self.texts, criterion_name)

    @property
    def shuffle_key(self) -> str:
        """A key to sort by. The order gives nothing away, and keeps the criteria of one output together."""
        return self.label_id("")


def label_name(check: str, key: str) -> str:
    """The name of a criterion in the labels file and the calibration file."""
    # Its own name is better than the check's, which changes when a second check of its kind is added.
    if key and not key.isdigit():
        return key
    return f"{check}.{key}".rstrip(".")


class Confusion(NamedTuple):
    """A judge's verdicts counted against people's labels. Weighted counts can be fractions."""

    both_pass: float
    false_alarms: float  # people passed it, and the judge failed it
    missed_failures: float  # people failed it, and the judge passed it
    both_fail: float

    @classmethod
    def of(cls, verdicts: Iterable[tuple[bool, bool, float]]) -> "Confusion":
        """Counts outputs, each given as whether people passed it, whether the judge did, and its weight."""
        counts: dict[str, float] = dict.fromkeys(cls._fields, 0)
        for people_passed, judge_passed, weight in verdicts:
            if people_passed:
                cell = "both_pass" if judge_passed else "false_alarms"
            else:
                cell = "missed_failures" if judge_passed else "both_fail"
            counts[cell] += weight
        return cls(**{cell: round(count, _COUNT_DECIMALS) for cell, count in counts.items()})

    @property
    def passes(self) -> float:
        """The outputs that people passed."""
        return self.both_pass + self.false_alarms

    @property
    def failures(self) -> float:
        """The outputs that people failed."""
        return self.missed_failures + self.both_fail

    @property
    def total(self) -> float:
        return self.passes + self.failures


class Tallied(NamedTuple):
    """The same labels counted in two ways, which differ where failures were oversampled."""

    counted: Confusion  # each label counts once
    weighted: Confusion  # as a plain random sample would have given


class Spent(NamedTuple):
    """What calls to judges have used."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0  # US dollars

    def plus(self, other: "Spent") -> "Spent":
        return Spent(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cost + other.cost,
        )


@frozen
class Ruling:
    """What the judge itself said, which a judged check's result carries as `Result.ruling`.

    Gates read the result's outcome, and that may differ from the judge's verdict. A person's label takes
    the verdict's place, and the verdict of a judge with no licence counts as uncertain.
    """

    judge: str  # the fingerprint of the exact judge
    item: str  # the id under which a label for this output and criterion is kept
    verdict: str  # the value of an Outcome
    confidence: float | None = None
    labelled_by: str | None = None  # the people whose label decided the outcome
    models: str = ""  # the models that answered, joined by commas
    spent: Spent = field(default_factory=Spent)


@frozen
class JudgeRecord:
    """What was known of one criterion's judge when a run began."""

    standing: LicenceStatus  # stored runs and JSON reports have the licence status under this name
    reason: str  # why it has that status
    models: list[str]  # the models that answered when it was calibrated
    calibration: Sequence[float] | None = None  # a Confusion over every label
    sampled: Sequence[float] | None = None  # a Confusion over trials drawn at random from earlier runs
    drawn: list[int] = field(default_factory=list)  # the numbers of this run's trials drawn for labelling
