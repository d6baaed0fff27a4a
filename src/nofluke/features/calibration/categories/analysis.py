"""Compares each judge's categories with the one that most people chose."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nofluke.features.calibration.analysis import grouped_by_slice
from nofluke.features.calibration.audit_table import Columns, TableRow
from nofluke.features.calibration.categories.category_set import CategorySet
from nofluke.features.calibration.result import (
    CategoryAgreement,
    CategoryAudit,
    CategoryJudge,
    CategorySlice,
    Disagreement,
    PeopleAgreement,
)
from nofluke.stats.agreement import category_agreement

_NO_LICENCE = (
    "agreement on categories does not show how many failures it misses. "
    "A licence takes pass and fail labels, through `nofluke judge calibrate`"
)


class _Judged(NamedTuple):
    """One output with a verdict from both sides."""

    row: TableRow
    people: str
    judge: list[str]  # one verdict, or with --swapped one for each order


def audit_categories(rows: Sequence[TableRow], columns: Columns, categories: CategorySet) -> CategoryAudit:
    """Audits each judge of the table against its people."""
    labelled, disputed = [], []
    for row in rows:
        votes = [vote for person in columns.people if (vote := categories.name_of(row.cells[person]))]
        if chosen := _commonest(votes):
            labelled.append((row, chosen))
        elif votes:
            disputed.append(row.id)

    judges = {}
    for column, swapped_column in itertools.zip_longest(columns.judges, columns.swapped):
        orders = [column, swapped_column] if swapped_column else [column]
        judged = []
        for row, chosen in labelled:
            verdicts = [verdict for order in orders if (verdict := categories.name_of(row.cells[order]))]
            if len(verdicts) == len(orders):
                judged.append(_Judged(row, chosen, verdicts))
        judges[column] = _audit_of(judged, len(rows), categories, has_two_orders=bool(swapped_column))
    people = list(_between_people(rows, columns.people, categories))
    return CategoryAudit(judges, people, disputed, categories.notes)


def _commonest(votes: Sequence[str]) -> str | None:
    """The category with more votes than any other, or None."""
    counts = Counter(votes)
    leaders = [category for category, count in counts.items() if count == max(counts.values())]
    return leaders[0] if len(leaders) == 1 else None


def _audit_of(
    judged: Sequence[_Judged], row_count: int, categories: CategorySet, *, has_two_orders: bool
) -> CategoryJudge:
    names = list(dict.fromkeys(categories.names_by_key.values()))
    pairs = _pairs_in(judged)
    order_consistency = None
    if has_two_orders and judged:
        order_consistency = sum(len(set(output.judge)) == 1 for output in judged) / len(judged)
    by_slice = grouped_by_slice((output, output.row.slices) for output in judged)
    return CategoryJudge(
        **dataclasses.asdict(_agreement_of(judged)),
        blank=row_count - len(judged),
        categories=names,
        confusion={people: {judge: pairs[people, judge] for judge in names} for people in names},
        may_gate=False,
        licence=_NO_LICENCE,
        slices=[
            CategorySlice(**dataclasses.asdict(_agreement_of(outputs)), field=field, name=value)
            for field, by_value in by_slice.items()
            for value, outputs in by_value.items()
        ],
        disagreements=[
            Disagreement(row.id, people, verdict, row.input, row.output)
            for row, people, verdicts in judged
            for verdict in verdicts
            if verdict != people
        ],
        order_consistency=order_consistency,
    )


def _pairs_in(judged: Iterable[_Judged]) -> Counter[tuple[str, str]]:
    return Counter((output.people, verdict) for output in judged for verdict in output.judge)


def _agreement_of(judged: Sequence[_Judged]) -> CategoryAgreement:
    agreement, kappa = category_agreement(_pairs_in(judged), len(judged))
    return CategoryAgreement(len(judged), *agreement, *kappa)


def _between_people(
    rows: Sequence[TableRow], people: Sequence[str], categories: CategorySet
) -> Iterable[PeopleAgreement]:
    for first, second in itertools.combinations(sorted(people), 2):
        pairs: Counter[tuple[str, str]] = Counter()
        for row in rows:
            of_first, of_second = categories.name_of(row.cells[first]), categories.name_of(row.cells[second])
            if of_first and of_second:
                pairs[of_first, of_second] += 1
        if pairs:
            agreement, kappa = category_agreement(pairs, pairs.total())
            yield PeopleAgreement([first, second], pairs.total(), agreement.value, kappa.value)
