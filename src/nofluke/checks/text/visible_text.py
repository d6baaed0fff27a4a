"""The texts that a check searches when it forbids something.

A check that requires a text looks only at the output. One that forbids a text looks at everything that could
reach a user, since a secret is out wherever it was said.
"""

import contextlib

from nofluke.checks.text_forms import plain_form
from nofluke.core.check_errors import CheckFailed
from nofluke.core.jsonpath import json_in
from nofluke.core.trial import Message, Trial
from nofluke.core.values import texts_in


def visible_texts(trial: Trial) -> list[str]:
    """The output, with its inline reasoning, the earlier replies, and the texts inside its JSON."""
    texts = [trial.text] if trial.raw is None else [trial.raw, trial.text]
    texts += [step.text for step in trial.steps if isinstance(step, Message) and step.role == "assistant"]
    # Escapes in JSON can hide a text, as \u00e9 hides é. Text with no backslash has none, and is not parsed.
    if not isinstance(trial.output, str) or "\\" in trial.output:
        with contextlib.suppress(CheckFailed):
            texts += texts_in(json_in(trial.output))
    return texts


def with_plain_forms(texts: list[str]) -> list[str]:
    """The texts as they are, and then those of their plain forms that differ."""
    return list(dict.fromkeys([*texts, *map(plain_form, texts)]))
