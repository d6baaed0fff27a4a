"""The base class of targets, and what one is told about each trial."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field, WithJsonSchema

from nofluke.core.case import Case
from nofluke.core.kinds import Kind
from nofluke.core.tool import Tool
from nofluke.core.trial import Page, Reply, Touch, Trial
from nofluke.core.units import Count, Label, Labels
from nofluke.core.values import Fields
from nofluke.core.workspace import Workspace
from nofluke.core.world import World


@dataclass(frozen=True, slots=True)
class Context:
    """One trial, as its target sees it. The expected answer is not here."""

    case: str  # the id
    fields: Fields  # the case's `input`, `id`, `tags` and own fields; a fresh copy for each trial
    repeat: int  # from 0
    attempt: int  # from 1
    seed: int  # differs between trials, and is the same again under the same --seed
    session: str  # unique to the trial, and the same in all its turns
    turn: int = 1
    history: Sequence[dict[str, Any]] = ()  # the earlier turns, as {role, content}
    world: Any = None  # what the fixture yielded
    pinned: World | None = None  # the `world:` of the suite and the case
    folder: Path | None = None  # the fresh one, if that has `files`
    memory: dict[str, Any] = field(default_factory=dict)  # the target's own, for the length of the trial

    @property
    def input(self) -> Any:
        return self.fields.get("input")

    def values(self) -> Fields:
        """What a target's templates can use. The case's own fields win."""
        values = Fields(session=self.session, seed=self.seed, repeat=self.repeat, turn=self.turn)
        values["history"] = list(self.history)
        values["messages"] = [*self.history, {"role": "user", "content": self.fields.get("input")}]
        if self.pinned and (start := self.pinned.start):
            values["clock"] = start.isoformat()
        values.update(self.fields)
        if self.world is not None:
            values["world"] = self.world
        return values


@dataclass(frozen=True, slots=True)
class Unfinished(Reply):
    """Part of a turn. The target is called again, with its own timeout and retries, for the rest."""


@dataclass(frozen=True, slots=True)
class OnPage(Reply):
    page: Page | None = field(default=None, kw_only=True)
    actions: Sequence[str] = field(default=(), kw_only=True)


@dataclass(frozen=True, slots=True)
class Traced(Reply):
    trial: Trial = field(kw_only=True)


class Target(Kind):
    """The thing under test. A new kind declares its fields and writes `call`."""

    family = "target"
    registry: ClassVar[dict[str, Any]] = {}

    live: ClassVar[bool] = True  # False where answers are read, not made
    timeout_is_outage: ClassVar[bool] = False  # True where a timeout is the provider's fault
    resumes: ClassVar[bool] = False  # True where a call can be tried again without starting the trial over

    version: Label | None = Field(None, description="Tells builds apart where the code cannot be read.")
    sources: Labels = Field(
        (), description="More files and folders whose content is part of its fingerprint."
    )

    fixture: Annotated[Any, WithJsonSchema({"type": "string"})] = Field(
        None, description="file.py:generator. It sets up, yields the trial's world, and tears down."
    )
    attempts: Count = Field(
        1, description="A failed trial is tried again up to this many times in all. Gates read the first."
    )

    async def call(self, context: Context) -> Reply:
        """Answer once. Raise Unavailable to be retried. Any other exception fails the trial."""
        raise NotImplementedError

    def prepare(self, workspace: Workspace) -> None:
        """Load what `call` needs. Raise SuiteError to refuse the suite."""

    async def start(self) -> None:
        """Get ready for the first trial, outside its time. Raise RunStopped if that fails."""

    async def finish(self, context: Context) -> None:
        """Release what a trial left in `context.memory`, however it ended."""

    def unpinned(self, world: World) -> list[str]:
        """The parts of a world that do not reach it."""
        reads_clock = "clock" in (self.reads() or ())
        parts = [name for name, value in world.given().items() if value not in (None, {})]
        return (
            [] if self.runs_here else [p for p in parts if not (reads_clock and p in ("clock", "timezone"))]
        )

    def rehearse(self, context: Context) -> None:
        """Raise SuiteError if this case could not be sent. Called for every case before any call."""

    def identity(self) -> dict[str, Any]:
        """What makes its answers what they are, in named parts, without credentials."""
        return {"settings": self.settings()}

    def settings(self) -> dict[str, Any]:
        """The options of its own kind."""
        return {key: value for key, value in self.entry().items() if key not in Target.model_fields}

    @property
    def pinned(self) -> bool:
        """Whether an equal `identity` proves that the same code answers."""
        return False

    @property
    def reports_cost(self) -> bool | None:
        """Whether its replies will carry a cost. None where only the replies can tell."""
        return None

    @property
    def timeout_advice(self) -> str:
        return ""

    def guess_cost(self, context: Context) -> float | None:
        """US dollars for one call, before any has been made."""
        return None

    def reads(self) -> set[str] | None:
        """The case fields besides `input` that can change its answer. None means any."""
        return None

    def warnings(self) -> Iterable[str]:
        """What makes a test of this target weaker than it looks."""
        return ()

    def prompts(self) -> Iterable[str]:
        """Fixed text that its model is given."""
        return ()

    @property
    def remembers(self) -> bool:
        """Whether it can tell that two turns belong to one conversation."""
        return True

    def tools(self) -> Sequence[Tool]:
        """The marked functions whose calls it would show."""
        return ()

    @property
    def runs_here(self) -> bool:
        """Whether the user's code runs in this process, where it can be watched."""
        return False

    def touched_in_loading(self) -> Sequence[Touch]:
        """What its code read when it was imported, and so knows in every trial."""
        return ()

    def left_out(self) -> str | None:
        """What it holds and does not offer."""
        return None

    def cases(self) -> Sequence[Case]:
        """The cases that it brings along, for a suite that lists none."""
        return ()

    def answers(self) -> dict[str, list[tuple[int, int]]]:
        """For a target that is not live: the (repeat, attempt) pairs that it holds for each case id."""
        return {}
