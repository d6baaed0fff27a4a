"""Loads and cross-checks all that a suite names, so that a mistake costs no call."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from nofluke.core.case import Case, labels_of
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.places import suggest
from nofluke.core.run import CaseRecord, CheckRecord, TargetRecord
from nofluke.core.suite import Suite
from nofluke.core.target import Target
from nofluke.core.templates import has_template
from nofluke.core.trial import Slot
from nofluke.core.values import fingerprint, same_json
from nofluke.core.workspace import Workspace
from nofluke.readers.cases import read_cases
from nofluke.readers.code import files_fingerprint
from nofluke.runner.calling import context_for
from nofluke.runner.runner import ReadyCase
from nofluke.workflows.naming import check_names, named_gates


@dataclass(frozen=True, slots=True)
class Prepared:
    suite: Suite
    targets: dict[str, Target]
    cases: dict[str, ReadyCase]
    records: list[CaseRecord]
    gates: list[Gate]  # each with its name


@contextlib.contextmanager
def _placed(place: str | None, case: Case | None = None) -> Iterator[None]:
    try:
        yield
    except SuiteError as error:
        about = f'for the case "{case.id}"{f" ({case.place})" if case.place else ""}, ' if case else ""
        raise SuiteError(about + error.problem, error.place or place) from None


def prepare(suite: Suite, workspace: Workspace, *, calling: bool = True) -> Prepared:
    """Without `calling`, live targets are left alone, so they need no key and no import."""
    targets = {
        name: target.model_copy()
        for name, target in suite.named_targets().items()
        if calling or not target.live
    }
    for target in targets.values():
        with _placed(target.place):
            target.prepare(workspace)
    cases = _cases(suite, targets, workspace)
    ready, records = _with_checks(suite, cases, workspace)
    gates = named_gates(suite.gates)
    for gate in gates:
        with _placed(gate.place):
            _confirm_selection(gate, records)
    for name, target in targets.items():
        if not target.live and target.answers().keys().isdisjoint(ready):
            example = f'"{next(iter(target.answers()))}", and the cases have ids like "{cases[0].id}"'
            raise SuiteError(f"no recorded row belongs to any case: its ids are like {example}", target.place)
        for case in cases:
            with _placed(target.place, case):
                if target.live and "input" not in case.model_fields_set and target.reads() == set():
                    raise SuiteError(
                        "there is no input. Name its field: `cases: {file: …, fields: {input: …}}`"
                    )
                target.rehearse(context_for(case, Slot(name, case.id, 0), 0))
    return Prepared(suite, targets, ready, records, gates)


def _cases(suite: Suite, targets: Mapping[str, Target], workspace: Workspace) -> list[Case]:
    place = suite.place_of("cases")
    if suite.cases is not None:
        cases = read_cases(suite.cases, workspace, place)
    else:
        brought: dict[str, Case] = {}
        for case in (case for target in targets.values() for case in target.cases()):
            brought[case.id] = _merged(brought[case.id], case) if case.id in brought else case
        cases = list(brought.values())
    if not cases:
        raise SuiteError("there are no cases. List some under `cases:`, or name a file of them", place)
    return cases


def _merged(first: Case, second: Case) -> Case:
    """One case from two recorded files. Other fields on which they differ belong to the trials."""
    ours, theirs = ({**case.fields, **case.given()} for case in (first, second))
    differing = [
        key for key in ours if key in theirs and key != "checks" and not same_json(ours[key], theirs[key])
    ]
    if clash := next((key for key in differing if key in ("input", "expected")), None):
        raise SuiteError(
            f'the case "{first.id}" has another {clash} at {first.place}. List the right one under `cases:`',
            second.place,
        )
    merged = {
        key: value
        for key, value in {**theirs, **ours}.items()
        if key not in differing or key in Case.model_fields
    }
    return Case.build({**merged, "blocker": first.blocker or second.blocker}, first.place)


def _with_checks(
    suite: Suite, cases: Sequence[Case], workspace: Workspace
) -> tuple[dict[str, ReadyCase], list[CaseRecord]]:
    everywhere = [*suite.checks, *(check for case in cases for check in case.checks)]
    if not everywhere:
        raise SuiteError(
            "there are no checks, so nothing could fail. Add some under `checks:`", suite.place_of("checks")
        )
    keys = {id(check): _sameness(check) for check in everywhere}
    names = check_names({keys[id(check)]: check for check in everywhere}, workspace.secrets.hide)
    binder = _Binder(workspace)
    ready, records, unused = {}, [], {id(check): check for check in everywhere}
    for case in cases:
        declared: dict[str, Check] = {}
        for check in (check for check in (*suite.checks, *case.checks) if check.applies_to(case)):
            unused.pop(id(check), None)
            name = names[keys[id(check)]]
            if keys[id(declared.setdefault(name, check))] != keys[id(check)]:
                raise SuiteError(
                    f'two checks on the case "{case.id}" are called "{name}". Rename one', check.place
                )
        bound = {name: binder.bind(name, check, keys[id(check)], case) for name, check in declared.items()}
        ready[case.id] = ReadyCase(case, {name: check for name, (check, _) in bound.items()})
        records.append(
            CaseRecord(case.id, case.values(), case.blocker, tuple(record for _, record in bound.values()))
        )
    for check in everywhere:
        _confirm_conditions(check, cases)
    for check in unused.values():
        raise SuiteError(
            "`when` matches no case, so this check would never run. Check its spelling", check.place
        )
    if bare := next((found.case for found in ready.values() if not found.checks), None):
        raise SuiteError(
            f'no check applies to the case "{bare.id}", so it could not fail. Give it one', bare.place
        )
    return ready, records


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


class _Binder:
    """Fills in and prepares each check, once for all the cases on which it comes out the same."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._fixed: dict[object, tuple[Check, CheckRecord]] = {}

    def bind(self, name: str, check: Check, key: object, case: Case) -> tuple[Check, CheckRecord]:
        if key in self._fixed:
            return self._fixed[key]
        templated = has_template(check.given())
        with _placed(check.place, case if templated else None):
            bound = check.filled_in(case)
            if (same := (key, bound.options_fingerprint())) not in self._fixed:
                bound.prepare(self._workspace)
                declared = fingerprint(check.options_fingerprint(), bound.identity())
                self._fixed[same] = bound, CheckRecord(name, check.kind, check.blocker, declared, same[1])
        if not templated:
            self._fixed[key] = self._fixed[same]
        return self._fixed[same]


def _confirm_selection(gate: Gate, cases: Sequence[CaseRecord]) -> None:
    tags = {tag: None for case in cases for tag in case.values["tags"]}
    for tag in gate.tags:
        if tag not in tags:
            raise SuiteError(f'no case has the tag "{tag}". {suggest(tag, tags)}')
    cases = [case for case in cases if not gate.tags or not set(gate.tags).isdisjoint(case.values["tags"])]
    for wanted in gate.checks:
        found = [
            (case, check) for case in cases for check in case.checks if wanted in (check.name, check.kind)
        ]
        if not found:
            names = [check.name for case in cases for check in case.checks]
            raise SuiteError(f'the cases of this gate have no check "{wanted}". {suggest(wanted, names)}')
        if all(case.blocker or check.blocker for case, check in found):
            raise SuiteError(f'"{wanted}" is a blocker, and blockers stay out of rate gates. Remove it here')
    if gate.by and not any(labels_of(case.values, gate.by) for case in cases):
        raise SuiteError(f'by: no case has a "{gate.by}". {suggest(gate.by, cases[0].values)}')


def target_record(name: str, target: Target, prepared: Prepared, workspace: Workspace) -> TargetRecord:
    with _placed(target.place):
        sources = files_fingerprint(map(workspace.file, target.sources))
    answers = target.answers()
    planned = {
        case: prepared.suite.repeats
        if target.live
        else max(1, sum(attempt == 1 for _, attempt in answers.get(case, ())))
        for case in prepared.cases
    }
    # A new key is not new code.
    identity = fingerprint(target.kind, workspace.secrets.hide_in(target.identity()), target.version, sources)
    reads = target.reads()
    return TargetRecord(
        name,
        target.kind,
        identity,
        target.pinned or target.version is not None,
        target.live,
        None if reads is None else sorted(reads),
        planned,
    )
