"""The word, the sign and the colour of every status that a page shows."""

from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "open", "plain"]  # "open" is undecided


@dataclass(frozen=True, slots=True)
class Badge:
    """A status. It has a sign, so that colour is never the only cue."""

    tone: Tone
    sign: str
    words: str


RUNNING = Badge("plain", "…", "Running")

# By the `decision` of a report or of an entry in the history.
DECISIONS = {
    "ship": Badge("good", "✓", "Ship"),
    "hold": Badge("bad", "✕", "Hold"),
    "inconclusive": Badge("open", "?", "Inconclusive"),
    "canary": Badge("open", "→", "Canary"),
    "noise": Badge("plain", "·", "Measuring noise"),
    "baseline": Badge("plain", "·", "For a baseline"),
}

# By a check's `Outcome`.
OUTCOMES = {
    "pass": Badge("good", "✓", "Pass"),
    "fail": Badge("bad", "✕", "Fail"),
    "error": Badge("open", "?", "No evidence"),
    "uncertain": Badge("open", "?", "Uncertain"),
}
SCORED = Badge("plain", "·", "Scored")

GATE_STATUSES = {
    "pass": OUTCOMES["pass"],
    "fail": OUTCOMES["fail"],
    "inconclusive": Badge("open", "?", "Undecided"),
}

# By the `verdict` of a comparison.
CHANGES = {
    "better": Badge("good", "↑", "Better"),
    "worse": Badge("bad", "↓", "Worse"),
    "mixed": Badge("open", "↕", "Mixed"),  # only of a label
    "not established": Badge("plain", "≈", "No clear change"),
}
# In place of "No clear change", which would play down a fall from 100% to 0% that could not be tested.
TOO_FEW_TRIALS = Badge("plain", "?", "Too few trials")
