"""The commands that bring nofluke into a project, its CI and its coding agents."""

from pathlib import Path
from typing import Annotated

import typer

from nofluke.cli.options import Json

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(),
    template: Annotated[
        str | None, typer.Option(metavar="NAME", help="classifier, rag, agent or conversation.")
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Make cases of real inputs.")
    ] = None,
    ci: Annotated[
        str | None, typer.Option("--ci", metavar="NAME", help="Write a workflow: github or gitlab.")
    ] = None,
    agent: Annotated[
        bool, typer.Option("--agent", help="Write a skill for Claude Code, Codex and Cursor.")
    ] = False,
) -> None:
    """Write a starter suite that runs at once, with no key."""
    import shlex

    from nofluke.features.init.starter_files import init

    written, notes = init(folder, template, inputs, ci, agent=agent)
    print("\n".join([f"Wrote {', '.join(map(str, written))}.", *notes]))
    if any(path.name == "nofluke.yaml" for path in written):
        print("Next: nofluke run" + ("" if folder == Path() else f" {shlex.quote(str(folder))}"))


@app.command()
def convert(
    config: Annotated[Path, typer.Argument(help="A promptfoo configuration.")] = Path("promptfooconfig.yaml"),
) -> None:
    """Write a promptfoo configuration as nofluke.yaml, beside it."""
    from nofluke.core.units import counted
    from nofluke.features.promptfoo.convert import convert
    from nofluke.render.outline import one_line

    done = convert(config)
    print(
        f"Wrote {', '.join(map(str, done.written))}: {counted(done.targets, 'target')} and "
        f"{counted(done.cases, 'case')}."
    )
    sections = {
        "Not carried over. Each is a `todo` check, which cannot pass until you replace it": done.missing,
        "Different here": done.notes,
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}:", *(f"  - {one_line(line)}" for line in lines), sep="\n")


@app.command()
def assess(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The project.")] = Path(), json: Json = None
) -> None:
    """List a project's AI parts, and which have evidence. It only reads."""
    from nofluke.cli.output import deliver_listing
    from nofluke.features.scan.project import assess
    from nofluke.features.scan.render import assessment_lines

    found = assess(folder)
    deliver_listing(found, assessment_lines(found), json)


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

    require_extra("mcp", "mcp", "the MCP server")
    from nofluke.mcp_server.server import serve

    serve(allow_run=allow_run, calls=max_calls, cost=max_cost)


@app.command()
def publish(
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For GitHub's job summary and comment.")
    ] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="To alert NOFLUKE_WEBHOOK on drift.")
    ] = None,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="Each name keeps one comment.")
    ] = "nofluke",
) -> None:
    """Take a run's reports to the pull request and to a webhook."""
    import asyncio

    from nofluke.features.publish.destinations import publish
    from nofluke.render.outline import one_line

    for line in asyncio.run(publish(markdown, json, name)):
        print(one_line(line))


@app.command()
def schema() -> None:
    """Print the suite file's JSON Schema, for editors."""
    from nofluke.cli.output import write_stdout
    from nofluke.suitefile.schema import schema_text

    write_stdout(schema_text())
