"""CPU and memory of whole runs, beside a bare aiohttp loop: python benchmarks/speed.py"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from loopback import MODEL, Usage, bare_loop, measure, server

REPEATS, CONCURRENCY, ROUNDS = 5, 64, 3
CHECKS = [{"contains": "billing"}, {"matches": r"\d{4}"}, "is_json"]


def nofluke_run(url: str, trials: int) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        rows = (json.dumps({"id": index, "input": f"ticket {index}"}) for index in range(trials // REPEATS))
        Path(folder, "cases.jsonl").write_text("\n".join(rows))
        suite = {
            "target": {"model": f"openai:{MODEL}", "base_url": url},
            "cases": "cases.jsonl",
            "checks": CHECKS,
            "gates": [{"pass_rate": "90%"}],
            "repeats": REPEATS,
            "concurrency": CONCURRENCY,
        }
        Path(folder, "nofluke.yaml").write_text(json.dumps(suite))
        usage = measure([sys.executable, "-m", "nofluke", "run"], folder)
        with closing(sqlite3.connect(Path(folder, ".nofluke/store.db"))) as store:
            stored = [
                store.execute(f"select count(*) from {table}").fetchone()[0]
                for table in ("trials", "results")
            ]
        assert stored == [trials, trials * len(CHECKS)], stored
        return usage


def main() -> bool:
    print(f"Medians of {ROUNDS}\n\n| Workload | CPU, times the bare loop | Peak memory |\n|---|---|---|")
    within = True
    for title, trials, size in (("10,000 trials", 10_000, 0), ("2,000 outputs of 200 kB", 2_000, 200_000)):
        with server(size) as url:
            pairs = [
                (nofluke_run(url, trials), measure(bare_loop(url, trials, CONCURRENCY)))
                for _ in range(ROUNDS)
            ]
        ratio = sorted(ours.cpu / bare.cpu for ours, bare in pairs)[ROUNDS // 2]
        memory = sorted(ours.megabytes for ours, _ in pairs)[ROUNDS // 2]
        print(f"| {title} | {ratio:.1f} | {memory:.0f} MB |")
        within &= memory < (300 if size else 200)
    return within


if __name__ == "__main__":
    sys.exit(not main())
