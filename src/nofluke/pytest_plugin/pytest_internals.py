"""The steps of repeating a test that need pytest's private API. Look here when a new pytest breaks them."""

import contextlib
from collections.abc import Callable
from typing import Any

import pytest
from _pytest.logging import caplog_handler_key


def call_and_raise_failures(item: Any, runtest: Callable[[], None]) -> None:
    """Calls a test once, and raises its failure even if that would be reported to pytest instead.

    unittest and subtests both report without raising, so such a repeat would count as a pass.
    """
    if subtests := item.funcargs.get("subtests"):
        subtests.test = lambda *_, **__: contextlib.nullcontext()  # a failure inside now ends the test
    if hasattr(item, "addSubTest"):  # a unittest test

        def fail_with_subtest(_test: Any, _subtest: Any, exc_info: Any) -> None:
            if isinstance(exc_info, tuple):  # None is a subtest that passed
                item.addFailure(None, exc_info)

        item.addSubTest = fail_with_subtest

    runtest()

    # pytest keeps what unittest reported in `_excinfo`. A skip must not hide a failure there.
    errors = [info.value for info in vars(item).pop("_excinfo", None) or ()]
    failures = [error for error in errors if not isinstance(error, pytest.skip.Exception)]
    if failures:
        raise failures[0]
    if errors:  # only skips
        raise errors[0]


def renew_fixtures(item: Any) -> None:
    """Tears down a test's function-scoped fixtures and sets them up afresh, as for a new test.

    Wider scopes belong to the item's parents, and stay up.
    """
    # tmp_path's tear-down removes an entry of the stash that its next tear-down needs.
    stash_before = dict(item.stash._storage)
    item.session._setupstate.teardown_exact(item.parent)
    for key, value in stash_before.items():
        item.stash._storage.setdefault(key, value)

    if log_handler := item.stash.get(caplog_handler_key, None):
        log_handler.clear()  # or an earlier repeat's log line could pass a later one
    if vars(item).pop("_instance", None) is not None:
        item._obj = None  # pytest then binds the test's method again, to a new instance of its class

    item._initrequest()
    item.session._setupstate.setup(item)
