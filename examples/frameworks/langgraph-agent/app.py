"""An agent for questions about orders, on LangGraph."""

from langchain.agents import create_agent


def look_up_order(order: str) -> str:
    """Gives the status of an order."""
    return f"Order {order} has shipped."


def refund(order: str) -> str:
    """Refunds an order."""
    return f"Order {order} was refunded."


agent = create_agent("openai:gpt-4o-mini", [look_up_order, refund], system_prompt="Help with orders.")
