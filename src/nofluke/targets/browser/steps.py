"""Reads the `steps` of a browser target or of a case, such as `{fill: Message, with: Hello}`, as actions."""

from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.values import as_text, quote
from nofluke.readers.messages import data_in

SETTLED = "settled"  # `wait: settled` waits for the page to hold still, and not for this text

_KINDS = ("open", "fill", "select", "check", "click", "press", "wait")
_KINDS_WITH_A_VALUE = ("fill", "select")
_KEYS = (*_KINDS, "with", "intent")
_LONGEST_VALUE_SHOWN = 2000


class Action(NamedTuple):
    """One thing that a person does on a page."""

    kind: str
    subject: str  # the address to open, the element's name, the key to press or the text to wait for
    value: str | None = None  # what is typed or chosen
    intent: str | None = None  # what the person wants by it, which a judge is told

    @property
    def described(self) -> str:
        """The action as messages and judges' prompts give it."""
        text = f"{self.kind} {quote(self.subject)}"
        if self.value is not None:
            text += f" with {quote(self.value, _LONGEST_VALUE_SHOWN)}"
        if self.intent:
            text += f", so that {self.intent}"
        return text


def actions_in(steps: Any) -> list[Action]:
    """The actions in a list of steps, which may also come as JSON in a table's cell. Raises SuiteError."""
    steps = data_in(steps)
    if not isinstance(steps, list):
        raise SuiteError(f"steps: write a list, like [click: Send], not {quote(steps)}")
    return [_action_of(step) for step in steps]


def _action_of(step: Any) -> Action:
    if step == "wait":
        return Action("wait", SETTLED)
    keys = list(step) if isinstance(step, dict) else [step]
    for key in keys:
        if key not in _KEYS:
            raise SuiteError(f"unknown step {quote(key)}. {suggest(key, _KEYS)}")
    kinds = [key for key in keys if key in _KINDS]
    subject = step[kinds[0]] if isinstance(step, dict) and len(kinds) == 1 else None
    if subject in (None, "") or isinstance(subject, dict):
        raise SuiteError(f"{quote(step)} is not one step. Write it like {{fill: Message, with: Hello}}")
    kind = kinds[0]
    has_value = "with" in step
    if has_value != (kind in _KINDS_WITH_A_VALUE):
        raise SuiteError(f"{quote(step)}: fill and select take `with:`, and no other step does")
    value = as_text(step["with"]) if has_value else None
    return Action(kind, as_text(subject), value, step.get("intent"))
