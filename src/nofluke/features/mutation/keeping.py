"""Keeps what `nofluke mutate` found with its run, so that the run's reports show it.

The findings go into a copy of the run's newest ending. A run that gains trials gets a fresh ending, so
findings on its fewer trials are dropped. Callers hide secrets first, since they print the same texts.
"""

import dataclasses
from collections.abc import Callable

from nofluke.core.derived_reports import MutationReport, PromptRulesReport
from nofluke.core.errors import NoflukeError
from nofluke.core.run import Run
from nofluke.core.run_end import RunEnd
from nofluke.engine.request import Listener
from nofluke.store.store import Store


def keep_mutation(store: Store, run: Run, report: MutationReport, listener: Listener, *, trials: int) -> None:
    """Stores the report in place of an earlier one. `trials` is `Ledger.started` when the run was read."""
    _amend_ending(store, run, lambda end: dataclasses.replace(end, mutation=report), listener, trials)


def keep_prompt_rules(store: Store, run: Run, report: PromptRulesReport, listener: Listener) -> None:
    """Stores the report in place of an earlier one on the same target."""

    def with_report(end: RunEnd) -> RunEnd:
        others = [earlier for earlier in end.prompt_rules if earlier.target != report.target]
        return dataclasses.replace(end, prompt_rules=[*others, report])

    _amend_ending(store, run, with_report, listener)


def _amend_ending(
    store: Store, run: Run, amend: Callable[[RunEnd], RunEnd], listener: Listener, trials: int | None = None
) -> None:
    """A store that cannot be written costs the user only the stored copy."""
    try:
        with store.working_on(run):
            if trials is not None and store.ledger(run).started != trials:
                listener.announce(f"The result is not kept, since run {run.id} has gained trials meanwhile.")
                return
            store.end_run(run, amend(store.end_of(run)), resumable=store.is_resumable(run))
    except NoflukeError:
        why = "the store cannot be written or the run is in use"
        listener.announce(f"The result is not kept with run {run.id}, since {why}.")
