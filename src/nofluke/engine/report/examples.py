"""Picks the trials that explain a decision."""

from collections.abc import Callable, Mapping, Sequence

from nofluke.core.gate import CaseSample, GateScope, GateStatus
from nofluke.core.report import Comparison, Example, GateReport
from nofluke.core.run import Observation
from nofluke.core.trial import Evidence, Message, Outcome, Result, Status, Trial
from nofluke.core.values import as_text, shorten
from nofluke.engine.report.failure_stages import stage_of
from nofluke.gates.samples import checks_read
from nofluke.readers.transcripts import turns_of

ReadEvidence = Callable[[int], tuple[Trial, Mapping[str, Result]]]

MOST_EXAMPLES = 100
_EXCERPT = 500


def examples_of(
    samples: list[CaseSample],
    declared: Sequence[GateScope],
    decided: list[GateReport],
    compared: list[Comparison],
    read: ReadEvidence,
) -> dict[str, Example]:
    troubled = {gate.name: gate for gate in decided if gate.status is not GateStatus.PASS}
    named = {case for gate in troubled.values() for case in gate.cases[:10]}
    named |= {change.id for comparison in compared for change in comparison.changes[:10]}
    examples: dict[str, Example] = {}
    for sample in sorted(
        samples, key=lambda s: (s.case.label not in named, s.tally().passed / max(1, len(s.trials)))
    ):
        suspects = [check.name for check in sample.case.blocking_checks]
        suspects += [
            check.name
            for check in sample.case.checks
            if stage_of(check) == "retrieval" and check.gives_verdict
        ]
        suspects += [
            name
            for gate in declared
            if gate.name in troubled
            for name in checks_read(gate, sample.case) or ()
        ]
        score = next(
            (g.score_name for g in declared if g.name in troubled and g.score_name in sample.checks), None
        )
        if example := _example_of(sample, suspects, read, score if sample.case.label in named else None):
            examples[sample.case.label] = example
        if len(examples) >= MOST_EXAMPLES:
            break
    return examples


def _example_of(
    sample: CaseSample, suspects: Sequence[str], read: ReadEvidence, score: str | None
) -> Example | None:
    """The trial that best explains a case. `suspects` are the checks to prefer, the weightiest first.

    Where every trial passed, it is the lowest on `score`, if one is given.
    """
    names = list(dict.fromkeys([*suspects, *sample.checks]))

    def weight(trial: Observation) -> int:

        failed = [rank for rank, name in enumerate(names) if trial.outcomes.get(name) is Outcome.FAIL]
        return failed[0] if failed else len(names) + (trial.status is not Status.CRASHED)

    troubled = [trial for trial in sample.every_trial if trial.outcome(names) is not Outcome.PASS]
    scored = [trial for trial in sample.trials if score in trial.scores]
    if not troubled and not scored:
        return None
    chosen = min(troubled or scored, key=lambda t: (weight(t) if troubled else t.scores[score or ""], t.slot))
    trial, results = read(chosen.number)
    outcome = chosen.outcome(names)
    check = next(name for name in names if chosen.outcome((name,)) is outcome) if troubled else score
    if chosen.status is not Status.ANSWERED:
        check = next((name for name in names if name in results), None)
    result = results.get(check or "", Result.error(trial.problem or "not checked yet"))
    reason = (result.explained or "failed") + (f"; then {trial.problem}" if check and trial.problem else "")
    asked, parts = sample.case.values.get("input", ...), turns_of(trial)
    turn = result.turn if result.turn and result.turn <= len(parts) and len(parts) > 1 else None
    if turn or trial.turns:
        trial = parts[turn - 1 if turn else -1]
        asked = next((s.text for s in trial.steps if isinstance(s, Message) and s.role == "user"), asked)
    return Example(
        None if asked is ... else shorten(as_text(asked), _EXCERPT),
        shorten(trial.raw or trial.text, _EXCERPT) if Evidence.OUTPUT in trial.captured else None,
        check,
        shorten(reason, _EXCERPT),
        turn,
        trial.page.screenshots[-1] if trial.page and trial.page.screenshots else None,
    )
