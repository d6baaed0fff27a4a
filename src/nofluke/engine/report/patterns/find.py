"""From a target's samples to its patterns."""

import weakref
from collections.abc import Callable, Iterable, Sequence

from nofluke.core.gate import CaseSample
from nofluke.core.pattern import Pattern
from nofluke.core.run import Run, TargetRecord
from nofluke.core.trial import Trial
from nofluke.engine.report.patterns.chosen_trials import ChosenTrials, FoundPattern, choose_trials
from nofluke.engine.report.patterns.facts import FEWEST_CASES, Fact
from nofluke.store.store import Store
from nofluke.store.trial_batches import trials_by_number

FindPatterns = Callable[[TargetRecord, Sequence[CaseSample]], list[Pattern]]

_MOST_REMEMBERED = 32  # targets, for one open store
# An undecided run builds its report twice, and `nofluke view` builds one for each visit.
_remembered: weakref.WeakKeyDictionary[Store, dict[object, list[FoundPattern]]] = weakref.WeakKeyDictionary()


def pattern_finder(store: Store, run: Run) -> FindPatterns:
    """A function that gives the patterns of one of this run's targets."""

    def find(target: TargetRecord, samples: Sequence[CaseSample]) -> list[Pattern]:
        return [found.pattern for found in stored_patterns(store, run, target, samples)]

    return find


def stored_patterns(
    store: Store, run: Run, target: TargetRecord, samples: Sequence[CaseSample]
) -> Sequence[FoundPattern]:
    """The patterns of one target of a stored run, each with its trials."""
    chosen = choose_trials(samples)
    if len(set(chosen.failed)) < 2 or len(chosen.cases) < FEWEST_CASES:
        return []
    numbers = tuple(trial.number for trial in chosen.trials)
    remembered = _remembered.setdefault(store, {})
    key = (run.id, numbers, bytes(chosen.failed))
    patterns = remembered.get(key)
    if patterns is None:
        trials = trials_by_number(store.database, run.id, numbers)
        fields_are_lost = not target.live and store.past.is_pruned(run.id)
        patterns = patterns_in(chosen, trials, fields_are_lost=fields_are_lost)
        if len(remembered) >= _MOST_REMEMBERED:
            remembered.clear()
        remembered[key] = patterns
    return patterns


def patterns_in(
    chosen: ChosenTrials, trials: Iterable[tuple[int, Trial]], *, fields_are_lost: bool = False
) -> list[FoundPattern]:
    """The patterns, the most telling first. `trials` gives each chosen trial in full, after its number.

    With `fields_are_lost`, the trials no longer say which of the cases' fields came with the answers.
    """
    # Imported here, since only a run with enough failures has patterns.
    from nofluke.engine.report.patterns.answer_fields import AnswerFields
    from nofluke.engine.report.patterns.case_facts import case_facts
    from nofluke.engine.report.patterns.case_fields import columns_of, without_files
    from nofluke.engine.report.patterns.trial_facts import TrialFacts

    positions = {trial.number: position for position, trial in enumerate(chosen.trials)}
    cases = [without_files(case) for case in chosen.cases]
    columns = columns_of(cases)
    seen, answer_fields = TrialFacts(), AnswerFields(columns, chosen, are_lost=fields_are_lost)
    for number, trial in trials:
        position = positions[number]
        seen.add(position, chosen.trials[position], trial)
        answer_fields.add(position, trial)
    columns = answer_fields.columns_about_cases()

    facts = [fact for fact in (*seen.facts(), *case_facts(cases, columns)) if _is_common(fact, chosen)]
    if not facts:
        return []
    from nofluke.engine.report.patterns.selection import select_patterns  # it needs NumPy

    return select_patterns(facts, chosen)


def _is_common(fact: Fact, chosen: ChosenTrials) -> bool:
    """Whether enough cases have the fact, and enough lack it. One whose trials differ counts as both."""
    if fact.is_about_case:
        return FEWEST_CASES <= len(fact.holders) <= len(chosen.cases) - FEWEST_CASES
    if len(fact.holders) < FEWEST_CASES:
        return False
    holders = set(fact.holders)
    others = (position for position in fact.known or () if position not in holders)
    return _span_enough_cases(holders, chosen) and _span_enough_cases(others, chosen)


def _span_enough_cases(trial_positions: Iterable[int], chosen: ChosenTrials) -> bool:
    cases = set()
    for position in trial_positions:
        cases.add(chosen.case_positions[position])
        if len(cases) == FEWEST_CASES:
            return True
    return False
