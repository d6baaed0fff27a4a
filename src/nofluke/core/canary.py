"""The suite's `canary:` key, and the answers that a canary can give. The rest is in `features/canary`."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from nofluke.core.declared import Declared
from nofluke.core.option_types import Count, Duration, Label, Rate
from nofluke.core.values import as_text

Action = Literal["rollback", "promote", "continue"]


def _parse_rollback(value: Any) -> str | list[str]:
    """A webhook's address as a text, or a program and its arguments as a list."""
    if isinstance(value, dict) and list(value) == ["webhook"]:
        value = value["webhook"]
    if isinstance(value, str) and re.match(r"https?://\S", value):
        return value
    # A command in one text is refused, because no shell is started to split it.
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
        Any, BeforeValidator(_parse_rollback), WithJsonSchema({"type": ["array", "string", "object"]})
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
