"""What was seen of one request that an SDK made."""

from dataclasses import field
from typing import Any

from nofluke.core.frozen import frozen


@frozen
class SeenCall:
    """A successful request. Its body may still be on its way, so it is read once the turn is over."""

    response: Any  # the HTTP library's, which also holds the request
    is_stream: bool
    packages: frozenset[str]  # those that the call came through, such as `langchain_core`
    events: list[Any] = field(default_factory=list)  # of a stream, as far as the user's code has read it


@frozen
class SocketRequest:
    """A request for an answer that was sent over a WebSocket. Its reply is not seen."""

    body: bytes


SeenRequest = SeenCall | SocketRequest
