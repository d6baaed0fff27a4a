"""How code deep inside a check ends it early, with a reason code for the result.

Any AssertionError from a check is a failure, and any NoflukeError is an error. These two subclasses add only
the code, which the runner copies to `Result.code`.
"""

from nofluke.core.errors import NoflukeError


class CheckFailed(AssertionError):
    """The trial fails the check."""

    def __init__(self, reason: str, *, code: str = "") -> None:
        super().__init__(reason)
        self.code = code


class CannotCheck(NoflukeError):
    """The check cannot tell whether the trial passes, which counts as missing evidence."""

    def __init__(self, reason: str, *, code: str = "") -> None:
        super().__init__(reason)
        self.code = code


def code_of(error: Exception, default: str) -> str:
    """The reason code that an exception from a check carries, or else the default."""
    return error.code if isinstance(error, CheckFailed | CannotCheck) else default
