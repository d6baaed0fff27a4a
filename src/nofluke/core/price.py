"""The `price:` that a suite sets on a target, a judge or a simulated user."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from nofluke.core.declared import Declared
from nofluke.core.option_types import Money

_TOKENS_PER_PRICE = 1e6


class Price(Declared):
    """What a model charges, in place of its listed price."""

    input: Money = Field(description="US dollars for a million input tokens.")
    output: Money = Field(description="US dollars for a million output tokens.")

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        """What these tokens cost, in US dollars."""
        return float(input_tokens * self.input + output_tokens * self.output) / _TOKENS_PER_PRICE


# The type of an option that takes a price. Its value is a `Price`.
PriceOption = Annotated[Any, BeforeValidator(Price.nested), WithJsonSchema({"x-ref": "price"})]
