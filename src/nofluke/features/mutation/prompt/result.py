"""Turns the evidence on each rule into the report, with notes on what it could not tell."""

from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.derived_reports import RuleReport
from nofluke.core.run import CaseRecord
from nofluke.core.trial import Outcome
from nofluke.core.units import counted, listed, percent
from nofluke.features.mutation.prompt.evidence import (
    CASE_DROP,
    ERROR_RATE,
    MARGIN,
    NOT_ESTABLISHED,
    NOT_NOTICED,
    NOTICED,
)
from nofluke.features.mutation.prompt.schedule import RuleSchedule


def rule_reports(
    wordings: Sequence[str], schedule: RuleSchedule, labels: Mapping[str, str]
) -> list[RuleReport]:
    """One report for each rule, in the prompt's order. `labels` is what to call each case, by id."""
    reports = []
    for wording, (name, rule) in zip(wordings, schedule.rules.items(), strict=True):
        difference = low = high = None
        if rule.drop is not None:
            bounds = rule.drop_bounds()
            difference, low, high = 0.0 - rule.drop, -bounds.high, -bounds.low  # 0.0 - x never gives -0.0
        fallen = rule.fallen_cases(schedule.failed_blockers) if rule.verdict == NOTICED else []
        noticed_by = [labels[case] for case in fallen]
        reports.append(
            RuleReport(wording, rule.verdict, schedule.trials[name], difference, low, high, noticed_by)
        )
    return reports


def notes_on_trials(schedule: RuleSchedule, labels: Mapping[str, str]) -> Iterator[str]:
    """What the reader needs to know of how the trials went."""
    rules = schedule.rules.values()
    outcomes = schedule.whole_prompt_outcomes
    if outcomes[Outcome.FAIL] > outcomes[Outcome.PASS]:
        rate = outcomes[Outcome.PASS] / (outcomes[Outcome.PASS] + outcomes[Outcome.FAIL])
        yield (
            f"The whole prompt already fails most cases, so little can be noticed. "
            f"It passes {percent(rate)} of its trials."
        )
    if schedule.failed_blockers:
        cases = sorted({labels[case] for case, _ in schedule.failed_blockers})
        yield (
            f"A blocker failed with the whole prompt, on {listed(cases)}. That is not stored, "
            "so look into it with `nofluke run`."
        )
    for number, rule in enumerate(rules, 1):
        blocked = sorted({labels[case] for case, _ in rule.failed_blockers - schedule.failed_blockers})
        if blocked and rule.verdict == NOT_ESTABLISHED:
            yield (
                f"Without rule {number} of the prompt, a blocker failed on {listed(blocked)}, "
                "but too seldom to rule out chance."
            )
    if errors := sum(rule.pairs_with_errors for rule in rules):
        yield f'{counted(errors, "pair")} of trials met an error, which counts against "not noticed".'
    if any(rule.verdict == NOT_NOTICED for rule in rules):
        yield (
            f'"Not noticed" means that a drop of more than {MARGIN * 100:g} points is ruled out, and that no '
            f"case was seen to fall by {CASE_DROP * 100:g} points."
        )
    if any(rule.verdict == NOTICED for rule in rules):
        yield f"The chance that any rule is noticed by luck alone is at most {percent(ERROR_RATE)}."


def notes_on_checks(cases: Sequence[CaseRecord]) -> Iterator[str]:
    """The checks that are read otherwise than in a run."""
    checks = [check for case in cases for check in case.checks]
    if comparing := sorted({check.name for check in checks if check.relative}):
        yield f"Left out, since they compare with a baseline: {listed(comparing)}."
    checks = [check for check in checks if not check.relative]
    if scores := sorted({check.name for check in checks if not check.gives_verdict}):
        yield f"Left out, since they give a score with no limit and cannot fail: {listed(scores)}."
    if unlicensed := sorted({check.group for check in checks if not check.counts}):
        yield f"The judge of {listed(unlicensed)} is taken at its word, though not checked against people."
