"""How the engine knows a target that takes goals, without importing the planner."""

from typing import TYPE_CHECKING, Protocol, runtime_checkable

from nofluke.core.target import Context

if TYPE_CHECKING:
    from nofluke.targets.browser.goals.planner import Planner
    from nofluke.targets.browser.goals.plans import Planning
    from nofluke.targets.browser.steps import Goal


@runtime_checkable
class TakesGoals(Protocol):
    """A target whose steps may be goals. The engine asks for this ability, and not for the target's kind."""

    @property
    def place(self) -> str | None: ...

    @property
    def planner(self) -> "Planner | None": ...

    @property
    def planning(self) -> "Planning | None": ...

    def plan_with(self, planning: "Planning") -> None: ...

    def goals_in(self, context: Context) -> "list[Goal]": ...
