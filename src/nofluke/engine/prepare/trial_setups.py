"""Gives each case its setup: the turns of its conversation, its simulated user, its faults and its world."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.workspace import Workspace
from nofluke.core.world import World
from nofluke.engine.prepare.error_places import placed
from nofluke.runner.ready_case import ReadyCase
from nofluke.targets.trial_setup import SINGLE_CALL, trial_setup_of

if TYPE_CHECKING:
    from nofluke.targets.simulated_user import SimulatedUser, SimulatedUserModel


def add_trial_setups(cases: dict[str, ReadyCase], suite: Suite, workspace: Workspace) -> None:
    """Replaces each case that is more than one plain call with a copy that holds its setup."""
    load_user = functools.partial(_load_simulated_user, suite=suite, workspace=workspace)
    for case_id, ready in cases.items():
        with placed(ready.case.place, ready.case):
            trial_setup = trial_setup_of(ready.case, suite.world, load_user)
            if trial_setup.world:
                _prepare_world(trial_setup.world, workspace)
            if trial_setup.is_conversation:
                _confirm_turns_exist(ready, trial_setup.most_turns)
        if trial_setup is not SINGLE_CALL:
            cases[case_id] = dataclasses.replace(ready, trial_setup=trial_setup)


def _load_simulated_user(
    user: "SimulatedUser", *, suite: Suite, workspace: Workspace
) -> "SimulatedUserModel":
    """The simulated user with its model. Settings of the model that it lacks come from the suite's judge."""
    options = with_model_of_judge(user.given(), suite)
    if options is None:
        raise SuiteError("the simulated user needs a `model:`, or a `judge:` in the suite to borrow")
    from nofluke.targets.simulated_user import SimulatedUser, SimulatedUserModel

    return SimulatedUserModel(SimulatedUser.build(options), workspace)


def with_model_of_judge(options: Mapping[str, Any], suite: Suite) -> dict[str, Any] | None:
    """A helper model's options, with what they lack from the suite's judge. None if neither has a model."""
    from nofluke.checks.judges.settings import Judge, judge_of, overlaid

    model_options = {key: value for key, value in options.items() if key in Judge.model_fields}
    other_options = {key: value for key, value in options.items() if key not in Judge.model_fields}
    suite_judge = judge_of(suite.judge, suite.place_of("judge"))
    settings = Judge.build(overlaid(suite_judge.given(), model_options))
    if not settings.model and not settings.panel:
        return None
    first_model = settings.members()[0]  # one model serves, even if the judge is a panel
    return {**other_options, **first_model.given()}


def _prepare_world(world: World, workspace: Workspace) -> None:
    workspace.secrets.add_named(world.env)  # a key among its variables must stay out of the store
    for name in world.files or ():
        workspace.file(name)  # raises SuiteError if there is no such file


def _confirm_turns_exist(ready: ReadyCase, most_turns: int) -> None:
    for check in ready.checks.values():
        if isinstance(check.turn, int) and check.turn > most_turns:
            raise SuiteError(f"there is no turn {check.turn}, only {most_turns}", check.place)
