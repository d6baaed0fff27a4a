"""A marked test as a target. The runner works in a thread, and hands each repeat to pytest's own."""

import asyncio
import contextlib
import dataclasses
import os
import queue
import unittest
from concurrent.futures import Future
from typing import Any

import pytest
from _pytest.logging import caplog_handler_key
from pydantic import PrivateAttr

from nofluke.api.run import run
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import NoflukeError, RunStopped, SuiteError, Unavailable, describe
from nofluke.core.places import suggest
from nofluke.core.report import Report
from nofluke.core.suite import Suite
from nofluke.core.target import Context, Target
from nofluke.core.trial import Reply, Result, Trial
from nofluke.core.user_code.thread_pool import DaemonPool
from nofluke.pytest_plugin.suites import conclude
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.store.location import STORE_FOLDER

_OF_THE_GATE = ("pass_rate", "confidence", "evidence")
_OF_THE_SUITE = ("repeats", "min_repeats", "max_repeats", "owner")
_NO_TIMEOUT = "365d"  # a test cannot be abandoned; pytest-timeout ends one


class _Test(Target):
    _asks: "queue.SimpleQueue[Future[Reply] | None]" = PrivateAttr()

    async def call(self, context: Context) -> Reply:
        answer: Future[Reply] = Future()
        self._asks.put(answer)
        return await asyncio.wrap_future(answer)

    def reads(self) -> set[str] | None:
        return set()


class _Asserts(Check):
    reads_case = False

    def judge(self, case: Case, trial: Trial) -> Result:
        return Result.of(not trial.fields["failure"], trial.fields["failure"])


class Repeater:
    def __init__(self, item: pytest.Function, marker: pytest.Mark) -> None:
        self._item, self._marker, self._test = item, marker, item.runtest
        self._done = 0
        self._abort: BaseException | None = None
        self._first_failure = ""

    def _suite(self, target: _Test) -> Suite:
        options = {"pass_rate": "100%", **self._marker.kwargs}
        for name in [*map(repr, self._marker.args), *(options.keys() - {*_OF_THE_GATE, *_OF_THE_SUITE})]:
            raise SuiteError(
                f"the nofluke marker has no option {name}. {suggest(name, (*_OF_THE_GATE, *_OF_THE_SUITE))}"
            )
        return Suite(
            name=self._item.nodeid,
            target=target,
            cases=[{"id": self._item.name, "input": self._item.name}],
            checks=[_Asserts(name="asserts")],
            gates=[{name: options[name] for name in _OF_THE_GATE if name in options}],
            concurrency=1,
            timeout=_NO_TIMEOUT,
            drift="off",
            **{name: options[name] for name in _OF_THE_SUITE if name in options},
        )

    def run(self) -> None:
        config, target = self._item.config, _Test(version=files_fingerprint([self._item.path]))
        target._asks = queue.SimpleQueue()
        asks = target._asks
        store = config.getoption("nofluke_store") or os.environ.get("NOFLUKE_STORE")
        if not store or "://" not in store:  # a test may change the current folder
            store = config.invocation_params.dir / (store or config.rootpath / STORE_FOLDER)
        try:
            with DaemonPool() as thread:
                result = thread.submit(run, self._suite(target), store=store)
                result.add_done_callback(lambda _: asks.put(None))
                while answer := asks.get():
                    self._answer(answer)
                report = result.result()
        except NoflukeError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if self._abort:
            raise self._abort
        conclude(self._item, _for_a_test(report), self._first_failure)

    def _answer(self, answer: "Future[Reply]") -> None:
        self._done += 1
        try:
            if self._done > 1:
                self._renew_fixtures()
            answer.set_result(self._repeat())
        except Unavailable as outage:
            answer.set_exception(outage)
        except BaseException as error:  # a skip, Ctrl-C, or a fixture that broke
            self._abort = error
            answer.set_exception(RunStopped(describe(error)))

    def _repeat(self) -> Reply:
        try:
            self._call_the_test()
        except (Unavailable, pytest.exit.Exception):
            raise
        except (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest) as skip:
            if self._done == 1:
                raise
            gap = Unavailable(f"repeat {self._done} was skipped: {skip}")  # which must not erase the others
            gap.retry = False
            raise gap from None
        except (Exception, pytest.fail.Exception) as error:
            details = str(self._item.repr_failure(pytest.ExceptionInfo.from_current()))
            self._first_failure = (
                self._first_failure or f"Repeat {self._done}, the first to fail:\n\n{details}"
            )
            return Reply(f"repeat {self._done}:\n{details}", fields={"failure": describe(error)})
        return Reply(f"repeat {self._done} passed", fields={"failure": ""})

    def _call_the_test(self) -> None:
        """unittest and subtests report a failure to pytest instead of raising it."""
        item: Any = self._item
        if subtests := item.funcargs.get("subtests"):
            subtests.test = lambda *_, **__: contextlib.nullcontext()
        if hasattr(item, "addSubTest"):
            item.addSubTest = lambda _, __, error: isinstance(error, tuple) and item.addFailure(None, error)
        self._test()
        errors = [found.value for found in vars(item).pop("_excinfo", None) or ()]
        for error in sorted(errors, key=lambda error: isinstance(error, pytest.skip.Exception)):
            raise error

    def _renew_fixtures(self) -> None:
        """pytest has no public way to do this. Wider scopes belong to the item's parents, and stay up."""
        item: Any = self._item
        stash = dict(item.stash._storage)  # tmp_path's tear-down removes an entry that the next one needs
        item.session._setupstate.teardown_exact(item.parent)
        item.stash._storage.update({**stash, **item.stash._storage})
        if log := item.stash.get(caplog_handler_key, None):
            log.clear()
        if vars(item).pop("_instance", None) is not None:
            item._obj = None
        item._initrequest()
        item.session._setupstate.setup(item)


def _for_a_test(report: Report) -> Report:
    """Without what speaks of inputs, or of running a suite file."""
    steps = [
        f"Set repeats={gate.repeats_to_settle} on the marker to settle it."
        for gate in report.gates
        if gate.repeats_to_settle
    ]
    targets = {
        name: dataclasses.replace(
            target,
            traffic_low=None,
            traffic_high=None,
            cases=[dataclasses.replace(case, example=None) for case in target.cases],
        )
        for name, target in report.targets.items()
    }
    return dataclasses.replace(report, next_steps=steps, targets=targets)
