import pytest

from nofluke.capture.recorded_calls import RecordedCall, RecordedCalls
from nofluke.core.secrets import Secrets
from nofluke.core.tool import Tool


class NeedsTwoArguments(Exception):
    def __init__(self, status, body):
        pass


def get_order(order):
    pass


def test_a_repeated_call_gets_its_entries_in_turn_and_then_the_last():
    entries = [RecordedCall("get_order", {"order": "A", "nonce": number}, number) for number in (1, 2)]
    recorded, counts = RecordedCalls(entries, Secrets(), ignored=["nonce"]), {}
    results = [recorded.next_entry("get_order", {"order": "A", "nonce": 9}, counts).result for _ in range(3)]
    assert results == [1, 2, 2]
    assert recorded.next_entry("get_order", {"order": "B"}, counts) is None


@pytest.mark.parametrize(
    ("name", "raised"),
    [
        ("KeyError", KeyError),
        ("NeedsTwoArguments", RuntimeError),
        ("print", RuntimeError),
        ("?", RuntimeError),
    ],
)
def test_a_recorded_exception_is_raised_as_its_class_where_that_can_be_built(name, raised):
    with pytest.raises(raised, match="no such order"):
        RecordedCalls([], Secrets()).replay(
            RecordedCall("get_order", {}, error=f"{name}: no such order"), get_order
        )


@pytest.mark.parametrize(
    ("allowed", "replayed"), [(None, ["get_order", "refund"]), ([], ["refund"]), (["refund"], [])]
)
def test_a_live_check_runs_only_tools_that_read_or_are_allowed(allowed, replayed):
    recorded = RecordedCalls([], Secrets(), allowed=allowed)
    tools = [Tool(name, get_order, read_only=None, retrieves=False) for name in ("get_order", "refund")]
    assert [tool.name for tool in tools if recorded.replays(tool)] == replayed
