"""Times as exports write them."""

from datetime import UTC, datetime
from typing import Any


def nanoseconds_of(moment: Any) -> int:
    """The time since 1970, or 0 for a missing one. A time without a zone is in UTC. Raises ValueError."""
    if not moment:
        return 0
    if isinstance(moment, int | float):  # LangSmith's JavaScript SDK counts milliseconds
        moment = datetime.fromtimestamp(moment / 1000, UTC)
    elif not isinstance(moment, datetime):
        moment = datetime.fromisoformat(moment)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    microseconds: int = round(moment.timestamp() * 1e6)
    return microseconds * 1000
