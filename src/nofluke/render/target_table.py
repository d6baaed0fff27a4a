"""The table that sets two or more targets side by side, in words that renderers share.

A column has one unit and one number of decimals where it can, so that it can be read downwards. Cost is for
a fixed number of trials, because targets may have run different numbers of them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nofluke.core.gate import GateStatus
from nofluke.core.report import Report, worst_status
from nofluke.core.target_report import TargetReport
from nofluke.core.units import counted, listed, number_text, percent
from nofluke.render.outline import STATUS_WORDS, candidates
from nofluke.render.target_lines import has_unlicensed_judge

UNKNOWN = "unknown"
TRIALS_PRICED = 1000
_CENT = 0.01
_WHOLE_DOLLARS = 100  # from here on, cents are noise


class TargetRow(NamedTuple):
    name: str
    is_baseline: bool
    # The pass rate, or the mean score.
    value: float | None
    low: float | None
    high: float | None
    value_text: str
    interval_text: str  # empty if it has none
    trials: str  # such as "97 of 100"
    cost: str
    latency: str
    status: GateStatus | None  # its worst gate's; None if it has no gates
    unmet_gates: list[str]  # the names of those with that status, unless it is a pass

    @property
    def estimate(self) -> str:
        """The figure with its interval, such as `97.0% (91.5-99.4)`."""
        return f"{self.value_text} ({self.interval_text})" if self.interval_text else self.value_text

    @property
    def gate_result(self) -> str:
        """How it fared on the gates, in a word."""
        if self.is_baseline:
            return "baseline"
        return STATUS_WORDS[self.status] if self.status else "none"


class TargetTable(NamedTuple):
    score: str | None  # the name of the score that is shown, where no check gives a pass rate
    rows: list[TargetRow]  # in the suite's order
    notes: list[str]  # on figures that are weaker than they look

    @property
    def measure(self) -> str:
        return "Pass rate" if self.score is None else f"Mean {self.score}"


def target_table(report: Report) -> TargetTable | None:
    """The table of a report's targets, or None if it has just one."""
    if len(report.targets) < 2:
        return None
    targets = report.targets.values()
    score = None
    if not any(target.gives_verdicts for target in targets):
        score = next((name for target in targets for name in target.scores), None)
    slowest = max(target.median_latency or 0 for target in targets)
    rows = [_row(report, name, score, in_seconds=slowest >= 1) for name in report.targets]
    return TargetTable(score, rows, list(_notes(report)))


def _row(report: Report, name: str, score: str | None, *, in_seconds: bool) -> TargetRow:
    target = report.targets[name]
    gates = [gate for gate in report.gates if gate.target == name]
    status = worst_status(gates)
    value, low, high = _estimate(target, score)
    # A baseline that shares no case with the candidates is in no comparison, but it has no gates either.
    is_baseline = name not in candidates(report) or (bool(report.gates) and not gates)
    return TargetRow(
        name=name,
        is_baseline=is_baseline,
        value=value,
        low=low,
        high=high,
        value_text=UNKNOWN if value is None else figure_text(value, is_rate=score is None),
        interval_text="" if low is None or high is None else interval_text(low, high, is_rate=score is None),
        trials=f"{target.passed:,} of {target.trials:,}" if score is None else f"{target.trials:,}",
        cost=UNKNOWN if target.mean_cost is None else rounded_dollars(target.mean_cost * TRIALS_PRICED),
        latency=latency_text(target.median_latency, in_seconds=in_seconds),
        status=status,
        unmet_gates=[gate.name for gate in gates if gate.status is status and status is not GateStatus.PASS],
    )


def _estimate(target: TargetReport, score: str | None) -> Sequence[float | None]:
    """The value, and the low and high ends of its interval."""
    if score is not None and (found := target.scores.get(score)):
        return found.mean, found.low, found.high
    # With no evidence at all, the rate counts every trial as not passing, and measures nothing.
    if score is None and target.gives_verdicts and target.passed + target.failed:
        return target.pass_rate, target.low, target.high
    return None, None, None


def figure_text(value: float, *, is_rate: bool) -> str:
    """A rate with one decimal, or a score with about three digits."""
    if not is_rate:
        return number_text(float(f"{value:.3g}") if abs(value) < 100 else round(value, 1))
    text = percent(value)
    return text if "." in text or value in (0, 1) else text.replace("%", ".0%")


def interval_text(low: float, high: float, *, is_rate: bool) -> str:
    ends = [figure_text(end, is_rate=is_rate).removesuffix("%") for end in (low, high)]
    # A hyphen keeps its one cell in any encoding, but could be taken for a score's minus.
    return "-".join(ends) if is_rate else " to ".join(ends)


def rounded_dollars(amount: float) -> str:
    """An amount with few digits: `$1,230`, `$4.10` or `$0.0042`. Only nothing at all is `$0`."""
    if amount >= _WHOLE_DOLLARS or amount == 0:
        return f"${amount:,.0f}"
    if amount >= 10 * _CENT:
        return f"${amount:.2f}"
    return "$" + f"{float(f'{amount:.2g}'):.12f}".rstrip("0").ljust(len("0.00"), "0")


def latency_text(latency: float | None, *, in_seconds: bool) -> str:
    if latency is None:
        return UNKNOWN
    if in_seconds:
        return "<0.01 s" if latency < 0.01 else f"{latency:,.2f} s"
    return "<1 ms" if latency < 0.001 else f"{latency * 1000:.0f} ms"


def _notes(report: Report) -> Iterator[str]:
    targets = report.targets
    if partly_priced := [
        f"{name} ({target.trials_without_cost:,})"
        for name, target in targets.items()
        if target.mean_cost is not None and target.trials_without_cost
    ]:
        yield f"The cost leaves out trials that have none: {listed(partly_priced)}."
    if incomplete := [
        f"{name} ({target.errors:,})"
        for name, target in targets.items()
        if target.errors and target.gives_verdicts
    ]:
        yield f"Trials that gave no evidence count as not passing: {listed(incomplete)}."
    if any(map(has_unlicensed_judge, targets.values())):
        yield "The rates rest on the word of a judge with no licence."


def trials_phrase(report: Report) -> str:
    """How many trials stand behind each row, for a table that has no room to say so in each."""
    counts = [target.trials for target in report.targets.values()]
    if min(counts) == max(counts):
        return f"{counted(counts[0], 'trial')} each"
    return f"{min(counts):,} to {max(counts):,} trials each"
