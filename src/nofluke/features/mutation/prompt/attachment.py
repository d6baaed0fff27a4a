"""Adds the result to a stored run of the same target, so that the run's reports show it."""

from nofluke.core.derived_reports import PromptRulesReport
from nofluke.core.errors import NoflukeError
from nofluke.core.run import Run
from nofluke.engine.prepare.open_suite import OpenSuite
from nofluke.engine.request import Listener
from nofluke.features.mutation.keeping import keep_prompt_rules
from nofluke.store.store import Store, store_if_any

_MOST_RUNS_SEARCHED = 100


def attach_to_latest_run(
    report: PromptRulesReport, fingerprint: str, suite: OpenSuite, listener: Listener
) -> None:
    """Does nothing if there is no such run. A fault of the store must not lose the result."""
    try:
        with store_if_any(suite.store) as store:
            if store and (run := _latest_run_with(fingerprint, suite.name, store)):
                keep_prompt_rules(store, run, report, listener)
    except NoflukeError as error:
        listener.announce(f"The result is not kept with a run: {suite.workspace.secrets.hide(str(error))}")


def _latest_run_with(fingerprint: str, suite: str, store: Store) -> Run | None:
    for run_id in store.run_ids(suite=suite, noise=False)[:_MOST_RUNS_SEARCHED]:
        run = store.run(run_id)
        if any(target.fingerprint == fingerprint for target in run.targets):
            return run
    return None
