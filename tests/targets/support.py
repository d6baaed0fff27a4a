import json

from tests.providers.test_wire import message, response
from tests.support import chat

TOOLS = '''
import nofluke, time
from concurrent.futures import ThreadPoolExecutor

@nofluke.tool
def refund(amount: int, note: str = ""):
    """Pay money back."""
    time.sleep(0.002)
    return {"paid": amount}
'''


TURNS = [{"id": "a", "turns": ["one", "two"]}]


def asking_for_a_refund(provider, arguments):
    if provider == "openai":
        call = {
            "id": "c",
            "type": "function",
            "function": {"name": "refund", "arguments": json.dumps(arguments)},
        }
        return chat(None, "tool_calls", tool_calls=[call])
    if provider == "anthropic":
        return {
            **message(""),
            "content": [{"type": "tool_use", "id": "c", "name": "refund", "input": arguments}],
        }
    call = {
        "type": "function_call",
        "id": "f",
        "call_id": "c",
        "name": "refund",
        "arguments": json.dumps(arguments),
    }
    return {**response(""), "output": [call]}
