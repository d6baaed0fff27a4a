"""Scores for the order of retrieved documents, against the case's `relevance`."""

import math
from typing import Any

from pydantic import Field

from nofluke.core.case import Case
from nofluke.core.cells import cell_data_or_text
from nofluke.core.errors import SuiteError
from nofluke.core.score import Score
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.units import Count
from nofluke.core.values import as_number, as_text, parse_json, quote


def _grades(case: Case) -> dict[str, float]:
    """The relevant documents. A list of ids means a grade of 1 for each."""
    relevance: Any = cell_data_or_text(case.fields.get("relevance"))
    if isinstance(relevance, str):
        try:
            relevance = parse_json(relevance) if relevance.lstrip()[:1] in "[{" else relevance.split(",")
        except ValueError:
            relevance = None
    if isinstance(relevance, list):
        relevance = {as_text(item).strip(): 1 for item in relevance}
    if not isinstance(relevance, dict) or None in map(as_number, relevance.values()):
        raise SuiteError(
            f"`relevance` must map document ids to grades, like {{doc7: 2}}, not {quote(relevance)}"
        )
    return {as_text(key): grade for key, value in relevance.items() if (grade := as_number(value) or 0) > 0}


class _Ranking(Score):
    needs = Evidence.RETRIEVED
    stage = "retrieval"

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def rehearse(self, case: Case) -> None:
        _grades(case)

    def judge(self, case: Case, trial: Trial) -> Result:
        grades = _grades(case)
        unseen = dict(grades)  # a document that comes twice counts once
        ranked = trial.retrieved[: self.main_value]
        gains = [
            unseen.pop(document.text if document.id is None else document.id, 0.0) for document in ranked
        ]
        return self.result(self.measure(gains, grades) if grades else 0.0, f"{self.kind} is")

    def measure(self, gains: list[float], grades: dict[str, float]) -> float:
        raise NotImplementedError


def _discounted(gains: list[float]) -> float:
    return math.fsum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


class Ndcg(_Ranking, kind="ndcg"):
    """Normalised discounted cumulative gain, with the grade as the gain."""

    depth: Count | None = Field(None, description="How many documents count. By default, all.")

    def measure(self, gains: list[float], grades: dict[str, float]) -> float:
        return min(1.0, _discounted(gains) / _discounted(sorted(grades.values(), reverse=True)[: self.depth]))


class Recall(_Ranking, kind="recall"):
    """The share of the relevant documents that were retrieved."""

    depth: Count | None = Field(None, description="How many documents count. By default, all.")

    def measure(self, gains: list[float], grades: dict[str, float]) -> float:
        return sum(gain > 0 for gain in gains) / len(grades)


class Mrr(_Ranking, kind="mrr"):
    """One over the rank of the first relevant document, or 0."""

    depth: Count | None = Field(None, description="How many documents count. By default, all.")

    def measure(self, gains: list[float], grades: dict[str, float]) -> float:
        return next((1 / rank for rank, gain in enumerate(gains, 1) if gain > 0), 0.0)
