"""How a metric is spread on the two sides of a comparison."""

from collections import Counter
from collections.abc import Sequence

from nofluke.core.units import percent
from nofluke.gates.measures import PASS_RATE
from nofluke.views.parts.axis import Axis, Tick, axis_for
from nofluke.views.parts.charts import Bar, BarSeries, Histogram
from nofluke.views.run.shown_run import Side

_BINS_A_TICK = 2


def distribution(metric: str, baseline: Side, candidate: Side) -> Histogram | None:
    """Both sides' histograms over the same bins, or None if a side has no values."""
    binned = binned_shares(metric, baseline, candidate)
    if binned is None:
        return None
    x_axis, shares = binned
    is_rate = metric == PASS_RATE
    y_axis = axis_for([0, *shares[0], *shares[1]], "rate")
    return Histogram(
        title="Share of cases at each pass rate" if is_rate else "Share of trials at each score",
        series=[
            BarSeries(side.name, [Bar(y_axis.position(share), percent(share)) for share in side_shares])
            for side, side_shares in zip((baseline, candidate), shares, strict=True)
        ],
        x_title="A case's pass rate" if is_rate else metric,
        x_ticks=[Tick(_middle_of_bin(tick.at, x_axis), tick.label) for tick in x_axis.ticks()],
        y_ticks=y_axis.ticks(),
    )


def binned_shares(metric: str, baseline: Side, candidate: Side) -> tuple[Axis, list[list[float]]] | None:
    """An axis that holds both sides' values, and each side's share in each of its bins."""
    before, after = _values(metric, baseline), _values(metric, candidate)
    if not before or not after:
        return None
    axis = axis_for([0, 1], "rate") if metric == PASS_RATE else axis_for([*before, *after], "number")
    return axis, [_shares(values, axis) for values in (before, after)]


def _values(metric: str, side: Side) -> list[float]:
    """Each case's pass rate, or each trial's score."""
    if metric == PASS_RATE:
        return [sample.tally().passed / len(sample.trials) for sample in side.samples if sample.trials]
    trials = (trial for sample in side.samples for trial in sample.trials)
    return [trial.scores[metric] for trial in trials if metric in trial.scores]


def _last_bin(axis: Axis) -> int:
    """Bins are centred on the ticks and between them, since values such as 80% and 100% are the commonest."""
    return _BINS_A_TICK * (len(axis.values) - 1)


def _middle_of_bin(position: float, axis: Axis) -> float:
    return (position * _last_bin(axis) + 0.5) / (_last_bin(axis) + 1)


def _shares(values: Sequence[float], axis: Axis) -> list[float]:
    """The share of the values in each bin."""
    counts = Counter(round(axis.position(value) * _last_bin(axis)) for value in values)
    return [counts[position] / len(values) for position in range(_last_bin(axis) + 1)]
