"""Sentences on what `nofluke mutate` could not tell, and on how it counted."""

from collections.abc import Iterator

from nofluke.core.gate import GateStatus
from nofluke.core.report import Decision
from nofluke.core.trial import Outcome
from nofluke.core.units import listed
from nofluke.features.mutation.deciding import Decided
from nofluke.features.mutation.subject import Subject
from nofluke.features.mutation.survey import SpoiledTrials, Survey

_MOST_MUTANTS_NAMED = 20

STAND_INS = (
    "Where the run would have gone on to make more trials, its stored ones stand in for them, "
    "by choice those of the same case."
)


def notes_on_run(subject: Subject, survey: Survey, unspoiled: Decided) -> Iterator[str]:
    """The first says that the run does not ship as it is, if so."""
    if unspoiled.decision is not Decision.SHIP:
        gates = [outcome.report for outcomes in unspoiled.gates.values() for outcome in outcomes]
        unmet = list(dict.fromkeys(gate.name for gate in gates if gate.status is not GateStatus.PASS))
        cause = f"because of {listed(unmet)}" if unmet else "because it has no gate"
        yield (
            f"Unspoiled, the run is {unspoiled.decision.upper()} under today's checks and gates, {cause}. "
            "So a mutant counts as caught only if it makes some gate worse."
        )
    if not survey.passing:
        yield "No trial passes today's checks, so there was nothing to spoil."
    if subject.source.variations:
        yield "The run's varied trials, and any gate on them, are left out."
    if judges := sorted(survey.judges_without_verdict):
        yield f"Today's judge of {listed(judges)} has not read this run. Use `nofluke recheck` first."
    checks = [check for case in subject.run.cases for check in case.checks]
    if unlicensed := list(dict.fromkeys(check.group for check in checks if not check.counts)):
        yield f"The judge of {listed(unlicensed)} has no licence to gate, so it cannot catch a mutant."


def notes_on_mutants(survey: Survey) -> Iterator[str]:
    left_out = {
        each.mutant.kind: [slot for slot in each.unseeing if not each.failed_checks(slot)]
        for each in survey.spoiled
    }
    unseeing = [
        name for each in survey.spoiled for slot in left_out[each.mutant.kind] for name in each.unseeing[slot]
    ]
    if unseeing:
        mutants = listed([name for name, slots in left_out.items() if slots], _MOST_MUTANTS_NAMED)
        yield (
            f"Some trials of {mutants} are left out, since {listed(sorted(set(unseeing)))} might have failed "
            "them. A check cannot see the change if it reads a recorded verdict, the final state or redacted "
            "text, or if its model gives no answer."
        )
    errors = {each.mutant.kind: _new_errors(each, survey) for each in survey.spoiled}
    if with_errors := [name for name, checks in errors.items() if checks]:
        checks = sorted(set().union(*errors.values()))
        yield (
            f"Under {listed(with_errors, _MOST_MUTANTS_NAMED)}, {listed(checks)} gave no verdict on some "
            "spoiled trials. Missing evidence can stop a SHIP, but does not say that the feature is broken."
        )


def _new_errors(of_mutant: SpoiledTrials, survey: Survey) -> set[str]:
    """The checks that decided on an original, and not on its spoiled copy, which no other check failed."""
    return {
        name
        for slot, observation in of_mutant.known().items()
        if not of_mutant.failed_checks(slot)
        for name, outcome in observation.outcomes.items()
        if outcome is not Outcome.PASS and survey.unspoiled[slot].outcomes.get(name) is Outcome.PASS
    }
