"""Whole runs beside a bare aiohttp loop and pydantic-evals: python benchmarks/speed.py [PART …]"""

import json
import os
import sqlite3
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from loopback import MODEL, Usage, bare_loop, measure, server

REPEATS, ROUNDS = 5, 5
PEER_PYTHON = os.environ.get("PEER_PYTHON", sys.executable)  # one that has pydantic-evals
CHECKS = [{"contains": "billing"}, {"matches": r"\d{4}"}, "is_json"]


def nofluke_run(url: str, trials: int, concurrency: int = 64) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        rows = (json.dumps({"id": index, "input": f"ticket {index}"}) for index in range(trials // REPEATS))
        Path(folder, "cases.jsonl").write_text("\n".join(rows))
        suite = {
            "target": {"model": f"openai:{MODEL}", "base_url": url},
            "cases": "cases.jsonl",
            "checks": CHECKS,
            "gates": [{"pass_rate": "90%"}],
            "repeats": REPEATS,
            "concurrency": concurrency,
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


def beside_the_others(trials: int, concurrency: int, delay: float, figure: str) -> tuple[float, float, float]:
    """Our figure and the peer's, each over the bare loop's in the same round, and our peak memory."""
    peer = [PEER_PYTHON, str(Path(__file__).with_name("peer.py"))]
    with server(delay=delay) as url:
        rounds = [
            (
                nofluke_run(url, trials, concurrency),
                measure([*peer, url, *map(str, (trials // REPEATS, REPEATS, concurrency))]),
                measure(bare_loop(url, trials, concurrency)),
            )
            for _ in range(ROUNDS)
        ]
    ratios = [[getattr(run, figure) / getattr(found[2], figure) for run in found[:2]] for found in rounds]
    ours, theirs = map(statistics.median, zip(*ratios, strict=True))
    return ours, theirs, statistics.median(found[0].megabytes for found in rounds)


def ten_times_the_size() -> tuple[float, float]:
    """How much longer 100,000 trials take than 10,000 in the same round, and their peak memory."""
    with server() as url:
        rounds = [(nofluke_run(url, 10_000), nofluke_run(url, 100_000)) for _ in range(3)]
    growth = statistics.median(large.wall / small.wall for small, large in rounds)
    return growth, max(large.megabytes for _, large in rounds)


def start_up() -> list[float]:
    """CPU for the starter's first run, a later run and a try of one case, each over importing aiohttp."""
    nofluke = [sys.executable, "-m", "nofluke"]
    rounds = []
    for _ in range(3 * ROUNDS):  # they are short, and so vary more
        with tempfile.TemporaryDirectory() as folder:
            measure([*nofluke, "init"], folder)
            commands = ["run"], ["run"], ["try", "--case", "hours"]
            seconds = [measure([*nofluke, *command], folder).cpu for command in commands]
        aiohttp = measure([sys.executable, "-c", "import aiohttp"]).cpu
        rounds.append([cpu / aiohttp for cpu in seconds])
    return [statistics.median(ratios) for ratios in zip(*rounds, strict=True)]


class Row(NamedTuple):
    title: str
    found: float
    target: float
    peer: float | None = None


def cpu_rows() -> list[Row]:
    ours, peer, megabytes = beside_the_others(10_000, 64, 0, "cpu")
    return [
        Row("CPU for 2,000 × 5 trials, times the bare loop", ours, 2.5, peer),
        Row("Peak MB at 10,000 trials", megabytes, 130),
    ]


def wall_rows() -> list[Row]:
    ours, peer, _ = beside_the_others(1_000, 100, 0.2, "wall")
    return [Row("Wall time for 200 × 5 at 200 ms, times the bare loop", ours, 1.3, peer)]


def growth_rows() -> list[Row]:
    growth, megabytes = ten_times_the_size()
    return [
        Row("Peak MB at 100,000 trials", megabytes, 300),
        Row("Time for 100,000 trials, times that for 10,000", growth, 11),
    ]


def output_rows() -> list[Row]:
    with server(size=200_000) as url:
        return [Row("Peak MB for 2,000 outputs of 200 kB", nofluke_run(url, 2_000).megabytes, 300)]


def start_up_rows() -> list[Row]:
    commands = [sys.executable, "-m", "nofluke", "--help"], [sys.executable, "-c", "import aiohttp"]
    show_help = statistics.median(measure(commands[0]).wall / measure(commands[1]).wall for _ in range(9))
    first_run, later_run, one_try = start_up()
    return [
        Row("--help, times importing aiohttp", show_help, 1),
        Row("CPU for the starter's first run, times importing aiohttp", first_run, 2.7),
        Row("The same for its next run", later_run, 2.7),
        Row("The same for `try` on one case", one_try, 2.2),
    ]


PARTS = {
    "cpu": cpu_rows,
    "wall": wall_rows,
    "growth": growth_rows,
    "outputs": output_rows,
    "start-up": start_up_rows,
}


def main(names: list[str]) -> bool:
    """Prints the rows of the named parts, or of all, and returns whether they meet their targets."""
    if unknown := set(names) - PARTS.keys():
        raise SystemExit(f"There is no part {min(unknown)}. Choose from: {', '.join(PARTS)}")
    print("| Measure | nofluke | Target | pydantic-evals |\n|---|---|---|---|")
    all_met = True
    for name in names or PARTS:
        for row in PARTS[name]():
            peer = "" if row.peer is None else f"{row.peer:.2f}"
            print(f"| {row.title} | {row.found:.3g} | {row.target} | {peer} |", flush=True)
            all_met = all_met and row.found <= row.target
    return all_met


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
