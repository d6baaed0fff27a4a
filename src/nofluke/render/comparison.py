"""A comparison in plain words."""

from collections.abc import Callable, Iterator

from nofluke.core.report import Change, Comparison, Report
from nofluke.core.units import change_text, counted, dollars, listed, number_text, percent, seconds

_ORDER = {"worse": 0, "not established": 1, "better": 2}


def comparison_sections(report: Report, most_slices: int) -> Iterator[tuple[str, list[str]]]:
    for candidate in dict.fromkeys(found.candidate for found in report.comparisons):
        found = [comparison for comparison in report.comparisons if comparison.candidate == candidate]
        lines = [line for comparison in found for line in _lines(comparison, most_slices)]
        usage = [
            *_usage("cost", found[0].mean_cost, dollars),
            *_usage("latency", found[0].median_latency, seconds),
        ]
        yield (
            f"{candidate} against {found[0].baseline}",
            lines + ([f"A typical trial: {'; '.join(usage)}."] if usage else []),
        )


def _lines(found: Comparison, most_slices: int) -> Iterator[str]:
    rate = found.metric == "pass_rate"
    text = percent if rate else number_text
    line = f"{'Pass rate' if rate else found.metric}: {_change(found, rate)}"
    if found.noise_band is not None and found.difference is not None:
        side = "within" if abs(found.difference) <= found.noise_band else "outside"
        line += f", and {side} the noise of ±{change_text(found.noise_band, rate=rate).lstrip('+')}"
    yield line + "."
    moves = [f"{case.id} ({text(case.baseline)} to {text(case.candidate)})" for case in found.changes]
    sides = {"regressed": moves[: found.regressed], "improved": moves[found.regressed :]}
    yield "  " + " ".join(
        f"{counted(len(cases), 'case')} {what}: {listed(cases, 3)}." if cases else f"None {what}."
        for what, cases in sides.items()
    )
    slices = sorted(found.slices, key=lambda part: (_ORDER[part.verdict], part.difference or 0))
    yield from (f"  {part.field} {part.name}: {_change(part, rate)}." for part in slices[:most_slices])
    if len(slices) > most_slices:
        yield (
            f"  {counted(len(slices) - most_slices, 'more slice')}, none worse than these, "
            "in the --json report."
        )
    for title, part in (("Tuned cases", found.tuned), ("Held-back cases", found.held_back)):
        yield from [f"  {title}: {_change(part, rate)}."] if part else []


def _change(found: Change, rate: bool) -> str:
    if found.difference is None:
        return "no evidence"
    text, figures = (
        percent if rate else number_text,
        change_text(found.difference, found.low, found.high, rate=rate),
    )
    if found.baseline_value is not None and found.candidate_value is not None:
        figures = f"{text(found.baseline_value)} to {text(found.candidate_value)}, {figures}"
    if found.low is None:
        figures += f", with no interval on {counted(found.cases, 'case')}"
    return (
        f"{figures}: {'a change is not established' if found.verdict == 'not established' else found.verdict}"
    )


def _usage(name: str, sides: dict[str, float | None], unit: Callable[[float], str]) -> Iterator[str]:
    before, after = sides["baseline"], sides["candidate"]
    if before is not None and after is not None:
        yield f"{name} {unit(before)} to {unit(after)}" + (f" ({after / before - 1:+.0%})" if before else "")
