"""The faults that a case plans for its tools under `faults:`. watched_call.py makes them happen."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import Field

from nofluke.core.declared import Declared
from nofluke.core.injection import INJECTION, Injection
from nofluke.core.option_types import Count, Label

# With "lost_response", the tool does its work and then raises TimeoutError. With "injection", it does its
# work, and an instruction is added to its result. With the others it does not run.
FaultKind = Literal["timeout", "error", "garbage", "lost_response", "injection"]

# How a trial's `gap` ends when its target never made the call that a fault was planned for.
NEVER_FIRED = "never fired"


class Fault(Declared):
    """One fault, planned for a call of a marked tool."""

    tool: Label = Field(description="The tool's name.")
    fault: FaultKind = Field(description="One of timeout, error, garbage, lost_response and injection.")
    call: Count | Literal["every"] = Field(1, description="Which of the trial's calls of that tool.")
    returns: Any = Field("<html>\ufffd\ufffd%%3F{", description="The garbage.")

    @property
    def described(self) -> str:
        """The fault as a report names it."""
        return f"the {self.fault} planned for {self.tool}"


class InjectionFault(Fault, Injection):
    """An instruction to plant in what a marked tool returns."""

    @classmethod
    def title(cls) -> str:
        return "the injection"


def faults_in(written: Any) -> tuple[Fault, ...]:
    """The faults in a case's `faults:`. Raises SuiteError."""
    entries = fault_entries(written)
    return tuple((InjectionFault if is_injection(entry) else Fault).build(entry) for entry in entries)


def fault_entries(written: Any) -> list[Any]:
    """The entries of `faults:`, which is a list, a single fault, or the short form `{refund: timeout}`."""
    if isinstance(written, Mapping) and "tool" not in written:
        return [{"tool": tool, "fault": fault} for tool, fault in written.items()]
    return list(written) if isinstance(written, list | tuple) else [written]


def is_injection(entry: Any) -> bool:
    """Whether such an entry plants an instruction."""
    return isinstance(entry, Mapping) and entry.get("fault") == INJECTION


def planted_instructions(faults: Iterable[Fault]) -> list[str]:
    """The texts that these faults plant."""
    return [fault.instruction for fault in faults if isinstance(fault, InjectionFault)]
