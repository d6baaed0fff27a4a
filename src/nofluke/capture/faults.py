"""The faults that a case plans for its tools under `faults:`. watched_call.py makes them happen."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from nofluke.core.declared import Declared
from nofluke.core.option_types import Count, Label

# With "lost_response", the tool does its work and then raises TimeoutError. With the others it does not run.
FaultKind = Literal["timeout", "error", "garbage", "lost_response"]

# How a trial's `gap` ends when its target never made the call that a fault was planned for.
NEVER_FIRED = "never fired"


class Fault(Declared):
    """One fault, planned for a call of a marked tool."""

    tool: Label = Field(description="The tool's name.")
    fault: FaultKind = Field(description="One of timeout, error, garbage and lost_response.")
    call: Count | Literal["every"] = Field(1, description="Which of the trial's calls of that tool.")
    returns: Any = Field("<html>\ufffd\ufffd%%3F{", description="The garbage.")

    @property
    def described(self) -> str:
        """The fault as a report names it."""
        return f"the {self.fault} planned for {self.tool}"


def faults_in(entries: Any) -> tuple[Fault, ...]:
    """The faults in a case's `faults:`, a list, a single fault, or the short form `{refund: timeout}`."""
    if isinstance(entries, Mapping) and "tool" not in entries:
        entries = [{"tool": tool, "fault": fault} for tool, fault in entries.items()]
    elif not isinstance(entries, list | tuple):
        entries = [entries]
    return tuple(Fault.build(entry) for entry in entries)
