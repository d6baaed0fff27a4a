"""The check for extractors: its options, and the result that it makes of a comparison."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from nofluke.checks.fields.comparison import Comparison, Findings, Mistake, MistakeKind
from nofluke.checks.fields.names import field_name, path_to_ignore, place_text
from nofluke.checks.fields.pairing import load_solver
from nofluke.checks.fields.values import ValueMatcher, as_expected_data, comparable
from nofluke.checks.list_options import list_if_cell_of_texts
from nofluke.checks.text.base import TextCheck
from nofluke.core.breakdown import FieldMistakes
from nofluke.core.case import Case
from nofluke.core.check_errors import CheckFailed
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import SuiteError
from nofluke.core.jsonpath import json_in
from nofluke.core.limits import MOST_INVENTED_FIELDS
from nofluke.core.option_types import Amount, Flag, Labels
from nofluke.core.trial import Outcome, Result, Trial
from nofluke.core.units import listed
from nofluke.core.values import quote
from nofluke.core.workspace import Workspace

# A failure with several kinds of mistake takes the code of the first.
_CODES: dict[MistakeKind, str] = {
    "wrong": "wrong_value",
    "missing": "missing_field",
    "invented": "invented_field",
}
_MOST_PLACES_NAMED = 3  # for each kind of mistake
_LONGEST_VALUE = 60  # characters


def _validated_names(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        path_to_ignore(name)  # raises ValueError
    return names


def _validated_tolerance(tolerance: float) -> float:
    if tolerance < 0:
        raise ValueError("it cannot be negative. Write it like 0.01 or 1%")
    return tolerance


class SameFields(TextCheck, kind="same_fields"):
    """The output has the fields and values of this data. Its score is the share of values that are right.

    Example:
        SameFields("{{ expected }}", ignore=["id"], any_order=True, tolerance=0.01)
    """

    expected: Annotated[Any, BeforeValidator(as_expected_data)] = Field(
        description="An object or a list, or text that spells one."
    )
    ignore: Annotated[Labels, BeforeValidator(list_if_cell_of_texts), AfterValidator(_validated_names)] = (
        Field((), description="Fields to leave out, like id, address.zip or items[*].note.")
    )
    any_order: Flag = Field(False, description="The items of a list may come in any order.")
    tolerance: Annotated[Amount, AfterValidator(_validated_tolerance)] = Field(
        0, description="How far off a number may be: 0.01, or 1% of the expected one."
    )
    yields_to_plugins = True

    _ignored_paths: frozenset[str] = PrivateAttr(frozenset())
    _field_names: tuple[str, ...] | None = PrivateAttr(None)

    @property
    def gives_score(self) -> bool:
        return True

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(expected_fields=self._field_names, score_if_unreadable=0.0)

    def requires(self) -> Sequence[Any]:
        return [self.expected]

    def prepare(self, workspace: Workspace) -> None:
        if self.expected == {}:
            raise SuiteError(
                "the expected object is empty, so it has no field to compare. "
                'Give the fields that must be absent as null, like {"total": null}, or use `equals`'
            )
        self._ignored_paths = frozenset(map(path_to_ignore, self.ignore))
        self._field_names = _distinct_names(self._new_comparison().paths_in(self.expected))
        if not self._field_names:
            raise SuiteError("`ignore` leaves no field to compare. Take one out of it")
        if self.any_order:
            load_solver()  # during the run, the import would add to the latency of the calls in flight

    def judge(self, case: Case, trial: Trial) -> Result:
        findings = self._new_comparison().findings(self.expected, self._data_in(trial.output))
        if not findings.mistakes:
            return Result.of(True, score=1.0)
        by_kind = {kind: [found for found in findings.mistakes if found.kind == kind] for kind in _CODES}
        code = next(_CODES[kind] for kind, mistakes in by_kind.items() if mistakes)
        reason = "; ".join(_described(kind, mistakes) for kind, mistakes in by_kind.items() if mistakes)
        detail = FieldMistakes(
            missing=_names_in(by_kind["missing"]),
            invented=self._invented_names_to_keep(_names_in(by_kind["invented"])),
            wrong=_names_in(by_kind["wrong"]),
        )
        return Result(Outcome.FAIL, reason, _share_right(findings), code=code, detail=detail)

    def _new_comparison(self) -> Comparison:
        return Comparison(ValueMatcher(self, self.tolerance), self._ignored_paths, any_order=self.any_order)

    def _data_in(self, output: Any) -> Any:
        """The output as data of the expected shape. Raises CheckFailed, which leaves every field missing."""
        data = json_in(output)
        wants_list = isinstance(self.expected, list)
        if not isinstance(data, list if wants_list else dict):
            shape = "a list" if wants_list else "an object"
            reason = f"every field is missing: expected {shape}, got {quote(data, _LONGEST_VALUE)}"
            raise CheckFailed(reason, code="wrong_shape")
        return comparable(data)

    def _invented_names_to_keep(self, names: Sequence[str]) -> tuple[str, ...]:
        """An answer can make up any number of names. An expected one must be kept, or its row would pass."""
        expected = set(self._field_names or ())
        made_up = [name for name in names if name not in expected]
        return (*(name for name in names if name in expected), *made_up[:MOST_INVENTED_FIELDS])


def _share_right(findings: Findings) -> float:
    return findings.right / (findings.right + findings.mistaken_values)


def _distinct_names(paths: Sequence[str]) -> tuple[str, ...]:
    distinct_paths = dict.fromkeys(paths)  # a long list repeats a few paths
    return tuple(dict.fromkeys(map(field_name, distinct_paths)))


def _names_in(mistakes: Sequence[Mistake]) -> tuple[str, ...]:
    return _distinct_names([path for mistake in mistakes for path in mistake.paths])


def _described(kind: MistakeKind, mistakes: Sequence[Mistake]) -> str:
    """A part of the reason, such as `missing: total (5), tags[1] ("urgent")`."""
    phrases = [_phrase(mistake) for mistake in mistakes[:_MOST_PLACES_NAMED]]
    text = f"{kind}: {listed(phrases)}"
    if others := len(mistakes) - len(phrases):
        text += f" and {others:,} more"
    return text


def _phrase(mistake: Mistake) -> str:
    place = place_text(mistake.place)
    expected, given = quote(mistake.expected, _LONGEST_VALUE), quote(mistake.given, _LONGEST_VALUE)
    if mistake.kind == "wrong":
        return f"{place} is {given}, not {expected}"
    return f"{place} ({expected if mistake.kind == 'missing' else given})"
