"""The figures that a report in text gives besides its table of targets.

One candidate keeps its own section. Several share one, which says once what is true of more than one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.report import Decision, Report
from nofluke.core.units import counted, percent
from nofluke.render import outline
from nofluke.render.target_lines import CheckRate, Line, TargetSection, other_checks_phrase, target_sections
from nofluke.render.target_table import TargetTable, rounded_dollars, target_table

_IN_THE_TABLE = ("Overall", "Usage")
# These say what a release would cover. Of many candidates, they are given only if there is to be one.
_OF_A_RELEASE = ("Other inputs", "Never passed")
_ONLY_IN_JSON = ("Repeats",)
_OF_THE_RUN = "Calls"


def figure_sections(report: Report, most_checks: int, most_targets: int) -> list[TargetSection]:
    """The sections. Where candidates share one, each label says at most `most_targets` different things."""
    sections = list(target_sections(report, most_checks))
    table = target_table(report)
    if table is None:
        return sections
    baselines = {row.name for row in table.rows if row.is_baseline}
    if len(sections) - len(baselines) == 1:
        sections = [
            section._replace(lines=_baseline_lines(section, table)) if section.name in baselines else section
            for section in sections
        ]
        return [section for section in sections if section.lines]

    checks = _check_ranges(report)
    lines = list(_shared_lines(report, sections, table, most_targets))
    shared = TargetSection(
        "", "Figures", lines, checks[:most_checks], other_checks_phrase(checks[most_checks:])
    )
    return [shared] if lines or checks else []


def _baseline_lines(section: TargetSection, table: TargetTable) -> list[Line]:
    """What the table lacks. A note is about the counts, so with a note they stay too."""
    lines = _not_in_table(section, table)
    if any(line.label == "Note" for line in lines):
        return [*(line for line in section.lines if line.label == "Overall"), *lines]
    return lines


def _not_in_table(section: TargetSection, table: TargetTable) -> list[Line]:
    lines = [line for line in section.lines if line.label not in _IN_THE_TABLE]
    if table.score is not None:  # the table has the first score
        first_mean = next((line for line in lines if line.label == "Mean"), None)
        lines = [line for line in lines if line is not first_mean]
    return lines


def _shared_lines(
    report: Report, sections: Sequence[TargetSection], table: TargetTable, most_targets: int
) -> Iterator[Line]:
    left_out = [*_ONLY_IN_JSON]
    if outline.has_many_candidates(report) and report.decision is not Decision.SHIP:
        left_out += _OF_A_RELEASE
    texts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))  # by label and target
    for section in sections:
        for label, text in _not_in_table(section, table):
            if label not in left_out:
                texts[label][section.name].append(text)
    for label, by_target in texts.items():
        joined = {name: "; ".join(parts) for name, parts in by_target.items()}
        if label == _OF_THE_RUN:
            yield from (Line(label, text) for text in joined.values())
        else:
            yield from (Line(label, text) for text in _said_once(report, joined, most_targets))
    if report.spent:  # the table has only what a trial costs
        yield Line("Spent", f"{rounded_dollars(report.spent)} on this run")


def _said_once(report: Report, text_by_target: Mapping[str, str], most: int) -> list[str]:
    targets_by_text: dict[str, list[str]] = defaultdict(list)
    for name, text in text_by_target.items():
        targets_by_text[text].append(name)
    lines = [f"{outline.targets_phrase(report, names)}: {text}" for text, names in targets_by_text.items()]
    if len(lines) <= most + 1:  # "1 more" would take as much room as the line itself
        return lines
    others = sum(len(names) for names in list(targets_by_text.values())[most:])
    return [*lines[:most], f"{counted(others, 'more target')} in the --json report"]


def _check_ranges(report: Report) -> list[CheckRate]:
    """Each check's lowest and highest rate over the candidates. A lone check's is the table's pass rate."""
    rates: dict[str, dict[str, float]] = defaultdict(dict)  # by check and target
    for name, target in outline.candidates(report).items():
        for check, rate in target.check_rates.items():
            rates[check][name] = rate
    if len(rates) < 2:
        return []
    ranges = []
    for check in sorted(rates, key=lambda check: min(rates[check].values())):
        weakest = min(rates[check], key=rates[check].__getitem__)
        low, high = percent(rates[check][weakest]), percent(max(rates[check].values()))
        if low == high:
            ranges.append(CheckRate(check, low, "on each"))
        else:
            ranges.append(CheckRate(check, f"{low} to {high}", f"lowest on {weakest}"))
    return ranges
