"""What kill -9 loses: python benchmarks/crashes.py"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KILLS, CASES, REPEATS = 10, 200, 60
BOT = """
import asyncio, time
log = open("calls.log", "a", buffering=1)

async def answer(text, context):
    await asyncio.sleep(0.005)
    log.write(f"{context.case}/{context.repeat} {time.time()}\\n")
    return "good" if (context.repeat + int(text)) % 10 else "bad"
"""


def main() -> bool:
    luck, kills = random.Random(0), []
    with tempfile.TemporaryDirectory() as folder:
        suite = {
            "target": {"python": "bot.py:answer"},
            "cases": [{"id": index, "input": index} for index in range(CASES)],
            "checks": [{"equals": "good"}],
            "gates": [{"pass_rate": 0.8}],
            "repeats": REPEATS,
            "concurrency": 32,
        }
        Path(folder, "bot.py").write_text(BOT)
        Path(folder, "nofluke.yaml").write_text(json.dumps(suite))
        log, command = Path(folder, "calls.log"), [sys.executable, "-m", "nofluke", "run", "--json", "-"]
        log.touch()
        for _ in range(KILLS):
            size = log.stat().st_size + luck.randint(1, 30_000)
            with subprocess.Popen(
                command + ["--resume"] * bool(kills), cwd=folder, stderr=subprocess.DEVNULL
            ) as run:
                while log.stat().st_size < size and run.poll() is None:
                    time.sleep(0.001)
                run.kill()
                kills.append(time.time())
        report = json.loads(
            subprocess.run([*command, "--resume"], cwd=folder, capture_output=True, check=True).stdout
        )
        ended: dict[str, list[float]] = {}
        for call, at in map(str.split, log.read_text().splitlines()):
            ended.setdefault(call, []).append(float(at))
    ages = [
        min(kill for kill in kills if kill > at - 0.05) - at for times in ended.values() for at in times[:-1]
    ]
    totals = report["targets"]["target"]
    print(
        f"{KILLS} kills: {len(ages)} calls were made again, "
        f"the oldest {max(ages, default=0):.2f} s before its kill."
    )
    print(f"{totals['passed']:,} of {totals['trials']:,} trials passed.")
    return max(ages, default=0) <= 0.25 and (totals["trials"], totals["failed"]) == (
        CASES * REPEATS,
        CASES * REPEATS // 10,
    )


if __name__ == "__main__":
    sys.exit(not main())
