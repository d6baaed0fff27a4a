"""What can go wrong, sorted by whose fault it is."""

import errno
import os

EXIT_BAD_INPUT = 2
EXIT_STOPPED = 5


class NoflukeError(Exception):
    """An error whose message is written for the user."""


class SuiteError(NoflukeError):
    """The suite, a file or the command line is wrong. Nothing was run."""

    def __init__(self, problem: str, place: str | None = None) -> None:
        super().__init__(f"{place}: {problem}" if place else problem)
        self.problem = problem
        self.place = place

    def at(self, place: str | None) -> "SuiteError":
        """This error, placed here unless it already knows a closer place."""
        return SuiteError(self.problem, self.place or place)


class RunStopped(NoflukeError):
    """No further call can succeed until someone steps in: credentials, quota, disk."""


class TargetFailed(NoflukeError):
    """The target itself is at fault. The trial fails and is never retried."""

    def __init__(self, message: str, shown: object = None) -> None:
        super().__init__(message)
        self.shown = shown  # a Reply with what there was to see by then


class RequestRejected(TargetFailed):
    """A 4xx of no known meaning. The trial fails, unless every case turns out to get the same one."""

    def __init__(self, message: str, status: int, wording: str) -> None:
        super().__init__(message)
        self.status, self.wording = status, wording


class ProviderRefused(TargetFailed):
    """A provider's filter turned the request down. It counts as a refusal, which a case may expect."""


class Unavailable(NoflukeError):
    """Something the target depends on is down. The call is retried, then counted as missing evidence.

    `retry_after` is in seconds. With it, or with `rate_limited`, all calls to the target wait.
    """

    def __init__(
        self, message: str = "unavailable", *, retry_after: float | None = None, rate_limited: bool = False
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.rate_limited = rate_limited
        self.retry = True  # False where the server says that another try is pointless
        self.is_down = False  # True where nothing answers at all, as during a restart
        self.shown: object = None  # a Reply that was paid for and is no answer; with it, there is no retry


class NotShipped(NoflukeError, AssertionError):
    """The decision was not SHIP."""


class Refused(NoflukeError, PermissionError):
    """An agent's grant does not allow this call, which was not made."""


def describe(error: BaseException) -> str:
    """One line for an exception: ours speak for themselves, others are named."""
    if isinstance(error, NoflukeError):
        return str(error)
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__


OUT_OF_FILES = (
    "This process has too many open files. Lower `concurrency`, raise the limit with `ulimit -n`, "
    "or close the files and connections that the target leaves open."
)


def is_out_of_files(error: BaseException) -> bool:
    """Libraries wrap this error in their own, and keep only its message."""
    return os.strerror(errno.EMFILE) in str(error)
