"""The options of a judge, which a suite sets once and a check may change."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from nofluke.core.errors import SuiteError
from nofluke.core.units import Count, Flag, Rate
from nofluke.providers.models import Connection
from nofluke.providers.registry import ModelName

USUAL_LIMIT = 0.3


class Member(Connection):
    """One model of a panel."""

    model: ModelName = Field(description="provider:model.")

    @classmethod
    def title(cls) -> str:
        return "a member of the panel"


def _members(entries: Any) -> tuple[Member, ...]:
    if not isinstance(entries, list | tuple) or not entries:
        raise ValueError("write a list of models, each as provider:model or {model: …, base_url: …}")
    return tuple(Member.nested({"model": entry} if isinstance(entry, str) else entry) for entry in entries)


class Judge(Connection):
    """The model that judges, and what it must show before it may gate."""

    model: ModelName | None = Field(None, description="provider:model, like openai:gpt-4o-2024-08-06.")
    panel: Annotated[Any, BeforeValidator(_members), WithJsonSchema({"type": "array"})] = Field(
        (), description="Several models in place of one. A split is uncertain."
    )
    votes: Count = Field(1, description="How often each model is asked. A split is uncertain.")
    task: str = Field("", description="What the feature is meant to do, for the judge.")
    hide_names: Flag = Field(True, description="Take the names of models out of what the judge reads.")
    vision: Flag | None = Field(
        None, description="Show it a page's screenshot. By default, if it is known to see."
    )
    trust: Literal["calibrated", "uncalibrated"] = Field(
        "calibrated", description="`uncalibrated` lets it gate without a licence, and reports say so."
    )
    max_missed: Rate = Field(USUAL_LIMIT, lt=1, description="The upper bound of its missed failures.")
    max_false_alarms: Rate = Field(USUAL_LIMIT, lt=1, description="The upper bound of its false alarms.")

    @classmethod
    def title(cls) -> str:
        return "the judge"

    def members(self) -> list[Member]:
        if self.model and self.panel:
            raise SuiteError("a judge has a `model:` or a `panel:`, not both")
        if not self.model and not self.panel:
            raise SuiteError("this needs a judge. Add one to the suite: `judge: {model: provider:model}`")
        shared = {key: value for key, value in self.given().items() if key in Connection.model_fields}
        return [
            Member.build({**shared, **own} if "base_url" not in own else own)
            for own in [member.given() for member in self.panel] or [{"model": self.model}]
        ]


def judge_of(entry: Any, place: str | None = None) -> Judge:
    return Judge.build({"model": entry} if isinstance(entry, str) else entry or {}, place)


def _providers(options: Mapping[str, Any]) -> set[str]:
    names = (
        [options["model"]] if options.get("model") else [member.model for member in options.get("panel", ())]
    )
    return {name.partition(":")[0] for name in names}


def overlaid(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A key or an address that was set for one provider never goes to another."""
    dropped: set[str] = set()
    if providers := _providers(changes):
        dropped |= {"model", "panel", "price"} if _providers(base) else set()
        dropped |= set(Connection.model_fields) if _providers(base) not in (providers, set()) else set()
    if changes.get("base_url", base.get("base_url")) != base.get("base_url"):
        dropped |= {"api_key", "headers"}
    return {**{key: value for key, value in base.items() if key not in dropped}, **changes}
