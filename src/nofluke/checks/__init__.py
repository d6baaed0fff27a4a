"""The built-in checks. Subclass `Check` to add one."""

from nofluke.checks.cost import MaxCost, MaxLatency, MaxTokens
from nofluke.checks.judges.grounded import Grounded
from nofluke.checks.judges.prefers import Prefers
from nofluke.checks.judges.rubric import Rubric
from nofluke.checks.judges.settings import Judge
from nofluke.checks.leaks.no_leak import NoLeak
from nofluke.checks.numbers.between import Between
from nofluke.checks.numbers.has_number import HasNumber
from nofluke.checks.python_function import Python
from nofluke.checks.recorded import Recorded, RecordedScore
from nofluke.checks.retrieval.citations import Cites
from nofluke.checks.retrieval.ranking_scores import Mrr, Ndcg, Recall
from nofluke.checks.retrieval.retrieved import Documents, NotRetrieved, Retrieved
from nofluke.checks.structure.json_output import IsJson, Required
from nofluke.checks.structure.json_schema import JsonSchema
from nofluke.checks.text.equality import Equals, OneOf
from nofluke.checks.text.length import MaxLength, MinLength
from nofluke.checks.text.patterns import Matches, NotMatches
from nofluke.checks.text.refusal import Refuses
from nofluke.checks.text.similar import Similar
from nofluke.checks.text.substrings import Contains, ContainsAny, NotContains
from nofluke.checks.todo import Todo
from nofluke.checks.tools.call_limits import MaxToolCalls, NoLoop
from nofluke.checks.tools.call_rules import NeverCalls, ToolArguments, ToolOrder
from nofluke.checks.tools.calls_tool import CallsTool
from nofluke.checks.tools.routes import Route, WritesWithin
from nofluke.checks.tools.state import State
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
