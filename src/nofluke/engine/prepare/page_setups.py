"""Readies the cases of a suite that tests a page, by giving them the steps of their goals.

Saved steps are no part of a target's fingerprint. They are how the test works the page and not what is
tested, so a run that plans, the next that replays and one that plans again all test the same version.
"""

import dataclasses
import os
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from nofluke.core.credentials import looks_secret
from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.target import Context
from nofluke.core.trial import Slot
from nofluke.core.units import counted
from nofluke.core.workspace import Workspace, shown
from nofluke.engine.prepare.error_places import placed
from nofluke.engine.prepare.trial_setups import with_model_of_judge
from nofluke.runner.ready_case import ReadyCase
from nofluke.runner.target_calls import context_for
from nofluke.targets.browser.goals.ability import TakesGoals
from nofluke.targets.browser.goals.planner import Planner, PlannerModel
from nofluke.targets.browser.goals.plans import Planning
from nofluke.targets.browser.goals.steps_file import StepsFile, steps_file_name
from nofluke.targets.browser.steps import Action, Goal
from nofluke.targets.trial_executor import TrialExecutor
from nofluke.targets.turn_context import turn_context

if TYPE_CHECKING:
    from nofluke.engine.prepare.git_baseline.baseline import MergeBaseTarget

_SHORTEST_TO_WARN_OF = 4  # characters of a secret; a shorter value, such as 1, is in many goals by chance


class _CaseGoal(NamedTuple):
    case_id: str
    goal: Goal


class GoalSetup:
    """Gives cases the saved steps of their goals, and a planner to each target that lacks some."""

    def __init__(self, cases: dict[str, ReadyCase], suite: Suite, workspace: Workspace) -> None:
        """The items of `cases` are replaced with copies that hold their steps."""
        self._cases = cases
        self._suite = suite
        self._workspace = workspace
        self._file_name = steps_file_name(workspace.suite_file, suite.name)

    def add_targets(
        self, executors: Mapping[str, TrialExecutor], *, replan: bool, saves: bool = True
    ) -> None:
        """Raises SuiteError if the saved steps cannot be read, or a goal has neither those nor a planner."""
        workspace = self._workspace
        path = workspace.root / self._file_name
        file = workspace.shared(("saved steps", path), lambda: StepsFile(path, workspace.secrets))
        has_goals = False
        for name, executor in executors.items():
            browser = executor.target
            if not isinstance(browser, TakesGoals):
                continue
            goals = list(self._goals_of(name, browser))
            has_goals = has_goals or bool(goals)
            # Under --replan too, the file is read now, so that a broken one costs no call.
            saved = {goal: file.steps_of(name, goal) for _, goal in goals}
            to_plan = goals if replan else self._add_saved(name, goals, saved)
            if not to_plan:
                continue
            with placed(browser.place):
                planning = browser.planning or self._planning(name, browser, file, to_plan[0], replan=replan)
            browser.plan_with(planning)
            planning.held_back.update(goal for case_id, goal in to_plan if self._cases[case_id].case.holdout)
            if not saves:
                planning.not_to_save.update(goal for _, goal in to_plan)
            executor.cannot_move_because = (
                "goals are planned on this machine, where their steps are saved. Plan them without --cluster "
                "first, as `nofluke try` does"
            )
            self._warn_of_short_secrets(name, [goal for _, goal in to_plan])
            self._warn_of_cost(name, planning, len({goal for _, goal in to_plan}))
        if replan and not has_goals:
            raise SuiteError("--replan finds new steps for a browser's `goal:` steps, and this run has none")

    def add_merge_base(self, merge_base: "MergeBaseTarget") -> None:
        """A git baseline replays the steps of its own commit, whose flow may differ. It never plans."""
        name_then, browser = merge_base.declared_target()
        if not isinstance(browser, TakesGoals):
            return
        file = StepsFile(merge_base.folder / self._file_name, self._workspace.secrets)
        with merge_base.explaining():
            goals = list(self._goals_of(merge_base.name, browser))
            saved = {goal: file.steps_of(name_then, goal) for _, goal in goals}
        without_steps = self._add_saved(merge_base.name, goals, saved)
        if not without_steps:
            return
        case_count = len({case_id for case_id, _ in without_steps})
        problem = f"its commit has no saved steps in {self._file_name} for {counted(case_count, 'case')}"
        if case_count == len(self._cases):
            raise SuiteError(
                f"baseline: {problem}, which is all of them. Plan them on that branch, and commit the file",
                self._suite.place_of("baseline"),
            )
        self._workspace.warn(f"{merge_base.name}: {problem}, so it gives no evidence there.")

    def _add_saved(
        self, name: str, goals: list[_CaseGoal], saved: Mapping[Goal, list[Action] | None]
    ) -> list[_CaseGoal]:
        """Puts the saved steps into the cases' setups, and returns the goals that have none."""
        for case_id, goal in goals:
            if steps := saved[goal]:
                ready = self._cases[case_id]
                saved_steps = {**ready.trial_setup.saved_steps, (name, goal): steps}
                trial_setup = dataclasses.replace(ready.trial_setup, saved_steps=saved_steps)
                self._cases[case_id] = dataclasses.replace(ready, trial_setup=trial_setup)
        return [case_goal for case_goal in goals if not saved[case_goal.goal]]

    def _goals_of(self, name: str, browser: TakesGoals) -> Iterator[_CaseGoal]:
        for case_id, ready in self._cases.items():
            with placed(browser.place, ready.case):
                goals = _goals_in_turns(name, browser, ready, simulated_message="?")
                if ready.trial_setup.simulated_user and goals != _goals_in_turns(name, browser, ready, "??"):
                    raise SuiteError(
                        "a goal would hold the simulated user's message, which is new in each trial, so its "
                        "steps cannot be saved. Type that message with a `fill` step"
                    )
            yield from (_CaseGoal(case_id, goal) for goal in goals)

    def _planning(
        self, name: str, browser: TakesGoals, file: StepsFile, first: _CaseGoal, *, replan: bool
    ) -> Planning:
        options = with_model_of_judge(browser.planner.given() if browser.planner else {}, self._suite)
        if options is None:
            lack = f'the {first.goal.described} of the case "{first.case_id}" has no saved steps in '
            need = "--replan needs a model" if replan else lack + shown(file.path)
            raise SuiteError(f"{need}. Give the target a `planner:`, or the suite a `judge:` to borrow")
        return Planning(name, PlannerModel(Planner.build(options), self._workspace), file, self._workspace)

    def _warn_of_short_secrets(self, name: str, goals: list[Goal]) -> None:
        shown_text = "\n".join(self._workspace.secrets.hide(goal.text) for goal in goals)
        for variable, value in os.environ.items():
            if not looks_secret(variable) or len(value) < _SHORTEST_TO_WARN_OF:
                continue
            if re.search(rf"(?<![\w:]){re.escape(value)}(?!\w)", shown_text, re.ASCII):
                self._workspace.warn(
                    f"{name}: a goal holds the value of {variable}, which is too short to be hidden, so the "
                    f"planner and {self._file_name} get it as it is. Type it with a `fill` step."
                )

    def _warn_of_cost(self, name: str, planning: Planning, goal_count: int) -> None:
        model = planning.planner.model
        if self._suite.budget.cost is not None and not model.is_priced:
            self._workspace.warn(
                f"No price is known for the planner {model.name}, so the budget misses it. "
                "Set `price:` on it."
            )
        if not self._workspace.will_call:
            self._workspace.warn(
                f"{name}: {model.name} will first find the steps of {counted(goal_count, 'goal')}. Its cost "
                "and time come on top."
            )


def _goals_in_turns(name: str, browser: TakesGoals, ready: ReadyCase, simulated_message: str) -> list[Goal]:
    return [goal for context in _turns(name, ready, simulated_message) for goal in browser.goals_in(context)]


def _turns(name: str, ready: ReadyCase, simulated_message: str) -> Iterator[Context]:
    """The context of each turn that a trial of the case can have, without the replies."""
    setup = ready.trial_setup
    context = context_for(ready.visible, Slot(name, ready.case.id, repeat=0), run_seed=0)
    if not setup.is_conversation:
        yield context
        return
    simulated = [simulated_message] * (setup.most_turns - len(setup.turns))
    for number, message in enumerate([*setup.turns, *simulated], 1):
        yield turn_context(context, number, message, [])
