"""Collects the runs that LangSmith traces in a `python` target's code, into its trial's capture.

LangSmith sends a run from a thread of its own, where nothing tells whose it is. So the method that hands a
run over is wrapped, for as long as a run of ours lasts. It is called only where the user has tracing on.
"""

import contextlib
import dataclasses
import functools
import json
import sys
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from nofluke.capture.trial_capture import current_capture
from nofluke.core.values import parse_loose_json
from nofluke.readers.traces.exports.langsmith_runs import span_of_run
from nofluke.readers.traces.raw_span import Span

_RUN_TYPES_READ = ("llm", "tool", "retriever")
_FIELDS_READ = (
    "id",
    "name",
    "run_type",
    "parent_run_id",
    "start_time",
    "end_time",
    "error",
    "inputs",
    "outputs",
)


class SeenRun(NamedTuple):
    """A run as it started. LangSmith fills in the same object when it ends."""

    tree: Any

    def as_span(self) -> Span:
        """Raises ValueError for content that cannot be written as JSON."""
        fields = {name: getattr(self.tree, name) for name in _FIELDS_READ}
        fields["extra"] = {"metadata": self.tree.metadata}
        try:
            run = parse_loose_json(json.dumps(fields, default=_as_json, skipkeys=True))
        except RecursionError:
            raise ValueError(f"the run {self.tree.name} is nested too deeply") from None
        return span_of_run(run)._replace(related_ids=())  # its parent may be a chain, which is not kept


def _as_json(value: Any) -> Any:
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return str(value)


class _Hook:
    """The wrapped method, which all runs in the process share."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.runs = 0
        self.wrapper: Any = None

    def install(self, run_tree: Any) -> None:
        original = run_tree.post

        @functools.wraps(original)
        def post(tree: Any, *args: Any, **kwargs: Any) -> Any:
            if tree.run_type in _RUN_TYPES_READ and (capture := current_capture()):
                capture.spans.append(SeenRun(tree))
            return original(tree, *args, **kwargs)

        run_tree.post = self.wrapper = post

    def remove(self, run_tree: Any) -> None:
        # Another library may have wrapped our wrapper, which must then stay. It serves the next run.
        if run_tree.post is self.wrapper:
            run_tree.post, self.wrapper = self.wrapper.__wrapped__, None


_HOOK = _Hook()


def _run_tree_class() -> Any:
    return getattr(sys.modules.get("langsmith.run_trees"), "RunTree", None)


@contextlib.contextmanager
def allowing_langsmith_listener() -> Iterator[None]:
    """Within the block, `listen_for_runs` may wrap LangSmith. After it, LangSmith is as it was."""
    with _HOOK.lock:
        _HOOK.runs += 1
    try:
        yield
    finally:
        with _HOOK.lock:
            _HOOK.runs -= 1
            if not _HOOK.runs and _HOOK.wrapper and (run_tree := _run_tree_class()):
                _HOOK.remove(run_tree)


def listen_for_runs() -> None:
    """Wraps LangSmith, if the user's code has imported it."""
    if _HOOK.wrapper is None and (run_tree := _run_tree_class()):
        with _HOOK.lock:
            if _HOOK.runs and _HOOK.wrapper is None:
                _HOOK.install(run_tree)


def is_listening_for_runs() -> bool:
    return _HOOK.wrapper is not None
