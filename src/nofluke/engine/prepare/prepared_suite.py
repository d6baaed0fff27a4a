"""Loads and cross-checks all that a suite names, so that a mistake costs no call."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from nofluke.capture.touches import watch_touches
from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.places import suggest
from nofluke.core.run import CaseRecord
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.core.target import Target, traits_of, validate_case
from nofluke.core.trial import Slot
from nofluke.core.values import fingerprint, same_json
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.case_checks import bind_checks, placed
from nofluke.engine.prepare.case_scripts import add_scripts
from nofluke.engine.prepare.default_names import named_gates
from nofluke.engine.prepare.gate_selection import confirm_selection, with_score
from nofluke.engine.prepare.judge_licences import Judges, apply_licences, same_model_warnings
from nofluke.engine.prepare.recorded_fields import confirm_recorded_fields
from nofluke.readers.cases import read_cases
from nofluke.runner.open_files import concurrency_within_file_limit
from nofluke.runner.runner import ReadyCase
from nofluke.runner.target_calls import context_for
from nofluke.runner.workers.separate_targets import prepare_targets
from nofluke.targets.named_code import functions_named_by
from nofluke.targets.pinned_world import variables_set
from nofluke.targets.target_files import TargetFiles
from nofluke.targets.trial_executor import TrialExecutor


@dataclass(frozen=True)
class Prepared:
    suite: Suite
    targets: dict[str, Target]
    cases: dict[str, ReadyCase]
    records: list[CaseRecord]
    gates: list[Gate]  # each with its name
    held_back: list[str]  # cases that were left out
    every_case: list[Case]  # those too
    judges: Judges
    unaccepted: list[str]  # model-written cases that were left out
    executors: dict[str, TrialExecutor]

    @functools.cached_property
    def known_ids(self) -> set[str]:
        return {case.id for case in self.every_case}

    @property
    def files(self) -> dict[str, TargetFiles]:
        return {name: executor.files for name, executor in self.executors.items()}

    @property
    def baseline(self) -> str | None:
        """The target that the others are compared with. Chosen alone, it is judged, but cannot ship."""
        name = self.suite.baseline
        return name if isinstance(name, str) and len(self.suite.named_targets()) > 1 else None


def prepare(suite: Suite, workspace: Workspace, flags: RunFlags, *, calling: bool = True) -> Prepared:
    """Without `calling`, live targets are left alone, so they need no key and no import."""
    _confirm_baseline(suite)
    targets = {
        name: target.model_copy()
        for name, target in suite.named_targets().items()
        if calling or not target.live
    }
    workspace.adopt(suite.timeout, suite.redact)
    if any(check.check_traits.watches_touches for check in suite.checks):
        watch_touches()  # before the targets are imported

    @contextlib.contextmanager
    def loading(target: Target) -> Iterator[None]:
        with placed(target.place), variables_set(suite.world.env if suite.world else {}):
            yield

    has_python_checks = any(check.check_traits.runs_users_code for check in suite.checks)
    executors = prepare_targets(
        targets, workspace, suite.timeout, loading, has_python_checks=has_python_checks
    )
    suite = _within_file_limit(suite, targets, workspace)
    candidates = {name: target for name, target in targets.items() if name != suite.baseline} or targets
    cases = [
        _held_back_by_share(case, suite.holdout) for case in _cases(suite, candidates, targets, workspace)
    ]
    unaccepted = [case for case in cases if case.awaits_acceptance]
    if len(unaccepted) == len(cases):
        raise SuiteError(
            "every case is model-written. Accept some, by a name under `accepted_by`", suite.place_of("cases")
        )
    ready, records, judged = bind_checks(
        suite, [case for case in cases if not case.awaits_acceptance], workspace
    )
    confirm_recorded_fields(targets.values(), ready.values(), suite.gates, workspace)
    _confirm_rivals(suite, judged)
    judges = apply_licences(ready, records, judged, workspace)
    judges.warnings += same_model_warnings(judged, suite.named_targets())
    gates = []
    for gate in suite.gates:
        with placed(gate.place):
            gates.append(with_score(gate, ready))
            confirm_selection(gates[-1], records)
    held_back = [case for case in records if case.holdout and not flags.holdout]
    if len(held_back) == len(records):
        raise SuiteError(
            "every case is held back, so there are no cases to run. Add --holdout", suite.place_of("cases")
        )
    for case in held_back:
        del ready[case.id]
    if any(target.live for target in targets.values()):
        add_scripts(ready, suite, workspace)
    for name, target in targets.items():
        if target.live or name in candidates:
            _validate_cases(name, target, list(ready.values()))
    kept = [case for case in records if case.id in ready]
    return Prepared(
        suite,
        targets,
        ready,
        kept,
        named_gates(gates),
        [case.label for case in held_back],
        cases,
        judges,
        [case.id for case in unaccepted],
        executors,
    )


def _within_file_limit(suite: Suite, targets: Mapping[str, Target], workspace: Workspace) -> Suite:
    only_requests = all(
        target.opens_few_files and not functions_named_by(target) for target in targets.values()
    )
    concurrency = concurrency_within_file_limit(suite.concurrency, workspace, only_requests=only_requests)
    return suite.model_copy(update={"concurrency": concurrency})


def _confirm_baseline(suite: Suite) -> None:
    name, targets, place = suite.baseline, suite.named_targets(), suite.place_of("baseline")
    if isinstance(name, str) and name not in targets:
        hint = f"For a file, write {{file: {name}}}." if "." in name else suggest(name, targets)
        raise SuiteError(f'baseline: there is no target "{name}". {hint}', place)
    if isinstance(name, str) and len(suite.declared_names) == 1:
        raise SuiteError("baseline: there is no other target to compare with it", place)
    for gate in suite.gates:
        if gate.needs_baseline and name is None:
            raise SuiteError(
                f"{gate.kind} needs `baseline:`, a target's name or {{file: baseline.json}}", gate.place
            )


def _confirm_rivals(suite: Suite, judged: Sequence[tuple[str, Judged]]) -> None:
    for _, check in judged:
        if check.needs_rival and not isinstance(suite.baseline, str):
            raise SuiteError(
                "this compares with the baseline's answers, so `baseline:` must name a target. For saved "
                "answers, "
                "use a `recorded` one",
                check.place,
            )


def _held_back_by_share(case: Case, share: float | None) -> Case:
    """By a hash of the id, so that adding cases moves none. A blocker must run every time."""
    if share is None or case.blocker or "holdout" in case.model_fields_set:
        return case
    return case.model_copy(update={"holdout": int(fingerprint("holdout", case.id), 16) / 16**16 < share})


def _validate_cases(name: str, target: Target, ready: Sequence[ReadyCase]) -> None:
    cases = [found.case for found in ready]
    traits = traits_of(target)
    answers = traits.recorded.answers()
    if not target.live and answers.keys().isdisjoint(case.id for case in cases):
        example = f'"{next(iter(answers))}", and the cases have ids like "{cases[0].id}"'
        raise SuiteError(f"no recorded row belongs to any case: its ids are like {example}", target.place)
    for case, script in ((found.case, found.script) for found in ready):
        with placed(target.place, case):
            visible = case.visible()
            if script.is_conversation and target.live:
                visible["input"] = script.turns[0] if script.turns else "?"
            elif target.live and "input" not in case.model_fields_set and traits.reads == set():
                raise SuiteError("there is no input. Name its field: `cases: {file: …, fields: {input: …}}`")
            if not (target.fixture and "world" in (traits.reads or ())):  # only a trial has one
                context = context_for(visible, Slot(name, case.id, 0), 0)
                validate_case(
                    target, dataclasses.replace(context, pinned=script.world) if script.world else context
                )


def _cases(
    suite: Suite, candidates: Mapping[str, Target], targets: Mapping[str, Target], workspace: Workspace
) -> list[Case]:
    place = suite.place_of("cases")
    if suite.cases is not None:
        cases = read_cases(suite.cases, workspace, place)
    else:
        brought: dict[str, Case] = {}
        for case in (case for target in candidates.values() for case in traits_of(target).recorded.cases()):
            brought[case.id] = _merged(brought[case.id], case) if case.id in brought else case
        # Recorded answers can be the baseline of a live target, which then takes their cases.
        cases = list(brought.values())
        if not cases:
            cases = [case for target in targets.values() for case in traits_of(target).recorded.cases()]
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
