"""The base class of targets, what a target is told about a trial, and what it tells the engine."""

from collections.abc import Callable, Collection, Iterable, Mapping, MutableMapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field, WithJsonSchema

from nofluke.core.case import Case
from nofluke.core.files import File
from nofluke.core.kind_registry import KindRegistry
from nofluke.core.kinds import Kind
from nofluke.core.lazy_fields import Deferred, LazyFields
from nofluke.core.message_parts import FileList, chat_message, user_content
from nofluke.core.option_types import Count, Label, Labels
from nofluke.core.price import Price, PriceOption
from nofluke.core.released_target import ReleasedMethods, released_override, with_released_overrides
from nofluke.core.signatures import Accepts
from nofluke.core.tool import Tool
from nofluke.core.trial import Evidence, Page, Reply, Touch, Trial
from nofluke.core.values import Fields
from nofluke.core.workspace import Workspace
from nofluke.core.world import World


@dataclass(frozen=True, slots=True)
class Context:
    """One trial, as its target sees it. The expected answer is not here.

    A Python target gets it by having a parameter named `context`:

        def answer(question, context):
            return bot.reply(question, conversation=context.session)
    """

    case: str  # the id
    fields: Fields  # the case's `input`, `id`, `tags` and own fields; a fresh copy for each trial
    repeat: int  # from 0
    attempt: int  # from 1
    seed: int  # differs between trials, and is the same again under the same --seed
    session: str  # unique to the trial, and the same in all its turns
    turn: int = 1
    history: Sequence[dict[str, Any]] = ()  # the earlier turns, as OpenAI's SDK takes messages
    world: Any = None  # what the fixture yielded
    pinned: World | None = None  # the `world:` of the suite and the case
    folder: Path | None = None  # the trial's fresh working folder, if `pinned` has `files`
    memory: dict[str, Any] = field(default_factory=dict)  # the target's own, for the length of the trial
    attachments: Sequence[File] = ()  # the case's files, or in a conversation those of this turn

    @property
    def input(self) -> Any:
        """The case's input, or in a conversation what the user says in this turn."""
        return self.fields.get("input")

    def values(self) -> Fields:
        """The names that a target's templates can use. A case's field hides a built-in of its name."""
        values = Fields(session=self.session, seed=self.seed, repeat=self.repeat, turn=self.turn)
        if self.attachments:  # these two hold files as base64, which most templates never read
            history = Deferred(lambda: list(self.history))
            values = LazyFields(values, history=history, messages=Deferred(self._messages))
        else:
            values.update(history=list(self.history), messages=self._messages())
        if self.attachments and "attachments" not in self.fields:
            values["attachments"] = FileList(self.attachments)
        if self.pinned and (start := self.pinned.start):
            values["clock"] = start.isoformat()
        values.update(self.fields)
        if self.world is not None:
            values["world"] = self.world
        return values

    def _messages(self) -> list[dict[str, Any]]:
        latest = {"role": "user", "content": user_content(self.input, self.attachments)}
        return [*self.history, chat_message(latest)]


@dataclass(frozen=True, slots=True)
class Unfinished(Reply):
    """A reply that is part of a turn. The target is called again, with a new timeout, for the rest."""


@dataclass(frozen=True, slots=True)
class OnPage(Reply):
    """A reply that was read from a web page, with the page and the actions that led to it."""

    page: Page | None = field(default=None, kw_only=True)
    actions: Sequence[str] = field(default=(), kw_only=True)


@dataclass(frozen=True, slots=True)
class Traced(Reply):
    """A reply whose steps were read from a trace already, and so come as a whole trial."""

    trial: Trial = field(kw_only=True)


class InProcessCode:
    """What is known about the user's code that a target runs in this process. This base knows of none."""

    def tools(self) -> Sequence[Tool]:
        """The marked functions that the code can call. A late import can add to them during a run."""
        return ()

    def touched_in_loading(self) -> Sequence[Touch]:
        """What the code read when it was imported, and so knows in every trial."""
        return ()


class RecordedAnswers:
    """The answers of a target that is not live. This base holds none."""

    def cases(self) -> Sequence[Case]:
        """The cases that come with the answers, for a suite that lists none."""
        return ()

    def answers(self) -> dict[str, list[tuple[int, int]]]:
        """For each case id, the (repeat, attempt) pairs that there is an answer for."""
        return {}

    def left_out(self) -> str | None:
        """A note for the report on answers that the source holds and the run does not use, or None."""
        return None

    def unfinished(self) -> str | None:
        """Why the source is known to lack answers that it was meant to have, or None. No run ships on it."""
        return None

    def confirm_readable(self, needed: Evidence, workspace: Workspace) -> None:
        """Raise SuiteError if evidence that the suite needs could not be read from the source."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TargetTraits:
    """What the engine needs to know about a prepared target. Each default is the cautious answer.

    This target's answers depend only on the input and on the case's `language`:

        def target_traits(self) -> TargetTraits:
            return TargetTraits(reads={"language"})
    """

    pinned: bool = False  # whether an equal `identity` proves that the same code answers
    reads: Set[str] | None = None  # the case fields besides `input` that can change an answer; None for any
    remembers: bool = True  # whether it can tell that two turns belong to one conversation
    prompts: Iterable[str] = ()  # fixed text that its model is given, which is searched for expected answers
    warnings: Iterable[str] = ()  # what makes a test of this target weaker than it looks
    timeout_advice: str = ""  # added to "timed out after 60s", so it starts with its own punctuation
    reports_cost: bool | None = None  # whether replies will carry a cost; None where only they can tell
    guess_cost: Callable[[Context], float | None] = lambda _: None  # US dollars for a call not yet made
    world_parts: Collection[str] = ()  # the keys of `world:` that the target puts in place by itself
    runs_here: bool = False  # whether the user's code runs in this process, where it can be watched
    captures_model_calls: bool = False  # whether that code's calls through model SDKs are evidence
    code: InProcessCode = field(default_factory=InProcessCode)
    recorded: RecordedAnswers = field(default_factory=RecordedAnswers)
    templates: Mapping[str, str] = field(default_factory=dict)  # by file or option, to show how they change
    other_files: Collection[Path] = ()  # that can change its answers, and are not in its `identity`
    # True if it passes on `context.attachments`. Or the names in templates whose files it passes on.
    takes_files: bool | Set[str] = False
    files_advice: str = "This kind of target does not say that it takes files."  # ends that warning
    sent_as_text: Set[str] = frozenset()  # the case fields that its model reads as text, whatever they hold
    reads_input: bool = True  # false where its templates use only other fields

    def unpinned(self, world: World) -> list[str]:
        """The keys that this world sets and that do not reach the target."""
        if self.runs_here:  # it is then run in a worker process, where the whole world is pinned
            return []
        reaching = set(self.world_parts)
        if self.reads and "clock" in self.reads:  # {{ clock }} holds the zone's offset too
            reaching.update(("clock", "timezone"))
        given = [part for part, value in world.given().items() if value not in (None, {})]
        return [part for part in given if part not in reaching]


def uses_input(template_names: Set[str]) -> bool:
    """Whether templates with these names pass on what the user says."""
    return not template_names.isdisjoint({"input", "messages", "turns"})


class Target(Kind, ReleasedMethods):
    """The thing under test. A new kind declares its fields and writes `call`.

    With this class, a suite can say `target: {shout: "!"}`:

        class Shout(Target, kind="shout"):
            ending: str

            async def call(self, context: Context) -> Reply:
                return Reply(context.input.upper() + self.ending)
    """

    family = "target"
    registry: ClassVar[MutableMapping[str, Any]] = KindRegistry()

    # Facts about the whole kind. Unlike traits, they are known before `prepare`, and for a stored run.
    live: ClassVar[bool] = True  # False where answers are read, not made
    timeout_is_outage: ClassVar[bool] = False  # a timeout is the provider's fault, so the call is retried
    resumes: ClassVar[bool] = False  # a call can be retried without starting the trial over
    opens_few_files: ClassVar[bool] = False  # a call holds at most one connection open
    is_users_function: ClassVar[bool] = False  # a call runs the user's Python, which may avoid marked tools
    names_a_model: ClassVar[bool] = False  # the kind's value is the provider:model that answers
    replies_have_screenshots: ClassVar[bool] = False

    version: Label | None = Field(None, description="Tells builds apart where the code cannot be read.")
    sources: Labels = Field(
        (), description="More files and folders whose content is part of its fingerprint."
    )
    fixture: Annotated[Any, WithJsonSchema({"type": "string"}), Accepts(str | Callable[..., Any] | None)] = (
        Field(None, description="file.py:generator. It sets up, yields the trial's world, and tears down.")
    )
    attempts: Count = Field(
        1, description="A failed trial is tried again up to this many times in all. Gates read the first."
    )
    # The field has another name than its key, so that a plugin's own attribute `price` is left alone.
    token_price: PriceOption = Field(
        None, alias="price", description="What its model charges, for replies that give tokens and no cost."
    )

    @classmethod
    def __pydantic_init_subclass__(cls, kind: str = "", **options: Any) -> None:
        """Leave the key `price` to a kind that has an option of that name, or that takes any key."""
        keys = [field.alias or name for name, field in cls.model_fields.items() if name != "token_price"]
        if "price" in keys or cls.model_config.get("extra") == "allow":
            cls.model_fields.pop("token_price", None)
        super().__pydantic_init_subclass__(kind, **options)

    @classmethod
    def key_for(cls, field: str) -> str:
        return "price" if field == "token_price" else super().key_for(field)

    def prepare(self, workspace: Workspace) -> None:
        """Load what `call` needs. Raise SuiteError to refuse the suite."""

    def rehearse(self, context: Context) -> None:
        """Raise SuiteError if this case could not be sent. Called for every case before any call."""

    async def start(self) -> None:
        """Get ready for the first trial, outside its time. Raise RunStopped if that fails."""

    async def call(self, context: Context) -> Reply:
        """Answer once. Raise Unavailable to be retried. Any other exception fails the trial."""
        raise NotImplementedError

    async def finish(self, context: Context) -> None:
        """Release what a trial left in `context.memory`, however it ended."""

    def target_traits(self) -> TargetTraits:
        """Describe the prepared target to the engine, which asks through `traits_of`."""
        return TargetTraits()

    def identity(self) -> dict[str, Any]:
        """What makes its answers what they are, in named parts, without credentials.

        The parts are hashed into the target's fingerprint, by which history and blocker failures are kept.
        A part that is None is left out, so a new option must add nothing, or None, while it is unset.
        """
        return {"settings": self.settings()}

    def settings(self) -> dict[str, Any]:
        """The options that the user set, as a suite file holds them, without those that all kinds take."""
        shared = {self.key_for(field) for field in Target.model_fields if field in type(self).model_fields}
        return {key: value for key, value in self.entry().items() if key not in shared}


# The engine asks a target through these two functions, so that an older plugin's overrides count too.


def traits_of(target: Target) -> TargetTraits:
    """The traits of a prepared target. They are worked out on each call, so keep this out of loops."""
    traits: TargetTraits = with_released_overrides(target, target.target_traits())
    return traits


def unpinned_parts_of(target: Target, worlds: Iterable[World]) -> list[str]:
    """The keys that any of these worlds sets and that do not reach the target, each once."""
    unpinned = released_override(target, "unpinned") or traits_of(target).unpinned
    return list(dict.fromkeys(part for world in worlds for part in unpinned(world)))


def declared_price(target: Target) -> Price | None:
    """The price that the suite sets for a target's tokens. A plugin's own option `price` is not one."""
    options = vars(target)
    price = options.get("token_price") or options.get("price")
    return price if isinstance(price, Price) else None


def class_of_kind(kind: str) -> type[Target]:
    """The class behind a stored run's target, or `Target` itself if no loaded plugin has that kind."""
    target_class: type[Target] = Target.registry.get(kind, Target)
    return target_class
