"""A judge's audit and probes, as lines for the terminal."""

from collections.abc import Iterator, Sequence

from nofluke.core.units import counted, listed, percent, percent_range
from nofluke.core.values import shorten
from nofluke.features.calibration.result import Agreement, Audit, Disagreement, JudgeAudit, Probe, Probed
from nofluke.render.outline import one_line

_LEANS = {
    "lenient": "It leans lenient: it passes more than the people do.",
    "strict": "It leans strict: it fails more than the people do.",
    "neither": "It is not shown to lean either way.",
}


def audit_lines(audit: Audit, most_disagreements: int | None) -> Iterator[str]:
    for name, found in audit.judges.items():
        yield from map(one_line, _judge_lines(name, found, most_disagreements))
        yield ""
    for pair in audit.people:
        yield one_line(
            f"The ceiling: {' and '.join(pair.people)} agree on {percent(pair.agreement or 0)} of "
            f"{counted(pair.items, 'answer')}, kappa {_kappa(pair.kappa)}."
        )
    if audit.disputed:
        yield one_line(f"For adjudication, since the people are split: {listed(audit.disputed)}.")
    yield from map(one_line, audit.notes)


def probe_lines(probed: Probed) -> Iterator[str]:
    for name, probes in probed.judges.items():
        yield from map(one_line, (name, *_probes(probes), ""))
    yield from map(one_line, probed.notes)


def _kappa(value: float | None) -> str:
    return "undefined" if value is None else f"{round(value, 2) + 0:g}"


def _agreement(found: Agreement) -> str:
    if found.agreement is None:
        return "no verdicts to compare"
    interval = "" if found.kappa is None else f" ({_kappa(found.kappa_low)} to {_kappa(found.kappa_high)})"
    return (
        f"agreement {percent(found.agreement)} ({percent_range(found.agreement_low, found.agreement_high)}) "
        "on "
        f"{counted(found.items, 'answer')}, kappa {_kappa(found.kappa)}{interval}"
    )


def _errors(found: Agreement) -> str:
    missed = f"missed {found.missed_failures:,} of {found.missed_failures + found.both_fail:,} failures"
    alarms = f"false alarms on {found.false_alarms:,} of {found.false_alarms + found.both_pass:,} passes"
    return (
        f"{missed} (at most {percent(found.missed_high)}), {alarms} (at most "
        f"{percent(found.false_alarm_high)})"
    )


def _judge_lines(name: str, found: JudgeAudit, most: int | None) -> Iterator[str]:
    pairwise = found.order_consistency is not None
    yield f"{name}: {_agreement(found)}" + f"; {found.blank:,} left out for lack of a verdict" * bool(
        found.blank
    )
    yes, no = ("chose 1", "chose 2") if pairwise else ("passed", "failed")
    yield f"  {'':<16}{'judge ' + yes:>15}{'judge ' + no:>15}"
    yield f"  {'people ' + yes:<16}{found.both_pass:>15,}{found.false_alarms:>15,}"
    yield f"  {'people ' + no:<16}{found.missed_failures:>15,}{found.both_fail:>15,}"
    if pairwise:
        yield (
            f"  The same winner in both orders: {percent(found.order_consistency or 0)}. "
            f"The first place wins {percent(found.first_position_rate or 0)} of verdicts."
        )
    else:
        yield f"  It {_errors(found)}. {_LEANS[found.leans]}"
    yield "  It may gate." if found.may_gate else f"  It may NOT gate: {found.licence}."
    for part in found.slices:
        standing = (
            ""
            if part.may_gate == found.may_gate
            else ". It may gate here"
            if part.may_gate
            else ". It may NOT gate here"
        )
        yield (
            f"  {part.field} {part.name}: {_agreement(part)}"
            + f"; {_errors(part)}" * (not pairwise)
            + standing
        )
    if found.origins:
        yield f"  Labels: {', '.join(f'{count:,} {origin}' for origin, count in found.origins.items())}."
    if held := found.held_back:
        hidden = found.missed_failures + found.false_alarms - len(found.disagreements)
        yield (
            f"  Held back from tuning: {_agreement(held)}."
            + f" --reveal shows {counted(hidden, 'disagreement')} there." * bool(hidden)
        )
    yield from _probes(found.probes)
    for disagreement in found.disagreements[:most]:
        yield from _disagreement(disagreement)
    if most is not None and len(found.disagreements) > most:
        yield f"  {len(found.disagreements) - most:,} more disagreements are in the --json report."


def _probes(probes: Sequence[Probe]) -> Iterator[str]:
    for probe in probes:
        yield f"  {'BIASED by' if probe.biased else 'Probe of'} {probe.name}: {probe.finding}."


def _disagreement(found: Disagreement) -> Iterator[str]:
    yield f"  {found.id}: the people say {found.people}, and the judge {found.judge}"
    for label, text in (("input", found.input), ("output", found.output), ("why", found.reason)):
        if text is not None:
            yield f"    {label:<8}{shorten(text, 300)}"
