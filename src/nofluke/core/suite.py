"""Everything that a user declares about one feature."""

import importlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from nofluke.core.attachments import Attachments
from nofluke.core.canary import CanaryPlan
from nofluke.core.case import Case
from nofluke.core.declared import Declared
from nofluke.core.declared_check import CheckEntry, Checks, DeclaredCheck
from nofluke.core.derivation import Variation
from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.kinds import kinds_of, parse_each
from nofluke.core.limits import MOST_VARIATIONS
from nofluke.core.matrix import LONE_TARGET, Groups, Matrix, expand_matrices
from nofluke.core.option_types import Count, Duration, Label, Number, Rate, as_count
from nofluke.core.personal_data import redaction_rules
from nofluke.core.places import place_of
from nofluke.core.signatures import Accepts
from nofluke.core.suite_sections import Budget, GitBaseline, Recordings, SavedBaseline
from nofluke.core.target import Target
from nofluke.core.values import storable
from nofluke.core.variation_plan import AS_WRITTEN
from nofluke.core.world import World

DEFAULT_REPEATS = 5


class DataFrame(Protocol):
    """A pandas DataFrame, as type checkers can tell one where pandas is not installed."""

    def itertuples(self) -> Iterable[Any]: ...


# What Python code may write for each part of a suite: the object, or whatever a suite file would hold.
TargetEntry = Target | Matrix | str | Mapping[str, Any] | Callable[..., Any]
CasesEntry = Case | str | os.PathLike[str] | Mapping[str, Any] | DataFrame
GateEntry = Gate | str | Mapping[str, Any]
VariationEntry = Variation | str | Mapping[str, Any]
Section = Declared | Mapping[str, Any]


def _parse_baseline(entry: Any) -> str | SavedBaseline | GitBaseline | None:
    if entry is None or isinstance(entry, str):  # the name of one of the suite's targets
        return entry
    if isinstance(entry, GitBaseline) or (isinstance(entry, Mapping) and "git" in entry):
        return GitBaseline.nested(entry)
    return SavedBaseline.nested(entry)


def _parse_targets(entries: Any) -> dict[str, Target]:
    if not isinstance(entries, Mapping):
        raise ValueError("write each target under a name of its own, or use `target:` for just one")
    for name, entry in entries.items():
        # `targets: {python: app.py:answer}` is a slip for `target:`, not a target that is named "python".
        if name in kinds_of(Target) and isinstance(entry, str | list):
            raise ValueError(f'put "{name}:" under a name of its own, or use `target:` for just one')
    return {storable(name): Target.parse(entry, place_of(entries, name)) for name, entry in entries.items()}


def _parse_variations(entries: Any) -> tuple[Any, ...]:
    if not entries:
        return ()
    # This registers the built-in kinds, which a suite without variations never loads.
    importlib.import_module("nofluke.variations")
    variations: Any = parse_each(Variation)(entries)
    if len(variations) > MOST_VARIATIONS:
        raise ValueError(f"this is over the limit of {MOST_VARIATIONS} variations")
    taken = {AS_WRITTEN}
    for variation in variations:
        if variation.key in taken:
            problem = f'the name "{variation.key}" is taken. Give this variation another `name:`'
            raise SuiteError(problem, variation.place)
        taken.add(variation.key)
    return tuple(variations)


def _told_of_checks(variations: tuple[Any, ...], parsed: ValidationInfo) -> tuple[Any, ...]:
    checks = parsed.data.get("checks", ())  # absent if they are invalid
    return tuple(variation.for_checks(checks) for variation in variations)


def _keep_cases(cases: Any) -> Any:
    """Cases are read only when a run is prepared. A generator is listed now, or it would serve one run."""
    return list(cases) if isinstance(cases, Iterator) else cases


def _parse_repeats(value: Any) -> int | str:
    if isinstance(value, str) and value.strip().lower() == "auto":
        return "auto"
    try:
        return as_count(value)
    except ValueError as error:
        raise ValueError(f"{error}, or auto") from None


def _require_named_scores(entries: Any) -> Any:
    if not isinstance(entries, Mapping):
        raise ValueError("write each under its name, like `overall: {relevance: 80%, freshness: 20%}`")
    return entries


def _schema(name: str) -> WithJsonSchema:
    """Says that a field's JSON Schema is the definition of this name in `suitefile/schema.py`."""
    return WithJsonSchema({"x-ref": name})


# The fields of a suite that our own functions parse. Most are typed Any, so that pydantic keeps what the
# function returns as it is, and does not validate it a second time.
_Target = Annotated[Any, BeforeValidator(Target.parse), _schema("target"), Accepts(TargetEntry)]
_Targets = Annotated[
    dict[str, Any], BeforeValidator(_parse_targets), _schema("targets"), Accepts(Mapping[str, TargetEntry])
]
_Baseline = Annotated[
    Any, BeforeValidator(_parse_baseline), _schema("baseline"), Accepts(str | Section | None)
]
_Cases = Annotated[
    Any, BeforeValidator(_keep_cases), _schema("cases"), Accepts(CasesEntry | Iterable[CasesEntry] | None)
]
_Attachments = Annotated[
    Any, BeforeValidator(Attachments.parse), _schema("attachments"), Accepts(str | Sequence[str] | Section)
]
_Judge = Annotated[Any, _schema("judge"), Accepts(str | Section | None)]  # parsed by `checks`, a layer above
_Scores = Annotated[Any, BeforeValidator(_require_named_scores), WithJsonSchema({"type": "object"})]
_Gates = Annotated[
    tuple[Any, ...],
    BeforeValidator(parse_each(Gate)),
    _schema("gates"),
    Accepts(GateEntry | Sequence[GateEntry] | None),
]
_Variations = Annotated[
    tuple[Any, ...],
    BeforeValidator(_parse_variations),
    AfterValidator(_told_of_checks),
    _schema("variations"),
    Accepts(VariationEntry | Sequence[VariationEntry] | None),
]
_World = Annotated[Any, BeforeValidator(World.nested), _schema("world"), Accepts(Section)]
_Recordings = Annotated[Any, BeforeValidator(Recordings.nested), _schema("recordings"), Accepts(Section)]
_Redact = Annotated[Any, BeforeValidator(redaction_rules), WithJsonSchema({"type": ["boolean", "object"]})]
_Canary = Annotated[Any, BeforeValidator(CanaryPlan.nested), _schema("canary"), Accepts(Section)]
_Repeats = Annotated[int | Literal["auto"], BeforeValidator(_parse_repeats), Accepts(int | Literal["auto"])]
_Budget = Annotated[Any, BeforeValidator(Budget.nested), _schema("budget"), Accepts(Section)]


class Suite(Declared):
    """Targets to test, cases to try, checks on each answer, and gates that make the decision.

    It takes the keys of a suite file. A plain function serves as a target or a check.

    ```python
    suite = Suite(
        target=classify,
        cases=[{"input": "I was charged twice", "expected": "billing"}],
        checks=[checks.Equals("{{ expected }}")],
        gates=[gates.PassRate("90%")],
    )
    ```
    """

    format: Literal[1] = Field(1, description="The version of this file format.")
    name: Label = Field("suite", description="Runs are stored under it. By default, from the file's name.")
    owner: Label | None = Field(None, description="Who chose the tolerances and owns the release.")
    target: _Target = Field(None, description="The thing under test, where there is only one.")
    targets: _Targets = Field({}, description="The things under test, by name.")
    baseline: _Baseline = Field(
        None, description="What targets are compared with: a target's name, {git: …}, {file: …} or {run: …}."
    )
    cases: _Cases = Field(None, description="A file, a list of files, or cases written here.")
    attachments: _Attachments = Field(
        default_factory=Attachments, description="The case fields that hold images or documents."
    )
    checks: Checks = Field((), description="Properties that every trial should have.")
    judge: _Judge = Field(None, description="The model behind `rubric` and `prefers`.")
    scores: _Scores = Field({}, description="Weighted means of other checks, by name.")
    gates: _Gates = Field((), description="What must hold over all trials for the feature to ship.")
    variations: _Variations = Field(
        (), description="Harmless changes to the input, such as typos, with which each case also runs."
    )
    world: _World = Field(
        None, description="The clock, time zone, variables, seed and files that each trial sees."
    )
    recordings: _Recordings = Field(default_factory=Recordings, description="For --record and --replay.")
    redact: _Redact = Field(
        None,
        description="Take personal data out of what is stored. By default, for traces and canary events.",
    )
    canary: _Canary = Field(None, description="How a rollout is watched.")
    drift: Literal["warn", "gate", "off"] = Field(
        "warn", description="What a case's fall from its history does."
    )
    holdout: Rate | None = Field(
        None, lt=1, description="A share of the cases, chosen by id, to hold back as well."
    )
    repeats: _Repeats = Field(
        DEFAULT_REPEATS, description="Trials of each case, or `auto` to stop once the gates are decided."
    )
    min_repeats: int = Field(1, ge=0, description="Under `auto`, the rounds in which every case runs.")
    max_repeats: Count = Field(20, description="Under `auto`, the most trials of a case on average.")
    concurrency: Count = Field(8, description="Calls in flight at once.")
    timeout: Duration = Field(60.0, description="For one call, and for one check.")
    requests_per_minute: Number | None = Field(None, gt=0, description="Over all targets, retries included.")
    budget: _Budget = Field(default_factory=Budget, description="The run stops when this is spent.")

    _declared_names: tuple[str, ...] = PrivateAttr(())
    _groups: Groups = PrivateAttr({})
    _unaccepted_checks: tuple[Any, ...] = PrivateAttr(())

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
            attachments: str | Sequence[str] | Section = ...,
            checks: CheckEntry | Sequence[CheckEntry] | None = (),
            judge: str | Section | None = None,
            scores: Mapping[str, Any] = ...,
            gates: GateEntry | Sequence[GateEntry] | None = (),
            variations: VariationEntry | Sequence[VariationEntry] | None = (),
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

    def _validate_and_set(self, data: Mapping[str, Any], place: str | None, context: Any) -> None:
        expanded = expand_matrices(data)
        super()._validate_and_set(expanded.keys, place, context)
        self._groups = expanded.groups
        # These are set apart at once, so that no command can apply one by mistake.
        self._unaccepted_checks = tuple(check for check in self.checks if check.awaits_acceptance)
        vars(self)["checks"] = tuple(check for check in self.checks if not check.awaits_acceptance)

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        if problem["type"] == "extra_forbidden" and (key := problem["loc"][0]) in kinds_of(DeclaredCheck):
            return f'unknown key "{key}" in the suite. It is a check: write `- {key}: …` under `checks:`'
        return super()._explain(problem)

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
        """The names of all the suite's targets, including those that `--target` left out."""
        return self._declared_names or tuple(self.named_targets())

    @property
    def groups(self) -> Groups:
        """The names of the targets that each matrix made, by the name of the entry that has it."""
        return self._groups

    @property
    def unaccepted_checks(self) -> tuple[Any, ...]:
        """The model-written checks that nobody has accepted. They are not among `checks`."""
        return self._unaccepted_checks

    def chosen_from(self, names: Iterable[str], groups: Groups | None = None) -> "Suite":
        """A copy of the suite that remembers the names which its targets were chosen from."""
        copy = self.model_copy()
        copy._groups = groups or self._groups
        copy._declared_names = tuple(names)
        return copy

    def named_targets(self) -> dict[str, Target]:
        """The targets by name, whether `target:` or `targets:` gave them. A canary's suite may have none."""
        if self.targets:
            return self.targets
        return {LONE_TARGET: self.target} if self.target else {}
