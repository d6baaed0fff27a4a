"""Gives each case its turns, its simulated user, its faults and its world."""

import dataclasses

from nofluke.checks.judges.settings import Judge, judge_of, overlaid
from nofluke.core.errors import SuiteError
from nofluke.core.suite import Suite
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.case_checks import placed
from nofluke.runner.runner import ReadyCase
from nofluke.targets.script import PLAIN, Player, SimulatedUser, script_of


def add_scripts(ready: dict[str, ReadyCase], suite: Suite, workspace: Workspace) -> None:
    def play(user: SimulatedUser) -> Player:
        own = {key: value for key, value in user.given().items() if key in Judge.model_fields}
        judge = Judge.build(overlaid(judge_of(suite.judge, suite.place_of("judge")).given(), own))
        if not judge.model and not judge.panel:
            raise SuiteError("the simulated user needs a `model:`, or a `judge:` in the suite to borrow")
        part = {key: value for key, value in user.given().items() if key not in Judge.model_fields}
        return Player(SimulatedUser.build({**part, **judge.members()[0].given()}), workspace)

    for id_, found in ready.items():
        with placed(found.case.place, found.case):
            script = script_of(found.case, suite.world, play)
            if script.world:
                workspace.secrets.add_named(script.world.env)
                for name in script.world.files or ():
                    workspace.file(name)
            for check in found.checks.values():
                if script.is_conversation and isinstance(check.turn, int) and check.turn > script.most_turns:
                    raise SuiteError(f"there is no turn {check.turn}, only {script.most_turns}", check.place)
        if script is not PLAIN:
            ready[id_] = dataclasses.replace(found, script=script)
