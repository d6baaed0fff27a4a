"""The tokens that calls of a model are billed for.

A trial can call several models, and each has its own prices. So usage is kept call by call until the trial's
cost is worked out, and only the totals are stored.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum
from typing import Any, Literal, NamedTuple


class Usage(NamedTuple):
    """The tokens that one call is billed for. A count is None if the reply does not give it.

    Example:
        Usage(input=1200, output=80, cache_read=1000)
    """

    input: int | None  # cached tokens included
    output: int | None  # thinking tokens included
    cache_read: int = 0
    cache_write: int = 0

    @property
    def is_zero(self) -> bool:
        """Whether it counts no token at all. Servers that do not count send this beside a real answer."""
        return self.input == 0 and not self.output


class UnlistedCharge(StrEnum):
    """What a provider bills for that a model's listed rates leave out. These words are stored."""

    HOSTED_TOOLS = "the provider's own tools"
    HOUR_CACHE = "the one-hour cache"
    AUDIO = "audio tokens"
    PRIORITY = "the priority tier"
    OTHER_MODEL = "an advisor or fallback model"


@dataclass(frozen=True, slots=True)
class ModelCall:
    """One call of a model by a target, or the sum of several calls of the same model.

    Example:
        ModelCall("gpt-4o-mini", Usage(input=1200, output=80), provider="openai")
    """

    model: str | None  # the one that answered, as it names itself
    usage: Usage
    _: KW_ONLY
    provider: str | None = None  # who served it: a name such as "groq", or the address that was called
    requested_model: str | None = None  # the name that was asked for, which may be an alias
    id: str | None = None  # the provider's id of the reply, by which a call seen twice is known
    cost: float | None = None  # US dollars, where the provider or a trace states it
    unlisted_charge: UnlistedCharge | None = None

    @property
    def name(self) -> str | None:
        """The name of the model that answered, or else of the one that was asked for."""
        return self.model or self.requested_model

    @property
    def is_embedding(self) -> bool:
        """Whether the model's name says that it makes embeddings."""
        return "embed" in (self.name or "").lower()

    @property
    def stands_for_a_charge(self) -> bool:
        """Whether this is no call of a model, but one that `with_unlisted_charges` added."""
        return self.model in list(UnlistedCharge)

    def billed_usage(self) -> Usage:
        """The usage, with no output for an embedding, whose reply counts only its input."""
        if self.usage.output is None and self.is_embedding:
            return self.usage._replace(output=0)
        return self.usage


# Stands for calls whose tokens were not seen, so that the other calls' cost cannot pass for the whole.
UNKNOWN_CALL = ModelCall(None, Usage(input=None, output=None))


class CostGap(NamedTuple):
    """Why a trial has no cost. The causes are stored, so never rename one."""

    cause: Literal["no_usage", "partial_usage", "no_price"]
    model: str | None = None  # of the first call that could not be priced


def openrouter_cost(usage: Mapping[str, Any]) -> float | None:
    """The cost in US dollars that the `usage` of an OpenRouter reply states, or None."""
    charged = _as_cost(usage.get("cost"))
    if charged is None or not usage.get("is_byok"):
        return charged
    # With the user's own key for the host, OpenRouter charges only a fee, and the host bills the rest.
    details = usage.get("cost_details")
    billed_by_host = _as_cost(details.get("upstream_inference_cost")) if isinstance(details, dict) else None
    return None if billed_by_host is None else charged + billed_by_host


def _as_cost(value: Any) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and 0 <= value < sys.float_info.max else None


def total_usage(calls: Sequence[ModelCall]) -> Usage:
    """The tokens of all these calls. A total is None unless every call gives its count."""
    return sum_of_usages([call.usage for call in calls])


def sum_of_usages(usages: Sequence[Usage]) -> Usage:
    """These added up. A total is None unless each gives its count."""
    return Usage(
        input=_total([usage.input for usage in usages]),
        output=_total([usage.output for usage in usages]),
        cache_read=sum(usage.cache_read for usage in usages),
        cache_write=sum(usage.cache_write for usage in usages),
    )


def with_unlisted_tokens(calls: Sequence[ModelCall], model: str | None, total: Usage) -> list[ModelCall]:
    """These calls, and one more of `model` for the tokens in a stated total that they do not account for.

    That call stands for any whose usage is unknown, such as a stream that sent none.
    """
    if len(calls) == 1 and _is_all_of(total, calls[0]):  # as in most trials
        return list(calls)
    measured = [call for call in calls if _is_measured(call)]
    left = tokens_left(total, measured)
    has_tokens_left = bool(left.input or left.output)
    if calls and (not has_tokens_left or any(None in call.billed_usage() for call in measured)):
        return list(calls)
    provider = next((call.provider for call in calls if model in (call.model, call.requested_model)), None)
    return [*measured, ModelCall(model, left, provider=provider)]


def _is_all_of(total: Usage, call: ModelCall) -> bool:
    return bool(total.input) and call.usage.input == total.input and call.usage.output == total.output


def tokens_left(total: Usage, calls: Sequence[ModelCall]) -> Usage:
    """The tokens of a total that these calls do not account for."""
    return Usage(
        input=_left_of(total.input, [call.usage.input for call in calls]),
        output=_left_of(total.output, [call.usage.output for call in calls]),
    )


def _is_measured(call: ModelCall) -> bool:
    has_counts = call.usage.input is not None and not call.usage.is_zero
    return call.cost is not None or has_counts or call.stands_for_a_charge


def with_unlisted_charges(calls: Sequence[ModelCall]) -> list[ModelCall]:
    """These calls, and for each unlisted charge one more that is named after it, and so has no listed price.

    The cost is then unknown, while the budget still counts the tokens. A target's own `price` settles what
    its tokens cost. It cannot settle a tool's fee or another model's, whose call therefore lacks a count.
    """
    billed = []
    for call in calls:
        if call.unlisted_charge is None or call.cost is not None:
            billed.append(call)
            continue
        is_fee = call.unlisted_charge in (UnlistedCharge.HOSTED_TOOLS, UnlistedCharge.OTHER_MODEL)
        usage = Usage(0, None if is_fee else 0)
        billed += [replace(call, unlisted_charge=None), ModelCall(call.unlisted_charge.value, usage)]
    return billed


def _left_of(total: int | None, counts: list[int | None]) -> int | None:
    return None if total is None else max(0, total - sum(count or 0 for count in counts))


def _total(counts: list[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known and len(known) == len(counts) else None
