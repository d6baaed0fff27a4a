"""Runs a marked test many times, as the target of a suite with one case.

The test must run on pytest's own thread, where its fixtures, captures and signals live, but
`nofluke.run` blocks. So the run goes to a second thread. Each time that its target is called, the
target queues a request, and pytest's thread takes the request, runs the test once and answers it.
"""

import asyncio
import dataclasses
import os
import queue
import unittest
from concurrent.futures import Future
from pathlib import Path

import pytest
from pydantic import PrivateAttr

from nofluke.api.run import run_request
from nofluke.capture.user_code.thread_pool import DaemonPool
from nofluke.core.advice import Advice, AdviceKind
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import NoflukeError, RunStopped, SuiteError, Unavailable, describe
from nofluke.core.places import suggest
from nofluke.core.report import Report
from nofluke.core.suite import Suite
from nofluke.core.target import Context, Target, TargetTraits
from nofluke.core.trial import Reply, Result, Trial
from nofluke.engine.request import RunRequest
from nofluke.pytest_plugin.pytest_internals import call_and_raise_failures, renew_fixtures
from nofluke.pytest_plugin.suites import fail_unless_shipped, more_of, with_advice
from nofluke.readers.code.fingerprints import files_fingerprint
from nofluke.readers.code.project_files import with_imports
from nofluke.store.location import STORE_FOLDER

# The marker's options, by where they go.
_GATE_OPTIONS = ("pass_rate", "confidence", "evidence")
_SUITE_OPTIONS = ("repeats", "min_repeats", "max_repeats", "owner")
_ADVICE_FOR_A_TEST = (AdviceKind.ADD_CALLS, AdviceKind.TOO_CLOSE_TO_LIMIT)
_NO_TIMEOUT = "365d"  # a test cannot be abandoned; pytest-timeout is the way to end one


# A class without a `kind` is fingerprinted by its name, so renaming these two would cost users their history.
class _Test(Target):
    """A target that asks pytest's thread for one repeat of the test."""

    # Each request is a future for the repeat's reply. None says that the run has ended.
    _requests: "queue.SimpleQueue[Future[Reply] | None]" = PrivateAttr()
    _imported_files: set[Path] = PrivateAttr()  # the code under test, which `version` does not cover

    async def call(self, context: Context) -> Reply:
        request: Future[Reply] = Future()
        self._requests.put(request)
        return await asyncio.wrap_future(request)

    def target_traits(self) -> TargetTraits:
        return TargetTraits(reads=set(), other_files=self._imported_files)


class _Asserts(Check):
    """Passes if the repeat raised nothing."""

    reads_case = False

    def judge(self, case: Case, trial: Trial) -> Result:
        failure = trial.fields["failure"]
        return Result.of(not failure, failure)


class RepeatedTest:
    """One marked test. pytest calls `run` in place of the item's own `runtest`."""

    def __init__(self, item: pytest.Function, marker: pytest.Mark) -> None:
        self._item = item
        self._marker = marker
        self._real_runtest = item.runtest
        self._repeat_number = 0  # of the repeat under way, from 1
        self._first_failure = ""  # its traceback, for the end of the report
        self._raise_after_run: BaseException | None = None

    def run(self) -> None:
        """Repeats the test for as long as the run asks, and fails it unless the run ships."""
        try:
            report = self._serve_run()
        except NoflukeError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if self._raise_after_run:
            raise self._raise_after_run
        fail_unless_shipped(self._item, _for_a_test(report), self._first_failure)

    def _serve_run(self) -> Report:
        # The test's file stands for its version, so that an edit starts a new history.
        target = _Test(version=files_fingerprint([self._item.path]))
        target._imported_files = with_imports(self._item.path, self._item.config.rootpath)
        requests = target._requests = queue.SimpleQueue()
        config = self._item.config
        run_of_test = RunRequest(self._suite(target), _store_of(config), more=more_of(config))
        with DaemonPool() as pool:
            report: Future[Report] = pool.submit(run_request, run_of_test)
            report.add_done_callback(lambda _: requests.put(None))
            while request := requests.get():
                self._answer(request)
            return report.result()

    def _suite(self, target: _Test) -> Suite:
        options = {"pass_rate": "100%", **self._marker.kwargs}
        known = (*_GATE_OPTIONS, *_SUITE_OPTIONS)
        # The marker takes no positional argument, so each of those is unknown too.
        unknown = [*map(repr, self._marker.args), *(name for name in options if name not in known)]
        if unknown:
            raise SuiteError(f"the nofluke marker has no option {unknown[0]}. {suggest(unknown[0], known)}")
        return Suite(
            name=self._item.nodeid,
            target=target,
            cases=[{"id": self._item.name, "input": self._item.name}],
            checks=[_Asserts(name="asserts")],
            gates=[{name: options[name] for name in _GATE_OPTIONS if name in options}],
            concurrency=1,  # there is one set of fixtures
            timeout=_NO_TIMEOUT,
            drift="off",
            **{name: options[name] for name in _SUITE_OPTIONS if name in options},
        )

    def _answer(self, request: "Future[Reply]") -> None:
        """Runs the next repeat, and hands its reply or its error to the run's thread."""
        self._repeat_number += 1
        try:
            if self._repeat_number > 1:  # pytest set up the first
                renew_fixtures(self._item)
            request.set_result(self._run_once())
        except Unavailable as outage:
            request.set_exception(outage)
        except BaseException as error:  # a skip, Ctrl-C, or a fixture that broke
            # The run stops and saves first. Then pytest gets the error, as if from an ordinary test.
            self._raise_after_run = error
            request.set_exception(RunStopped(describe(error)))

    def _run_once(self) -> Reply:
        """The reply of one repeat. Its field `failure` is empty if the test passed."""
        number = self._repeat_number
        try:
            call_and_raise_failures(self._item, self._real_runtest)
        except (Unavailable, pytest.exit.Exception):
            raise
        except (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest) as skip:
            if number == 1:
                raise
            # A late skip must not erase the failures before it, so it is only missing evidence.
            missing = Unavailable(f"repeat {number} was skipped: {skip}")
            missing.retry = False
            raise missing from None
        except (Exception, pytest.fail.Exception) as error:
            traceback = str(self._item.repr_failure(pytest.ExceptionInfo.from_current()))
            if not self._first_failure:
                self._first_failure = f"Repeat {number}, the first to fail:\n\n{traceback}"
            return Reply(f"repeat {number}:\n{traceback}", fields={"failure": describe(error)})
        return Reply(f"repeat {number} passed", fields={"failure": ""})


def _store_of(config: pytest.Config) -> str | Path:
    """The store's address, or its path. A path is made absolute, since a test may change the folder."""
    given: str | None = config.getoption("nofluke_store") or os.environ.get("NOFLUKE_STORE")
    if not given:
        return config.rootpath / STORE_FOLDER
    if "://" in given:
        return given
    return config.invocation_params.dir / given


def _for_a_test(report: Report) -> Report:
    """The report without what makes sense only for a suite file: examples, traffic, and commands to run."""
    advice = [step for step in report.advice if step.kind in _ADVICE_FOR_A_TEST]
    advice += [
        Advice(
            AdviceKind.ADD_REPEATS,
            f"Set repeats={gate.repeats_to_settle} or more on the marker, for later runs.",
        )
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
    return with_advice(dataclasses.replace(report, targets=targets), advice)
