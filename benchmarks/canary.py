"""The canary's rules on simulated streams. Run by itself, it streams a million events through the command."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nofluke.stats.canary import Rule

LIMIT, REQUESTS, STREAMS = 0.03, 5000, 4000


def decided(rate, seed):
    luck, rule, failed = random.Random(seed), Rule(LIMIT), 0
    for requests in range(1, REQUESTS + 1):
        failed += luck.random() < rate
        if (action := rule.decide(requests, failed, 0)) != "continue":
            break
    return action, requests


def streams(rate):
    results = [decided(rate, seed) for seed in range(STREAMS)]
    share = {
        action: sum(found == action for found, _ in results) / STREAMS for action in ("rollback", "promote")
    }
    return share, sum(requests for _, requests in results) / STREAMS


def main(pool):
    rates = (0.01, 0.02, LIMIT, 0.08)
    found = dict(zip(rates, pool.map(streams, rates), strict=True))
    for rate, (share, requests) in found.items():
        print(
            f"true {rate:.0%}: rolled back {share['rollback']:.2%}, promoted {share['promote']:.2%}, "
            f"{requests:.0f} requests"
        )
    return found[0.08][1] <= 135 and max(found[LIMIT][0].values()) <= 0.05


def a_million_events(folder):
    luck = random.Random(0)
    with (folder / "events.jsonl").open("w") as events:
        for number in range(1_000_000):
            row = {"id": number, "version": luck.choice(["old", "new"]), "input": f"Question {number}"}
            print(json.dumps({**row, "output": "good" if luck.random() > 0.01 else "bad"}), file=events)
    suite = {"canary": {"candidate": "new", "control": "old", "limit": LIMIT}, "checks": [{"equals": "good"}]}
    (folder / "nofluke.yaml").write_text(json.dumps(suite))
    started = time.monotonic()
    subprocess.run(
        [sys.executable, "-m", "nofluke", "canary", "--events", "events.jsonl"], cwd=folder, check=True
    )
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{peak:.0f} MB at the peak, and {time.monotonic() - started:.0f} s")
    return peak < 300


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if a_million_events(Path(folder)) else "Missed the target of 300 MB")
