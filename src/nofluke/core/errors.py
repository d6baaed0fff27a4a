"""What can go wrong, sorted by whose fault it is.

Whose fault it is decides what becomes of a trial, so choose the class with care:

- the user's, before anything ran: `SuiteError` refuses the suite;
- the target's: `TargetFailed`, like any exception that is not ours, fails the trial;
- something that the target depends on: `Unavailable` is retried, and then counts as missing evidence;
- something that only a person can mend: `RunStopped` ends the run, which can be resumed.
"""

import errno
import os

from nofluke.core.usage import ModelCall

# The exit codes that are not decisions.
EXIT_BAD_INPUT = 2
EXIT_STOPPED = 5


class NoflukeError(Exception):
    """An error whose message is written for the user.

    It is the base of all of nofluke's errors, so `except nofluke.NoflukeError` catches any of them.
    """


class SuiteError(NoflukeError):
    """The suite, a file or the command line is wrong. Nothing was run.

    Say what is wrong and how to mend it. `place` is `file:line`, which is added for you in `prepare`.

    ```python
    raise SuiteError('there is no word list "de". Choose from: en, fr')
    ```
    """

    def __init__(self, problem: str, place: str | None = None) -> None:
        super().__init__(f"{place}: {problem}" if place else problem)
        self.problem = problem
        self.place = place

    def at(self, place: str | None) -> "SuiteError":
        """A copy of this error at the given place, unless it already knows a closer one."""
        return SuiteError(self.problem, self.place or place)


class RunStopped(NoflukeError):
    """No further call can succeed until someone steps in: credentials, quota, disk.

    ```python
    raise RunStopped("The queue refused the key. Set QUEUE_KEY, then resume the run.")
    ```
    """


class TargetFailed(NoflukeError):
    """The target itself is at fault. The trial fails and is never retried.

    Its message is shown as it is, where any other exception is shown with the name of its class.

    ```python
    raise TargetFailed("the reply has no `answer` field")
    ```
    """

    def __init__(self, message: str, shown: object = None) -> None:
        super().__init__(message)
        self.shown = shown  # a Reply with what the target had shown by then, which is stored with the trial


class RequestRejected(TargetFailed):
    """A 4xx of no known meaning. The trial fails, unless every case turns out to get the same one."""

    def __init__(self, message: str, status: int, wording: str) -> None:
        super().__init__(message)
        self.status = status
        self.wording = wording  # the server's own words, which are compared between cases


class ProviderRefused(TargetFailed):
    """A provider's filter turned the request down. It counts as a refusal, which a case may expect."""


class Unavailable(NoflukeError):
    """Something the target depends on is down. The call is retried, then counted as missing evidence.

    `retry_after` is in seconds. With it, or with `rate_limited`, all calls to the target wait.

    ```python
    if response.status_code == 429:
        raise nofluke.Unavailable("the search index is busy", retry_after=5)
    ```
    """

    def __init__(
        self, message: str = "unavailable", *, retry_after: float | None = None, rate_limited: bool = False
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.rate_limited = rate_limited
        # Our own code sets the rest on the error before it raises it.
        self.retry = True  # False where another try is pointless, as when the server says so
        self.is_down = False  # True where nothing answers at all, as during a restart
        self.shown: object = None  # a Reply that was paid for and is no answer; with it, there is no retry
        self.paid_calls: tuple[ModelCall, ...] = ()  # that the trial had made by then


class NotShipped(NoflukeError, AssertionError):
    """The decision was not SHIP.

    `report.raise_unless_ship()` raises it. Test runners show an AssertionError as a failure, not a crash.
    """


class Refused(NoflukeError, PermissionError):
    """An agent's grant does not allow this call, which was not made.

    ```python
    try:
        refund(order)  # a tool behind nofluke.guard
    except nofluke.Refused as refusal:
        reply = f"I cannot do that: {refusal}"
    ```
    """


def describe(error: BaseException) -> str:
    """An exception for a message. Ours are written for the user; any other needs the name of its class."""
    if isinstance(error, NoflukeError):
        return str(error)
    name = type(error).__name__
    return f"{name}: {error}" if str(error) else name


OUT_OF_FILES = (
    "This process has too many open files. Lower `concurrency`, raise the limit with `ulimit -n`, "
    "or close the files and connections that the target leaves open."
)


def is_out_of_files(error: BaseException) -> bool:
    """Whether an error comes from this process having too many open files."""
    # Libraries wrap the OSError in errors of their own, and keep only its message.
    return os.strerror(errno.EMFILE) in str(error)
