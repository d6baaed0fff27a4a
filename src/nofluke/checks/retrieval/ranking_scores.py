"""Scores for the order of retrieved documents.

The case's `relevance` field gives each relevant document a *grade*, a number above 0. The *gains* are the
grades of the retrieved documents in their order, with 0 for one that is not relevant.
"""

import math
from typing import Any

from pydantic import Field

from nofluke.checks.retrieval.document_match import names_of
from nofluke.core.case import Case
from nofluke.core.cells import cell_data_or_text
from nofluke.core.errors import SuiteError
from nofluke.core.option_types import Count
from nofluke.core.score import Score
from nofluke.core.trial import Evidence, Result, Trial
from nofluke.core.values import as_number, as_text, parse_json, quote


class _RankingScore(Score):
    """The base of the ranking scores.

    Each kind declares `depth` itself, because a kind's value is the first field of its own class.
    """

    needs = Evidence.RETRIEVED
    stage = "retrieval"

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def rehearse(self, case: Case) -> None:
        _grades_of(case)  # raises SuiteError if they cannot be read

    def judge(self, case: Case, trial: Trial) -> Result:
        grades = _grades_of(case)
        depth = self.main_value
        unclaimed = dict(grades)  # each grade is taken out as it is gained, so a repeated document gains once
        gains = []
        for document in trial.retrieved[:depth]:
            graded_as = next((name for name in names_of(document) if name in grades), None)
            gains.append(0.0 if graded_as is None else unclaimed.pop(graded_as, 0.0))
        score = self.measure(gains, grades) if grades else 0.0
        return self.result(score, f"{self.kind} is")

    def measure(self, gains: list[float], grades: dict[str, float]) -> float:
        """The score, from 0 to 1. There is at least one grade."""
        raise NotImplementedError


class Ndcg(_RankingScore, kind="ndcg"):
    """Normalised discounted cumulative gain, with the grade as the gain.

    Example:
        Ndcg(10, min=0.7)
    """

    depth: Count | None = Field(None, description="How many documents count. By default, all.")

    def measure(self, gains: list[float], grades: dict[str, float]) -> float:
        best_gains = sorted(grades.values(), reverse=True)[: self.depth]
        return min(1.0, _discounted_sum(gains) / _discounted_sum(best_gains))


class Recall(_RankingScore, kind="recall"):
    """The share of the relevant documents that were retrieved.

    Example:
        Recall(5, min="80%")
    """

    depth: Count | None = Field(None, description="How many documents count. By default, all.")

    def measure(self, gains: list[float], grades: dict[str, float]) -> float:
        return sum(gain > 0 for gain in gains) / len(grades)


class Mrr(_RankingScore, kind="mrr"):
    """One over the rank of the first relevant document, or 0.

    Example:
        Mrr(10, min=0.5)
    """

    depth: Count | None = Field(None, description="How many documents count. By default, all.")

    def measure(self, gains: list[float], grades: dict[str, float]) -> float:
        for rank, gain in enumerate(gains, 1):
            if gain > 0:
                return 1 / rank
        return 0.0


def _discounted_sum(gains: list[float]) -> float:
    return math.fsum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def _grades_of(case: Case) -> dict[str, float]:
    """The grade of each relevant document, by id. A list of ids means a grade of 1 for each."""
    relevance: Any = cell_data_or_text(case.fields.get("relevance"))
    if isinstance(relevance, str):
        relevance = _relevance_in_a_cell(relevance)
    if isinstance(relevance, list):
        relevance = {as_text(document_id).strip(): 1 for document_id in relevance}
    if not isinstance(relevance, dict) or any(as_number(grade) is None for grade in relevance.values()):
        raise SuiteError(
            f"`relevance` must map document ids to grades, like {{doc7: 2}}, not {quote(relevance)}"
        )
    grades = {}
    for document_id, written_grade in relevance.items():
        grade = as_number(written_grade)
        if grade is not None and grade > 0:
            grades[as_text(document_id)] = grade
    return grades


def _relevance_in_a_cell(text: str) -> Any:
    """The data in a cell that holds JSON, or ids with commas between. None if it is blank or broken."""
    if not text.strip():
        return None
    if not text.lstrip().startswith(("[", "{")):
        return text.split(",")
    try:
        return parse_json(text)
    except ValueError:
        return None
