"""Draws the results of `nofluke history` and `nofluke noise` as lines for the terminal."""

from collections.abc import Iterator, Sequence

from nofluke.core.units import change_text, counted, listed, number_text, percent, percent_range
from nofluke.core.values import shorten
from nofluke.features.versions.result import History, Noise, PastCase, PastRun
from nofluke.gates.measures import PASS_RATE
from nofluke.render.printable import one_line
from nofluke.render.sign_off_lines import sign_offs_label

_MOST_RUNS_ACROSS = 10  # columns in the table of cases
_MOST_CASES = 20
_MOST_MODELS = 2
_LONGEST_CASE_ID = 32
_SHORT_COMMIT = 7  # characters, as git shortens a hash


def history_lines(history: History) -> Iterator[str]:
    """For each target, a table of its runs, and then one of its weakest cases run by run."""
    yield f"History of {one_line(history.suite)}, oldest first"
    header = ("#", "run", "decision", "sign-off", "pass rate", "scores", "commit", "model", "changed")
    for target in dict.fromkeys(run.target for run in history.runs):
        runs = [run for run in history.runs if run.target == target]
        yield ""
        yield one_line(target)
        yield from _table(header, [_run_row(number, run) for number, run in enumerate(runs, 1)])
        yield from _case_lines(runs)


def noise_lines(noise: Noise) -> Iterator[str]:
    """A table with the band of each target's metrics."""
    yield (
        f"Noise of {one_line(noise.suite)}: {noise.runs} runs of {counted(noise.repeats, 'repeat')}, "
        "with nothing changed"
    )
    rows = []
    for target, bands in noise.targets.items():
        for metric, measured in bands.items():
            is_rate = metric == PASS_RATE
            as_text = percent if is_rate else number_text
            band = "±" + change_text(measured.band, rate=is_rate).lstrip("+")
            rows.append((target, metric, as_text(min(measured.values)), as_text(max(measured.values)), band))
    yield ""
    yield from _table(("target", "metric", "lowest", "highest", "a move means nothing within"), rows)
    yield ""
    yield "Later reports use these bands while the code, cases, checks and repeats stay the same."


def _run_row(number: int, run: PastRun) -> tuple[str, ...]:
    rate = "" if run.pass_rate is None else percent(run.pass_rate)
    if run.low is not None and run.high is not None:
        rate += f" ({percent_range(run.low, run.high)})"
    scores = ", ".join(f"{name} {number_text(mean)}" for name, mean in run.scores.items())
    commit = (run.commit or "")[:_SHORT_COMMIT]
    models = listed(run.models, _MOST_MODELS)
    signed = sign_offs_label(run.sign_offs, run.decision)
    return str(number), run.run, run.decision, signed, rate, scores, commit, models, ", ".join(run.changed)


def _case_lines(runs: Sequence[PastRun]) -> Iterator[str]:
    """A row for each of the weakest cases, with a column for each of the latest runs."""
    columns = [{case.id: case for case in run.cases} for run in runs[-_MOST_RUNS_ACROSS:]]

    def rates_newest_first(case_id: str) -> list[float]:
        """Sorts by the latest run, and ties by the one before. A case that did not run counts as 1."""
        cases = [column.get(case_id) for column in reversed(columns)]
        return [case.passed / case.trials if case else 1.0 for case in cases]

    case_ids = sorted(
        dict.fromkeys(case_id for column in columns for case_id in column), key=rates_newest_first
    )
    if not case_ids:
        return
    first_number = len(runs) - len(columns) + 1  # the numbers are those of the table of runs
    header = ["case", *(f"#{number}" for number in range(first_number, len(runs) + 1))]
    rows = [
        [shorten(case_id, _LONGEST_CASE_ID), *(_case_cell(column.get(case_id)) for column in columns)]
        for case_id in case_ids[:_MOST_CASES]
    ]
    yield ""
    yield from _table(header, rows)
    if any(case.drifted for column in columns for case in column.values()):
        yield "  ! marks confirmed drift. The counts leave out the reruns that confirmed it."
    if len(case_ids) > _MOST_CASES:
        yield f"  These are the weakest of {len(case_ids):,} cases. Name a case, or use --json, for the rest."


def _case_cell(case: PastCase | None) -> str:
    if case is None:
        return "-"
    mark = "!" if case.drifted else ""
    return f"{case.passed}/{case.trials}{mark}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The lines of an aligned table. A column whose cells are all empty is left out."""
    columns = [
        [one_line(cell) for cell in (title, *cells)]
        for title, *cells in zip(header, *rows, strict=True)
        if any(cells)
    ]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        padded = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        yield "  " + "  ".join(padded).rstrip()
