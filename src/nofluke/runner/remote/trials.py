"""One trial's round trip to another process.

The run makes a `TrialRequest`, the other process gives it to `run_request`, and the run gives the
`TrialReply` to `accept_reply`. A trial that runs here leaves more behind than its result: the files that it
read, the secrets that its code loaded, and the turns that it took under the rate limit. The reply carries
those too, so that a run ends up in the same state wherever its trials ran.
"""

import dataclasses
import functools
import pickle
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import field
from typing import TYPE_CHECKING

from nofluke.core.errors import NoflukeError, RunStopped, Unavailable
from nofluke.core.files import File
from nofluke.core.frozen import frozen
from nofluke.core.snapshot import FileDigests
from nofluke.core.target import Context
from nofluke.core.trial import Slot, Trial
from nofluke.core.workspace import Workspace
from nofluke.runner.pacer import CountingPacer, pace_afterwards
from nofluke.targets.side_work import Retrying
from nofluke.targets.target_files import TargetFiles
from nofluke.targets.trial_files import given_files, with_given_files, with_originals, with_trial_files
from nofluke.targets.trial_setup import TrialSetup

if TYPE_CHECKING:
    from nofluke.targets.simulated_user import SimulatedUser

# The trial, or else the error to raise in the run: Unavailable to try again, or RunStopped.
TrialOrError = Trial | NoflukeError


@frozen
class TrialRequest:
    """All that another process needs to run one trial, once it has the target."""

    context: Context
    slot: Slot
    # A setup's simulated user holds an open connection, which cannot be pickled. So the setup travels
    # without it, and the other process connects again from the user's settings.
    trial_setup: TrialSetup
    simulated_user: "SimulatedUser | None"

    @classmethod
    def of(cls, context: Context, slot: Slot, trial_setup: TrialSetup) -> "TrialRequest":
        simulated_user = trial_setup.simulated_user.settings if trial_setup.simulated_user else None
        return cls(context, slot, dataclasses.replace(trial_setup, simulated_user=None), simulated_user)

    @property
    def files(self) -> list[File]:
        return given_files(self.context, self.trial_setup)

    def with_content(self) -> "TrialRequest":
        """This request with the content of its files, for a machine that cannot open their paths."""
        in_memory = {file: file.in_memory() for file in self.files}
        context, trial_setup = with_given_files(self.context, self.trial_setup, in_memory)
        return dataclasses.replace(self, context=context, trial_setup=trial_setup)

    def connected_setup(self, workspace: Workspace) -> TrialSetup:
        """The setup, with its simulated user connected in this process."""
        if self.simulated_user is None:
            return self.trial_setup
        from nofluke.targets.simulated_user import SimulatedUserModel

        return dataclasses.replace(
            self.trial_setup, simulated_user=SimulatedUserModel(self.simulated_user, workspace)
        )


@frozen
class TrialReply:
    """What came of a `TrialRequest`."""

    outcome: TrialOrError
    secrets: dict[str, str] = field(default_factory=dict)  # those in `outcome`, which the run may not know
    files_read: FileDigests = field(default_factory=dict)  # only what is new since the last reply
    later_calls: int = 0  # calls after the trial's first, which the run's rate limit has not seen
    seconds: float = 0.0


async def run_request(
    request: TrialRequest,
    workspace: Workspace,
    *,
    run_trial: Callable[[Context, Slot, TrialSetup, Retrying], Awaitable[Trial]],
    new_files_read: Callable[[], FileDigests],
    outcome_of_error: Callable[[Exception], TrialOrError],
) -> TrialReply:
    """Runs a trial in the process that received it. Raises only if the outcome cannot be pickled.

    `outcome_of_error` decides what an unexpected exception from `run_trial` means.
    """
    pacer = CountingPacer()
    started = time.monotonic()
    outcome: TrialOrError
    try:
        trial_setup = request.connected_setup(workspace)
        trial = await run_trial(request.context, request.slot, trial_setup, pacer.retrying)
        outcome = with_trial_files(trial, functools.partial(_for_the_way_back, given=request.files))
    except (Unavailable, RunStopped) as error:
        outcome = error
    except Exception as error:
        outcome = outcome_of_error(error)
    seconds = time.monotonic() - started
    return TrialReply(outcome, _secrets_in(outcome, workspace), new_files_read(), pacer.calls, seconds)


def _for_the_way_back(file: File, given: list[File]) -> File:
    """A file that the trial made, with its content. The run has those that it gave."""
    if file in given:
        return file.without_content()
    return file.in_memory()


def reply_without_running(outcome: TrialOrError, workspace: Workspace) -> TrialReply:
    """The reply to a request that could not be run, or whose own reply could not be sent."""
    return TrialReply(outcome, _secrets_in(outcome, workspace))


async def accept_reply(
    reply: TrialReply,
    workspace: Workspace,
    files: TargetFiles,
    retrying: Retrying,
    given: Sequence[File] = (),
) -> Trial:
    """Takes a reply into the run, and returns its trial or raises its error. `given` are the case's files."""
    # These come first, since an error's message may hold a secret too.
    workspace.secrets.add_from_worker(reply.secrets)
    files.add(reply.files_read)
    if not isinstance(reply.outcome, Trial):
        raise reply.outcome
    await pace_afterwards(retrying, reply.later_calls)
    return with_originals(reply.outcome, given)


def _secrets_in(outcome: TrialOrError, workspace: Workspace) -> dict[str, str]:
    """The secrets that the run must hide. Those that the outcome does not hold stay in this process."""
    return workspace.secrets.seen_in(pickle.dumps(outcome))
