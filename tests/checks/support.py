"""One check on one reply, with no suite around it."""

from pathlib import Path

from nofluke import Case, Reply
from nofluke.checks import Check
from nofluke.core.trial import Outcome, Slot
from nofluke.core.workspace import Workspace
from nofluke.readers.replies import trial_from

CASE, WORKSPACE = Case(input="q"), Workspace(Path())


def passes(entry, reply):
    check = Check.parse(entry).filled_in(CASE)
    check.prepare(WORKSPACE)
    trial = trial_from(reply if isinstance(reply, Reply) else Reply(reply), Slot("t", "c", 0))
    result = check.judge(CASE, trial)
    assert result.outcome in (Outcome.PASS, Outcome.FAIL), result.reason
    return result.outcome is Outcome.PASS


# What stands before and after a value in a sentence.
SENTENCES = [
    ("It is ", ", thanks."),
    ("Это ", " сегодня"),
    ("القيمة ", " اليوم"),
    ("यह ", " है"),
    ("结果是", "请查收"),
    ("それは", "です"),
    ("값은", "입니다"),
    ("ค่าคือ", "ค่ะ"),
]


def in_digits_of(zero, text):
    """The text with its digits in the script that has this zero."""
    return text.translate({ord("0") + digit: ord(zero) + digit for digit in range(10)})


def full_width(text):
    return text.translate({code: code + 0xFEE0 for code in range(ord("!"), ord("~") + 1)})
