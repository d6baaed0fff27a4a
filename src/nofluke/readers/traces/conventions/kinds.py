"""What a span did, whatever its convention calls that."""

import re
from enum import Enum, auto

from nofluke.readers.messages import data_in, mentions_calls
from nofluke.readers.traces.raw_span import Span


class Kind(Enum):
    MODEL = auto()
    TOOL = auto()
    RETRIEVAL = auto()
    AGENT = auto()  # an agent or a chain, which may wrap a whole request
    FUNCTION = auto()  # any traced function. It may wrap a request, or be no part of an AI feature
    OTHER_STEP = auto()  # a step of an AI feature that calls no tool, such as an embedding
    UNREAD_CALL = auto()  # it tells of a tool call in a convention that is not read
    UNRELATED = auto()  # such as a query of a database


_NAMES_A_KIND = re.compile(r"(?:kind|type)$", re.IGNORECASE)
_NAMES_A_CALL = re.compile(
    r"(?:^|[._])(?:tool[._]?(?:name|calls?|use)|function_?call)(?:[._]|$)", re.IGNORECASE
)
_NAMES_A_REQUEST = re.compile(r"input|prompt|request", re.IGNORECASE)
_MODEL_KINDS = ("generation", "llm", "chat_model")


def kind_in_unknown_convention(span: Span) -> Kind:
    """The kind of a span that follows none of ours, such as MLflow's, so that none is taken for harmless."""
    texts = {name: value for name, value in span.attributes.items() if isinstance(value, str)}
    # MLflow writes its values as JSON.
    kinds = {value.strip('"').lower() for name, value in texts.items() if _NAMES_A_KIND.search(name)}
    if kinds.intersection(_MODEL_KINDS):
        return Kind.MODEL
    if "tool" in kinds or any(map(_NAMES_A_CALL.search, texts)):
        return Kind.UNREAD_CALL
    if span.is_root:  # it may hold the whole conversation, with the calls of earlier turns
        return Kind.UNRELATED
    data = (value for name, value in texts.items() if value[:1] in "[{" and not _NAMES_A_REQUEST.search(name))
    return Kind.UNREAD_CALL if any(mentions_calls(data_in(value)) for value in data) else Kind.UNRELATED
