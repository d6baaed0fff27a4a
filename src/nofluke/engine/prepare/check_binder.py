"""Binds checks to a case: names them, fills in their templates, and prepares them.

A suite may have a hundred thousand cases, and preparing a check may load a file or compile a schema. So a
check is prepared once for all the cases on which it comes out the same, and those cases share one object.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from nofluke.checks.javascript.transforms import prepare_with_transform, transform_fingerprints
from nofluke.core.breakdown import ExpectedLabel
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.run import CheckRecord
from nofluke.core.suite import Suite
from nofluke.core.templates import has_template
from nofluke.core.values import Fields, fingerprint
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.default_names import check_names, goes_by
from nofluke.engine.prepare.error_places import placed
from nofluke.runner.ready_case import ReadyCase

if TYPE_CHECKING:
    from nofluke.checks.composite import Composite
    from nofluke.checks.judges.base import JudgeCheck
    from nofluke.checks.judges.settings import Judge
    from nofluke.engine.prepare.judge_fingerprints import JudgeFingerprints


class BoundCheck(NamedTuple):
    """A check that is filled in and prepared, with the record of one result that it gives."""

    check: Check
    record: CheckRecord
    expected_label: ExpectedLabel | None = None
    expected_fields: Sequence[str] | None = None


class DeclaredJudge(NamedTuple):
    """A judge as the suite declares it, with the suite's settings filled in and its templates not."""

    name: str
    check: "JudgeCheck"


class _CheckKey(NamedTuple):
    """Checks with equal keys are one check, even if several cases each declare it."""

    options: str  # a fingerprint
    function_id: int  # two functions can share a name, so those go by identity


def ready_case(case: Case, bound: Mapping[str, BoundCheck], visible: Fields) -> ReadyCase:
    """A case with the checks that were bound to it, as the runner takes it."""
    checks = {name: entry.check for name, entry in bound.items()}
    judges = {name: cast("JudgeCheck", entry.check) for name, entry in bound.items() if entry.record.judge}
    return ReadyCase(case, checks, visible, judges)


def criterion_name(check: str, key: str) -> str:
    """What gates and reports call one criterion of a judge."""
    return f"{check}.{key}" if key else check


def judge_set_by(suite: Suite) -> "Judge | None":
    """The suite's `judge:`, or None. Only a suite that has one waits for the model APIs to be imported."""
    if suite.judge is None:
        return None
    from nofluke.checks.judges.settings import judge_of

    return judge_of(suite.judge, suite.place_of("judge"))


class CheckBinder:
    """Binds any of a fixed set of checks to one case after another."""

    def __init__(
        self,
        checks: Sequence[Check],
        suite_judge: "Judge | None",
        workspace: Workspace,
        *,
        held_back: Sequence[Check] = (),
        composites: "Sequence[Composite]" = (),
        gated_scores: Collection[str] = (),
    ) -> None:
        """`held_back` are the checks of held-back cases, and `gated_scores` the words that gates use."""
        self._workspace = workspace
        self._keys = {id(check): _key_of(check) for check in checks}
        distinct = {self._keys[id(check)]: check for check in checks}
        self._names = check_names(distinct, workspace.secrets.hide, set(map(_key_of, held_back)))
        self._read_as_scores = {
            *gated_scores,
            *(part for composite in composites for part in composite.parts),
        }
        # What has been prepared. A check with no template is found by its key alone.
        self._prepared: dict[Hashable, list[BoundCheck]] = {}

        self._judges: dict[_CheckKey, JudgeCheck] = {}
        for check in checks:
            if check.is_judge_check:
                from nofluke.checks.judges.settings import Judge

                with placed(check.place):
                    judge = cast("JudgeCheck", check).under(suite_judge or Judge())
                self._judges[self._keys[id(check)]] = judge
        self.declared_judges = [DeclaredJudge(self._names[key], judge) for key, judge in self._judges.items()]
        self._confirm_parts_exist(composites)

    def _confirm_parts_exist(self, composites: "Sequence[Composite]") -> None:
        names = list(self._names.values())
        judge_names = {judge.name for judge in self.declared_judges}
        for composite in composites:
            if composite.name in names:
                raise SuiteError(f'a check is already called "{composite.name}". Rename one', composite.place)
            for part in composite.parts:
                # A judge's criteria are not known until its templates are filled in, so any is accepted.
                is_criterion = part.rpartition(".")[0] in judge_names
                if part not in names and not is_criterion:
                    raise SuiteError(f'there is no check "{part}". {suggest(part, names)}', composite.place)
            names.append(str(composite.name))  # a later composite may use this one

    def name_of(self, check: Check) -> str:
        return self._names[self._keys[id(check)]]

    def forget_if_over(self, most: int) -> None:
        """Drops the prepared checks if there are too many, as an endless stream of cases would bring."""
        if len(self._prepared) > most:
            self._prepared.clear()

    def add(self, bound: dict[str, BoundCheck], check: Check, case: Case) -> None:
        """Adds a check to a case's checks so far. Raises SuiteError if it cannot be applied to the case."""
        key = self._keys[id(check)]
        entries = self._prepared.get(key) or self._prepare(self._judges.get(key, check), key, case)
        for entry in entries:
            if bound.setdefault(entry.record.name, entry).check is not entry.check:
                problem = f'two checks on the case "{case.id}" are called "{self._names[key]}". Rename one'
                raise SuiteError(problem, check.place)
        with placed(check.place, case):
            entries[0].check.rehearse(case)

    def _prepare(self, declared: Check, key: _CheckKey, case: Case) -> list[BoundCheck]:
        """The check as it comes out on this case: one entry, or for a judge one for each criterion."""
        name, has_templates = self._names[key], has_template(declared.given())
        if self._is_read_as_score(declared, name):
            declared = declared.as_score()
        # An error in a check with no template is not the fault of the case that happened to come first.
        with placed(declared.place, case if has_templates else None):
            filled = declared.filled_in(case)
            filled_key = (key, filled.options_fingerprint())
            if filled_key not in self._prepared:
                prepare_with_transform(filled, self._workspace)
                parts = [declared.options_fingerprint(), filled.identity(), *transform_fingerprints(filled)]
                record = _record(name, filled, fingerprint(*parts))
                if key in self._judges:
                    from nofluke.engine.prepare.judge_fingerprints import judge_fingerprints

                    judge = cast("JudgeCheck", filled)
                    fingerprints = judge_fingerprints(self._judges[key], judge, self._workspace)
                    entries = _bound_criteria(judge, record, fingerprints)
                else:
                    traits = filled.check_traits
                    entries = [BoundCheck(filled, record, traits.expected_label, traits.expected_fields)]
                self._prepared[filled_key] = entries
        if not has_templates:
            self._prepared[key] = self._prepared[filled_key]
        return self._prepared[filled_key]

    def _is_read_as_score(self, check: Check, name: str) -> bool:
        """Whether a gate or a composite names this check. A word that is another check's name does not."""
        return any(
            word == name or (word not in self._names.values() and goes_by(check, word))
            for word in self._read_as_scores
        )

    def add_composite(self, bound: dict[str, BoundCheck], composite: "Composite") -> None:
        """Adds a composite score to a case's checks, which must hold all its parts already."""
        name = str(composite.name)
        parts = {part: bound[part].record for part in composite.parts}
        part_fingerprints = tuple(record.fingerprint for record in parts.values())
        key = (id(composite), part_fingerprints)
        if key not in self._prepared:
            with placed(composite.place):
                ranged = _with_range(composite, parts)
                ranged.prepare(self._workspace)
            self._prepared[key] = [BoundCheck(ranged, _record(name, ranged, fingerprint(part_fingerprints)))]
        (bound[name],) = self._prepared[key]


def _key_of(check: Check) -> _CheckKey:
    function_id = id(check.main_value) if callable(check.main_value) else 0
    return _CheckKey(fingerprint(check.entry()), function_id)


def _record(name: str, check: Check, declared_fingerprint: str) -> CheckRecord:
    return CheckRecord(
        name=name,
        kind=check.kind or "score",
        blocker=check.blocker,
        declared=declared_fingerprint,
        filled_in=check.options_fingerprint(),
        gives_verdict=check.gives_verdict,
        gives_score=check.gives_score,
        range=check.score_range,
        lower_is_better=check.lower_is_better,
    )


def _bound_criteria(
    filled: "JudgeCheck", whole: CheckRecord, fingerprints: "JudgeFingerprints"
) -> list[BoundCheck]:
    """An entry for each criterion of a judge, since each is a check of its own to gates and reports."""
    entries = []
    for key, judge in fingerprints.by_criterion.items():
        record = whole._replace(
            name=criterion_name(whole.name, key),
            declared=fingerprint(judge, whole.blocker, *transform_fingerprints(filled)),
            filled_in=fingerprints.filled_in,
            judge=judge,
            criterion=key,
            relative=filled.needs_rival,
        )
        entries.append(BoundCheck(filled, record))
    if not entries:
        raise SuiteError("it has no criteria, so it cannot fail")
    return entries


def _with_range(composite: "Composite", parts: Mapping[str, CheckRecord]) -> "Composite":
    """The composite with its lowest and highest score filled in, if those of all its parts are known."""
    for name, part in parts.items():
        if part.blocker:
            raise SuiteError(
                f'"{name}" is a blocker, and no average may cancel one. Take it out of this score'
            )
    lows, highs = {}, {}
    for name, part in parts.items():
        part_range = part.range if part.gives_score else (0.0, 1.0)
        if not part_range:
            return composite
        lows[name], highs[name] = part_range
    score_range = (composite.weighted_mean(lows), composite.weighted_mean(highs))
    return composite.model_copy(update={"range": score_range})
