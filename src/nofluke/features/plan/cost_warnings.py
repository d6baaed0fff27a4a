"""Says, before a run, which limits on cost could not be enforced, as far as that can be known."""

import itertools
from collections.abc import Mapping

from nofluke.core.run import Run, TargetRecord
from nofluke.core.snapshot import Snapshot
from nofluke.core.target import declared_price
from nofluke.core.trial import Slot
from nofluke.core.usage import CostGap
from nofluke.engine.prepare.cost_limits import CostLimits, gap_of, lacks_cost
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.providers.trial_cost import priced
from nofluke.runner.pacer import Pacer, RateLimit
from nofluke.runner.target_calls import Caller
from nofluke.store.store import Store

_MOST_ROWS_PRICED = 1000  # of each recorded target


async def cost_warnings(
    run: Run, prepared: Prepared, last_runs: Mapping[str, Snapshot], store: Store | None
) -> list[str]:
    """A warning for each target whose trials lack a cost, or may. `last_runs` are stored ones, by target."""
    limits = CostLimits(run, prepared)
    warnings = []
    for target in run.targets:
        executor = prepared.executors[target.name]
        if not limits.on_target(target.name) or executor.traits.reports_cost:
            continue
        last = last_runs.get(target.name)
        has_price = declared_price(executor.target) is not None
        if not target.live:
            if gap := await _gap_in_rows(target, prepared, limits):
                warnings.append(limits.warning(target.name, gap, "a row"))
        elif store and last and (gap := store.end_of_id(last.run).cost_gaps.get(target.name)):
            is_mended = gap.cause == "no_price" and has_price
            if not is_mended:
                warnings.append(limits.warning(target.name, gap, "a trial of its last run"))
        elif not has_price and (last is None or last.mean_cost is None):
            warnings.append(
                f"{target.name}: {' and '.join(limits.on_target(target.name))} cannot be enforced unless its "
                "trials have a cost, and no run has shown one yet. That takes tokens, and a model whose "
                "price is listed or set with `price:`. A run warns at the first trial without one."
            )
    return warnings


async def _gap_in_rows(target: TargetRecord, prepared: Prepared, limits: CostLimits) -> CostGap | None:
    """Why one of a recorded target's first rows would escape a limit, or None if none would."""
    executor = prepared.executors[target.name]
    caller = Caller(executor, Pacer(RateLimit(None)), seed=0)
    slots = (
        Slot(target.name, case, repeat) for case, count in target.planned.items() for repeat in range(count)
    )
    limited = (slot for slot in slots if limits.on_trial(slot))
    for slot in itertools.islice(limited, _MOST_ROWS_PRICED):
        ready = prepared.cases[slot.case]
        trial = priced(
            await caller.trial(ready.visible, ready.trial_setup, slot), declared_price(caller.target)
        )
        if lacks_cost(trial):
            return gap_of(trial)
    return None
