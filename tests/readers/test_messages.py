import pytest

from nofluke.core.trial import Message, ToolCall
from nofluke.readers.messages import read_steps

BLOCK = {"type": "tool_result", "tool_use_id": "1", "content": "库存不足"}


def call(name, arguments="{}"):
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "function": {"name": name, "arguments": arguments}}],
    }


def test_a_reused_call_id_pairs_each_result_with_its_own_call():
    result = {"role": "tool", "tool_call_id": "1"}
    steps = read_steps(
        [call("lost"), call("a"), {**result, "content": "A"}, call("b", "{oops"), {**result, "content": "B"}]
    )
    assert steps == (ToolCall("lost", {}), ToolCall("a", {}, "A"), ToolCall("b", "{oops", "B"))


def test_anthropic_shape():
    use = {"type": "tool_use", "id": "t", "name": "refund", "input": {"amount": 40}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "done"}]}
    messages = [
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Wait"}, use],
        },
        {"role": "user", "content": [result]},
    ]
    assert read_steps(messages) == (Message("assistant", "Wait"), ToolCall("refund", {"amount": 40}, "done"))


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ({"role": "user", "content": [{**BLOCK, "is_error": True}]}, "库存不足"),
        ({"role": "user", "content": [{**BLOCK, "is_error": False}]}, None),
        ({"role": "tool", "tool_call_id": "1", "content": "库存不足", "status": "error"}, "库存不足"),
        ({"role": "tool", "tool_call_id": "1", "content": "库存不足", "status": "success"}, None),
    ],
)
def test_a_result_that_is_marked_as_a_failure_is_also_the_calls_error(message, error):
    assert read_steps([call("order"), message]) == (ToolCall("order", {}, "库存不足", error),)


@pytest.mark.parametrize("messages", ["hello", ["hello"], [{"role": "assistant", "tool_calls": ["x"]}]])
def test_anything_else_is_refused(messages):
    with pytest.raises(ValueError, match="messages"):
        read_steps(messages)
