"""Applies today's checks and gates to a stored run's outputs.

A recheck is a new run, with copies of the old one's trials, so the old run's report never changes. It
calls no target, though it may call judges. `execute/stored_outputs.py` does the work.
"""

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.engine.baselines import with_saved_baseline
from nofluke.engine.execute.stored_outputs import check_again, describe_recheck, flags_to_recheck
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.prepare.system_prompts import withdraw_changed_prompts
from nofluke.engine.request import Listener, RunRequest
from nofluke.store.store import Store


async def recheck(run_name: str | None, request: RunRequest, listener: Listener) -> Report:
    """Rechecks the named run, or the suite's latest, and returns the new run's report."""
    async with open_suite(request.suite, request.store, listener) as suite:
        with Store(suite.store) as store:
            source = store.run(run_name, suite.name, rechecks=False)
            if store.past.is_pruned(source.id):
                raise SuiteError(f"the outputs of run {source.id} were pruned. Use `nofluke run`")

            flags = flags_to_recheck(source, request)
            workspace = suite.workspace
            prepared = prepare(suite.load(flags), workspace, flags, calling=False)
            withdraw_changed_prompts(source, workspace)
            was_continued = bool(store.end_of(source).continuations)
            run = describe_recheck(source, prepared, flags, workspace, was_continued=was_continued)
            run = await with_saved_baseline(run, prepared, store, workspace)
            return await check_again(run, source, prepared, store, workspace, listener)
