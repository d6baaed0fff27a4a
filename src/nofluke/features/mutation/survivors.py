"""Explains a survivor: one spoiled trial that passed, and what to change in the suite."""

import dataclasses
import itertools
from collections.abc import Sequence

from nofluke.core.derived_reports import MutantReport, SpoiledExample
from nofluke.core.ledger import Observation
from nofluke.core.trial import Outcome, Trial
from nofluke.core.units import listed
from nofluke.core.values import as_text, shorten, storable
from nofluke.features.mutation.spoiling import Spoiler
from nofluke.features.mutation.subject import Subject
from nofluke.features.mutation.suggestions import Suggester, Suggestion
from nofluke.features.mutation.survey import SpoiledTrials
from nofluke.gates.samples import checks_read

_EXAMPLES_TRIED = 8
_LONGEST_QUOTE = 1_000  # characters
_QUOTED_BEFORE_A_CHANGE = 200


async def explained(
    report: MutantReport,
    of_mutant: SpoiledTrials,
    targets: Sequence[str],
    subject: Subject,
    spoiler: Spoiler,
    suggester: Suggester,
) -> MutantReport:
    """The report with an example, a check and advice, for a mutant that survives in these targets."""
    known = [observation for slot, observation in of_mutant.known().items() if slot.target in targets]
    passed = [observation for observation in known if not of_mutant.failed_checks(observation.slot)]
    sentences = []
    if len(subject.run.candidates) > 1:
        sentences.append(f"It survives in {listed(list(targets))}.")

    example, line = None, ""
    if examples := _examples_among(passed, of_mutant, subject, spoiler):
        suggestion = await suggester.suggest(of_mutant.mutant, examples)
        trial = subject.quotable(suggestion.number if suggestion else examples[0].number)
        example = _example_of(trial, spoiler.spoil(of_mutant.mutant, trial) or trial, subject)
        line = suggestion.line if suggestion else ""
        sentences.append(_advice_on_check(suggestion, example.case, subject))
    elif passed:
        sentences.append("No example is shown, since each has held-back or hidden text.")
    if len(passed) < len(known):
        sentences.append(_advice_on_gates(known, subject))
    return dataclasses.replace(report, example=example, add=line, advice=" ".join(sentences))


def _examples_among(
    passed: list[Observation], of_mutant: SpoiledTrials, subject: Subject, spoiler: Spoiler
) -> list[Observation]:
    """A few of different cases. Those that every check has really passed come first."""

    def is_doubtful(observation: Observation) -> bool:
        return observation.slot in of_mutant.unjudged or Outcome.ERROR in observation.outcomes.values()

    quotable = [each for each in passed if not subject.prepared.cases[each.slot.case].case.holdout]
    by_case: dict[str, Observation] = {}
    for observation in [each for each in quotable if not is_doubtful(each)] or quotable:
        by_case.setdefault(observation.slot.case, observation)
    # What was spoiled may lie in a secret, and then there is nothing to show.
    shown = (
        each for each in by_case.values() if spoiler.spoil(of_mutant.mutant, subject.quotable(each.number))
    )
    return list(itertools.islice(shown, _EXAMPLES_TRIED))


def _example_of(trial: Trial, spoiled: Trial, subject: Subject) -> SpoiledExample:
    hide = subject.workspace.secrets.hide
    texts = (trial.text, spoiled.text)
    for describe in (_calls_text, _documents_text):
        if texts[0] == texts[1] and describe(trial) != describe(spoiled):
            texts = (describe(trial), describe(spoiled))
    before, after = map(hide, texts)  # before they are cut, which could leave a part of a secret
    start = 0
    if max(len(before), len(after)) > _LONGEST_QUOTE:
        differences = (
            index for index, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]
        )
        start = max(0, next(differences, min(len(before), len(after))) - _QUOTED_BEFORE_A_CHANGE)
    opening = "…" if start else ""
    before, after = (storable(shorten(opening + text[start:], _LONGEST_QUOTE)) for text in (before, after))
    return SpoiledExample(trial.slot.case, before, after)


def _calls_text(trial: Trial) -> str:
    return "; ".join(f"{call.name}({as_text(call.arguments)})" for call in trial.tool_calls) or "no call"


def _documents_text(trial: Trial) -> str:
    return "; ".join(document.id or document.text for document in trial.retrieved) or "no document"


def _advice_on_check(suggestion: Suggestion | None, case: str, subject: Subject) -> str:
    if suggestion is None:
        return (
            "No simple check tells these apart. Add a `rubric` or a `python` check that says what is right."
        )
    if suggestion.holds_for_suite:
        advice = "Add it under the suite's `checks:`. Every passing trial of this run passes it."
        if suggestion.missed_cases:
            missed = listed(list(suggestion.missed_cases), 3)
            advice += f" It misses the spoiled answers of {missed}, so those need another check."
    elif suggestion.holds_for_case:
        advice = f"Add it under `checks:` of the case {case}, and one like it to the others."
    else:
        advice = f"It is for the case {case}, but other good answers there fail it, so loosen it first."
    gates = [gate for gate in subject.prepared.gates if gate.gate_traits.reads_checks]
    if all(gate.checks or gate.gate_traits.score_name or gate.gate_traits.labels for gate in gates):
        advice += " No gate would read it, so add `blocker: true` to it, or a `pass_rate` gate."
    return advice


def _advice_on_gates(known: Sequence[Observation], subject: Subject) -> str:
    """Why the gates let through the spoiled trials that did fail."""
    cases = {case.id: case for case in subject.run.cases}
    failed: dict[str, None] = {}
    reading: dict[str, None] = {}
    for observation in known:
        names = [name for name, outcome in observation.outcomes.items() if outcome is Outcome.FAIL]
        failed.update(dict.fromkeys(names))
        for gate in subject.prepared.gates:
            if not set(names).isdisjoint(checks_read(gate, cases[observation.slot.case]) or ()):
                reading[str(gate.name)] = None
    checks = listed(list(failed), 3)
    if not reading:
        return (
            f"No gate reads the failures of {checks}. Add a `pass_rate` gate that does, or `blocker: true`."
        )
    return (
        f"The failures of {checks} are too few for {listed(list(reading), 3)} to stop it. "
        "Tighten that gate, add an `each_case` gate, or add `blocker: true` to the check."
    )
