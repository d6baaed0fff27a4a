"""Goes through a run's trials once, and checks each as it is and as every mutant spoils it.

No text is kept. A later step that needs a spoiled trial derives it again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nofluke.core.check import Check
from nofluke.core.derivation import Mutant
from nofluke.core.ledger import Observation
from nofluke.core.tool import reads_by_its_name
from nofluke.core.trial import Evidence, Outcome, Slot, Status, ToolCall, Trial
from nofluke.engine.request import Listener
from nofluke.features.mutation.checking import Checker, without_results
from nofluke.features.mutation.spoiling import Spoiler
from nofluke.features.mutation.subject import Subject


@dataclass(slots=True)
class SpoiledTrials:
    """What the checks made of one mutant's trials."""

    mutant: Mutant
    observations: dict[Slot, Observation] = field(default_factory=dict)
    unjudged: dict[Slot, list[str]] = field(default_factory=dict)  # the judges that have not read it yet
    unseeing: dict[Slot, list[str]] = field(default_factory=dict)  # the checks that cannot see the change

    def failed_checks(self, slot: Slot) -> list[str]:
        return [name for name, outcome in self.observations[slot].outcomes.items() if outcome is Outcome.FAIL]

    def note_unseeing(self, slot: Slot, checks: list[str], subject: Subject) -> None:
        """Notes checks that say nothing of this trial, unless their failure would change no decision."""
        if deciding := [name for name in checks if name in subject.deciding_checks[slot.case]]:
            self.unseeing.setdefault(slot, []).extend(deciding)

    def known(self) -> dict[Slot, Observation]:
        """The observations, but for those that a check might have failed if it could see the change."""
        return {
            slot: observation
            for slot, observation in self.observations.items()
            if slot not in self.unseeing or self.failed_checks(slot)
        }


@dataclass(slots=True)
class Survey:
    """A run's trials under today's checks."""

    spoiled: list[SpoiledTrials]
    unspoiled: dict[Slot, Observation] = field(default_factory=dict)
    passing: list[Observation] = field(default_factory=list)  # the candidates' trials that failed no check
    judges_without_verdict: set[str] = field(default_factory=set)  # on some trial as it is


async def survey_of(
    subject: Subject, mutants: Sequence[Mutant], spoiler: Spoiler, checker: Checker, listener: Listener
) -> Survey:
    survey = Survey([SpoiledTrials(mutant) for mutant in mutants])
    candidates = {target.name for target in subject.run.candidates}
    listener.starting(calls_a_target=False)
    listener.progress(0, len(subject.usable))
    trials = subject.trials([stored.number for stored in subject.usable])
    for stored, (_, trial) in zip(subject.usable, trials, strict=True):
        results, cannot_read = await checker.unspoiled(stored, trial)
        original = survey.unspoiled[stored.slot] = await checker.with_results(
            without_results(stored), results
        )
        if trial.status is Status.ANSWERED:
            judges = subject.prepared.cases[stored.slot.case].judges
            survey.judges_without_verdict.update(name for name in judges if name not in results)
            if stored.slot.target in candidates and _has_passed(original):
                survey.passing.append(original)
                for of_mutant in survey.spoiled:
                    if spoiled := spoiler.spoil(of_mutant.mutant, trial):
                        await _check_spoiled_trial(
                            of_mutant, original, trial, spoiled, cannot_read, subject, checker
                        )
        listener.progress(len(survey.unspoiled), len(subject.usable))
    return survey


def _has_passed(observation: Observation) -> bool:
    """Whether no check failed it, and no judge either, with a licence or without."""
    return Outcome.FAIL not in (*observation.outcomes.values(), *observation.as_shown().outcomes.values())


async def _check_spoiled_trial(
    of_mutant: SpoiledTrials,
    original: Observation,
    trial: Trial,
    spoiled: Trial,
    cannot_read: list[str],
    subject: Subject,
    checker: Checker,
) -> None:
    """Applies the checks that ask no judge to one spoiled trial, and notes the results in `of_mutant`."""
    slot = original.slot
    ready = subject.prepared.cases[slot.case]
    unseeing = [
        name
        for name, check in ready.checks.items()
        if name in cannot_read or _cannot_see(check, trial, spoiled)
    ]
    unlicensed = [record.name for record in ready.judge_records if not record.counts]
    names = [
        name
        for name, check in ready.checks.items()
        if not check.parts and name not in (*unseeing, *unlicensed)
    ]
    results = await checker.spoiled(original, spoiled, names)
    # A service that is down would stop every SHIP, and so seem to catch every mutant.
    unavailable = [name for name, result in results.items() if result.code == "service_unavailable"]
    given = {name: result for name, result in results.items() if name not in unavailable}
    observation = await checker.with_results(original, given)
    of_mutant.observations[slot] = original if observation == original else observation
    of_mutant.note_unseeing(slot, [*unseeing, *unavailable], subject)
    if unjudged := [name for name in names if name not in results and name in original.outcomes]:
        of_mutant.unjudged[slot] = unjudged


def _cannot_see(check: Check, trial: Trial, spoiled: Trial) -> bool:
    """Whether the check reads something that the fault would have changed, and that no mutant can change."""
    if check.check_traits.reads_recorded_result:
        return True
    return Evidence.STATE in check.needs and _acting_calls(spoiled) != _acting_calls(trial)


def _acting_calls(trial: Trial) -> list[ToolCall]:
    return [call for call in trial.tool_calls if not reads_by_its_name(call.name)]
