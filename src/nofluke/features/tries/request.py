"""What a try is asked to do, and the listener that hears of each answer."""

from collections.abc import Callable, Sequence
from dataclasses import field
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.frozen import frozen
from nofluke.core.limits import LONGEST_TYPED_INPUT
from nofluke.core.run_flags import RunFlags
from nofluke.engine.request import Listener
from nofluke.features.tries.result import TriedTrial, TryEnd


@frozen
class Selection:
    """Which cases to try. A case must fit each kind of choice that is given, and any one value of it."""

    cases: tuple[str, ...] = ()  # ids, or patterns such as refund-*
    tags: tuple[str, ...] = ()
    failed: bool = False  # in the last run or try
    limit: int | None = None
    inputs: tuple[str, ...] = ()  # typed on the command line; each is one more case

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise SuiteError(f"--limit takes 1 or more, not {self.limit}")
        if any(len(text) > LONGEST_TYPED_INPUT for text in self.inputs):
            raise SuiteError(f"--input takes up to {LONGEST_TYPED_INPUT:,} characters. Add a case instead")

    @property
    def takes_suite_cases(self) -> bool:
        """Whether any of the suite's own cases is wanted. `--input` alone wants none."""
        return bool(self.cases or self.tags or self.failed) or not self.inputs


@frozen
class WatchState:
    """What `--watch` carries from one try to the next."""

    calls: int = 0  # spent since the watch began, which the budget counts
    cost: float = 0.0
    cut_calls: int = 0  # those of `calls` that a save cut short, whose cost is not known
    failed_in: str | None = None  # the run that `--failed` meant at the start, so that its cases stay
    reusable: str | None = None  # the try whose answers serve again where nothing behind them has changed
    # The paths of the files and folders that changed since that try, of those that the user's code reads.
    saved_inputs: tuple[str, ...] = ()

    @property
    def cost_of_cut_calls(self) -> float:
        """A guess at what the calls that were cut short cost: as much as the others did."""
        finished_calls = self.calls - self.cut_calls
        return self.cut_calls * self.cost / finished_calls if finished_calls > 0 else 0.0


@frozen
class TryRequest:
    """A suite, the cases to try, and the flags that a try shares with a run."""

    suite: str | None = None
    store: str | None = None
    flags: RunFlags = field(default_factory=RunFlags)
    selection: Selection = field(default_factory=Selection)
    watch: WatchState = field(default_factory=WatchState)


class TryListener(Listener):
    """Receives a try's answers as they arrive. This base class ignores them."""

    def running(self, spent_so_far: Callable[[], tuple[int, float]]) -> None:
        """Called before the first call, with a function that gives the calls and the cost at any time."""

    def tried(self, trial: TriedTrial) -> None:
        """Called with each trial, once it is checked and stored."""

    def ended(self, end: TryEnd) -> None:
        """Called once at the end, also if the try was cancelled."""

    def read_files(self, paths: Sequence[Path]) -> None:
        """Called before the end with the project files that a target read, in any process."""

    def restarted(self, cause: str) -> None:
        """Called by `--watch` before each try but the first."""
