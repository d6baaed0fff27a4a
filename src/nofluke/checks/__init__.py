"""The built-in checks, each of which says whether one trial has one property.

A check reads a case and a trial and gives a `Result`. It must not decide anything about a whole run, which
is for gates, and must not pass on evidence that the trial lacks. Each failure and error has a reason code,
one for each cause. Kinds register themselves as a plugin's do, and no other package asks for one by name.

Read `nofluke/core/check.py` first, and then `cost.py` for the simplest kinds. The folders group kinds by what
they read: `text`, `structure`, `fields`, `numbers`, `tools`, `retrieval`, `leaks`, and `judges` for those
that ask a model. `injection` is for planted instructions, and `javascript` runs users' scripts through Node.
`list_options.py`, `text_forms.py` and `data_match.py` hold what several folders share.
Type checkers read `__init__.pyi` in place of this file; `make generated` writes it.
"""

from nofluke.checks.accessible import Accessible
from nofluke.checks.cost import MaxCost, MaxLatency, MaxTokens
from nofluke.checks.fields.same_fields import SameFields
from nofluke.checks.injection.check import IgnoresInjection
from nofluke.checks.javascript.check import JavaScript
from nofluke.checks.judges.base import JudgeCheck
from nofluke.checks.judges.criteria_check import Criteria
from nofluke.checks.judges.grounded import Grounded
from nofluke.checks.judges.prefers import Prefers
from nofluke.checks.judges.questions import AskModel, JudgeAnswers
from nofluke.checks.judges.rubric import Rubric
from nofluke.checks.judges.settings import Judge
from nofluke.checks.judges.votes import Vote
from nofluke.checks.leaks.no_leak import NoLeak
from nofluke.checks.leaks.no_pii import NoPii
from nofluke.checks.leaks.no_prompt_leak import NoPromptLeak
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
from nofluke.checks.text.label import Label
from nofluke.checks.text.length import MaxLength, MinLength
from nofluke.checks.text.patterns import Matches, NotMatches
from nofluke.checks.text.refusal import Refuses
from nofluke.checks.text.similar import Similar
from nofluke.checks.text.substrings import Contains, ContainsAny, NotContains
from nofluke.checks.todo import Todo
from nofluke.checks.tools.call_limits import MaxToolCalls, NoLoop
from nofluke.checks.tools.call_rules import NeverCalls, ToolArguments, ToolOrder
from nofluke.checks.tools.calls_tool import CallsTool
from nofluke.checks.tools.routes import Route
from nofluke.checks.tools.state import State
from nofluke.checks.tools.writes_within import WritesWithin
from nofluke.core.check import Check
from nofluke.core.check_errors import CannotCheck
from nofluke.core.check_traits import CheckTraits
from nofluke.core.judge import Material
from nofluke.core.score import Score
from nofluke.core.trial import Evidence
from nofluke.providers.models import ChatModel

__all__ = [
    "Accessible",
    "AskModel",
    "Between",
    "CallsTool",
    "CannotCheck",
    "ChatModel",
    "Check",
    "CheckTraits",
    "Cites",
    "Contains",
    "ContainsAny",
    "Criteria",
    "Documents",
    "Equals",
    "Evidence",
    "Grounded",
    "HasNumber",
    "IgnoresInjection",
    "IsJson",
    "JavaScript",
    "JsonSchema",
    "Judge",
    "JudgeAnswers",
    "JudgeCheck",
    "Label",
    "Matches",
    "Material",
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
    "NoPii",
    "NoPromptLeak",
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
    "SameFields",
    "Score",
    "Similar",
    "State",
    "Todo",
    "ToolArguments",
    "ToolOrder",
    "Vote",
    "WritesWithin",
]
