"""The built-in checks. Subclass `Check` to add one."""

from nofluke.checks.cost import MaxCost, MaxLatency, MaxTokens
from nofluke.checks.judges.prefers import Prefers
from nofluke.checks.judges.rubric import Rubric
from nofluke.checks.judges.settings import Judge
from nofluke.checks.own import Python, Recorded, RecordedScore
from nofluke.checks.ranking import Mrr, Ndcg, Recall
from nofluke.checks.refusal import Refuses
from nofluke.checks.similar import Similar
from nofluke.checks.structure import Between, HasNumber, IsJson, JsonSchema, Required
from nofluke.checks.text import (
    Contains,
    ContainsAny,
    Equals,
    Matches,
    MaxLength,
    MinLength,
    NotContains,
    NotMatches,
    OneOf,
)
from nofluke.core.check import Check
from nofluke.core.score import Score
from nofluke.core.trial import Evidence

__all__ = [
    "Between",
    "Check",
    "Contains",
    "ContainsAny",
    "Equals",
    "Evidence",
    "HasNumber",
    "IsJson",
    "JsonSchema",
    "Judge",
    "Matches",
    "MaxCost",
    "MaxLatency",
    "MaxLength",
    "MaxTokens",
    "MinLength",
    "Mrr",
    "Ndcg",
    "NotContains",
    "NotMatches",
    "OneOf",
    "Prefers",
    "Python",
    "Recall",
    "Recorded",
    "RecordedScore",
    "Refuses",
    "Required",
    "Rubric",
    "Score",
    "Similar",
]
