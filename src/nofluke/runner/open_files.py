"""Makes room for a run's connections within the limit on open files, which is 256 on macOS."""

import contextlib
import importlib.util
import sys

from nofluke.core.workspace import Workspace

# Estimates of the open files that are needed.
_FOR_THE_RUN = 96  # the store, the reports, the standard streams and whatever libraries hold
_FOR_EACH_CALL = 8  # a thread's event loop and its connections, or a child process's pipes
_FOR_EACH_REQUEST = 2  # one connection to the target, and one to a judge
_HEADROOM = 4  # a target may open several times what a usual call does


def concurrency_within_file_limit(wanted: int, workspace: Workspace, *, only_requests: bool) -> int:
    """The concurrency to use: `wanted`, or less, with a warning, if the limit cannot be raised far enough.

    `only_requests` says that every call is an HTTP request, which needs fewer files than other calls.
    """
    limit = _raise_file_limit(wanted)
    if limit is None:
        return wanted
    files_per_call = _FOR_EACH_REQUEST if only_requests else _FOR_EACH_CALL
    possible = max(1, (limit - _FOR_THE_RUN) // files_per_call)
    if possible >= wanted:
        return wanted
    workspace.warn(
        f"`concurrency` is lowered from {wanted:,} to {possible:,}, since this process may open only "
        f"{limit:,} files. `ulimit -n` sets that limit."
    )
    return possible


def _raise_file_limit(concurrency: int) -> int | None:
    """Raises the soft limit as far as is needed and allowed, and returns it. None means none is known."""
    if sys.platform == "win32" or _project_has_taken_the_name_resource():
        return None
    import resource

    limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return None
    generous = _FOR_THE_RUN + _HEADROOM * _FOR_EACH_CALL * concurrency
    sufficient = _FOR_THE_RUN + _FOR_EACH_CALL * concurrency
    for wanted_limit in (
        generous,
        sufficient,
    ):  # macOS refuses a very high limit, so a lower one is tried too
        if hard_limit != resource.RLIM_INFINITY:
            wanted_limit = min(wanted_limit, hard_limit)
        if wanted_limit > limit:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted_limit, hard_limit))
                limit = wanted_limit
    return limit


def _project_has_taken_the_name_resource() -> bool:
    """Whether `import resource` would give a project's `resource.py`. Python's own module is compiled."""
    spec = importlib.util.find_spec("resource")
    return spec is not None and str(spec.origin).endswith(".py")
