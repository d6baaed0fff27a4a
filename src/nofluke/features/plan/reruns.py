"""What reruns of suspect cases may add to a run."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.ledger import Observation
from nofluke.core.run import Run, TargetRecord
from nofluke.core.trial import Slot, Status
from nofluke.core.units import counted
from nofluke.engine.execute.reruns import rerun_requests, shared_reruns
from nofluke.gates.samples import samples_of


class PossibleReruns(NamedTuple):
    most: int  # calls
    notes: list[str]  # a sentence for each gate that may ask for them, and for drift


def possible_reruns(run: Run, gates: Sequence[Gate], calls_left: float) -> PossibleReruns:
    """The reruns that the run would make if every trial failed. `run.past` must hold its drift history."""
    most, notes = 0, []
    for target in run.candidates:
        if not target.live:
            continue
        requests = rerun_requests(run, gates, target.name, _failing_samples(run, target), calls_left - most)
        most += sum(shared_reruns(requests).values())
        prefix = f"{target.name}: " if len(run.targets) > 1 else ""
        notes += [
            f"{prefix}Reruns add {counted(max(request.counts.values()), 'call')} for each case that "
            f"{request.why}; {request.switch} turns them off."
            for request in requests
        ]
    return PossibleReruns(int(min(most, calls_left)), notes)


def _failing_samples(run: Run, target: TargetRecord) -> list[CaseSample]:
    failure = Observation(0, Slot(target.name, "", 0), Status.CRASHED, outcomes={}, scores={})
    samples = []
    for sample in samples_of(target, run.cases, observations=()):
        trials = max(1, sample.planned)  # `repeats: auto` may plan none, and still draw the case
        samples.append(dataclasses.replace(sample, planned=trials, trials=[failure] * trials))
    return samples
