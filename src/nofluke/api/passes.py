"""The built-in checks in a plain `assert`: one output, no repeats, and nothing stored."""

import dataclasses
import warnings
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nofluke.api.event_loop import wait_for
from nofluke.capture.user_code.streams import StreamPieces
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.declared_check import CheckEntry
from nofluke.core.errors import SuiteError
from nofluke.core.returned_data import FromObject
from nofluke.core.trial import Outcome, Reply, Slot
from nofluke.core.workspace import Workspace
from nofluke.frameworks.history import CurrentTurn
from nofluke.frameworks.replies import open_stream, with_objects_read
from nofluke.providers.trial_cost import priced
from nofluke.readers.replies import trial_from
from nofluke.runner.check_calls import CheckCaller


@dataclass(frozen=True, slots=True, repr=False)
class Checked:
    """What `passes` returns. It is true only if every check passed."""

    reasons: list[str]  # one for each check that did not pass

    def __bool__(self) -> bool:
        return not self.reasons

    def __repr__(self) -> str:
        # pytest prints this when an `assert` fails.
        return "; ".join(self.reasons) or "passed"


def passes(output: Any, /, *checks: CheckEntry, **fields: Any) -> Checked:
    """Whether anything that a target may return passes these checks. `fields` are a case's, for templates.

    ```python
    assert nofluke.passes(answer, checks.Contains("{{ city }}"), checks.MaxLength(200), city="Paris")
    ```
    """
    if not checks:
        raise SuiteError("there are no checks, so nothing could fail. Name one after the output")
    parsed_checks = [Check.parse(entry) for entry in checks]
    case = Case.build({"id": "assert", **fields})
    reply = _with_stream_read(output if isinstance(output, Reply) else Reply(output))
    reply = with_objects_read(reply, CurrentTurn())
    if isinstance(reply, FromObject) and reply.warning:
        warnings.warn(f"nofluke.passes: {reply.warning}.", stacklevel=2)
    return wait_for(_apply_checks(parsed_checks, case, reply))


def _with_stream_read(reply: Reply) -> Reply:
    """The reply with its stream's pieces. A sync stream is read in this thread, which made it."""
    stream = open_stream(reply.output)
    if isinstance(stream, AsyncIterator):
        return dataclasses.replace(reply, output=wait_for(_pieces_of(stream)))
    if isinstance(stream, Iterator):
        return dataclasses.replace(reply, output=StreamPieces(stream))
    return reply


async def _pieces_of(stream: AsyncIterator[Any]) -> StreamPieces:
    return StreamPieces([piece async for piece in stream])


async def _apply_checks(checks: Sequence[Check], case: Case, reply: Reply) -> Checked:
    trial = priced(trial_from(reply, Slot(target="", case=case.id, repeat=0)))
    workspace = Workspace(Path(), share_loop=False)
    reasons = []
    async with workspace.cleanup:
        for written_check in checks:
            check = written_check.filled_in(case)
            if check.is_judge_check or not check.gives_verdict:
                raise SuiteError(
                    f"{check.kind} cannot be asserted: a judge needs a suite, and a score needs `min`"
                )
            check.prepare(workspace)
            result = await CheckCaller(workspace.timeout).apply(check, case, trial)
            if result.outcome is not Outcome.PASS:
                reasons.append(f"{check.kind}: {result.reason}")
    return Checked(reasons)
