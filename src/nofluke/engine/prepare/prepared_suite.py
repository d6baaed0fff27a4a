"""Loads all that a suite names and checks that the parts fit together, so that a mistake costs no call."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nofluke.capture.touches import watch_touches
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.run import CaseRecord
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.core.suite_sections import GitBaseline
from nofluke.core.target import Target
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.axe_setups import ask_for_axe
from nofluke.engine.prepare.baseline_setting import confirm_baseline, confirm_baseline_has_answers
from nofluke.engine.prepare.case_checks import bind_checks
from nofluke.engine.prepare.check_binder import CheckBinder
from nofluke.engine.prepare.default_names import named_gates
from nofluke.engine.prepare.error_places import placed
from nofluke.engine.prepare.gate_selection import confirm_selection, confirm_variations, with_score_resolved
from nofluke.engine.prepare.judge_licences import Judges, apply_licences
from nofluke.engine.prepare.judge_warnings import no_task_warnings, one_word_warnings, same_model_warnings
from nofluke.engine.prepare.label_selection import with_labels_resolved
from nofluke.engine.prepare.recorded_fields import confirm_recorded_fields
from nofluke.engine.prepare.suite_cases import load_cases
from nofluke.engine.prepare.system_prompts import offer_system_prompts
from nofluke.engine.prepare.target_fit import confirm_target_fits_cases
from nofluke.engine.prepare.trial_setups import add_trial_setups
from nofluke.engine.prepare.unaccepted import Unaccepted, accepted_cases, as_if_accepted
from nofluke.runner.open_files import concurrency_within_file_limit
from nofluke.runner.ready_case import ReadyCase
from nofluke.runner.workers.separate_targets import prepare_targets
from nofluke.targets.browser.goals.ability import TakesGoals
from nofluke.targets.named_code import functions_named_by
from nofluke.targets.pinned_world import variables_set
from nofluke.targets.target_files import TargetFiles
from nofluke.targets.trial_executor import TrialExecutor

if TYPE_CHECKING:
    from nofluke.engine.prepare.git_baseline.baseline import MergeBaseTarget


@dataclass(frozen=True)
class Prepared:
    """A suite that is ready to run. `cases` and `records` are two views of the same cases: those that run."""

    suite: Suite
    targets: dict[str, Target]  # by name, and loaded
    executors: dict[str, TrialExecutor]  # what makes the trials of each target
    cases: dict[str, ReadyCase]  # by id, each with its prepared checks, for the runner
    records: list[CaseRecord]  # as the run stores them, for gates and reports
    gates: list[Gate]  # each with a name
    judges: Judges
    held_back: list[str]  # the labels of the cases that only --holdout would run
    unaccepted: Unaccepted  # the model-written cases and checks that nobody has accepted
    every_case: list[Case]  # with the held-back and the unaccepted ones
    announce: Callable[[str], None]  # tells the user something at once
    binder: CheckBinder  # fills in the checks again for a varied case
    merge_base: "MergeBaseTarget | None" = None  # under `baseline: {git: REF}`; it is among `targets` too

    @functools.cached_property
    def known_ids(self) -> set[str]:
        """The ids of all the suite's cases, whether they run or not."""
        return {case.id for case in self.every_case}

    @property
    def files(self) -> dict[str, TargetFiles]:
        """The files that each target is seen to read, by target."""
        return {name: executor.files for name, executor in self.executors.items()}

    @property
    def baseline(self) -> str | None:
        """The name of the target that the others are compared with, or None.

        It is None too if `--target` chose the baseline alone. That is gated as a candidate, but cannot ship.
        """
        name = self.suite.baseline
        if isinstance(name, str) and len(self.suite.named_targets()) > 1:
            return name
        return None

    @property
    def baseline_target(self) -> Target | None:
        """The target that `baseline` names, or None if there is none or it was not loaded."""
        return self.targets.get(self.baseline) if self.baseline else None


def prepare(
    suite: Suite,
    workspace: Workspace,
    flags: RunFlags,
    *,
    calling: bool = True,
    with_git_baseline: bool = True,
    baseline_competes: bool = False,
    tried_ids: Collection[str] = (),
) -> Prepared:
    """The suite with its targets, cases, checks and gates loaded. Raises SuiteError for any mistake in it.

    A command that calls no target passes `calling=False`. Live targets are then left out, so that they need
    no key and no import. One that compares nothing passes `with_git_baseline=False`, to save a checkout.
    With `baseline_competes`, a recorded baseline's cases count as any other target's do.
    If `tried_ids` has that of an unaccepted case, everything that a model wrote is loaded, for a try.
    """
    confirm_baseline(suite)
    workspace.adopt(suite.timeout, suite.redact)
    workspace.attachments = suite.attachments
    merge_base = _check_out_merge_base(suite, workspace, flags) if calling and with_git_baseline else None

    # Copies, because loading a target leaves state on it, and one suite may be run several times.
    targets = {
        name: target.model_copy()
        for name, target in suite.named_targets().items()
        if calling or not target.live
    }
    executors = load_targets(targets, suite, workspace)
    if merge_base:  # from here on, it is a baseline target like any other
        executors = {merge_base.name: merge_base.load(), **executors}
        targets = {merge_base.name: executors[merge_base.name].target, **targets}
        suite = merge_base.added_to(suite)
    suite = _with_concurrency_within_file_limit(suite, targets, workspace)
    # A baseline that runs alone stands as the candidate.
    candidates = {name: target for name, target in targets.items() if name != suite.baseline} or targets
    if baseline_competes:
        candidates = targets

    offer_system_prompts({**suite.named_targets(), **targets}, workspace)
    every_case = load_cases(suite, candidates, targets, workspace)
    unaccepted = Unaccepted.of(suite, every_case)
    if any(case.id in tried_ids for case in unaccepted.cases):
        suite, cases = as_if_accepted(suite, every_case)
    else:
        cases = accepted_cases(suite, every_case)
    ready, records, declared_judges, binder = bind_checks(suite, cases, workspace)
    confirm_recorded_fields(targets.values(), ready.values(), suite.gates, workspace)
    confirm_baseline_has_answers(suite, declared_judges)
    judges = apply_licences(ready, records, declared_judges, workspace)
    judges.warnings += same_model_warnings(declared_judges, suite.named_targets())
    for warning in (*one_word_warnings(declared_judges, ready.values()), *no_task_warnings(declared_judges)):
        workspace.warn(warning)

    # Held-back cases are taken out only after this, so that a gate's `tags` and `checks` may name theirs.
    gates = [_confirmed_gate(gate, ready, records, unaccepted) for gate in suite.gates]
    confirm_variations(gates, [variation.key for variation in suite.variations])
    held_back = _held_back_cases(records, suite, flags)
    for case in held_back:
        del ready[case.id]

    if any(target.live for target in targets.values()):
        add_trial_setups(ready, suite, workspace)
    for name, target in targets.items():
        if target.live or name in candidates:  # a recorded baseline may have answered other cases
            confirm_target_fits_cases(name, target, list(ready.values()))
    if calling:
        ask_for_axe(ready, executors)
        _set_up_goals(ready, executors, merge_base, suite, workspace, replan=flags.replan)
    if merge_base:
        merge_base.end_loader()

    return Prepared(
        suite=suite,
        targets=targets,
        executors=executors,
        cases=ready,
        records=[case for case in records if case.id in ready],
        gates=named_gates(gates),
        judges=judges,
        held_back=[case.label for case in held_back],
        unaccepted=unaccepted,
        every_case=every_case,
        announce=workspace.announce,
        binder=binder,
        merge_base=merge_base,
    )


def _check_out_merge_base(suite: Suite, workspace: Workspace, flags: RunFlags) -> "MergeBaseTarget | None":
    if not isinstance(suite.baseline, GitBaseline):
        return None
    from nofluke.engine.prepare.git_baseline.baseline import MergeBaseTarget  # only such a suite pays for it

    return MergeBaseTarget(suite, flags.profile, workspace)


def load_targets(
    targets: Mapping[str, Target], suite: Suite, workspace: Workspace
) -> dict[str, TrialExecutor]:
    """Prepares each target, which imports the user's code, and gives its executor."""
    check_traits = [check.check_traits for check in suite.checks]
    if any(traits.watches_touches for traits in check_traits):
        watch_touches()  # before the targets are imported

    @contextlib.contextmanager
    def while_loading(target: Target) -> Iterator[None]:
        # A module may read a variable as it is imported, so the world's are set already.
        with placed(target.place), variables_set(suite.world.env if suite.world else {}):
            yield

    has_python_checks = any(traits.runs_users_code for traits in check_traits)
    return prepare_targets(
        targets, workspace, suite.timeout, while_loading, has_python_checks=has_python_checks
    )


def _with_concurrency_within_file_limit(
    suite: Suite, targets: Mapping[str, Target], workspace: Workspace
) -> Suite:
    only_requests = all(
        target.opens_few_files and not functions_named_by(target) for target in targets.values()
    )
    concurrency = concurrency_within_file_limit(suite.concurrency, workspace, only_requests=only_requests)
    return suite.model_copy(update={"concurrency": concurrency})


def _confirmed_gate(
    gate: Gate, ready: Mapping[str, ReadyCase], records: Sequence[CaseRecord], unaccepted: Unaccepted
) -> Gate:
    try:
        with placed(gate.place):
            gate = with_score_resolved(gate, ready)
            gate = with_labels_resolved(gate, records, ready)
            confirm_selection(gate, records)
    except SuiteError:
        unaccepted.refuse_if_needed_by(gate, records)
        raise
    return gate


def _held_back_cases(records: Sequence[CaseRecord], suite: Suite, flags: RunFlags) -> list[CaseRecord]:
    if flags.holdout:
        return []
    held_back = [case for case in records if case.holdout]
    if len(held_back) == len(records):
        raise SuiteError(
            "every case is held back, so there are no cases to run. Add --holdout", suite.place_of("cases")
        )
    return held_back


def _set_up_goals(
    ready: dict[str, ReadyCase],
    executors: Mapping[str, TrialExecutor],
    merge_base: "MergeBaseTarget | None",
    suite: Suite,
    workspace: Workspace,
    *,
    replan: bool,
) -> None:
    takes_goals = any(isinstance(executor.target, TakesGoals) for executor in executors.values())
    if not (takes_goals or replan or merge_base):
        return
    from nofluke.engine.prepare.page_setups import GoalSetup  # it imports the planner

    goals = GoalSetup(ready, suite, workspace)
    goals.add_targets(executors, replan=replan)
    if merge_base:
        goals.add_merge_base(merge_base)
