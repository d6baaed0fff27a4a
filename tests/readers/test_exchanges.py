"""A reply is quoted beside the message that it answered."""

import pytest

from nofluke.core.trial import Evidence, Message, Slot, ToolCall, Trial
from nofluke.readers.exchanges import Exchange, exchange_of

TALK = [
    ("system", "Be kind"),
    ("user", "Hello"),
    ("assistant", "Hi"),
    ("user", "Refund me"),
    ("assistant", "Done"),
    ("user", "###STOP###"),
]


def trial_of(*steps, **fields):
    steps = tuple(step if isinstance(step, ToolCall) else Message(*step) for step in steps)
    return Trial(Slot("target", "a", 0), steps=steps, **fields)


def recorded(project, talk, checks, **fields):
    messages = [{"role": role, "content": text} for role, text in talk]
    project.rows("rows.jsonl", [{"id": "a", "messages": messages, **fields}])
    return project.suite(target={"recorded": "rows.jsonl"}, cases=None, checks=checks)


def example(project):
    found = project.run().target["cases"][0]["example"]
    return found["input"], found["output"], found["turn"]


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        (None, Exchange(2, "Refund me", "Done")),
        (1, Exchange(1, "Hello", "Hi")),
        (3, Exchange(3, "###STOP###", None)),
        (4, None),
    ],
)
def test_the_exchange_of_a_turn(turn, expected):
    assert exchange_of(trial_of(*TALK, output="Done", captured=Evidence.OUTPUT), turn) == expected


def test_one_message_is_no_conversation():
    assert exchange_of(trial_of(*TALK[:3]), None) is None


def test_the_reply_is_the_last_text_of_its_turn():
    steps = [
        *TALK[:4],
        ("assistant", "Wait"),
        ToolCall("refund", {}),
        ("assistant", "Paid"),
        ("assistant", ""),
    ]
    assert exchange_of(trial_of(*steps), 2).reply == "Paid"


def test_reports_show_and_try_quote_the_message_that_was_answered(project):
    recorded(project, TALK, [{"equals": "x"}])
    assert example(project) == ("Refund me", "Done", None)
    for command in ("show", "try"):
        assert "asked Refund me" in " ".join(project.cli(command).out.split())


def test_an_output_beside_its_messages_answers_the_last(project):
    recorded(project, TALK[:4], [{"equals": "x"}], output="No")
    assert example(project) == ("Refund me", "No", None)


def test_two_messages_in_a_row_do_not_shift_the_turns(project):
    recorded(project, [("user", "Anyone?"), *TALK[1:]], [{"not_contains": "Done", "turn": "every"}])
    assert example(project) == ("Refund me", "Done", 3)


def test_an_empty_last_reply_is_not_passed_over(project):
    code = "def answer(text):\n    return 'Hi' if text == 'Hello' else ''\n"
    project.suite(code, cases=[{"id": "a", "turns": ["Hello", "Refund me"]}])
    assert example(project) == ("Refund me", "", None)
