"""A CPU-bound target, here and on two Dask workers: python benchmarks/cluster.py"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from loopback import measure

TRIALS, ROUNDS, TARGET = 200, 3, 1.6
BOT = "def answer(text):\n    return str(sum(n * n % 7 for n in range(2_500_000)))\n"


def wall(*flags: str) -> float:
    suite = {
        "target": "bot.py:answer",
        "cases": [{"input": f"ticket {index}"} for index in range(TRIALS // 5)],
        "checks": ["has_number"],
        "gates": [{"pass_rate": "90%"}],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bot.py").write_text(BOT)
        Path(folder, "nofluke.yaml").write_text(json.dumps(suite))
        return measure([sys.executable, "-m", "nofluke", "run", *flags], folder).wall


if __name__ == "__main__":
    # One call at a time is the quickest way to run such a target in one process.
    rounds = [(wall("--concurrency", "1"), wall("--cluster", "local:2")) for _ in range(ROUNDS)]
    for here, there in rounds:
        print(f"{here:.1f} s here, {there:.1f} s on the cluster: {here / there:.2f}")
    gain = statistics.median(here / there for here, there in rounds)
    print(f"Median {gain:.2f}; the target is {TARGET}")
    sys.exit(gain < TARGET)
