"""A part of an AI feature, as it is found in a project's files."""

from enum import StrEnum
from typing import NamedTuple


class PartKind(StrEnum):
    """The sorts of part. The values are printed, and are the `kind` of a finding in `--json`."""

    MODEL_CALL = "model call"
    MODEL = "model"  # a model's name
    PROMPT = "prompt"
    RETRIEVAL = "retrieval"
    TOOL = "tool"
    MARKED_TEST = "marked test"  # a pytest test with the `nofluke` mark


class Part(NamedTuple):
    """One part, and the line of its file where it starts."""

    kind: PartKind
    line: int
    name: str
    may_write: bool = False  # it is a tool, and is seen to write or is not known to only read
    writing_call: str | None = None  # the first call in the tool that writes, such as `requests.post`
