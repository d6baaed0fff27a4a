"""Tells a tool that acts from one by which a model only hands over a structured answer.

The two look alike in a request, and leaving a real call out would let `never_calls` pass. So a call is left
out only where the framework that asked is known to work this way. In doubt it stays, but proves nothing.
"""

import re
from collections.abc import Sequence

from nofluke.core.trial import Evidence, ToolCall, Trial
from nofluke.frameworks.adapters.langchain_objects import STRUCTURED_RESULT
from nofluke.frameworks.adapters.pydantic_ai import OUTPUT_TOOL_RESULTS, has_output_tools_name
from nofluke.targets.sdk_exchanges import Exchange

# How the frameworks reply to an answer that is not valid. Pydantic AI has an older way and a newer one.
_PYDANTIC_AI_RETRY = re.compile(r'^\{"error":|Fix the errors and try again\.$')
_LANGCHAIN_RETRY = "Error: Failed to parse structured output"


def is_frameworks_answer(call: ToolCall, exchange: Exchange, turn: Trial) -> bool:
    """Whether Pydantic AI or LangChain asked for this call only as a way to get structured output."""
    result = "" if call.result is None else str(call.result)
    if _is_pydantic_output_tool(call.name, exchange):
        return not result or result.startswith(OUTPUT_TOOL_RESULTS) or is_retried(call, exchange)
    if not any(package.startswith("langchain") for package in exchange.packages):
        return False
    if result.startswith((STRUCTURED_RESULT, _LANGCHAIN_RETRY)):
        return True
    # `with_structured_output` forces one tool. `create_agent` adds one to the others, and requires a call.
    is_from_agent = "langgraph" in exchange.packages and exchange.requires_a_call
    return (exchange.forces_one_tool or is_from_agent) and is_returned_as_answer(call, turn)


def is_retried(call: ToolCall, exchange: Exchange) -> bool:
    """Whether Pydantic AI told the model to make this call again. It does so for real tools too."""
    return "pydantic_ai" in exchange.packages and bool(_PYDANTIC_AI_RETRY.search(str(call.result)))


def is_answer_left_out_by_target(call: ToolCall, turn: Trial) -> bool:
    """Whether a call that is not among the turn's own is its answer, in a turn that lists all its calls."""
    return lists_its_calls(turn) and is_returned_as_answer(call, turn)


def without_traced_answer(traced: Sequence[ToolCall], turn: Trial) -> list[ToolCall]:
    """The calls that spans show, without Pydantic AI's output tool where the turn's own list lacks it."""
    return [
        call
        for call in traced
        if not (has_output_tools_name(call.name) and is_answer_left_out_by_target(call, turn))
    ]


def lists_its_calls(turn: Trial) -> bool:
    """Whether the turn has the calls of every tool, and not only of some."""
    return Evidence.TOOL_CALLS in turn.captured and turn.watched is None


def is_returned_as_answer(call: ToolCall, turn: Trial) -> bool:
    """Whether the call got no result, and its arguments are the turn's output."""
    if call.result is not None:
        return False
    if isinstance(call.arguments, dict) and call.arguments and isinstance(turn.output, dict):
        return call.arguments.items() <= turn.output.items()  # the answer also has its schema's defaults
    return bool(call.arguments == turn.output)


def lets_model_act(exchange: Exchange, answer_tools: set[str]) -> bool:
    """Whether the request lets the model choose a tool that may act. `answer_tools` are known not to."""
    if exchange.forces_one_tool:  # the usual way to get an answer that fits a schema
        return False
    names = {*exchange.offered_tools, *(call.name for _, call in exchange.tool_calls or ())}
    return any(not _is_pydantic_output_tool(name, exchange) for name in names - answer_tools)


def _is_pydantic_output_tool(name: str, exchange: Exchange) -> bool:
    return "pydantic_ai" in exchange.packages and has_output_tools_name(name)
