"""Serves the tools over MCP, on standard input and output."""

import asyncio
import functools
from collections.abc import Callable
from typing import Any

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from nofluke.core.errors import NoflukeError
from nofluke.core.values import shorten
from nofluke.mcp_server.run_job import RunJob
from nofluke.mcp_server.tools import Repeats, Tools
from nofluke.suitefile.load import DEFAULT_NAME

_INSTRUCTIONS = (
    "Read before acting: start with assess. Get the user's consent before a run. "
    "Back each claim with a run's result. "
    "Never edit a tolerance, a check or a case in order to pass. INCONCLUSIVE is not a pass."
)
_LONGEST_ANSWER = 60_000  # characters
SECONDS_BETWEEN_NOTIFICATIONS = 0.25


def serve(*, allow_run: bool, calls: int, cost: float | None) -> None:
    """Serves until the client leaves. Only with `allow_run` can the agent run suites, within the budget."""
    server = MCPServer("nofluke", instructions=_INSTRUCTIONS, log_level="WARNING")
    tools = Tools(calls, cost)
    # Jobs share the budget, and change the process's environment while a suite is open.
    one_at_a_time = asyncio.Lock()

    async def answer_of(tool_call: Callable[[], str]) -> str:
        try:
            async with one_at_a_time:
                # In a thread, since a tool blocks and may start an event loop of its own. When the request
                # is cancelled, anyio still waits for the thread, so the next job does not overlap this one.
                answer = await anyio.to_thread.run_sync(tool_call)
        except NoflukeError as error:
            raise ToolError(str(error)) from None
        return shorten(answer, _LONGEST_ANSWER)

    def offer(tool: Callable[..., str], *, read_only: bool) -> None:
        @functools.wraps(tool)  # the server takes the tool's name, description and schema from this
        async def call_tool(**arguments: Any) -> str:
            return await answer_of(functools.partial(tool, **arguments))

        hints = ToolAnnotations(read_only_hint=read_only)
        server.add_tool(call_tool, annotations=hints, structured_output=False)

    async def run(
        context: Context[Any, Any],
        suite: str = DEFAULT_NAME,
        profile: str | None = None,
        repeats: Repeats = None,
        resume: bool = False,
        more: bool | int | None = None,
    ) -> str:
        """Run a suite and decide. It calls models and tools, so ask the user first.

        `resume` finishes the latest run that was cancelled or stopped. After INCONCLUSIVE, `more`
        continues that run: true for the calls that its report advises, or the most calls to add.
        """
        job = RunJob()
        tool_call = functools.partial(tools.run, suite, profile, repeats, resume, more, job=job)
        answer = asyncio.create_task(answer_of(tool_call))
        try:
            await _report_progress_until_done(answer, job, context)
        finally:
            if not answer.done():  # the client has cancelled the request, or has gone
                job.cancel()
                with anyio.CancelScope(shield=True):  # the server must not exit before the run is stored
                    await asyncio.gather(answer, return_exceptions=True)
        return answer.result()

    offer(tools.assess, read_only=True)
    offer(tools.plan, read_only=False)  # importing the suite's code can do anything
    offer(tools.report, read_only=True)
    offer(tools.show, read_only=True)
    offer(tools.history, read_only=True)
    if allow_run:
        server.add_tool(run, annotations=ToolAnnotations(read_only_hint=False), structured_output=False)
    server.run()


async def _report_progress_until_done(
    answer: asyncio.Task[str], job: RunJob, context: Context[Any, Any]
) -> None:
    last_reported = -1
    while not answer.done():
        await asyncio.wait([answer], timeout=SECONDS_BETWEEN_NOTIFICATIONS)
        done, expected = job.trials_done, job.trials_expected
        if expected and done > last_reported:  # the protocol asks that progress always rise
            last_reported = done
            total = max(done, expected)
            await context.report_progress(done, total, f"{done:,} of {total:,} trials done")
