"""What `nofluke view` asks of the store and the suite.

Each public method is an endpoint of `web/server.py`, which calls it in a thread and sends its result as JSON.
So the names of the methods and of their parameters are those that the page's scripts use, and a number that
comes in a query string arrives as text.
"""

import asyncio
import dataclasses
import functools
import threading
from pathlib import Path
from typing import Any, Literal

from nofluke.core.errors import SuiteError
from nofluke.core.values import as_text
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.report.build import stored_report
from nofluke.engine.request import Listener, PathLike
from nofluke.features.calibration.review import give_label, queue
from nofluke.features.calibration.suite import judged_suite
from nofluke.features.canary.render import rollback_lines
from nofluke.features.canary.result import stored_rollouts
from nofluke.features.cases.add import add_cases
from nofluke.features.cases.request import AddRequest
from nofluke.features.sign_offs.record import sign_off
from nofluke.features.versions.compare import compare
from nofluke.store.search import list_runs, trials_containing
from nofluke.store.store import Store
from nofluke.suitefile.load import DEFAULT_NAME, find_suite
from nofluke.views.run_view import run_view, trend
from nofluke.views.trial_view import trial_view

_RUNS_A_PAGE = 50
_RUNS_KEPT_IN_MEMORY = 8
_MOST_ROLLOUTS = 10
_MOST_FAILED_REQUESTS = 10  # of each rollout


class Viewer:
    """One open store, and the suite that labels and new cases are written to. Every method blocks."""

    def __init__(self, suite: PathLike | None, store: PathLike | None) -> None:
        self._suite_path = suite
        self._store_path = store
        self._store = Store(store_location(suite, store))
        # A run's plan never changes, and is slow to decode for a large suite.
        self._read_run = functools.lru_cache(_RUNS_KEPT_IN_MEMORY)(self._store.run)
        self._suite_in_use = threading.Lock()  # loading one changes the environment and the import path

    def close(self) -> None:
        self._store.database.close()

    def runs(self, skip: str = "0") -> Any:
        """One page of the list of runs."""
        # One more than a page is read, to learn whether there is a next page.
        runs = list_runs(self._store.database, max(0, int(skip)), _RUNS_A_PAGE + 1)
        return {"runs": runs[:_RUNS_A_PAGE], "more": len(runs) > _RUNS_A_PAGE}

    def run(self, id: str, against: str = "", target: str = "") -> Any:
        """A run's view or, with `against`, the view of one of its candidates compared with that other run."""
        run = self._read_run(id)
        if not against:
            return run_view(self._store, run, stored_report(self._store, run))
        if not target and len(run.candidates) > 1:
            return {"choose": [candidate.name for candidate in run.candidates]}
        candidate = target or run.candidates[0].name
        with self._suite_in_use:
            comparison = asyncio.run(
                compare(
                    against, f"{run.id}:{candidate}", None, self._suite_path, self._store_path, Listener()
                )
            )
        decision = stored_report(self._store, run).decision.upper()
        view = run_view(self._store, run, comparison)
        view["headline"] = f"Comparison: {candidate} against run {against}"
        view["notices"].insert(0, f"The run's own decision was {decision}, and this does not change it.")
        return view

    def trial(self, run: str, number: str) -> Any:
        """One trial's view. A held-back case's trials are refused."""
        stored_run = self._read_run(run)
        by_number = self._store.checked_trials(stored_run.id, [int(number)])
        if not by_number:
            raise SuiteError(f"run {stored_run.id} has no trial {number}")
        trial, results = by_number[int(number)]
        case = next(case for case in stored_run.cases if case.id == trial.slot.case)
        if case.holdout:
            raise SuiteError("this case is held back. `nofluke show --reveal` shows it, and counts as a look")
        return trial_view(case, trial, results)

    def search(self, run: str, text: str) -> Any:
        """The numbers of the run's trials that hold the text."""
        stored_run = self._read_run(run)
        numbers = trials_containing(self._store.database, stored_run.id, text)
        # Even a match would tell something of what a held-back case says.
        if held_back := {case.id for case in stored_run.cases if case.holdout}:
            observations = self._store.ledger(stored_run).observations
            numbers -= {trial.number for slot, trial in observations.items() if slot.case in held_back}
        return sorted(numbers)

    def history(self, suite: str, case: str) -> Any:
        """How one case did in the suite's latest runs."""
        return trend(self._store, suite, case=case)

    def canaries(self) -> Any:
        """The latest rollouts, each with some of its failed requests."""
        return [
            {
                **dataclasses.asdict(rollout),
                "switch": " ".join(rollback_lines(rollout)),
                "failures": [
                    {"input": as_text(request["case"].get("input", "")), "why": request["why"]}
                    for request in self._store.rollouts.failures(rollout.id, _MOST_FAILED_REQUESTS)
                ],
            }
            for rollout in stored_rollouts(self._store, most=_MOST_ROLLOUTS)
        ]

    def review(self, rater: str, adjudicate: bool = False) -> Any:
        """The outputs that wait for this person's label or, with `adjudicate`, that raters disagree on."""

        async def draw_queue() -> Any:
            async with judged_suite(
                self._suite_path, self._store_path, None, Listener(), calls=False
            ) as suite:
                return dataclasses.asdict(queue(suite, rater, adjudicate=adjudicate))

        with self._suite_in_use:
            return asyncio.run(draw_queue())

    def label(self, item: str, rater: str, passed: bool | None, adjudicate: bool = False) -> Any:
        """Records a person's label of one output from the review queue."""
        with self._suite_in_use:
            suite_file = find_suite(Path(self._suite_path or DEFAULT_NAME))
            give_label(suite_file, item, rater, passed, adjudicate=adjudicate)

    def add_case(self, run: str | None = None, case: str | None = None, rollout: str | None = None) -> Any:
        """Adds to the suite a case from a run, or a rollout's failed requests as held-back cases."""
        if rollout:
            request = AddRequest(canary=True, rollout=rollout, holdout=True, suite_is_hint=True)
        else:
            request = AddRequest(run=run, case=case, suite_is_hint=True)
        with self._suite_in_use:
            return asyncio.run(add_cases(self._suite_path, self._store_path, request, Listener())).described

    def sign_off(self, run: str, person: str, verdict: Literal["ship", "hold"], reason: str) -> Any:
        """Records a person's word on a run's decision."""
        sign_off(self._store, self._read_run(run), person, verdict, reason, seen=None)
