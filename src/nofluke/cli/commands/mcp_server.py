"""The command `nofluke mcp`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def mcp(
    allow_run: Annotated[bool, typer.Option("--allow-run", help="Let the agent run suites.")] = False,
    max_calls: Annotated[int, typer.Option(metavar="N", min=1, help="Trials over all its runs.")] = 500,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", min=0, help="Dollars over all its runs.")
    ] = None,
) -> None:
    """Serve a coding agent over MCP. It offers assess, plan, report, show and history."""
    from nofluke.core.extras import require_extra

    # Before the import below, so that a missing package gets advice and not an ImportError.
    require_extra("mcp", "mcp", "the MCP server")
    from nofluke.mcp_server.server import serve

    serve(allow_run=allow_run, calls=max_calls, cost=max_cost)
