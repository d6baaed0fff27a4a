"""A run's figures: a few for the top of the page, and then each target's in full."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nofluke.core.target_report import TargetReport
from nofluke.core.units import counted, dollars, listed, percent, seconds
from nofluke.render.target_lines import has_unlicensed_judge, target_sections
from nofluke.views.parts.badges import CHANGES, Tone
from nofluke.views.parts.words import UNKNOWN, Fact, estimate_text, sentence, value_text
from nofluke.views.run.comparison import lacks_evidence, metric_name, units_of
from nofluke.views.run.shown_run import ShownRun
from nofluke.views.run.table import ResultsTable

_MOST_CHECKS = 50
_MOST_SCORES = 2
_MOST_MODELS = 5


@dataclass(frozen=True, slots=True)
class KeyFigure:
    label: str
    value: str
    details: list[str]
    tone: Tone = "plain"


@dataclass(frozen=True, slots=True)
class KeyFigures:
    target: str  # empty if it is the only target
    figures: list[KeyFigure]


@dataclass(frozen=True, slots=True)
class CheckRow:
    name: str
    rate: str
    share: float
    trials: str


@dataclass(frozen=True, slots=True)
class TargetView:
    title: str
    facts: list[Fact]
    checks: list[CheckRow]  # the weakest first
    other_checks: str


@dataclass(frozen=True, slots=True)
class TextTable:
    head: list[str]
    rows: list[list[str]]


def key_figures(shown: ShownRun, table: ResultsTable) -> list[KeyFigures]:
    """The tiles of a lone candidate. Several have only their rows in the table of targets."""
    if len(shown.candidates) > 1:
        return []
    groups = []
    for name in shown.candidates:
        target = shown.report.targets[name]
        figures = [
            *_pass_rate(target, is_live=shown.is_live),
            *([] if shown.is_live else [*_mean_scores(target), *_change(shown, name)]),
            _cases(table, name),
            *_cost_and_speed(target),
        ]
        groups.append(KeyFigures(name if len(shown.samples) > 1 else "", figures))
    return groups


def rate_so_far(target: TargetReport) -> float | None:
    """A live run's rate. A trial without evidence is left out, since it may be waiting for its checks."""
    checked = target.passed + target.failed
    return target.passed / checked if checked else None


def _pass_rate(target: TargetReport, *, is_live: bool) -> Iterator[KeyFigure]:
    if not target.gives_verdicts:
        return
    if is_live:
        detail = f"{target.passed:,} of {counted(target.passed + target.failed, 'checked trial')}"
        yield KeyFigure("Pass rate so far", value_text(rate_so_far(target), "rate"), [detail])
        return
    if target.passed + target.failed == 0:
        yield KeyFigure("Passed every check", UNKNOWN, ["No trial gave evidence"])
        return
    details = [f"{target.passed:,} of {counted(target.trials, 'trial')}"]
    if target.errors:
        details.append(f"{target.errors:,} gave no evidence")
    if target.low is not None and target.high is not None:
        details.append(f"Likely {percent(target.low)} to {percent(target.high)}")
    if target.pass_rate is not None and percent(target.pass_rate) != percent(target.passed / target.trials):
        details.append("Not their share, since some cases ran more often")
    if has_unlicensed_judge(target):
        details.append("By a judge not yet checked against people")
    yield KeyFigure("Passed every check", value_text(target.pass_rate, "rate"), details)


def _mean_scores(target: TargetReport) -> Iterator[KeyFigure]:
    for name, score in list(target.scores.items())[:_MOST_SCORES]:
        detail = "No interval"
        if score.low is not None and score.high is not None:
            detail = f"Likely {value_text(score.low, 'number')} to {value_text(score.high, 'number')}"
        yield KeyFigure(f"Mean {name}", value_text(score.mean, "number"), [detail])


def _change(shown: ShownRun, name: str) -> Iterator[KeyFigure]:
    compared = next((compared for compared in shown.report.comparisons if compared.candidate == name), None)
    if compared and compared.difference is not None and not lacks_evidence(shown, compared):
        _, unit = units_of(compared)
        badge = CHANGES[compared.verdict]
        change = estimate_text(compared.difference, None, None, unit)
        detail = f"The {metric_name(compared)}: {badge.words.lower()}"
        yield KeyFigure(f"Against {shown.baseline.name}", change, [detail], badge.tone)


def _cases(table: ResultsTable, name: str) -> KeyFigure:
    kinds = Counter(results.kind for row in table.rows for results in row.results if results.target == name)
    parts = [f"{badge.words}: {kinds[kind]:,}" for kind, badge in table.kinds.items() if kinds[kind]]
    return KeyFigure("Cases", f"{kinds.total():,}", parts)


def _cost_and_speed(target: TargetReport) -> Iterator[KeyFigure]:
    if target.cost is not None:
        detail = "All of its trials"
        if target.trials_without_cost:
            detail = f"Besides {counted(target.trials_without_cost, 'trial')} with no cost"
        yield KeyFigure("Cost", dollars(target.cost), [detail])
    if target.median_latency is not None and target.p95_latency is not None:
        detail = f"19 in 20 within {seconds(target.p95_latency)}"
        yield KeyFigure("Typical latency", seconds(target.median_latency), [detail])


def target_views(shown: ShownRun) -> list[TargetView]:
    """Each target's figures, in the words that the terminal uses. They wait until the run has stopped."""
    if shown.is_live:
        return []
    sections = {section.name: section for section in target_sections(shown.report, _MOST_CHECKS)}
    views = []
    for name in shown.samples:
        section, rates = sections[name], shown.report.targets[name].check_rates
        views.append(
            TargetView(
                title=name if len(sections) > 1 else "",
                # Usage has a table of its own.
                facts=[Fact(line.label, line.text) for line in section.lines if line.label != "Usage"],
                checks=[CheckRow(row.name, row.rate, rates[row.name], row.trials) for row in section.checks],
                other_checks=sentence(f"and {section.other_checks}") if section.other_checks else "",
            )
        )
    return views


def usage_table(shown: ShownRun) -> TextTable | None:
    """Cost, tokens and latency, without the columns that nobody reported. None if that is all of them."""
    report = shown.report
    rows = [_usage_row(name, report.targets[name]) for name in shown.samples]
    if (judging := report.judging) and judging.calls:
        tokens = f"{judging.input_tokens + judging.output_tokens:,}"
        rows.append(["Judges", UNKNOWN, UNKNOWN, tokens, dollars(judging.cost), _models(judging.models)])
    head = ["Target", "Typical latency", "19 in 20 within", "Tokens", "Cost", "Answered by"]
    known = [column for column in range(len(head)) if any(row[column] != UNKNOWN for row in rows)]
    if len(known) <= 1:
        return None
    return TextTable([head[column] for column in known], [[row[column] for column in known] for row in rows])


def _usage_row(name: str, target: TargetReport) -> list[str]:
    tokens = UNKNOWN
    if target.input_tokens is not None or target.output_tokens is not None:
        tokens = f"{(target.input_tokens or 0) + (target.output_tokens or 0):,}"
    cost = value_text(target.cost, "dollars")
    if target.cost is not None and target.trials_without_cost:
        cost += f" besides {counted(target.trials_without_cost, 'trial')} with no cost"
    latencies = [value_text(latency, "seconds") for latency in (target.median_latency, target.p95_latency)]
    return [name, *latencies, tokens, cost, _models(target.models)]


def _models(models: Sequence[str]) -> str:
    return listed(list(models), _MOST_MODELS) or UNKNOWN
