"""The speed workload in pydantic-evals: python peer.py URL CASES REPEATS CONCURRENCY"""

import asyncio
import json
import re
import sys
from dataclasses import dataclass

from loopback import MODEL
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains, Evaluator, EvaluatorContext


@dataclass
class Matches(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> bool:
        return bool(re.search(r"\d{4}", ctx.output))


@dataclass
class IsJson(Evaluator):
    def evaluate(self, ctx: EvaluatorContext) -> bool:
        return json.loads(ctx.output) is not None


async def main(url: str, cases: int, repeats: int, concurrency: int) -> None:
    import aiohttp

    # The same lean client as the bare loop, so that only the harness differs.
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def ask(text: str) -> str:
            request = {"model": MODEL, "messages": [{"role": "user", "content": text}]}
            async with session.post(f"{url}/chat/completions", json=request) as response:
                return (await response.json())["choices"][0]["message"]["content"]

        rows = [Case(name=str(index), inputs=f"ticket {index}") for index in range(cases)]
        dataset = Dataset(name="speed", cases=rows, evaluators=[Contains("billing"), Matches(), IsJson()])
        report = await dataset.evaluate(ask, repeat=repeats, max_concurrency=concurrency, progress=False)
    assert (len(report.cases), report.averages().assertions) == (cases * repeats, 1)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], *map(int, sys.argv[2:])))
