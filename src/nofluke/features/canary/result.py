"""What watching a rollout has shown. The fields are those of `nofluke canary --json`, and are stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from nofluke.core.canary import Action
from nofluke.store.store import Store

# "started" means that it was not seen to end, so it may have worked. "not run" is the lack of --act.
RollbackStatus = Literal["done", "failed", "started", "not run"]

_EXIT_CODES = {"promote": 0, "rollback": 1, "continue": 3}
_MOST_WARNINGS = 10


@dataclass(slots=True)
class Arm:
    """The counted requests of one version: the candidate or the control."""

    requests: int = 0
    failed: int = 0
    errors: int = 0  # requests that gave no evidence
    versions: dict[str, list[str]] = field(default_factory=dict)  # the values of `model`, `prompt_version`…


@dataclass(slots=True)
class Rollout:
    """The counts of one rollout, and the decision that they have led to."""

    id: str  # empty until the first event is read
    suite: str
    candidate: str
    limit: float
    started: str
    action: Action = "continue"
    after: int = 0  # the candidate's requests when it was decided, or so far
    reason: str = ""
    arms: dict[str, Arm] = field(default_factory=dict)  # by version
    rollback: RollbackStatus | None = None
    switched: bool | None = None  # whether traffic left the candidate; None until that can be told
    later_requests: int = 0  # since the rollback
    later_to_candidate: int = 0
    # Points for a chart: the candidate's requests, failures and errors so far.
    progress: list[tuple[int, int, int]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    withheld: str = ""  # why it cannot be promoted, whatever its rate

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Rollout":
        """The rollout that `dataclasses.asdict` turned into this."""
        arms = {version: Arm(**arm) for version, arm in data["arms"].items()}
        return cls(**{**data, "arms": arms})

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.action]

    def warn(self, warning: str) -> None:
        """Adds a warning once. There is a limit, since a bad log could bring one with every line."""
        if warning not in self.warnings and len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(warning)


def stored_rollouts(store: Store, most: int = 50) -> list[Rollout]:
    """The rollouts of every suite in a store, newest first."""
    return [Rollout.from_json(stored.rollout) for stored in store.rollouts.latest(most=most)]
