"""The `world:` of a suite or a case: the clock, zone, variables, seed and files that each trial sees.

This module only describes a world. targets/pinned_world.py puts one in place. A target gets it as
`context.pinned`; `context.world` is something else, the value that a fixture yields.
"""

import contextlib
import os
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from nofluke.core.declared import Declared
from nofluke.core.option_types import Labels
from nofluke.core.values import as_text, quote

_FIRST_YEAR = 1971  # from then on, a timestamp is positive in every zone
_SEED_LIMIT = 2**32  # NumPy takes no larger seed


def _validated_clock(value: Any) -> str:
    text = value.isoformat() if isinstance(value, date) else as_text(value)
    with contextlib.suppress(ValueError):
        if datetime.fromisoformat(text).year >= _FIRST_YEAR:
            return text
    raise ValueError(f"{quote(value)} is not an ISO time after 1970. Write it like 2028-02-01T12:00:00Z")


def _validated_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{quote(name)} is not a time zone. Write it like Europe/Paris") from None
    return name


def _validated_variables(values: Any) -> dict[str, str | None]:
    if not isinstance(values, Mapping):
        raise ValueError("write it like {REGION: eu}")
    variables = {str(name): None if value is None else as_text(value) for name, value in values.items()}
    for name, value in variables.items():
        if not name or "=" in name or "\x00" in name + (value or ""):
            raise ValueError(f"{quote(name)} cannot be set. Leave out any = and NUL")
    return variables


class World(Declared):
    """The surroundings that each trial sees, whatever the machine and the day."""

    clock: Annotated[str, BeforeValidator(_validated_clock)] | None = Field(
        None, description="The ISO time it starts at."
    )
    timezone: Annotated[str, AfterValidator(_validated_zone)] | None = Field(
        None, description="By default, the clock's offset."
    )
    env: Annotated[dict[str, str | None], BeforeValidator(_validated_variables)] = Field(
        {}, description="Variables. A null removes one."
    )
    seed: Annotated[int, Field(ge=0, lt=_SEED_LIMIT)] | Literal["trial"] | None = Field(
        None, description="For random and NumPy: a number, or `trial` for context.seed."
    )
    # `Labels` is the type of one text or a list of them, here paths.
    files: Labels | None = Field(None, description="Files and folders that fill a fresh working folder.")

    def with_defaults(self, defaults: "World | None") -> "World":
        """This world, with what it leaves unset taken from `defaults`, such as the suite's world."""
        if defaults is None:
            return self
        options = {**defaults.given(), **self.given()}
        options["env"] = {**defaults.env, **self.env}  # merged by variable, where other options are replaced
        return World.build(options)

    @property
    def start(self) -> datetime | None:
        """The moment at which the clock starts, in the world's zone. None if the clock is not pinned."""
        if self.clock is None:
            return None
        moment = datetime.fromisoformat(self.clock)
        if self.timezone is None:
            return moment.replace(tzinfo=moment.tzinfo or UTC)
        zone = ZoneInfo(self.timezone)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def variables(self) -> dict[str, str | None]:
        """The environment variables that put this world in place. None means that one is removed."""
        variables: dict[str, str | None] = {}
        start = self.start
        if self.timezone:
            variables["TZ"] = self.timezone
        elif start:
            variables["TZ"] = _posix_zone_of(start)
        if start:  # for a program that a target starts; targets/startup/sitecustomize.py reads it
            variables["NOFLUKE_CLOCK"] = start.isoformat()
        return variables | self.env

    def environment(self) -> dict[str, str]:
        """This process's variables with the world's laid over them, for starting a program."""
        merged = {**os.environ, **self.variables()}
        return {name: value for name, value in merged.items() if value is not None}

    def seed_for(self, trial_seed: int) -> int | None:
        """The seed for `random` and NumPy: the fixed one, or the trial's under `seed: trial`, or None."""
        return trial_seed if self.seed == "trial" else self.seed


def _posix_zone_of(moment: datetime) -> str:
    """A value for TZ that gives the moment's fixed offset, such as "<+0530>-05:30"."""
    offset = f"{moment:%z}"[: len("+0530")]  # without any seconds
    if offset == "+0000":
        return "UTC"
    sign, hours, minutes = offset[0], offset[1:3], offset[3:]
    posix_sign = "-" if sign == "+" else "+"  # POSIX counts hours west of Greenwich, and ISO counts east
    return f"<{offset}>{posix_sign}{hours}:{minutes}"
