"""The tokens and the cost that an export states for a whole trace, whose models' spans it may leave out."""

from collections.abc import Sequence

from nofluke.core.usage import ModelCall, Usage
from nofluke.readers.traces.conventions.gen_ai import GenAiSpan
from nofluke.readers.traces.raw_span import EXPORTED_TOTALS
from nofluke.readers.traces.token_counts import count_of, dollars_of

_ROUNDING = 1e-6  # dollars by which a service's total may differ from the sum of its parts


def calls_beyond(seen: Sequence[ModelCall], spans: Sequence[GenAiSpan]) -> list[ModelCall]:
    """One call that stands for whatever the trace's totals hold beyond the seen calls, or none."""
    totals = next(filter(None, (span.first(EXPORTED_TOTALS) for span in spans)), None)
    if not isinstance(totals, dict):
        return []
    stated = Usage(count_of(totals.get("input")), count_of(totals.get("output")))
    cost = dollars_of(totals.get("cost"))
    if not seen:
        has_tokens = stated.input or stated.output  # services write 0 where they have no count
        usage = stated if has_tokens else Usage(None, None)
        return [ModelCall(None, usage, cost=cost)] if has_tokens or cost else []
    usage = Usage(
        max(0, (stated.input or 0) - sum(call.usage.input or 0 for call in seen)),
        max(0, (stated.output or 0) - sum(call.usage.output or 0 for call in seen)),
    )
    further_cost = None
    # A seen call that states no cost is priced by us, and may or may not be part of the service's total.
    if cost and all(call.cost is not None for call in seen):
        further_cost = max(0.0, cost - sum(call.cost or 0 for call in seen))
    if usage.input or usage.output or (further_cost or 0) > _ROUNDING:
        return [ModelCall(None, usage, cost=further_cost)]
    return []
