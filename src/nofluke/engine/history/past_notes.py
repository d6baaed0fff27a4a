"""What a report says about the runs before its own."""

from collections.abc import Iterator

from nofluke.core.report import EarlierRun, TargetReport
from nofluke.core.run import Run
from nofluke.core.units import change_text, counted, listed, percent
from nofluke.gates.measures import PASS_RATE

ENOUGH_HISTORY = 50  # trials of a case


def earlier_runs(run: Run) -> list[EarlierRun]:
    return [EarlierRun(*entry) for entry in run.past.decisions.items()]


def changes_since_last(run: Run, name: str, target: TargetReport) -> Iterator[str]:
    if (last := run.past.last.get(name)) is None:
        return
    who = f"{name}: " if len(run.targets) > 1 else ""
    if last.models and target.models and last.models != target.models:
        yield (
            f"{who}Another model answered than in the last run: {listed(target.models)}, "
            f"not {listed(last.models)}."
        )
    if last.changed:
        yield f"{who}Changed since run {last.run}: {', '.join(last.changed)}."
    band = run.past.noise.get(name, {}).get(PASS_RATE)
    if band is not None and last.pass_rate is not None and target.pass_rate is not None:
        side = "within" if abs(target.pass_rate - last.pass_rate) <= band else "outside"
        yield (
            f"{who}The pass rate went from {percent(last.pass_rate)} to {percent(target.pass_rate)} since "
            "the last "
            f"run, {side} the noise of ±{change_text(band, rate=True).lstrip('+')}."
        )


def thin_history(run: Run, name: str) -> Iterator[str]:
    history = run.past.history.get(name, {})
    if thin := history and sum(history.get(case.label, (0, 0))[1] < ENOUGH_HISTORY for case in run.cases):
        yield (
            f"{name}: the history of {counted(thin, 'case')} is too short (under {ENOUGH_HISTORY} trials) "
            "to catch drift reliably."
        )
