"""Notices the trials without a cost: as they finish, and again when the run's end is stored."""

from typing import NamedTuple

from nofluke.core.ledger import Ledger, Observation
from nofluke.core.run import Run
from nofluke.core.secrets import Secrets
from nofluke.core.trial import Trial
from nofluke.core.usage import CostGap
from nofluke.engine.prepare.cost_limits import CostLimits, gap_of, lacks_cost
from nofluke.engine.request import Listener
from nofluke.store.store import Store


class CostAlerts:
    """Warns at once, and once for each target, while the user can still stop a run that is spending."""

    def __init__(self, limits: CostLimits, listener: Listener, secrets: Secrets) -> None:
        self._limits, self._listener, self._secrets = limits, listener, secrets
        self._warned: set[str] = set()

    def notice(self, trial: Trial) -> None:
        """Warns if this is its target's first trial to escape a limit on cost."""
        target = trial.slot.target
        if target in self._warned or not lacks_cost(trial) or not self._limits.on_trial(trial.slot):
            return
        self._warned.add(target)
        gap = gap_of(trial)
        gap = gap._replace(model=self._secrets.hide_in(gap.model))  # before a long name is shortened
        self._listener.announce(f"Warning: {self._limits.warning(target, gap)}")


class MissingCosts(NamedTuple):
    """What a run's end holds on its trials without a cost."""

    gaps: dict[str, CostGap]  # by target, whether or not the suite limits its cost
    warnings: list[str]


def missing_costs(run: Run, ledger: Ledger, limits: CostLimits, store: Store) -> MissingCosts:
    """Why each target's trials lack a cost, and the warnings for those that escaped a limit."""
    by_target: dict[str, list[Observation]] = {}
    for observation in ledger.observations.values():
        if lacks_cost(observation) and not observation.is_withdrawn:
            by_target.setdefault(observation.slot.target, []).append(observation)
    missing = MissingCosts(gaps={}, warnings=[])
    for target, observations in by_target.items():
        escaped = None
        if limits.on_target(target):
            escaped = next((trial for trial in observations if limits.on_trial(trial.slot)), None)
        example = escaped or observations[0]
        gap = missing.gaps[target] = gap_of(store.checked_trial(run, example.number).trial)
        if escaped:
            missing.warnings.append(limits.warning(target, gap))
    return missing
