"""Says whether a mutant is caught, from what the gates make of the run with and without it."""

from collections.abc import Sequence
from typing import NamedTuple

from nofluke.core.gate import GateStatus
from nofluke.core.report import Decision, GateReport
from nofluke.engine.report.build import decide
from nofluke.features.mutation.deciding import Decided, Decider
from nofluke.features.mutation.survey import SpoiledTrials
from nofluke.gates.stored import GateOutcome

_BEST_FIRST = (GateStatus.PASS, GateStatus.INCONCLUSIVE, GateStatus.FAIL)


class Verdict(NamedTuple):
    """What becomes of the candidates under one mutant."""

    survives_in: list[str]  # the candidates whose gates do not stop it
    not_established_in: list[str]  # those in which only a check that cannot see the change might stop it
    decision: Decision  # where it survives, or of all the spoiled candidates if there is none
    stand_ins: int

    @property
    def is_caught(self) -> bool:
        return not self.survives_in and not self.not_established_in


def verdict_on(of_mutant: SpoiledTrials, decider: Decider) -> Verdict:
    """Each candidate has its own gates, so one decision shows what spoiling each alone would do."""
    known = of_mutant.known()
    spoiled: Decided = decider.spoiled(known)
    targets = list(dict.fromkeys(slot.target for slot in of_mutant.observations))
    not_stopped = [
        target
        for target in targets
        if not _is_stopped(decider.unspoiled.gates[target], spoiled.gates[target])
    ]
    with_unknown_trials = {slot.target for slot in of_mutant.observations if slot not in known}
    with_passing_trials = {slot.target for slot in known if not of_mutant.failed_checks(slot)}
    in_doubt = with_unknown_trials - with_passing_trials
    survives_in = [target for target in not_stopped if target not in in_doubt]
    not_established_in = [target for target in not_stopped if target in in_doubt]
    outcomes = [outcome for target in survives_in or targets for outcome in spoiled.gates[target]]
    return Verdict(survives_in, not_established_in, decide(outcomes), spoiled.stand_ins)


def _is_stopped(unspoiled: Sequence[GateOutcome], spoiled: Sequence[GateOutcome]) -> bool:
    """Whether the mutant itself keeps a candidate from shipping. A gate that did so anyway shows nothing."""
    before = {outcome.report.name: outcome.report for outcome in unspoiled}
    return any(_is_worse(outcome.report, before.get(outcome.report.name)) for outcome in spoiled)


def _is_worse(gate: GateReport, before: GateReport | None) -> bool:
    if before is None:  # a gate that every run implies appears only when it has something to say
        return gate.status is not GateStatus.PASS
    if gate.status is before.status is GateStatus.FAIL:
        fails_on_more_cases = not set(gate.cases) <= set(before.cases)
        return fails_on_more_cases or gate.value != before.value
    return _BEST_FIRST.index(gate.status) > _BEST_FIRST.index(before.status)
