"""The base class of checks."""

from collections.abc import Awaitable, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, ValidationInfo, WithJsonSchema, field_validator

from nofluke.core.case import Case
from nofluke.core.cells import marked_if_list_of_texts
from nofluke.core.check_traits import CheckTraits
from nofluke.core.declared_check import NEVER_TEMPLATES, DeclaredCheck
from nofluke.core.jsonpath import JsonPath
from nofluke.core.places import plain
from nofluke.core.templates import Escape, has_template, names_in, render
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import Flag, Label, as_count
from nofluke.core.values import as_text, fingerprint
from nofluke.core.workspace import Workspace

_FILLED_IN = object()


def _conditions(when: Any) -> dict[str, list[str]]:
    conditions = when if isinstance(when, dict) else {"tags": when}
    return {
        field: [as_text(item) for item in (wanted if isinstance(wanted, list | tuple) else [wanted])]
        for field, wanted in conditions.items()
    }


def _turn(value: Any) -> int | str:
    try:
        return str(value) if value in ("last", "every") else as_count(value)
    except ValueError as error:
        raise ValueError(f"{error}, or last, or every") from None


When = Annotated[
    dict[str, list[str]],
    BeforeValidator(_conditions),
    WithJsonSchema({"type": ["string", "array", "object"]}),
]


class Check(DeclaredCheck):
    """A property that each trial should have. A new kind declares its fields and writes `judge`."""

    needs: ClassVar[Evidence] = Evidence.OUTPUT
    escape: ClassVar[Escape | None] = None  # applied to case data placed inside the value's text

    each_turn: ClassVar[bool] = False  # in a conversation it reads every reply, not the whole and its last
    forbids: ClassVar[bool] = False  # it can fail on part of the evidence, such as what came before a crash
    reads_case: ClassVar[bool] = True  # False where `judge` ignores its case, which speeds up a canary
    stage: ClassVar[str] = "answer"  # or retrieval, actions or other

    name: Label | None = Field(None, description="What gates and reports call it.")
    blocker: Flag = Field(False, description="One failure holds the release.")
    at: JsonPath | None = Field(None, description="JSONPath to the part of the output to check.")
    unwrap: Flag = Field(False, description="Check what is inside a Markdown fence.")
    when: When | None = Field(None, description="The tags, or field values, of the cases it applies to.")

    turn: Annotated[Any, BeforeValidator(_turn), WithJsonSchema({"type": ["integer", "string"]})] = Field(
        None, description="In a conversation: a turn's number, last or every."
    )

    def judge(self, case: Case, trial: Trial) -> Result | Awaitable[Result]:
        """The verdict on one trial, whose output is already narrowed by `at`. May be `async`."""
        raise NotImplementedError

    def prepare(self, workspace: Workspace) -> None:
        """Load what `judge` needs, once templates are filled in. Raise SuiteError to refuse the suite."""

    def identity(self) -> Any:
        """What decides the verdict besides the options, such as a file's content. Called after `prepare`."""
        return None

    def rehearse(self, case: Case) -> None:
        """Raise SuiteError if the case lacks what `judge` needs. Called for every case before any call."""

    def requires(self) -> Sequence[Any]:
        """Values that the output must hold, which a positive control is known by."""
        return ()

    @property
    def gives_verdict(self) -> bool:
        """False for a score with no limit, which rate gates leave out."""
        return True

    @property
    def gives_score(self) -> bool:
        return False

    @property
    def score_range(self) -> tuple[float, float] | None:
        return None

    @property
    def lower_is_better(self) -> bool:
        return False

    @property
    def parts(self) -> tuple[str, ...]:
        """The other checks whose results it reads, as `trial.scores`."""
        return ()

    def as_score(self) -> Self:
        """This check, knowing that a gate or a composite reads it as a number."""
        return self

    @property
    def expects_refusal(self) -> bool:
        return False

    @property
    def check_traits(self) -> CheckTraits:
        """The facts that only a few unusual checks need to declare."""
        return CheckTraits(is_upper_limit=self.kind.startswith("max_"))

    @field_validator("*", mode="wrap")
    @classmethod
    def _wait_for_the_case(cls, value: Any, validate: Any, info: ValidationInfo) -> Any:
        value = plain(value)
        if info.context is not _FILLED_IN and info.field_name not in NEVER_TEMPLATES and has_template(value):
            names_in(value)  # refuses a broken template now
            return value
        return validate(value)

    def applies_to(self, case: Case) -> bool:
        return all(
            not set(wanted).isdisjoint(case.labels(field)) for field, wanted in (self.when or {}).items()
        )

    def filled_in(self, case: Case) -> Self:
        """A copy whose templates hold this case's values."""
        options, values = self.given(), case.values()
        for field, value in options.items():
            if field not in NEVER_TEMPLATES and has_template(value):
                options[field] = render(
                    value, values, type(self).escape if field == self.value_field else None
                )
                if self.forbids and field == self.value_field:  # as one text, a list would forbid nothing
                    options[field] = marked_if_list_of_texts(options[field])
        return self.build(options, self.place, _FILLED_IN)

    def options_fingerprint(self) -> str:
        """Follows what the check tests, not what it is called or where it applies."""
        return fingerprint({key: value for key, value in self.entry().items() if key not in ("name", "when")})
