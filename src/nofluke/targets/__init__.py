"""The built-in targets. Subclass `Target` to add one.

A target is the thing under test: it takes a case's input and gives a `Reply`. It never sees the expected
answer, and it neither retries nor checks; the runner does those. Read `nofluke/core/target.py` first, then
`http.py` for a short kind. `trial_executor.py` makes one trial out of a target's calls.
Type checkers read `__init__.pyi` in place of this file; `make generated` writes it.
"""

from nofluke.core.lazy_names import lazy_names
from nofluke.core.target import Target

# A module is imported when a suite names one of its kinds, or a program one of its classes.
_KINDS = {
    "browser": "nofluke.targets.browser.target:Browser",
    "command": "nofluke.targets.command:Command",
    "http": "nofluke.targets.http:Http",
    "model": "nofluke.targets.model:Model",
    "python": "nofluke.targets.python:Python",
    "recorded": "nofluke.targets.recorded:Recorded",
}
_OTHER_NAMES = [
    "nofluke.core.matrix:Matrix",
    "nofluke.core.target:RecordedAnswers",
    "nofluke.core.target:TargetTraits",
]

__all__ = [
    "Browser",
    "Command",
    "Http",
    "Matrix",
    "Model",
    "Python",
    "Recorded",
    "RecordedAnswers",
    "Target",
    "TargetTraits",
]

Target.registry.declare(_KINDS)
__getattr__, __dir__ = lazy_names(__name__, [*_KINDS.values(), *_OTHER_NAMES])
