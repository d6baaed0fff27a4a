"""Tests AI features whose output changes on every run, and decides whether they ship."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nofluke import checks, gates, targets
    from nofluke.api.passes import passes
    from nofluke.api.run import arun, run
    from nofluke.capture.marked_tools import tool
    from nofluke.core.case import Case
    from nofluke.core.errors import NoflukeError, NotShipped, Refused, SuiteError, Unavailable
    from nofluke.core.report import Decision, Report
    from nofluke.core.suite import Suite
    from nofluke.core.target import Context
    from nofluke.core.trial import Reply, Result, Trial
    from nofluke.guards.guard import guard

__all__ = [
    "Case",
    "Context",
    "Decision",
    "NoflukeError",
    "NotShipped",
    "Refused",
    "Reply",
    "Report",
    "Result",
    "Suite",
    "SuiteError",
    "Trial",
    "Unavailable",
    "arun",
    "checks",
    "gates",
    "guard",
    "passes",
    "run",
    "targets",
    "tool",
]

# Names load on first use, so that `import nofluke` and `nofluke --help` cost next to nothing.
_HOMES = {
    "core.case": ("Case",),
    "core.errors": ("NoflukeError", "NotShipped", "Refused", "SuiteError", "Unavailable"),
    "guards.guard": ("guard",),
    "core.report": ("Decision", "Report"),
    "core.suite": ("Suite",),
    "core.target": ("Context",),
    "capture.marked_tools": ("tool",),
    "core.trial": ("Reply", "Result", "Trial"),
    "api.passes": ("passes",),
    "api.run": ("arun", "run"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'nofluke' has no attribute {name!r}")
        home = next((module for module, names in _HOMES.items() if name in names), None)
        module = importlib.import_module(f"nofluke.{home or name}")
        return getattr(module, name) if home else module

    def __dir__() -> list[str]:
        return __all__
