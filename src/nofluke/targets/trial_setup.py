"""What a case asks of its trials beyond one call: turns, a simulated user, faults and a world."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Any

from nofluke.capture.faults import Fault, faults_in
from nofluke.capture.recorded_calls import RecordedCalls
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.files import files_in
from nofluke.core.frozen import frozen
from nofluke.core.turn_scripts import injection_turns, is_injection_script, turn_entries
from nofluke.core.world import World
from nofluke.readers.messages import data_in
from nofluke.targets.turn_context import what_is_said

if TYPE_CHECKING:
    from nofluke.targets.simulated_user import SimulatedUser, SimulatedUserModel


@frozen
class TrialSetup:
    """How each trial of one case is run, on every target."""

    turns: tuple[Any, ...] = ()  # what the user says, where the case spells it out
    simulated_user: "SimulatedUserModel | None" = None  # it takes over after `turns`
    faults: tuple[Fault, ...] = ()
    world: World | None = None  # the case's, laid over the suite's
    recorded_calls: RecordedCalls | None = None  # set where tools are replayed
    runs_axe: bool = False  # a check needs axe's findings on a browser's page
    # A browser's actions for each goal that has them saved, by the target's name and the goal.
    saved_steps: Mapping[tuple[str, Hashable], Any] = field(default_factory=dict)

    @property
    def is_conversation(self) -> bool:
        return bool(self.turns or self.simulated_user)

    @property
    def most_turns(self) -> int:
        """How many turns a trial can have. A simulated user may leave sooner."""
        with_simulated_user = self.simulated_user.settings.max_turns if self.simulated_user else 0
        return max(1, len(self.turns), with_simulated_user)


SINGLE_CALL = TrialSetup()  # shared by the cases that ask for nothing, which are most


def trial_setup_of(
    case: Case, suite_world: World | None, connect: "Callable[[SimulatedUser], SimulatedUserModel]"
) -> TrialSetup:
    """The setup in a case's fields. `connect` gives a simulated user its model. Raises SuiteError."""
    fields = case.fields
    turns_field = _data_or_none(fields.get("turns"))
    user_field = _data_or_none(fields.get("simulated_user"))
    faults_field = _data_or_none(fields.get("faults"))
    world_field = _data_or_none(fields.get("world"))

    world = suite_world
    if isinstance(world_field, dict | World):  # anything else under that name is the case's plain data
        world = World.build(world_field).with_defaults(suite_world)
    if turns_field is None and user_field is None and not faults_field and world is None:
        return SINGLE_CALL

    turns = turns_of(case)
    simulated_user = None
    if user_field is not None:
        options = {"goal": user_field} if isinstance(user_field, str) else user_field
        from nofluke.targets.simulated_user import SimulatedUser

        simulated_user = connect(SimulatedUser.build(options))
    return TrialSetup(turns, simulated_user, faults_in(faults_field or ()), world)


def turns_of(case: Case) -> tuple[Any, ...]:
    """What the user says in a conversation, as far as the case spells it out. Raises SuiteError."""
    turns_field = _data_or_none(case.fields.get("turns"))
    user_field = _data_or_none(case.fields.get("simulated_user"))
    turns = () if turns_field is None else _turns_in(turns_field)
    # In a conversation, the input is the opening message, unless the turns begin with it already.
    has_input = case.input not in (None, "")
    if has_input and (turns or user_field) and not _opens_with(turns, case.input):
        turns = (case.input, *turns)
    return turns


def _opens_with(turns: tuple[Any, ...], message: Any) -> bool:
    return bool(turns) and what_is_said(turns[0])["input"] == message


def _data_or_none(value: Any) -> Any:
    """A field as data, or None if it is blank. In a table of cases, such a field is JSON in a cell."""
    data = data_in(value)
    return None if data == "" else data


def _turns_in(value: Any) -> tuple[Any, ...]:
    turns = tuple(turn for entry in turn_entries(value) for turn in _turns_of_entry(entry))
    if not turns:
        raise SuiteError("turns: list what the user says, like [Where is my order?, Cancel it.]")
    return turns


def _turns_of_entry(entry: Any) -> list[Any]:
    if not isinstance(entry, dict):
        return [] if entry in (None, "") else [entry]
    if is_injection_script(entry):
        return injection_turns(entry)
    if "checks" in entry or "expected" in entry:
        raise SuiteError(
            "a turn holds only what the user says. Put its checks on the case, each with `turn: N`"
        )
    if "role" not in entry:  # a structured input
        return [entry]
    if entry["role"] != "user":
        raise SuiteError("turns: list only what the user says, since the target gives the replies")
    if any(files_in(entry)):
        return [{name: value for name, value in entry.items() if name != "role"}]
    return [entry.get("content")]
