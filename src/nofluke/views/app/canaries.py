"""The latest rollouts: what was decided of each, what went wrong in it, and its failed requests."""

from collections.abc import Iterator
from dataclasses import dataclass

from nofluke.core.units import counted, listed, percent
from nofluke.features.canary.failed_requests import FailedRequest, failed_requests
from nofluke.features.canary.render import rollback_lines
from nofluke.features.canary.result import Arm, Rollout, stored_rollouts
from nofluke.store.store import Store
from nofluke.views.parts.axis import axis_for
from nofluke.views.parts.badges import Badge, Tone
from nofluke.views.parts.charts import LineChart, Point
from nofluke.views.parts.words import UNKNOWN, Fact, sentence
from nofluke.views.run.figures import TextTable

_MOST_ROLLOUTS = 10
_MOST_FAILED_REQUESTS = 50  # of each rollout
_FEWEST_REQUESTS_CHARTED = 10  # a rate of fewer swings too far to share an axis
_ACTIONS = {
    "promote": Badge("good", "✓", "Promote"),
    "rollback": Badge("bad", "✕", "Roll back"),
    "continue": Badge("open", "→", "Keep watching"),
}


@dataclass(frozen=True, slots=True)
class Alert:
    tone: Tone
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class RolloutView:
    id: str
    subject: str
    started: str
    badge: Badge
    reason: str
    alerts: list[Alert]  # the gravest first
    chart: LineChart | None
    versions: TextTable
    failures_title: str
    failures: list[list[Fact]]


@dataclass(frozen=True, slots=True)
class CanariesPage:
    rollouts: list[RolloutView]


def canaries_page(store: Store | None) -> CanariesPage:
    if store is None:
        return CanariesPage([])
    return CanariesPage([_rollout(store, rollout) for rollout in stored_rollouts(store, most=_MOST_ROLLOUTS)])


def _rollout(store: Store, rollout: Rollout) -> RolloutView:
    failures = failed_requests(store, rollout.id, _MOST_FAILED_REQUESTS)
    failed = rollout.arms.get(rollout.candidate, Arm()).failed
    failures_title = counted(len(failures), "failed request")
    if failed > len(failures):
        failures_title = f"The first {len(failures)} of {counted(failed, 'failed request')}"
    return RolloutView(
        id=rollout.id,
        subject=f"{rollout.suite}: {rollout.candidate}",
        started=rollout.started,
        badge=_ACTIONS[rollout.action],
        reason=sentence(f"After {counted(rollout.after, 'request')}: {rollout.reason or 'still watching'}"),
        alerts=list(_alerts(rollout)),
        chart=_chart(rollout),
        versions=TextTable(
            ["Version", "Requests", "Failed", "No evidence", "Model and prompt"],
            [_version_row(name, arm) for name, arm in rollout.arms.items()],
        ),
        failures_title=failures_title,
        failures=[_failure(request) for request in failures],
    )


def _alerts(rollout: Rollout) -> Iterator[Alert]:
    if rollout.rollback:
        tone, title = _rollback_state(rollout)
        yield Alert(tone, title, " ".join(rollback_lines(rollout)))
    if rollout.withheld and rollout.action == "continue":
        yield Alert("open", "It cannot be promoted", sentence(rollout.withheld))
    for name, arm in rollout.arms.items():
        if arm.errors:
            text = f"{arm.errors:,} of {counted(arm.requests, 'request')} to {name} gave no evidence."
            yield Alert("open", "Evidence is missing", text)
    for warning in rollout.warnings:
        yield Alert("open", "Warning", sentence(warning))


def _rollback_state(rollout: Rollout) -> tuple[Tone, str]:
    """Only traffic that was seen to switch is good news."""
    if rollout.rollback == "failed":
        return "bad", "The rollback failed"
    if rollout.switched:
        return "good", "Rolled back"
    if rollout.rollback == "not run":
        return "bad", "Not rolled back"
    if rollout.rollback == "started":
        return "bad", "The rollback may not have finished"
    if rollout.switched is None:
        return "open", "The rollback is not confirmed"
    return "bad", "Traffic still reaches the candidate"


def _version_row(name: str, arm: Arm) -> list[str]:
    failed = f"{arm.failed:,} ({percent(arm.failed / arm.requests)})" if arm.requests else "0"
    parts = "; ".join(f"{part} {listed(values)}" for part, values in arm.versions.items())
    return [name, f"{arm.requests:,}", failed, f"{arm.errors:,}", parts or UNKNOWN]


def _chart(rollout: Rollout) -> LineChart | None:
    fewest = _FEWEST_REQUESTS_CHARTED
    if rollout.action != "continue":  # its decision must be on the chart
        fewest = min(fewest, max(1, rollout.after))
    rates = {requests: failed / requests for requests, failed, _ in rollout.progress if requests >= fewest}
    if len(rates) < 2:
        return None
    x_axis = axis_for([0, *rates], "number")
    y_axis = axis_for([0, rollout.limit, *rates.values()], "rate")
    badge = _ACTIONS[rollout.action]
    decided_at = next((requests for requests in rates if requests >= rollout.after), None)
    return LineChart(
        title="The candidate's failure rate so far",
        points=[
            Point(
                x_axis.position(requests),
                y_axis.position(rate),
                f"{percent(rate)} after {counted(requests, 'request')}",
                badge=badge if requests == decided_at else None,
            )
            for requests, rate in rates.items()
        ],
        y_ticks=y_axis.ticks(),
        x_title="Requests",
        x_ticks=x_axis.ticks(),
        limit=y_axis.tick(rollout.limit, f"limit {percent(rollout.limit)}"),
        legend=[badge] if decided_at else [],
    )


def _failure(request: FailedRequest) -> list[Fact]:
    said = [Fact(message.role.capitalize(), message.text) for message in request.conversation]
    if not said:
        output = "(none was logged)" if request.output is None else request.output or "(empty)"
        said = [Fact("Input", request.input or "(none was logged)"), Fact("Output", output)]
    return [Fact("Request", request.id or request.place), *said, Fact("Why", request.why)]
