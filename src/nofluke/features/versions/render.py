"""History and noise, for the terminal."""

from collections.abc import Iterator, Sequence

from nofluke.core.units import change_text, counted, listed, number_text, percent, percent_range
from nofluke.core.values import shorten
from nofluke.features.versions.result import History, Noise, PastRun
from nofluke.render.outline import one_line

_RUNS_ACROSS = 10
_MOST_CASES = 20


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Under a header, without the columns that hold nothing."""
    columns = [[one_line(cell) for cell in column] for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def history_lines(history: History) -> Iterator[str]:
    yield f"History of {one_line(history.suite)}, oldest first"
    for target in dict.fromkeys(run.target for run in history.runs):
        runs = [run for run in history.runs if run.target == target]
        yield from ["", one_line(target)]
        yield from _table(
            [
                ("#", "run", "decision", "pass rate", "scores", "commit", "model", "changed"),
                *(_run_row(number, run) for number, run in enumerate(runs, 1)),
            ]
        )
        yield from _case_lines(runs)


def _run_row(number: int, run: PastRun) -> tuple[str, ...]:
    rate = "" if run.pass_rate is None else percent(run.pass_rate)
    rate += "" if run.low is None or run.high is None else f" ({percent_range(run.low, run.high)})"
    scores = ", ".join(f"{name} {number_text(mean)}" for name, mean in run.scores.items())
    commit = (run.commit or "")[:7]
    return (
        str(number),
        run.run,
        run.decision,
        rate,
        scores,
        commit,
        listed(run.models, 2),
        ", ".join(run.changed),
    )


def _case_lines(runs: Sequence[PastRun]) -> Iterator[str]:
    shown = [{case.id: case for case in run.cases} for run in runs[-_RUNS_ACROSS:]]
    ids = list({case: None for cases in shown for case in cases})
    ids.sort(
        key=lambda id_: [
            cases[id_].passed / cases[id_].trials if id_ in cases else 1 for cases in shown[::-1]
        ]
    )
    header = ("case", *(f"#{number}" for number in range(len(runs) - len(shown) + 1, len(runs) + 1)))
    rows = [
        (
            shorten(id_, 32),
            *(f"{c[id_].passed}/{c[id_].trials}{'!' * c[id_].drifted}" if id_ in c else "-" for c in shown),
        )
        for id_ in ids[:_MOST_CASES]
    ]
    yield from ["", *_table([header, *rows])] if rows else []
    if any(case.drifted for cases in shown for case in cases.values()):
        yield "  ! marks confirmed drift."
    if len(ids) > _MOST_CASES:
        yield f"  These are the weakest of {len(ids):,} cases. Name a case, or use --json, for the rest."


def noise_lines(noise: Noise) -> Iterator[str]:
    yield (
        f"Noise of {one_line(noise.suite)}: {noise.runs} runs of {counted(noise.repeats, 'repeat')}, "
        "with nothing changed"
    )
    rows = [("target", "metric", "lowest", "highest", "a move means nothing within")]
    for target, metrics in noise.targets.items():
        for metric, found in metrics.items():
            rate = metric == "pass_rate"
            text = percent if rate else number_text
            band = "±" + change_text(found.band, rate=rate).lstrip("+")
            rows.append((target, metric, text(min(found.values)), text(max(found.values)), band))
    yield from ["", *_table(rows), ""]
    yield "Later reports use these bands while the code, cases, checks and repeats stay the same."
