"""The command `nofluke grant`."""

from typing import Annotated

import typer

from nofluke.cli.options import OneTarget, Profile, StoreOption, SuiteOption

app = typer.Typer()


@app.command()
def grant(
    level: Annotated[str, typer.Argument(metavar="LEVEL", help="observe, recommend or act.")],
    approver: Annotated[str, typer.Option("--approver", "--by", metavar="NAME", help="Who answers for it.")],
    tool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeatable. By default, as before.")
    ] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="N", help="What its writes may cost in all.")
    ] = None,
    expires: Annotated[
        str | None, typer.Option(metavar="TIME", help="How long it lasts; 30d by default.")
    ] = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="The SHIP. By default, the latest.")
    ] = None,
    target: OneTarget = None,
    suite: SuiteOption = None,
    profile: Profile = None,
    store: StoreOption = None,
) -> None:
    """Let an agent do more by itself, one level at a time."""
    from nofluke.cli.output import wait_with_progress
    from nofluke.core.workspace import shown
    from nofluke.features.grants.grant import GrantRequest, grant
    from nofluke.render.printable import one_line

    # --tool can be repeated, and each can hold a list with commas.
    tools = [name.strip() for names in tool or () for name in names.split(",") if name.strip()]
    request = GrantRequest(level, approver, tools, budget, expires, run, target)
    path, granted = wait_with_progress(lambda listener: grant(request, suite, profile, store, listener))
    line = (
        f"{granted.approver} granted {granted.level} on {', '.join(granted.tools)}, with a budget of "
        f"{granted.budget:g}, until {granted.expires}."
    )
    print(one_line(line))
    print(f'Enforce it on each tool with @nofluke.guard("{shown(path)}").')
