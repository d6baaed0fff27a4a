"""How soon `nofluke try --watch` calls the target after a save: python benchmarks/watch.py

Each figure stands beside the time that a new `nofluke try` takes to make its first call.
"""

import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAVES = 10
MOST_SECONDS = 0.5
BOT = """
import time
{library}

def answer(text):
    with open("calls.log", "a") as log:
        print({version}, time.time(), file=log)
    return text
"""
TRY = [sys.executable, "-m", "nofluke", "try", "--limit", "1"]


def first_call(folder: Path, version: int) -> float:
    """The time at which this version of the target was first called, once it has been."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        for line in (folder / "calls.log").read_text().splitlines():
            if line.startswith(f"{version} "):
                return float(line.split()[1])
        time.sleep(0.02)
    raise TimeoutError("the target was not called")


def measure(library: str, cases: int) -> tuple[float, list[float]]:
    """The seconds to the first call of a new process, and those after each save."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def save(version: int) -> float:
            imports = f"import {library}" if library else ""
            (folder / "bot.py").write_text(BOT.format(library=imports, version=version))
            return time.time()

        rows = "".join(f"question {number},question {number}\n" for number in range(cases))
        (folder / "cases.csv").write_text("input,expected\n" + rows)
        suite = {
            "target": {"python": "bot.py:answer"},
            "cases": "cases.csv",
            "checks": [{"equals": "{{ expected }}"}],
        }
        (folder / "nofluke.yaml").write_text(json.dumps(suite))
        (folder / "calls.log").touch()
        started = save(0)
        with subprocess.Popen(
            [*TRY, "--watch"], cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
        ) as watch:
            try:
                cold = first_call(folder, 0) - started
                delays = []
                for version in range(1, SAVES + 1):
                    time.sleep(cold + 1)  # a person reads the answer, while the next process imports
                    saved = save(version)
                    delays.append(first_call(folder, version) - saved)
            finally:
                watch.terminate()
    return cold, delays


def main() -> bool:
    settings = [("", 20), ("", 1000), ("openai", 20), ("langchain_openai", 20)]
    meets_target = True
    for library, cases in settings:
        if library and importlib.util.find_spec(library) is None:
            continue
        cold, delays = measure(library, cases)
        median = statistics.median(delays)
        print(
            f"{library or 'no library'}, {cases:,} cases: a new process {cold:.2f} s; after a save "
            f"{median:.2f} s ({median / cold:.2f} of that), at most {max(delays):.2f} s"
        )
        meets_target = meets_target and median <= MOST_SECONDS
    return meets_target


if __name__ == "__main__":
    sys.exit(not main())
