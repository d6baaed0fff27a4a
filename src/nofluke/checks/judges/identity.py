"""What makes two judges the same judge, so that the calibration of one holds for the other.

A calibration takes a person hours of labelling, and is kept under the judge's fingerprint. The fingerprint
must therefore change with whatever can change a verdict, and with nothing else:

- An option of a kind counts only where the user set it, so a kind can gain options freely.
- The prompt counts. It is code, so it is hashed as it comes out on fixed sample material: rewording it
  changes the fingerprint, and tidying the code that builds it does not.

A kind's `fingerprint_samples` are options that replace the user's while the prompt is rendered, once for each
entry. By default it is rendered once, with the options as they were written.

The first release hashed all of a kind's options by position, and no prompt. `ReleasedIdentity` keeps the
fingerprints of its kinds as they were, for as long as their prompts stay the same. For users' subclasses of
those kinds, see `engine/prepare/judge_fingerprints.py`.
"""

import inspect
import json
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from nofluke.core.judge import Material
from nofluke.core.kinds import Kind
from nofluke.core.values import fingerprint
from nofluke.providers.wire import Json

# Changing these would change the fingerprint of every judge. One has every part, and one only the least.
_SAMPLE_MATERIAL = (
    Material("an input", "an output", "a context", "a transcript", "another answer"),
    Material("", "an output"),
)
_SAMPLE_QUESTIONS = ("first", "second")


class ReleasedIdentity(NamedTuple):
    """A kind as the first release had it. Never edit one: a new prompt is meant to differ from it."""

    options: tuple[str, ...] = ()  # these are hashed in this order, whether they were set or not
    prompt_digest: str | None = None  # the prompt stays out of the fingerprint while it has this digest


def built_in_base(kind: type[Kind]) -> type[Kind]:
    """The nearest of nofluke's own classes that a judge inherits from, which may be the judge's own."""
    return next(
        ancestor
        for ancestor in kind.__mro__
        if ancestor.__module__.startswith("nofluke.") and issubclass(ancestor, Kind)
    )


class _Prompter(Protocol):
    def prompt(self, material: Material) -> str: ...

    def reply_schema(self, questions: Sequence[str]) -> Json: ...


def digest_of_prompt(samples: Sequence[_Prompter]) -> str:
    """A hash of the prompts and reply schemas that these copies of one check would send."""
    try:
        prompts = [sample.prompt(material) for sample in samples for material in _SAMPLE_MATERIAL]
        # As text, because `fingerprint` sorts keys, and a model fills in a schema's keys in their order.
        schemas = [json.dumps(sample.reply_schema(_SAMPLE_QUESTIONS)) for sample in samples]
    except Exception:
        # A plugin's prompt may need a case's values in its templates, or something that `prepare` loads.
        # Its source then stands for it, which errs towards asking for a new calibration.
        return fingerprint(_source_of_prompt(type(samples[0])))
    return fingerprint(prompts, schemas)


def _source_of_prompt(kind: type) -> list[str]:
    """The source of the methods that word the prompt, in the plugin's own classes."""
    sources = []
    for ancestor in kind.__mro__:
        if ancestor.__module__.startswith("nofluke."):
            continue
        for name in ("criteria", "criterion_lines", "prompt", "reply_schema"):
            member = vars(ancestor).get(name)
            function = member.fget if isinstance(member, property) else member
            if not inspect.isfunction(function):
                continue
            try:
                sources.append(inspect.getsource(function))
            except OSError:  # it was typed at a prompt, or is shipped without its source
                sources += [text for text in function.__code__.co_consts if isinstance(text, str)]
    return sources
