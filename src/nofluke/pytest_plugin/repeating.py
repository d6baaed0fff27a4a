"""A marked test as a target. The runner works in a thread, and hands each repeat to pytest's own."""

import asyncio
import queue
import traceback
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import pytest
from pydantic import PrivateAttr

from nofluke.checks.own import Recorded
from nofluke.core.errors import NoflukeError, RunStopped, SuiteError, Unavailable, describe
from nofluke.core.places import suggest
from nofluke.core.suite import Suite
from nofluke.core.target import Context, Target
from nofluke.core.threads import DaemonPool
from nofluke.core.trial import Reply
from nofluke.pytest_plugin.suites import conclude
from nofluke.readers.code import files_fingerprint
from nofluke.workflows.api import run
from nofluke.workflows.setup.opening import STORE_FOLDER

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


class Repeater:
    def __init__(self, item: pytest.Function, marker: pytest.Mark) -> None:
        self._item, self._marker, self._test = item, marker, item.runtest
        self._done = 0
        self._abort: BaseException | None = None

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
            checks=[Recorded("passed", name="asserts")],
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
        store = config.invocation_params.dir / (
            config.getoption("nofluke_store") or config.rootpath / STORE_FOLDER
        )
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
        conclude(self._item, report)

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
            self._test()
        except (Unavailable, pytest.xfail.Exception, pytest.exit.Exception):
            raise
        except (Exception, pytest.fail.Exception) as error:
            own = [
                frame
                for frame in traceback.extract_tb(error.__traceback__)
                if Path(frame.filename) == self._item.path
            ]
            return Reply(
                describe(error) + (f" (line {own[-1].lineno})" if own else ""), fields={"passed": False}
            )
        return Reply(f"repeat {self._done} passed", fields={"passed": True})

    def _renew_fixtures(self) -> None:
        """pytest has no public way to do this. Wider scopes belong to the item's parents, and stay up."""
        item: Any = self._item
        stash = dict(item.stash._storage)  # tmp_path's tear-down removes an entry that the next one needs
        item.session._setupstate.teardown_exact(item.parent)
        item.stash._storage.update({**stash, **item.stash._storage})
        if vars(item).pop("_instance", None) is not None:
            item._obj = None
        item._initrequest()
        item.session._setupstate.setup(item)
