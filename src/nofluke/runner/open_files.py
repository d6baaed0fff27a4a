"""Makes room for a run's connections within the limit on open files, which is 256 on macOS."""

import contextlib
import sys

from nofluke.core.workspace import Workspace

_FOR_THE_RUN = 96  # the store, the reports, the standard streams and whatever libraries hold
_FOR_EACH_CALL = 8  # a thread's event loop and its connections, or a child process's pipes
_FOR_EACH_REQUEST = 2  # one connection to the target, and one to a judge
_HEADROOM = 4  # a target may open several times what a usual call does


def concurrency_within_file_limit(wanted: int, workspace: Workspace, *, only_requests: bool) -> int:
    """Raises the limit as far as needed and allowed. If that is not enough, it warns and gives less."""
    if sys.platform == "win32":
        return wanted
    import resource

    limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return wanted
    least = _FOR_THE_RUN + _FOR_EACH_CALL * wanted
    generous = _FOR_THE_RUN + _HEADROOM * _FOR_EACH_CALL * wanted
    for needed in (generous, least):  # macOS refuses a very high limit
        raised = needed if hard_limit == resource.RLIM_INFINITY else min(needed, hard_limit)
        if raised > limit:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard_limit))
                limit = raised
    possible = max(1, (limit - _FOR_THE_RUN) // (_FOR_EACH_REQUEST if only_requests else _FOR_EACH_CALL))
    if possible < wanted:
        workspace.warn(
            f"`concurrency` is lowered from {wanted:,} to {possible:,}, since this process may open only "
            f"{limit:,} files. `ulimit -n` sets that limit."
        )
    return min(wanted, possible)
