"""A rollout's plan, and what watching it has shown."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from nofluke.core.declared import Declared
from nofluke.core.units import Count, Duration, Label, Rate
from nofluke.core.values import as_text

Action = Literal["rollback", "promote", "continue"]


def _rollback(value: Any) -> Any:
    if isinstance(value, dict) and list(value) == ["webhook"]:
        value = value["webhook"]
    if isinstance(value, str) and re.match(r"https?://\S", value):
        return value
    if isinstance(value, list | tuple) and value and not any(isinstance(word, dict | list) for word in value):
        return list(map(as_text, value))
    raise ValueError("write a program and its arguments, like [./route.sh, old], or a webhook's address")


class CanaryPlan(Declared):
    """How a rollout is watched."""

    candidate: Label = Field(description="The new version, as events name it.")
    control: Label | None = Field(None, description="The old one. It is reported, and enters no rule.")
    limit: Rate = Field(lt=1, description="The share of the candidate's requests that may fail.")
    checkpoint: Count | None = Field(None, description="Decide at this many requests. By default, at any.")
    rollback: Annotated[
        Any, BeforeValidator(_rollback), WithJsonSchema({"type": ["array", "string", "object"]})
    ] = Field(None, description="A program and its arguments, or a webhook. It runs only with --act.")
    confirm_within: Duration = Field(
        10.0, description="With --follow, how long to wait for traffic to switch."
    )
    sample: Rate | None = Field(
        None, description="The share of requests that is counted, and that judges read."
    )
    fields: dict[str, str] = Field({}, description="Our field names, each with the events' name for it.")

    @classmethod
    def title(cls) -> str:
        return "the canary"

    @model_validator(mode="after")
    def _versions_differ(self) -> "CanaryPlan":
        if self.candidate == self.control:
            raise ValueError("the candidate and the control are the same version")
        return self


@dataclass(slots=True)
class Arm:
    requests: int = 0
    failed: int = 0
    errors: int = 0
    versions: dict[str, list[str]] = field(default_factory=dict)  # of the model, prompt and policy


@dataclass(slots=True)
class Rollout:
    """Its fields are those of `nofluke canary --json`."""

    id: str
    suite: str
    candidate: str
    limit: float
    started: str
    action: Action = "continue"
    after: int = 0
    reason: str = ""
    arms: dict[str, Arm] = field(default_factory=dict)
    rollback: str | None = None  # done, failed, started or not run
    switched: bool | None = None
    later_requests: int = 0  # since the rollback
    later_to_candidate: int = 0
    progress: list[tuple[int, int, int]] = field(
        default_factory=list
    )  # the candidate's requests, failed, errors
    warnings: list[str] = field(default_factory=list)
    withheld: str = ""  # why it cannot be promoted, whatever its rate

    @property
    def exit_code(self) -> int:
        return {"promote": 0, "rollback": 1, "continue": 3}[self.action]
