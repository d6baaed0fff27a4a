"""An agent for questions about orders, on Pydantic AI."""

from pydantic_ai import Agent


def look_up_order(order: str) -> str:
    """Gives the status of an order."""
    return f"Order {order} has shipped."


def refund(order: str) -> str:
    """Refunds an order."""
    return f"Order {order} was refunded."


agent = Agent("openai:gpt-4o-mini", instructions="Help with orders.", tools=[look_up_order, refund])
