"""What `nofluke view` asks of the store and the suite. Each method blocks."""

import asyncio
import dataclasses
import functools
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from nofluke.core.errors import SuiteError
from nofluke.core.report import SignOff
from nofluke.core.values import as_text, storable
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.report.build import stored_report
from nofluke.engine.request import Listener, PathLike
from nofluke.features.calibration.outputs import judged_suite
from nofluke.features.calibration.review import give_label, queue
from nofluke.features.canary.render import rollback_lines
from nofluke.features.cases.add import Wanted, add_cases
from nofluke.features.versions.compare import compare
from nofluke.store.search import list_runs, trials_containing
from nofluke.store.store import Store
from nofluke.suitefile.load import DEFAULT_NAME, find_suite
from nofluke.views.run_view import run_view, trend
from nofluke.views.trial_view import trial_view

_PAGE = 50


class Viewer:
    def __init__(self, suite: PathLike | None, store: PathLike | None) -> None:
        self._suite, self._location = suite, store
        self._store = Store(store_location(suite, store))
        self._run = functools.lru_cache(8)(self._store.run)
        self._suite_in_use = threading.Lock()  # loading one changes the environment and the import path

    def close(self) -> None:
        self._store.database.close()

    def runs(self, skip: str = "0") -> Any:
        found = list_runs(self._store.database, max(0, int(skip)), _PAGE + 1)
        return {"runs": found[:_PAGE], "more": len(found) > _PAGE}

    def run(self, id: str, against: str = "", target: str = "") -> Any:
        run = self._run(id)
        if not against:
            return run_view(self._store, run, stored_report(self._store, run))
        if not target and len(run.judged) > 1:
            return {"choose": [own.name for own in run.judged]}
        chosen = target or run.judged[0].name
        with self._suite_in_use:
            report = asyncio.run(
                compare(against, f"{run.id}:{chosen}", None, self._suite, self._location, Listener())
            )
        found, own = run_view(self._store, run, report), stored_report(self._store, run).decision
        found["headline"] = f"Comparison: {chosen} against run {against}"
        found["notices"].insert(0, f"The run's own decision was {own.upper()}, and this does not change it.")
        return found

    def trial(self, run: str, number: str) -> Any:
        own = self._run(run)
        if not (found := self._store.evidence_of(own.id, [int(number)])):
            raise SuiteError(f"run {own.id} has no trial {number}")
        trial, results = found[int(number)]
        case = next(case for case in own.cases if case.id == trial.slot.case)
        if case.holdout:
            raise SuiteError("this case is held back. `nofluke show --reveal` shows it, and counts as a look")
        return trial_view(case, trial, results)

    def search(self, run: str, text: str) -> Any:
        own = self._run(run)
        found, held = (
            trials_containing(self._store.database, own.id, text),
            {case.id for case in own.cases if case.holdout},
        )
        hidden = (
            {t.number for s, t in self._store.ledger(own).observations.items() if s.case in held}
            if held
            else set()
        )
        return sorted(found - hidden)

    def history(self, suite: str, case: str) -> Any:
        return trend(self._store, suite, case=case)

    def canaries(self) -> Any:
        return [
            {
                **dataclasses.asdict(rollout),
                "switch": " ".join(rollback_lines(rollout)),
                "failures": [
                    {"input": as_text(f["case"].get("input", "")), "why": f["why"]}
                    for f in self._store.rollouts.failures(rollout.id, 10)
                ],
            }
            for rollout, _ in self._store.rollouts.latest(most=10)
        ]

    def review(self, rater: str, adjudicate: bool = False) -> Any:
        async def drawn() -> Any:
            async with judged_suite(self._suite, self._location, None, Listener(), calls=False) as suite:
                return queue(suite, rater, adjudicate=adjudicate)

        with self._suite_in_use:
            return asyncio.run(drawn())

    def label(self, item: str, rater: str, passed: bool | None, adjudicate: bool = False) -> Any:
        with self._suite_in_use:
            give_label(
                find_suite(Path(self._suite or DEFAULT_NAME)), item, rater, passed, adjudicate=adjudicate
            )

    def add_case(self, run: str | None = None, case: str | None = None, rollout: str | None = None) -> Any:
        wanted = Wanted(canary=True, rollout=rollout, holdout=True) if rollout else Wanted(run=run, case=case)
        with self._suite_in_use:
            return asyncio.run(add_cases(self._suite, self._location, wanted, Listener())).described

    def sign_off(self, run: str, person: str, verdict: Literal["ship", "hold"], reason: str) -> Any:
        if not person.strip() or not reason.strip():
            raise SuiteError("a sign-off needs a name and a reason")
        made = datetime.now(UTC).isoformat(timespec="seconds")
        self._store.past.add_sign_off(
            self._run(run).id, SignOff(storable(person.strip()), verdict, storable(reason.strip()), made)
        )
