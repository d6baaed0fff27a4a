import contextlib

from nofluke.checks.text_forms import plain_form
from nofluke.core.jsonpath import json_in
from nofluke.core.trial import Message, Trial
from nofluke.core.values import texts_in


def all_a_user_sees(trial: Trial) -> list[str]:
    """Inline reasoning and earlier replies included, and the text inside JSON without its escapes."""
    seen = [trial.text] if trial.raw is None else [trial.raw, trial.text]
    seen += [step.text for step in trial.steps if isinstance(step, Message) and step.role == "assistant"]
    if not isinstance(trial.output, str) or "\\" in trial.output:
        with contextlib.suppress(AssertionError):
            seen += texts_in(json_in(trial.output))
    return seen


def _with_plain_forms(texts: list[str]) -> list[str]:
    """What a check that forbids something searches: each text as it is, and as a reader takes it."""
    return list(dict.fromkeys([*texts, *map(plain_form, texts)]))
