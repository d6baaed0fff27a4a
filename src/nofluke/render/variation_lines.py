"""How each target did under the suite's variations, in words that renderers share.

That no change was found never shows that there is none, so those words come with the drop that is still
possible.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from nofluke.core.derived_reports import VariationExample, VariationReport
from nofluke.core.report import Decision, Report
from nofluke.core.units import change_text, counted, listed, percent
from nofluke.render.listing import Item, Listing, Quote, compared
from nofluke.render.outline import about_target, targets_phrase

_MOST_CASES = 2


class _Varied(NamedTuple):
    target: str
    kind: str
    found: VariationReport


def variation_listings(report: Report, most_examples: int, most_sensitive: int) -> Iterator[Listing]:
    """One listing for all the targets, or none if the suite has no variations."""
    varied = [
        _Varied(name, kind, found)
        for name, target in report.targets.items()
        for kind, found in target.variations.items()
    ]
    if not varied:
        return
    sensitive = [each for each in varied if each.found.sensitive]
    sensitive.sort(key=lambda each: worst_first(each.found))
    items = [
        _sensitive_item(report, each, with_example=rank < most_examples)
        for rank, each in enumerate(sensitive[:most_sensitive])
    ]
    if others := [about_target(report, each.target, each.kind) for each in sensitive[most_sensitive:]]:
        items.append(Item("", f"Also sensitive, as the --json report shows: {listed(others)}."))
    if report.decision is Decision.SHIP and any(each.found.worse for each in sensitive):
        items.append(Item("", "Such a drop holds a release only if it fails a `max_variation_drop` gate."))
    items += _no_change_items(report, [each for each in varied if each.found.sensitive is False])
    items += _note_items(report, varied)
    yield Listing("Variations", items)


def variation_sentences(variations: Mapping[str, VariationReport]) -> Iterator[str]:
    """A line for each of one target's variations, where there is room for all and none for examples."""
    for kind, found in variations.items():
        figures = f": {variation_figures(found)}" if found.sensitive is not None else ""
        yield f"variation {kind}: {variation_verdict(found)}{figures}. {found.note}".rstrip()


def worst_first(found: VariationReport) -> tuple[bool, bool, bool, float]:
    """A key that sorts the worse first, then the different, and those that were not tested last."""
    return not found.worse, not found.sensitive, found.sensitive is None, found.difference or 0


def variation_verdict(found: VariationReport) -> str:
    if found.sensitive is None:
        return "not tested"
    if found.worse:
        return "worse"
    return "answers differ" if found.sensitive else "no change found"


def variation_figures(found: VariationReport) -> str:
    """The difference with its interval, and the rates behind it."""
    if found.difference is None:
        return variation_rates(found)
    return f"{change_text(found.difference, found.low, found.high, rate=True)}; {variation_rates(found)}"


def variation_rates(found: VariationReport) -> str:
    text = f"on {counted(found.cases, 'case')}"
    if found.pass_rate is not None and found.as_written_pass_rate is not None:
        text = f"{percent(found.pass_rate)} against {percent(found.as_written_pass_rate)} as written, {text}"
    if found.errors:
        text += f"; no evidence from {found.errors:,} of {counted(found.trials, 'trial')}"
    return text


def _sensitive_item(report: Report, varied: _Varied, *, with_example: bool) -> Item:
    found = varied.found
    text = f"{variation_verdict(found)}: {variation_figures(found)}"
    if found.affected_cases:
        text += f"; most on {', '.join(found.affected_cases[:_MOST_CASES])}"
    quotes = _example_quotes(found.example) if with_example and found.example else []
    return Item(about_target(report, varied.target, varied.kind), text, quotes)


def _example_quotes(example: VariationExample) -> list[Quote]:
    written = compared("written", example.input, example.varied_input)
    varied = compared("varied", example.varied_input, example.input)
    quotes = [
        written._replace(reply=compared("", example.output, example.varied_output)),
        varied._replace(reply=compared("", example.varied_output, example.output)),
    ]
    return [*quotes, Quote("why", example.reason)] if example.reason else quotes


def _no_change_items(report: Report, unchanged: list[_Varied]) -> Iterator[Item]:
    lows: dict[str, list[float | None]] = defaultdict(list)  # by target
    for each in unchanged:
        lows[each.target].append(each.found.low)
    for kinds, targets in _targets_by_kinds(unchanged).items():
        caveat = _what_is_not_ruled_out([low for target in targets for low in lows[target]])
        yield _item_about(report, targets, f"No change found with {kinds}; {caveat}.")


def _what_is_not_ruled_out(lows: list[float | None]) -> str:
    known = [low for low in lows if low is not None]
    if len(known) < len(lows) or min(known) >= 0:
        return "that does not show that there is none"
    drop = change_text(-min(known), rate=True).removeprefix("+")
    return f"a drop of up to {drop} is not ruled out"


def _note_items(report: Report, varied: list[_Varied]) -> Iterator[Item]:
    """What could not be tested. Kinds and targets with the same reason share a line."""
    by_note: dict[tuple[bool, str], list[_Varied]] = defaultdict(list)
    for each in varied:
        is_untested = each.found.sensitive is None
        note = each.found.note
        if is_untested and any(line.endswith(note) for line in report.not_assessed):
            note = ""  # the report gives that reason under "Not assessed"
        if is_untested or note:
            by_note[is_untested, note].append(each)
    for (is_untested, note), with_note in by_note.items():
        for kinds, targets in _targets_by_kinds(with_note).items():
            text = f"Not tested: {kinds}. {note}" if is_untested else f"{kinds}: {note}"
            yield _item_about(report, targets, text.rstrip())


def _targets_by_kinds(varied: list[_Varied]) -> dict[str, list[str]]:
    """The targets, under the list of their kinds."""
    kinds_by_target: dict[str, list[str]] = defaultdict(list)
    for each in varied:
        kinds_by_target[each.target].append(each.kind)
    targets: dict[str, list[str]] = defaultdict(list)
    for target, kinds in kinds_by_target.items():
        targets[", ".join(kinds)].append(target)
    return targets


def _item_about(report: Report, targets: list[str], text: str) -> Item:
    return Item("", about_target(report, targets_phrase(report, targets), text))
