"""An agent for questions about orders, on the OpenAI Agents SDK."""

from agents import Agent, function_tool


@function_tool
def look_up_order(order: str) -> str:
    """Gives the status of an order."""
    return f"Order {order} has shipped."


@function_tool
def refund(order: str) -> str:
    """Refunds an order."""
    return f"Order {order} was refunded."


agent = Agent("Orders", instructions="Help with orders.", model="gpt-4o-mini", tools=[look_up_order, refund])
