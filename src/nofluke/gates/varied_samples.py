"""Pairs each case's varied trials with its trials as written, as a candidate is paired with a baseline."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence

from nofluke.core.derivation import derived_slot
from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Ledger, Observation
from nofluke.core.trial import Slot
from nofluke.core.variation_plan import AS_WRITTEN, VariationPlan


def with_varied(
    samples: Sequence[CaseSample], target: str, plan: VariationPlan, ledger: Ledger
) -> list[CaseSample]:
    """One target's samples, each with `varied` filled in."""
    by_id = {sample.case.id: sample for sample in samples}
    varied: dict[str, dict[str, CaseSample]] = defaultdict(dict)
    for variation, cases in plan.cases.get(target, {}).items():
        for case in by_id.keys() & cases:
            own_slots = [Slot(target, case, repeat) for repeat in plan.repeats_of(variation, case)]
            if plan.has_own_as_written:
                slots = [derived_slot(slot, AS_WRITTEN) for slot in own_slots]
                as_written = _sample_of(by_id[case], slots, ledger.varied)
            else:
                as_written = _sample_of(by_id[case], own_slots, ledger.observations)
            slots = [derived_slot(slot, variation) for slot in own_slots]
            sample = _sample_of(by_id[case], slots, ledger.varied)
            varied[case][variation] = dataclasses.replace(sample, baseline=as_written)
    names = tuple(plan.cases.get(target, ()))
    return [
        dataclasses.replace(sample, varied={name: varied[sample.case.id].get(name) for name in names})
        for sample in samples
    ]


def _sample_of(like: CaseSample, slots: Sequence[Slot], stored: Mapping[Slot, Observation]) -> CaseSample:
    trials = [stored[slot] for slot in slots if slot in stored]
    return CaseSample(like.case, like.checks, planned=len(slots), trials=trials, judges=like.judges)


def varied_samples(samples: Sequence[CaseSample], variation: str) -> list[CaseSample]:
    """The samples under one variation, of the cases that it changed."""
    return [varied for sample in samples if (varied := (sample.varied or {}).get(variation))]
