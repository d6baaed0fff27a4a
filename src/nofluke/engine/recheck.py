"""Apply today's checks and gates to a stored run's outputs."""

import dataclasses

from nofluke.core.errors import SuiteError
from nofluke.core.report import Report
from nofluke.engine.baselines import with_saved_baseline
from nofluke.engine.execute.stored_outputs import check_again, describe_recheck
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.request import Listener, RunRequest
from nofluke.store.store import Store


async def recheck(run_name: str | None, request: RunRequest, listener: Listener) -> Report:
    async with open_suite(request.suite, request.store, listener) as found:
        with Store(found.store) as opened_store:
            source = opened_store.run(run_name, found.name, rechecks=False)
            if opened_store.past.is_pruned(source.id):
                raise SuiteError(f"the outputs of run {source.id} were pruned. Use `nofluke run`")
            flags = dataclasses.replace(
                request.flags_to_store(),
                profile=request.flags.profile or source.flags.profile,
                holdout=source.flags.holdout,
            )
            workspace = found.workspace
            prepared = prepare(found.load(flags), workspace, flags, calling=False)
            run = describe_recheck(source, prepared, flags, workspace)
            run = await with_saved_baseline(run, prepared, opened_store, workspace)
            return await check_again(run, source, prepared, opened_store, workspace, listener)
