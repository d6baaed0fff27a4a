"""Serves the tools over MCP, on standard input and output."""

import asyncio
import functools
from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from nofluke.core.errors import NoflukeError
from nofluke.core.values import shorten
from nofluke.mcp_server.tools import Tools

_INSTRUCTIONS = (
    "Read before acting: start with assess. Get the user's consent before a run. "
    "Back each claim with a run's result. "
    "Never edit a tolerance, a check or a case in order to pass. INCONCLUSIVE is not a pass."
)
_LONGEST_ANSWER = 60_000  # characters


def serve(*, allow_run: bool, calls: int, cost: float | None) -> None:
    """Serves until the client leaves. Only with `allow_run` can the agent run suites, within the budget."""
    server = MCPServer("nofluke", instructions=_INSTRUCTIONS, log_level="WARNING")
    tools = Tools(calls, cost)
    # Jobs share the budget, and change the process's environment while a suite is open.
    one_at_a_time = asyncio.Lock()

    def offer(tool: Callable[..., str], *, read_only: bool) -> None:
        @functools.wraps(tool)  # the server takes the tool's name, description and schema from this
        async def call_tool(**arguments: Any) -> str:
            try:
                async with one_at_a_time:
                    # In a thread, since a tool blocks and may start an event loop of its own.
                    answer = await asyncio.to_thread(tool, **arguments)
            except NoflukeError as error:
                raise ToolError(str(error)) from None
            return shorten(answer, _LONGEST_ANSWER)

        hints = ToolAnnotations(read_only_hint=read_only)
        server.add_tool(call_tool, annotations=hints, structured_output=False)

    offer(tools.assess, read_only=True)
    offer(tools.plan, read_only=False)  # importing the suite's code can do anything
    offer(tools.report, read_only=True)
    offer(tools.show, read_only=True)
    offer(tools.history, read_only=True)
    if allow_run:
        offer(tools.run, read_only=False)
    server.run()
