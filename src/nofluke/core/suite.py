"""Everything that a user declares about one feature."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, WithJsonSchema, model_validator

from nofluke.core.canary import CanaryPlan
from nofluke.core.case import Case
from nofluke.core.declared import Declared
from nofluke.core.declared_check import CheckEntry, Checks
from nofluke.core.gate import Gate
from nofluke.core.kinds import parse_each
from nofluke.core.personal_data import PERSONAL
from nofluke.core.places import place_of
from nofluke.core.signatures import Accepts
from nofluke.core.target import Target
from nofluke.core.units import Count, Duration, Label, Labels, Money, Number, Rate, as_count
from nofluke.core.values import storable, yes_or_no
from nofluke.core.world import World

LONE_TARGET = "target"
DEFAULT_REPEATS = 5

PathText = Annotated[
    str,
    BeforeValidator(lambda path: os.fspath(path) if isinstance(path, Path) else path),
    Accepts(str | Path),
]

# What Python code may write for each part of a suite: the object, or whatever a suite file would hold.
TargetEntry = Target | str | Mapping[str, Any] | Callable[..., Any]
CasesEntry = Case | str | os.PathLike[str] | Mapping[str, Any]
GateEntry = Gate | str | Mapping[str, Any]
Section = Declared | Mapping[str, Any]


class Budget(Declared):
    """The run stops when either is spent."""

    cost: Money | None = Field(None, description="US dollars.")
    calls: Count | None = Field(None, description="Trials.")


class CaseFile(Declared):
    """A file of cases that needs more than its name to be read."""

    file: PathText = Field(description="YAML, JSON, JSON Lines, CSV, TSV or xlsx.")
    fields: dict[str, str] = Field({}, description="Our field names, each with the file's name for it.")
    sheet: Label | None = Field(None, description="The sheet of a workbook.")
    encoding: str | None = Field(None, description="For text that is not Unicode or Windows-1252.")

    @classmethod
    def title(cls) -> str:
        return "a file of cases"


class Recordings(Declared):
    """Where `--record` saves tools' results, and how long `--replay` trusts them."""

    folder: PathText = Field("recordings", description="Beside the suite.")
    max_age: Duration = Field(7 * 86400.0, description="Of the last live check, like 7d.")
    ignore: Labels = Field((), description="Arguments that differ on every call, such as a request's id.")
    allow: Labels = Field((), description="Tools that the live check may run despite their side effects.")


def _redaction(value: Any) -> dict[str, str]:
    """The default rules, less those set to false, plus the suite's own."""
    own = value if isinstance(value, Mapping) else {}
    if not isinstance(value, Mapping) and not (wanted := yes_or_no(value)):
        if wanted is None:
            raise ValueError("write true, false, or patterns by name, like {order: 'ORD-\\d+'}")
        return {}
    for name, pattern in own.items():
        try:
            if not re.fullmatch(r"[\w-]+", name) or (pattern is not False and re.search(pattern, "")):
                raise ValueError(f"{name}: write a plain name, and a pattern that requires something")
        except (re.error, TypeError) as error:
            raise ValueError(f"{name}: not a regular expression: {error}") from None
    return {name: pattern for name, pattern in {**own, **PERSONAL, **own}.items() if pattern}


class SavedBaseline(Declared):
    """Results from earlier to compare with."""

    file: PathText | None = Field(None, description="Written by `nofluke baseline`.")
    run: Label | None = Field(None, description="The id of a run in the store.")
    target: Label | None = Field(None, description="Which of that run's targets, if it has several.")

    @classmethod
    def title(cls) -> str:
        return "the baseline"

    @model_validator(mode="after")
    def _has_one_source(self) -> "SavedBaseline":
        if (self.file is None) == (self.run is None) or (self.file and self.target):
            raise ValueError("write a target's name, {file: baseline.json} or {run: ID}")
        return self


def _baseline(entry: Any) -> Any:
    return entry if entry is None or isinstance(entry, str) else SavedBaseline.nested(entry)


def _targets(entries: Any) -> dict[str, Target]:
    if not isinstance(entries, Mapping):
        raise ValueError("write each target under a name of its own, or use `target:` for just one")
    for name, entry in entries.items():
        if name in Target.kinds() and isinstance(entry, str | list):
            raise ValueError(f'put "{name}:" under a name of its own, or use `target:` for just one')
    return {storable(name): Target.parse(entry, place_of(entries, name)) for name, entry in entries.items()}


def _repeats(value: Any) -> Any:
    if isinstance(value, str) and value.strip().lower() == "auto":
        return "auto"
    try:
        return as_count(value)
    except ValueError as error:
        raise ValueError(f"{error}, or auto") from None


def _scores(entries: Any) -> Any:
    if not isinstance(entries, Mapping):
        raise ValueError("write each under its name, like `overall: {relevance: 80%, freshness: 20%}`")
    return entries


def _schema(name: str) -> WithJsonSchema:
    return WithJsonSchema({"x-ref": name})


class Suite(Declared):
    """Targets to test, cases to try, checks on each answer, and gates that make the decision."""

    format: Literal[1] = Field(1, description="The version of this file format.")
    name: Label = Field("suite", description="Runs are stored under it. By default, from the file's name.")
    owner: Label | None = Field(None, description="Who chose the tolerances and owns the release.")
    target: Annotated[Any, BeforeValidator(Target.parse), _schema("target"), Accepts(TargetEntry)] = Field(
        None, description="The thing under test, where there is only one."
    )
    targets: Annotated[
        dict[str, Any], BeforeValidator(_targets), _schema("targets"), Accepts(Mapping[str, TargetEntry])
    ] = Field({}, description="The things under test, by name.")
    baseline: Annotated[
        Any, BeforeValidator(_baseline), _schema("baseline"), Accepts(str | Section | None)
    ] = Field(
        None, description="What the other targets are compared with: a target's name, {file: …} or {run: …}."
    )
    cases: Annotated[
        Any,
        BeforeValidator(lambda v: list(v) if isinstance(v, Iterator) else v),
        _schema("cases"),
        Accepts(CasesEntry | Iterable[CasesEntry] | None),
    ] = Field(None, description="A file, a list of files, or cases written here.")
    checks: Checks = Field((), description="Properties that every trial should have.")
    judge: Annotated[Any, _schema("judge"), Accepts(str | Section | None)] = Field(
        None, description="The model behind `rubric` and `prefers`."
    )
    scores: Annotated[Any, BeforeValidator(_scores), WithJsonSchema({"type": "object"})] = Field(
        {}, description="Weighted means of other checks, by name."
    )
    gates: Annotated[
        tuple[Any, ...],
        BeforeValidator(parse_each(Gate)),
        _schema("gates"),
        Accepts(GateEntry | Sequence[GateEntry] | None),
    ] = Field((), description="What must hold over all trials for the feature to ship.")
    world: Annotated[Any, BeforeValidator(World.nested), _schema("world"), Accepts(Section)] = Field(
        None, description="The clock, time zone, variables, seed and files that each trial sees."
    )
    recordings: Annotated[
        Any, BeforeValidator(Recordings.nested), _schema("recordings"), Accepts(Section)
    ] = Field(default_factory=Recordings, description="For --record and --replay.")
    redact: Annotated[Any, BeforeValidator(_redaction), WithJsonSchema({"type": ["boolean", "object"]})] = (
        Field(
            None,
            description="Take personal data out of what is stored. By default, for traces and canary events.",
        )
    )
    canary: Annotated[Any, BeforeValidator(CanaryPlan.nested), _schema("canary"), Accepts(Section)] = Field(
        None, description="How a rollout is watched."
    )
    drift: Literal["warn", "gate", "off"] = Field(
        "warn", description="What a case's fall from its history does."
    )
    holdout: Rate | None = Field(
        None, lt=1, description="A share of the cases, chosen by id, to hold back as well."
    )
    repeats: Annotated[int | Literal["auto"], BeforeValidator(_repeats), Accepts(int | Literal["auto"])] = (
        Field(
            DEFAULT_REPEATS, description="Trials of each case, or `auto` to stop once the gates are decided."
        )
    )
    min_repeats: int = Field(1, ge=0, description="Under `auto`, the rounds in which every case runs.")
    max_repeats: Count = Field(20, description="Under `auto`, the most trials of a case on average.")
    concurrency: Count = Field(8, description="Calls in flight at once.")
    timeout: Duration = Field(60.0, description="For one call, and for one check.")
    requests_per_minute: Number | None = Field(None, gt=0, description="Over all targets, retries included.")
    budget: Annotated[Any, BeforeValidator(Budget.nested), _schema("budget"), Accepts(Section)] = Field(
        default_factory=Budget, description="The run stops when this is spent."
    )

    _declared_names: tuple[str, ...] = PrivateAttr(())

    if TYPE_CHECKING:
        # For type checkers and editors. tests/api/test_signatures.py holds it equal to the fields.
        def __init__(
            self,
            *,
            format: Literal[1] = 1,
            name: str | float = "suite",
            owner: str | float | None = None,
            target: TargetEntry = ...,
            targets: Mapping[str, TargetEntry] = ...,
            baseline: str | Section | None = None,
            cases: CasesEntry | Iterable[CasesEntry] | None = None,
            checks: CheckEntry | Sequence[CheckEntry] | None = (),
            judge: str | Section | None = None,
            scores: Mapping[str, Any] = ...,
            gates: GateEntry | Sequence[GateEntry] | None = (),
            world: Section = ...,
            recordings: Section = ...,
            redact: bool | Mapping[str, Any] = ...,
            canary: Section = ...,
            drift: Literal["warn", "gate", "off"] = "warn",
            holdout: float | str | None = None,
            repeats: int | Literal["auto"] = 5,
            min_repeats: int = 1,
            max_repeats: int = 20,
            concurrency: int = 8,
            timeout: float | str = 60.0,
            requests_per_minute: float | None = None,
            budget: Section = ...,
        ) -> None: ...

    @model_validator(mode="after")
    def _keys_agree(self) -> "Suite":
        if self.target is not None and self.targets:
            raise ValueError("use `target:` or `targets:`, not both")
        if self.target is None and not self.targets and self.canary is None:
            raise ValueError("there is nothing to test. Add one, such as `target: {python: app.py:answer}`")
        if self.min_repeats > self.max_repeats:
            raise ValueError("min_repeats is above max_repeats. Lower the one or raise the other")
        return self

    @property
    def declared_names(self) -> tuple[str, ...]:
        """The names of all its targets, including those that `--target` left out."""
        return self._declared_names or tuple(self.named_targets())

    def chosen_from(self, names: Iterable[str]) -> "Suite":
        """A copy which knows that its targets were chosen from these."""
        copy = self.model_copy()
        copy._declared_names = tuple(names)
        return copy

    def named_targets(self) -> dict[str, Target]:
        return self.targets or ({LONE_TARGET: self.target} if self.target else {})
