"""What a trial's surroundings are pinned to."""

import os
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from nofluke.core.declared import Declared
from nofluke.core.units import Labels
from nofluke.core.values import as_text, quote


def _clock(value: Any) -> str:
    text = value.isoformat() if isinstance(value, date) else as_text(value)
    try:
        if datetime.fromisoformat(text).year >= 1971:
            return text
    except ValueError:
        pass
    raise ValueError(f"{quote(value)} is not an ISO time after 1970. Write it like 2028-02-01T12:00:00Z")


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{quote(name)} is not a time zone. Write it like Europe/Paris") from None
    return name


def _variables(values: Any) -> dict[str, str | None]:
    if not isinstance(values, Mapping):
        raise ValueError("write it like {REGION: eu}")
    found = {str(name): None if value is None else as_text(value) for name, value in values.items()}
    for name, value in found.items():
        if not name or "=" in name or "\x00" in name + (value or ""):
            raise ValueError(f"{quote(name)} cannot be set. Leave out any = and NUL")
    return found


class World(Declared):
    """Each trial sees this, whatever the machine and the day."""

    clock: Annotated[str, BeforeValidator(_clock)] | None = Field(
        None, description="The ISO time it starts at."
    )
    timezone: Annotated[str, AfterValidator(_zone)] | None = Field(
        None, description="By default, the clock's offset."
    )
    env: Annotated[dict[str, str | None], BeforeValidator(_variables)] = Field(
        {}, description="Variables. A null removes one."
    )
    seed: Annotated[int, Field(ge=0, lt=2**32)] | Literal["trial"] | None = Field(
        None, description="For random and NumPy: a number, or `trial` for context.seed."
    )
    files: Labels | None = Field(None, description="Files and folders that fill a fresh working folder.")

    def under(self, other: "World | None") -> "World":
        """With what this one leaves open taken from the other."""
        if other is None:
            return self
        return World.build({**other.given(), **self.given(), "env": {**other.env, **self.env}})

    @property
    def start(self) -> datetime | None:
        if self.clock is None:
            return None
        found = datetime.fromisoformat(self.clock)
        if self.timezone is None:
            return found.replace(tzinfo=found.tzinfo or UTC)
        zone = ZoneInfo(self.timezone)
        return found.astimezone(zone) if found.tzinfo else found.replace(tzinfo=zone)

    def variables(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {"TZ": self.timezone} if self.timezone else {}
        if start := self.start:
            offset = f"{start:%z}"[:5]  # POSIX counts hours the other way round
            fixed = f"<{offset}>{'-' if offset[0] == '+' else '+'}{offset[1:3]}:{offset[3:]}"
            found = {"TZ": "UTC" if offset == "+0000" else fixed, **found, "NOFLUKE_CLOCK": start.isoformat()}
        return {**found, **self.env}

    def environment(self) -> dict[str, str]:
        """This process's variables, with the world's laid over them."""
        return {
            name: value for name, value in {**os.environ, **self.variables()}.items() if value is not None
        }

    def seed_for(self, trial_seed: int) -> int | None:
        return trial_seed if self.seed == "trial" else self.seed
