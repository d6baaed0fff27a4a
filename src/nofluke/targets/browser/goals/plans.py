"""Takes a trial through a goal: by its saved steps, or else by planning it once for the whole run.

Saved steps come with the trial's setup, so any process can replay them. Planning happens only in the run's
own process, where one trial plans a goal while the others wait, and then replay what it found.
"""

import asyncio
import difflib
from collections import defaultdict
from collections.abc import Sequence

from nofluke.core.errors import RunStopped, SuiteError, describe
from nofluke.core.workspace import Workspace, shown
from nofluke.targets.browser.goals.planner import NotPlanned, PageInUse, PlannerModel
from nofluke.targets.browser.goals.steps_file import StepsFile
from nofluke.targets.browser.steps import Action, Goal


class Planning:
    """The goals that one target has to plan in this run."""

    def __init__(self, target: str, planner: PlannerModel, file: StepsFile, workspace: Workspace) -> None:
        self.planner = planner
        self.held_back: set[Goal] = set()  # of held-back cases, whose text no message may show
        self.not_to_save: set[Goal] = set()  # of inputs that are not among the suite's cases
        self.failures: dict[Goal, str] = {}  # why each was given up, which is done once and not in each trial
        self.planned_in: dict[Goal, str] = {}  # the id of the case on whose page each was planned
        self._target = target
        self._file = file
        self._workspace = workspace
        self._locks: dict[Goal, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._found: dict[Goal, list[Action]] = {}

    async def reach(self, goal: Goal, page: PageInUse) -> None:
        """Plans the goal on this page, unless another trial has. Raises NotPlanned, or a step's error."""
        lock = self._locks[goal]
        with page.side_work.untimed():
            await lock.acquire()
        try:
            if goal in self.failures:
                raise NotPlanned(self.failures[goal])
            if goal not in self._found:
                await self._plan(goal, page)
                return
        finally:
            lock.release()
        await _replay(self._found[goal], page)

    def has_old_steps(self, goal: Goal) -> bool:
        """Whether the file had steps for the goal when the run began. A failed plan leaves them there."""
        return self._file.steps_of(self._target, goal) is not None

    async def _plan(self, goal: Goal, page: PageInUse) -> None:
        try:
            steps = await self.planner.plan(goal, page)
        except RunStopped:
            self.failures[goal] = "the run stopped while it was planned"
            raise
        except asyncio.CancelledError:  # as when the trial's time runs out
            self.failures[goal] = "the page had not settled in time while it was planned"
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, NotPlanned) else describe(error).partition("\n")[0]
            self.failures[goal] = reason
            if self.has_old_steps(goal):
                self._announce(goal, "could not be planned again, and keeps its old steps", reason)
            raise NotPlanned(reason) from None
        self._found[goal] = steps
        self.planned_in[goal] = page.side_work.slot.case
        with page.side_work.untimed():
            await self._save(goal, steps)

    async def _save(self, goal: Goal, steps: Sequence[Action]) -> None:
        old_steps = self._file.steps_of(self._target, goal)
        if old_steps == steps:
            self._announce(goal, "was planned again, and has the same steps")
            return
        where = f"saved in {shown(self._file.path)}"
        if goal in self.not_to_save:
            where = "not saved, since no case has it"
        else:
            try:
                async with self._workspace.shared(self._file, asyncio.Lock):  # targets share the file
                    # In a thread, since a long file takes long to write, and other trials are being timed.
                    await asyncio.to_thread(self._file.save, self._target, goal, steps)
            except (OSError, SuiteError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                where = f"not saved in {shown(self._file.path)} ({reason})"
        if old_steps is None:
            self._announce(goal, f"was planned, and {where}", _listed(steps))
        else:
            self._announce(goal, f"has new steps, {where}", _difference(old_steps, steps))

    def _announce(self, goal: Goal, news: str, details: str = "") -> None:
        if goal in self.held_back:
            self._workspace.notice(f"{self._target}: a goal of a held-back case {news}.")
        else:
            ending = f": {details}" if details else ""
            self._workspace.notice(f"{self._target}: the {goal.described} {news}{ending}.")


async def reach_goal(goal: Goal, page: PageInUse, planning: Planning | None) -> None:
    """Does a goal's steps on the page. Raises NotPlanned, or a step's error."""
    setup, target = page.side_work.setup, page.side_work.slot.target
    if steps := setup.saved_steps.get((target, goal)):
        await _replay(steps, page)
    elif planning:
        await planning.reach(goal, page)
    else:
        raise NotPlanned(
            "it has no saved steps, and this target runs in a process that cannot plan. Plan it in a run of "
            "its own, and commit the steps"
        )


async def _replay(steps: Sequence[Action], page: PageInUse) -> None:
    for step in steps:
        await page.do(step)


def _listed(steps: Sequence[Action]) -> str:
    return "; ".join(step.described for step in steps if not step.is_settling)


def _difference(old_steps: Sequence[Action], new_steps: Sequence[Action]) -> str:
    """Both lists on one line, with `-` before a step that is gone and `+` before one that is new."""
    lines = []
    matcher = difflib.SequenceMatcher(a=old_steps, b=new_steps, autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old, new = old_steps[old_start:old_end], new_steps[new_start:new_end]
        if change == "equal":
            lines.append(_listed(old))
        else:
            lines += [f"- {step.described}" for step in old]
            lines += [f"+ {step.described}" for step in new]
    return "; ".join(filter(None, lines))
