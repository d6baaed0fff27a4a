import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters


@pytest.mark.slow
def test_the_official_client_drives_the_server(project):
    async def talk(flags, calls):
        parameters = StdioServerParameters(
            command=sys.executable,
            args=["-m", "nofluke", "mcp", *flags],
            cwd=project.folder,
            env=dict(os.environ),
        )
        async with Client(parameters) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            return names, [
                (await client.call_tool(name, arguments)).content[0].text for name, arguments in calls
            ]

    project.suite("def answer(text):\n    print('noise')\n    return text")
    names, answers = asyncio.run(talk(["--allow-run", "--max-calls", "7"], [("run", {})] * 3))
    assert [answer.split()[0] for answer in answers[:2]] == ["SHIP", "INCONCLUSIVE"]
    assert "budget is spent" in answers[2]
    calls = [
        ("assess", {}),
        ("plan", {}),
        ("report", {"run": "previous"}),
        ("show", {"case": "a"}),
        ("history", {}),
        ("plan", {"repeats": "auto"}),
        ("assess", {"folder": ".."}),
    ]
    reading, answers = asyncio.run(talk([], calls))
    assert (names - reading, len(reading)) == ({"run"}, 5)
    for text, answer in zip(
        ("no owner", "calls  5", "SHIP", "trial 1", "ship", "repeats: auto", "outside the folder"),
        answers,
        strict=True,
    ):
        assert text in answer
