"""The base class of checks.

A check goes through three steps. It is *declared* once, in a suite, where its options may be templates.
For each case it is then *filled in*, which gives a copy with that case's values, and that copy is *prepared*.
Only a prepared check is asked to `judge` trials.

A new kind declares its fields and writes `judge`. What few kinds need is in `check_hooks.py`.
"""

from collections.abc import Awaitable
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, WithJsonSchema, field_validator

from nofluke.core.case import Case
from nofluke.core.cells import marked_if_list_of_texts
from nofluke.core.check_hooks import CheckHooks
from nofluke.core.declared_check import NEVER_TEMPLATES
from nofluke.core.jsonpath import JsonPath
from nofluke.core.option_types import Flag, Label, as_count
from nofluke.core.places import plain
from nofluke.core.templates import has_template, names_in, render
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.values import as_text, fingerprint, list_if_set
from nofluke.core.workspace import Workspace

# Given to pydantic as the context once templates are filled in. A `{{` in an option is then a case's data.
_FILLED_IN = object()
_LEFT_OUT_OF_FINGERPRINTS = ("name", "when")


def _as_labels_by_field(when: Any) -> dict[str, list[str]]:
    """`when` in its long form. A bare name or a list means tags."""
    conditions = when if isinstance(when, dict) else {"tags": when}
    labels_by_field = {}
    for field, wanted in conditions.items():
        wanted = list_if_set(wanted)
        labels = wanted if isinstance(wanted, list | tuple) else [wanted]
        labels_by_field[field] = [as_text(label) for label in labels]
    return labels_by_field


def _as_turn(value: Any) -> int | str:
    if value in ("last", "every"):
        return str(value)
    try:
        return as_count(value)
    except ValueError as error:
        raise ValueError(f"{error}, or last, or every") from None


When = Annotated[
    dict[str, list[str]],
    BeforeValidator(_as_labels_by_field),
    WithJsonSchema({"type": ["string", "array", "object"]}),
]
WhichTurn = Annotated[Any, BeforeValidator(_as_turn), WithJsonSchema({"type": ["integer", "string"]})]


class Check(CheckHooks):
    """A property that each trial should have. A new kind declares its fields and writes `judge`.

    Example:
        class MaxWords(Check, kind="max_words"):
            limit: int

            def judge(self, case: Case, trial: Trial) -> Result:
                words = len(trial.text.split())
                return Result.of(words <= self.limit, f"{words} words", code="too_many_words")
    """

    # ---- What a kind declares

    # On a trial that did not capture this, the result is an error, and `judge` is not asked for a pass.
    needs: ClassVar[Evidence] = Evidence.OUTPUT
    # In a conversation it is applied to every reply. Otherwise it is applied once, to the whole.
    each_turn: ClassVar[bool] = False
    # It forbids something, so part of the evidence, such as what came before a crash, is enough to fail it.
    forbids: ClassVar[bool] = False

    # ---- The options that every check has

    name: Label | None = Field(None, description="What gates and reports call it.")
    blocker: Flag = Field(False, description="One failure holds the release.")
    at: JsonPath | None = Field(None, description="JSONPath to the part of the output to check.")
    unwrap: Flag = Field(False, description="Check what is inside a Markdown fence.")
    when: When | None = Field(None, description="The tags, or field values, of the cases it applies to.")
    turn: WhichTurn = Field(None, description="In a conversation: a turn's number, last or every.")
    js_transform: str | None = Field(
        None, description="file.js:function. Given (output, context), it returns the output to check."
    )

    _loaded_transform: Any = PrivateAttr(None)  # `checks/javascript/transforms.py` sets and calls it

    # ---- What a kind writes

    def judge(self, case: Case, trial: Trial) -> Result | Awaitable[Result]:
        """The verdict on one trial, whose output is already narrowed by `at`. May be `async`."""
        raise NotImplementedError

    def prepare(self, workspace: Workspace) -> None:
        """Load what `judge` needs, once templates are filled in. Raise SuiteError to refuse the suite."""

    def rehearse(self, case: Case) -> None:
        """Raise SuiteError if the case lacks what `judge` needs. Called for every case before any call."""

    def identity(self) -> Any:
        """What decides the verdict besides the options, such as a file's content. Called after `prepare`.

        It goes into the check's fingerprint, beside `options_fingerprint`.
        """
        return None

    # ---- What a run calls

    def applies_to(self, case: Case) -> bool:
        """Whether the case has, for each field under `when`, one of the wanted values."""
        conditions = self.when or {}
        return all(not set(wanted).isdisjoint(case.labels(field)) for field, wanted in conditions.items())

    def filled_in(self, case: Case) -> Self:
        """A copy whose templates hold this case's values."""
        options, case_values = self.given(), case.values()
        for field, value in options.items():
            if field in NEVER_TEMPLATES or not has_template(value):
                continue
            if field != self.value_field:
                options[field] = render(value, case_values)
                continue
            options[field] = render(value, case_values, type(self).escape)
            if self.forbids:  # taken as one text, a list would forbid nothing
                options[field] = marked_if_list_of_texts(options[field])
        return self.build(options, self.place, _FILLED_IN)

    def options_fingerprint(self) -> str:
        """A hash of what the check tests, and not of what it is called or where it applies.

        History, baselines and standing blocker failures know a check by this, so it must stay the same from
        one release to the next. It covers the kind, its value, and only those other options that the suite
        sets. So a kind can gain an option with a default, and no fingerprint changes. These do change them:

        - renaming an option, or changing the form in which a validator keeps it;
        - changing the default of the kind's value, which counts even where it is not set;
        - putting a new field first in a kind, since the first field is its value.
        """
        entry = self.entry()
        return fingerprint({key: entry[key] for key in entry if key not in _LEFT_OUT_OF_FINGERPRINTS})

    @field_validator("*", mode="wrap")
    @classmethod
    def _validate_unless_template(cls, value: Any, validate: Any, info: ValidationInfo) -> Any:
        """Keeps a template as it is, whatever the option's type. `filled_in` validates what it turns into."""
        value = plain(value)
        if info.context is not _FILLED_IN and info.field_name not in NEVER_TEMPLATES and has_template(value):
            names_in(value)  # refuses a broken template now
            return value
        return validate(value)
