"""Gives each case its checks: named, filled in and prepared."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nofluke.checks.composite import Composite
from nofluke.checks.judges.base import Judged
from nofluke.checks.judges.settings import Judge, judge_of
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.places import place_of, suggest
from nofluke.core.run import CaseRecord, CheckRecord
from nofluke.core.suite import Suite
from nofluke.core.templates import has_template
from nofluke.core.values import Fields, fingerprint
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.default_names import check_names, goes_by
from nofluke.runner.runner import ReadyCase

Bound = tuple[Check, CheckRecord]
_MOST_REMEMBERED = 5000


@contextlib.contextmanager
def placed(place: str | None, case: Case | None = None) -> Iterator[None]:
    """Gives a SuiteError from inside its line, and names the case."""
    try:
        yield
    except SuiteError as error:
        about = f'for the case "{case.id}"{f" ({case.place})" if case.place else ""}, ' if case else ""
        raise SuiteError(about + error.problem, error.place or place) from None


def bind_checks(
    suite: Suite, cases: Sequence[Case], workspace: Workspace
) -> tuple[dict[str, ReadyCase], list[CaseRecord], list[tuple[str, Judged]]]:
    """The third part holds each judged check as it was declared, with its name."""
    everywhere = [*suite.checks, *(check for case in cases for check in case.checks)]
    if not everywhere:
        raise SuiteError(
            "there are no checks, so nothing could fail. Add some under `checks:`", suite.place_of("checks")
        )
    composites = [
        Composite.declared(name, entry, place_of(suite.scores, name) or suite.place_of("scores"))
        for name, entry in suite.scores.items()
    ]
    gated = {gate.score_name for gate in suite.gates if gate.score_name}
    if len(everywhere) == 1 and any(gate.needs_score for gate in suite.gates):
        gated.add(everywhere[0].name or everywhere[0].kind)
    held_back = [check for case in cases if case.holdout for check in case.checks]
    binder = _Binder(
        everywhere, held_back, gated, composites, judge_of(suite.judge, suite.place_of("judge")), workspace
    )
    ready, records = {}, []
    unused: dict[int, Check] = {id(check): check for check in (*everywhere, *composites)}
    for case in cases:
        bound: dict[str, Bound] = {}
        for check in (*suite.checks, *case.checks):
            if check.applies_to(case):
                unused.pop(id(check), None)
                binder.add(bound, check, case)
        for composite in composites:
            if not case.blocker and composite.applies_to(case) and bound.keys() >= set(composite.parts):
                unused.pop(id(composite), None)
                binder.add_composite(bound, composite)
        ready[case.id] = ReadyCase(case, {name: check for name, (check, _) in bound.items()}, case.visible())
        checks = tuple(record for _, record in bound.values())
        records.append(CaseRecord(case.id, case.values(), case.blocker, checks, case.holdout))
    for check in (*everywhere, *composites):
        _confirm_conditions(check, cases)
    for check in unused.values():
        problem = "no case but a blocker has all its parts" if check.parts else "`when` matches no case"
        raise SuiteError(f"{problem}, so this would never run. Check its spelling", check.place)
    for case, record in zip(cases, records, strict=True):
        if not record.checks or (case.blocker and not record.blocking_checks):
            what = "only a score with no limit" if record.checks else "no check"
            raise SuiteError(
                f'{what} applies to the case "{case.id}", so it could not fail. Add a check', case.place
            )
    return ready, records, binder.judged


class BoundEvent(NamedTuple):
    ready: ReadyCase
    record: CaseRecord
    unbound: dict[str, SuiteError]  # why each of the other checks cannot be applied, by name


class EventBinder:
    """Binds a suite's checks to requests as they come, with no list of cases to hold them against."""

    def __init__(self, suite: Suite, workspace: Workspace) -> None:
        if not any(check.gives_verdict for check in suite.checks):
            raise SuiteError(
                "no check passes or fails, so no request could fail. Add one under `checks:`", suite.place
            )
        self._checks = [check for check in suite.checks if check.gives_verdict]
        judge = judge_of(suite.judge, suite.place_of("judge"))
        self._binder = _Binder(self._checks, [], set(), [], judge, workspace)
        self.judged = self._binder.judged
        # Most streams need no case at all, and building one is the slowest step.
        self.reads_cases = any(
            check.reads_case or check.when or has_template(check.given()) for check in self._checks
        )

    def bind(self, case: Case) -> BoundEvent:
        """A check that needs a field which this request lacks is set aside, and the others still apply."""
        bound: dict[str, Bound] = {}
        unbound: dict[str, SuiteError] = {}
        self._binder.forget_past(_MOST_REMEMBERED)
        for check in (check for check in self._checks if check.applies_to(case)):
            with_this = dict(bound)
            try:
                self._binder.add(with_this, check, case)
            except SuiteError as error:
                unbound[self._binder.name_of(check)] = error
            else:
                bound = with_this
        ready = ReadyCase(case, {name: check for name, (check, _) in bound.items()}, Fields())
        records = tuple(record for _, record in bound.values())
        return BoundEvent(ready, CaseRecord(case.id, case.values(), case.blocker, records), unbound)


def _confirm_conditions(check: Check, cases: Sequence[Case]) -> None:
    for field, wanted in (check.when or {}).items():
        known = dict.fromkeys(label for case in cases for label in case.labels(field))
        for label in wanted:
            if label not in known:
                raise SuiteError(
                    f'`when` matches no case with {field} "{label}". {suggest(label, known)}', check.place
                )


def _sameness(check: Check) -> tuple[str, int]:
    """Checks written alike are one check. Two functions can share a name, so they go by identity."""
    return fingerprint(check.entry()), id(check.main_value) if callable(check.main_value) else 0


def _record(name: str, check: Check, declared: str) -> CheckRecord:
    kind, filled_in = check.kind or "score", check.options_fingerprint()
    return CheckRecord(
        name,
        kind,
        check.blocker,
        declared,
        filled_in,
        check.gives_verdict,
        check.gives_score,
        check.score_range,
        check.lower_is_better,
    )


def criterion_name(check: str, key: str) -> str:
    return f"{check}.{key}" if key else check


def judge_fingerprint(declared: Judged, key: str) -> str:
    return fingerprint(declared.options_fingerprint(), key)


def _criteria(found: Bound, declared: Judged) -> Iterator[Bound]:
    """Each criterion is a check of its own to gates and reports."""
    filled, whole = found
    assert isinstance(filled, Judged)
    for key in filled.criteria:
        judge = judge_fingerprint(declared, key)
        record = whole._replace(
            name=criterion_name(whole.name, key), declared=fingerprint(judge, whole.blocker)
        )
        yield filled, record._replace(judge=judge, criterion=key, relative=filled.needs_rival)


class _Binder:
    """Prepares each check once for all the cases on which it comes out the same."""

    def __init__(
        self,
        checks: Sequence[Check],
        held_back: Sequence[Check],
        gated: set[str],
        composites: Sequence[Composite],
        judge: Judge,
        workspace: Workspace,
    ) -> None:
        self._workspace = workspace
        self._keys = {id(check): _sameness(check) for check in checks}
        self._names = check_names(
            {self._keys[id(check)]: check for check in checks},
            workspace.secrets.hide,
            set(map(_sameness, held_back)),
        )
        self._read_as_scores = gated | {part for composite in composites for part in composite.parts}
        self._done: dict[object, Bound] = {}
        self._judged: dict[tuple[str, int], Judged] = {}
        for check in checks:
            if isinstance(check, Judged):
                with placed(check.place):
                    self._judged[self._keys[id(check)]] = check.under(judge)
        self.judged = [(self._names[key], check) for key, check in self._judged.items()]
        known = list(self._names.values())
        for composite in composites:
            if composite.name in known:
                raise SuiteError(f'a check is already called "{composite.name}". Rename one', composite.place)
            for part in composite.parts:
                if part not in known and part.rpartition(".")[0] not in dict(self.judged):
                    raise SuiteError(f'there is no check "{part}". {suggest(part, known)}', composite.place)
            known.append(str(composite.name))

    def name_of(self, check: Check) -> str:
        return self._names[self._keys[id(check)]]

    def forget_past(self, most: int) -> None:
        if len(self._done) > most:
            self._done.clear()

    def add(self, bound: dict[str, Bound], check: Check, case: Case) -> None:
        key = self._keys[id(check)]
        name = self._names[key]
        found = self._done.get(key) or self._bind(name, self._judged.get(key, check), key, case)
        for own, record in _criteria(found, self._judged[key]) if key in self._judged else [found]:
            if bound.setdefault(record.name, (own, record))[0] is not own:
                raise SuiteError(
                    f'two checks on the case "{case.id}" are called "{name}". Rename one', check.place
                )
        with placed(check.place, case):
            found[0].rehearse(case)

    def _bind(self, name: str, check: Check, key: object, case: Case) -> Bound:
        templated = has_template(check.given())
        if any(
            word == name or (word not in self._names.values() and goes_by(check, word))
            for word in self._read_as_scores
        ):
            check = check.as_score()
        with placed(check.place, case if templated else None):
            filled = check.filled_in(case)
            if (same := (key, filled.options_fingerprint())) not in self._done:
                filled.prepare(self._workspace)
                self._done[same] = (
                    filled,
                    _record(name, filled, fingerprint(check.options_fingerprint(), filled.identity())),
                )
        if not templated:
            self._done[key] = self._done[same]
        return self._done[same]

    def add_composite(self, bound: dict[str, Bound], composite: Composite) -> None:
        parts = {name: bound[name][1] for name in composite.parts}
        key = (id(composite), *(part.fingerprint for part in parts.values()))
        if key not in self._done:
            with placed(composite.place):
                ranged = _with_range(composite, parts)
                ranged.prepare(self._workspace)
            self._done[key] = ranged, _record(str(composite.name), ranged, fingerprint(key[1:]))
        bound[str(composite.name)] = self._done[key]


def _with_range(composite: Composite, parts: Mapping[str, CheckRecord]) -> Composite:
    if blocker := next((name for name, part in parts.items() if part.blocker), None):
        raise SuiteError(
            f'"{blocker}" is a blocker, and no average may cancel one. Take it out of this score'
        )
    ranges = {name: part.range if part.gives_score else (0.0, 1.0) for name, part in parts.items()}
    known = {name: ends for name, ends in ranges.items() if ends}
    if len(known) < len(ranges):
        return composite
    low, high = (composite.blend({name: ends[side] for name, ends in known.items()}) for side in (0, 1))
    return composite.model_copy(update={"range": (low, high)})
