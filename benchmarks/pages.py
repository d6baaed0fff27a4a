"""How the HTML report's table slows down from 200 trials to 10,000: python benchmarks/pages.py

It needs Chromium and the `browser` extra. Each action is timed until the browser has drawn its result.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from nofluke.targets.browser.chromium import installed_chromium

SHAPES = {"40 cases × 5": (40, 5), "2,000 cases × 5": (2000, 5), "10,000 cases × 1": (10_000, 1)}
ACTIONS = {
    "filter": "outcome=always",
    "sort": "sort=id",
    "search": "q=answer+{round}",
    "open": "trial={round}",
}
ROUNDS = 7
MOST = 5  # times the small report's time, for any action

DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
TIMED = f"""async (values) => {{
  const start = performance.now();
  await new Promise((done) => {{ onhashchange = done; location.hash = `?${{values}}`; }});
  await {DRAWN};
  return performance.now() - start;
}}"""


def write_report(folder: Path, cases: int, repeats: int) -> Path:
    rows = (
        {
            "id": f"case-{case}",
            "input": f"Question {case} about an order",
            "output": f"This is answer {case}, in version {repeat % 3}. " * 4,
            "tags": f"topic-{case % 20}",
            "latency": 1 + (case * 7 + repeat) % 13 / 10,
            "ok": (case + repeat) % 9 > 0,
        }
        for case in range(cases)
        for repeat in range(repeats)
    )
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    checks = [{"recorded": "ok"}, {"contains": "answer"}]
    suite = {"target": {"recorded": "rows.jsonl"}, "checks": checks, "gates": [{"pass_rate": "80%"}]}
    (folder / "nofluke.yaml").write_text(json.dumps(suite))
    command = [sys.executable, "-m", "nofluke", "run", "--html", "report.html"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return folder / "report.html"


def milliseconds(browser: Browser, report: Path) -> dict[str, float]:
    page = browser.new_page()
    page.goto(report.as_uri())
    times = {"load": page.evaluate(f"{DRAWN}.then(() => performance.now())")}
    for action, values in ACTIONS.items():
        rounds = []
        for number in range(1, ROUNDS + 1):
            rounds.append(page.evaluate(TIMED, values.format(round=number)))
            page.evaluate(TIMED, "")
        times[action] = statistics.median(rounds)
    page.close()
    return times


def main() -> int:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed_chromium())
        times = {}
        for shape, size in SHAPES.items():
            with tempfile.TemporaryDirectory() as folder:
                report = write_report(Path(folder), *size)
                times[shape] = milliseconds(browser, report)
                figures = ", ".join(f"{action} {taken:.0f} ms" for action, taken in times[shape].items())
                print(f"{shape}, {report.stat().st_size / 1e6:.1f} MB: {figures}")
    small, *large = times.values()
    worst = max(figures[action] / small[action] for figures in large for action in ACTIONS)
    print(f"The worst action takes {worst:.1f} times as long as in the small report. The limit is {MOST}.")
    return int(worst > MOST)


if __name__ == "__main__":
    sys.exit(main())
