"""Faults that a case asks for in its tools."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from nofluke.core.declared import Declared
from nofluke.core.units import Count, Label

FaultKind = Literal["timeout", "error", "garbage", "lost_response"]


NEVER_FIRED = "never fired"


class Fault(Declared):
    tool: Label = Field(description="The tool's name.")
    fault: FaultKind = Field(description="One of timeout, error, garbage and lost_response.")
    call: Count | Literal["every"] = Field(1, description="Which of the trial's calls of that tool.")
    returns: Any = Field("<html>\ufffd\ufffd%%3F{", description="The garbage.")

    @property
    def described(self) -> str:
        return f"the {self.fault} planned for {self.tool}"


def faults_in(entries: Any) -> tuple[Fault, ...]:
    """From a list, or from `{tool: fault}`."""
    if isinstance(entries, Mapping) and "tool" not in entries:
        entries = [{"tool": tool, "fault": fault} for tool, fault in entries.items()]
    return tuple(map(Fault.build, entries if isinstance(entries, list | tuple) else [entries]))
