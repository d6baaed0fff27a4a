"""Finds the stored labels that speak for each of today's criteria, and how much each weighs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.judge import label_name
from nofluke.engine.prepare.case_checks import judge_fingerprint
from nofluke.features.calibration.outputs import JudgedSuite
from nofluke.gates.corrected import MOSTLY_LABELLED
from nofluke.readers.labels import Draw, Item, Labels


class Match(NamedTuple):
    item: Item
    check_name: str
    key: str
    check: Judged  # filled in for the item's case
    judge: str

    @property
    def reworded(self) -> bool:
        return self.check.criteria[self.key] != self.item.wording


def matches(suite: JudgedSuite, labelled: Collection[str]) -> dict[str, list[Match]]:
    """By the judge's fingerprint. A label follows its wording, or else its criterion's name."""
    found: dict[str, dict[object, Match]] = {}
    for item in suite.prepared.judges.labels.of_suite(suite.workspace.suite_file):
        if item.id not in labelled:
            continue
        choices = list(_choices(item, suite))
        named = [match for match in choices if label_name(match.check_name, match.key) == item.criterion]
        for match in [match for match in choices if not match.reworded] or named:
            own = found.setdefault(match.judge, {})
            is_anchor = item.shown.output.strip() in {text.strip() for text in match.check.anchors}
            if not is_anchor and (item.shown not in own or own[item.shown].reworded):
                match.check.prepare(suite.workspace)
                own[item.shown] = match
    return {judge: list(own.values()) for judge, own in found.items() if own}


def _choices(item: Item, suite: JudgedSuite) -> Iterator[Match]:
    case = Case.build(item.case)
    for name, declared in suite.prepared.judges.declared:
        try:
            check = declared.filled_in(case)
        except SuiteError:  # today's wording uses a field that this case did not have
            continue
        if (check.compared_with(case, None) is None) == (item.shown.compared_with is None):
            yield from (
                Match(item, name, key, check, judge_fingerprint(declared, key)) for key in check.criteria
            )


class Weights(NamedTuple):
    items: dict[str, float]  # at most 1
    trials: dict[str, float]  # each item's share of the trials that were drawn at random


def weights_of(labels: Labels, labelled: Collection[str]) -> Weights:
    """Thins an oversampled stratum to what a plain random sample would have held.

    Failures that were chosen because the judge caught them would otherwise hide those that it misses.
    """
    groups: dict[object, list[Draw]] = {}
    for draw in labels.draws:
        groups.setdefault((draw.run, draw.criterion, draw.judge), []).append(draw)
    weights = Weights({}, defaultdict(float))
    for draws in groups.values():
        drawn = {trial for draw in draws for trial in draw.trials}
        known = {trial for trial in drawn if trial[1] in labelled}
        counts = Counter(stratum for _, _, stratum in known)
        shares = {stratum: counts[stratum] / size for stratum, size in draws[-1].sizes.items() if size}
        oversampled = any(draw.oversampled for draw in draws)
        for _, item, stratum in known:
            weight = min(shares.values()) / shares[stratum] if oversampled and shares.get(stratum) else 1.0
            weights.items[item] = max(weight, weights.items.get(item, 0))
            weights.trials[item] += weight * (len(known) >= MOSTLY_LABELLED * len(drawn))
    return weights
