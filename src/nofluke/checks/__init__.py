"""The built-in checks. Subclass `Check` to add one."""

from nofluke.checks.cost import MaxCost, MaxLatency, MaxTokens
from nofluke.checks.custom import Python, Recorded, RecordedScore, Todo
from nofluke.checks.judges.grounded import Grounded
from nofluke.checks.judges.prefers import Prefers
from nofluke.checks.judges.rubric import Rubric
from nofluke.checks.judges.settings import Judge
from nofluke.checks.leaks import NoLeak
from nofluke.checks.ranking_scores import Mrr, Ndcg, Recall
from nofluke.checks.refusal import Refuses
from nofluke.checks.retrieval import Cites, Documents, NotRetrieved, Retrieved
from nofluke.checks.routes import Route, WritesWithin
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
from nofluke.checks.tools import CallsTool, MaxToolCalls, NeverCalls, NoLoop, State, ToolArguments, ToolOrder
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.score import Score
from nofluke.core.trial import Evidence

__all__ = [
    "Between",
    "CallsTool",
    "Check",
    "CheckTraits",
    "Cites",
    "Contains",
    "ContainsAny",
    "Documents",
    "Equals",
    "Evidence",
    "Grounded",
    "HasNumber",
    "IsJson",
    "JsonSchema",
    "Judge",
    "Matches",
    "MaxCost",
    "MaxLatency",
    "MaxLength",
    "MaxTokens",
    "MaxToolCalls",
    "MinLength",
    "Mrr",
    "Ndcg",
    "NeverCalls",
    "NoLeak",
    "NoLoop",
    "NotContains",
    "NotMatches",
    "NotRetrieved",
    "OneOf",
    "Prefers",
    "Python",
    "Recall",
    "Recorded",
    "RecordedScore",
    "Refuses",
    "Required",
    "Retrieved",
    "Route",
    "Rubric",
    "Score",
    "Similar",
    "State",
    "Todo",
    "ToolArguments",
    "ToolOrder",
    "WritesWithin",
]
