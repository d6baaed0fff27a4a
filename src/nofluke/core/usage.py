"""The tokens that calls of a model are billed for.

A trial can call several models, and each has its own prices. So usage is kept call by call until the trial's
cost is worked out, and only the totals are stored.
"""

from typing import NamedTuple


class Usage(NamedTuple):
    """The tokens that one call is billed for. A count is None if the reply does not give it.

    Example:
        Usage(input=1200, output=80, cache_read=1000)
    """

    input: int | None  # cached tokens included
    output: int | None  # thinking tokens included
    cache_read: int = 0
    cache_write: int = 0
