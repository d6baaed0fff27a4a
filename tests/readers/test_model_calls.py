import pytest

from nofluke.core.usage import ModelCall, Usage, total_usage
from nofluke.readers.model_calls import counted_once

FIRST = ModelCall("gpt-4o-mini-2024-07-18", Usage(100, 10), id="a")
SECOND = ModelCall("gpt-4o-mini-2024-07-18", Usage(200, 20), id="b")


@pytest.mark.parametrize(
    ("reported", "input_tokens"),
    [
        ([SECOND], 300),
        ([ModelCall(None, Usage(300, 30))], 300),
        ([ModelCall("openai/gpt-4o-mini-2024-07-18", Usage(100, 10), id="the framework's own")], 300),
        ([ModelCall("gpt-4o-mini", Usage(None, None))], 300),
        ([ModelCall("gemini-2.5-flash", Usage(100, 10))], 400),
        ([ModelCall("gpt-4o", Usage(90, 9))], 390),
        ([ModelCall("gpt-4o-mini", Usage(90, 9), id="other")], 390),
        ([ModelCall("gpt-4o-mini", Usage(100, 10), id="a-2")], 400),
        ([FIRST, SECOND, ModelCall("gpt-4o-mini", Usage(50, 5))], 350),
        ([ModelCall("gpt-4o-mini", Usage(200, 20))] * 2, 500),
    ],
)
def test_only_calls_that_were_not_seen_are_added(reported, input_tokens):
    assert total_usage(counted_once([FIRST, SECOND], reported)).input == input_tokens


def test_a_report_completes_the_call_with_its_id():
    seen = ModelCall("m", Usage(None, None), id="a")
    (call,) = counted_once([seen], [ModelCall("m", Usage(1, 2), id="a", cost=0.5)])
    assert (call.usage, call.cost) == (Usage(1, 2), 0.5)
