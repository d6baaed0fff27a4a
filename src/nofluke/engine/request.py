"""What a front end gives the engine: a request, and a listener for what happens meanwhile."""

import dataclasses
import os
from dataclasses import field
from typing import NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.frozen import frozen
from nofluke.core.report import Report
from nofluke.core.run_flags import RunFlags
from nofluke.core.suite import Suite
from nofluke.store.location import Location

PathLike = str | os.PathLike[str]


class More(NamedTuple):
    """A request to continue the suite's latest undecided run."""

    calls: int | None = None  # the most to add; None leaves that to the run's own forecast
    # Start a new run, in place of refusing, if the suite's latest run is not undecided or there is none.
    or_start: bool = False

    @classmethod
    def parse(cls, typed: str) -> "More":
        """The request for the value of a flag, which is blank if no number was given."""
        try:
            return cls(int(typed.replace(",", "")) if typed else None)
        except ValueError:
            raise SuiteError(f'--more takes a whole number of calls, such as 200, not "{typed}"') from None


@frozen
class RunRequest:
    """Which suite to run, where its evidence goes, and how to run it.

    The command line, the Python API and the MCP server all build one:

        RunRequest("nofluke.yaml", flags=RunFlags(profile="nightly", repeats=5))

    `flags` are stored with the run, and apply again when it is resumed. The fields after it hold
    for this process only, so a run that began on a cluster can be finished without one.
    """

    suite: Suite | PathLike | None = None  # None is nofluke.yaml in the working folder
    store: PathLike | None = None  # None is NOFLUKE_STORE, or else the folder beside the suite
    flags: RunFlags = field(default_factory=RunFlags)
    resume: bool = False  # finish the suite's latest unfinished run
    more: More | None = None
    cluster: str | None = None  # the address of a Dask scheduler, or local:N
    share_loop: bool = False  # async targets and checks run on the caller's event loop
    report_flags: tuple[str, ...] = ()  # such as ("--json", "out.json"), for the command that advice gives
    continues_commit: bool = False  # take up this commit's run, whatever state it is in, or start one

    def flags_to_store(self) -> RunFlags:
        """The flags, together with the suite's path and the store's name if those were given."""
        suite_path = None
        if self.suite is not None and not isinstance(self.suite, Suite):
            suite_path = str(self.suite)
        store_name = None
        if self.store is not None:
            # A store's name, unlike its URL, holds no password.
            store_name = Location.of(os.fspath(self.store)).name if self.store else ""
        return dataclasses.replace(self.flags, suite=suite_path, store=store_name)


class Listener:
    """Receives news of a job while it runs. This base class ignores it all."""

    # Whether a cancelled run gives its calls in flight a few seconds to come back. Ctrl-C should not wait.
    waits_for_calls_in_flight = False

    def announce(self, message: str) -> None:
        """Called with something that the user should know now, such as a warning before any call."""

    def starting(self, *, calls_a_target: bool) -> None:
        """Called before the first trial. A recheck, or a run of recorded answers, calls no target."""

    def progress(self, done: int, expected: int) -> None:
        """Called after every trial. `expected` is an estimate, and may change."""

    def spent(self, calls: int, cost: float) -> None:
        """Called when the trials end, however they do, with what they have added to the run's spending."""

    def interrupted(self, report: Report) -> None:
        """Called when the run is cancelled, with the report of the trials that it had saved."""
