"""A paragraph on each target: how its trials went, what to expect of it, and what it cost."""

from collections.abc import Iterator

from nofluke.core.report import Report, Savings
from nofluke.core.target_report import TargetReport
from nofluke.core.units import (
    change_text,
    counted,
    dollars,
    listed,
    number_text,
    percent,
    percent_range,
    seconds,
)
from nofluke.render.outline import about_target

_STAGE_WORDS = {
    "retrieval": "retrieval",
    "actions": "the agent's actions",
    "answer": "generation",
    "other": "something else",
}
_MOST_TRIES = 5  # the k of "all of k tries pass"
_MOST_MODELS_NAMED = 3
_FAILURES_FOR_NEVER = 2  # one failure is too little to say "never", unless no case had more trials


def target_lines(report: Report) -> Iterator[str]:
    """One line for each target, a baseline's without the details, and then what `repeats: auto` saved."""
    baselines = {comparison.baseline for comparison in report.comparisons}
    for name, target in report.targets.items():
        sentences = [_counts(target), *_at_fault(target), *_mean_scores(target)]
        if target.blockers:
            sentences.append(f"Blockers: {target.blockers}.")
        if name not in baselines:
            sentences += [*_what_to_expect(target), *_usage(target), *_never_passed(target)]
        sentences += [*_later_attempts(target), *_held_back(target)]
        yield about_target(report, name, " ".join(sentences))
    if report.savings and not report.continued:  # which has gone past the repeats that it is set beside
        yield _savings(report.savings)


def _has_unlicensed_judge(target: TargetReport) -> bool:
    return any(judge.standing == "unlicensed" for judge in target.judges.values())


def _counts(target: TargetReport) -> str:
    sentence = f"{target.passed:,} of {counted(target.trials, 'trial')} "
    sentence += "passed every check" if target.gives_verdicts else "were scored"
    if _has_unlicensed_judge(target):
        sentence += ", by the word of a judge with no licence"
    if target.errors:
        sentence += f", and {target.errors:,} gave no evidence"
    return f"{sentence}."


def _at_fault(target: TargetReport) -> Iterator[str]:
    stages = target.at_fault.items()
    blamed = [f"{_STAGE_WORDS[stage]} in {counted(count, 'trial')}" for stage, count in stages if count]
    cleared = [_STAGE_WORDS[stage] for stage, count in stages if not count and stage != "other"]
    if blamed and cleared:
        yield f"At fault: {', '.join(blamed)}; not {' or '.join(cleared)}."
    elif blamed:
        yield f"At fault: {', '.join(blamed)}."


def _mean_scores(target: TargetReport) -> Iterator[str]:
    for name, score in target.scores.items():
        if score.mean is None:
            continue
        mean = f"Mean {name}: {number_text(score.mean)}"
        if score.low is None or score.high is None:
            yield f"{mean}, with no interval."
        else:
            yield f"{mean} ({number_text(score.low)} to {number_text(score.high)})."


def _what_to_expect(target: TargetReport) -> Iterator[str]:
    rate_can_be_trusted = target.gives_verdicts and not _has_unlicensed_judge(target)
    if rate_can_be_trusted and target.traffic_low is not None and target.traffic_high is not None:
        yield f"On inputs like these, expect {percent_range(target.traffic_low, target.traffic_high)}%."
    tries = min(_MOST_TRIES, len(target.pass_all_k))
    if tries > 1 and 0 < target.passed < target.trials:
        all_pass = percent(target.pass_all_k[str(tries)])
        any_passes = percent(target.pass_any_k[str(tries)])
        yield f"Of {tries} tries, all pass for {all_pass} of cases and at least one for {any_passes}."


def _usage(target: TargetReport) -> Iterator[str]:
    parts = []
    if target.p95_latency is not None:
        parts.append(f"p95 {seconds(target.p95_latency)}")
    if tokens := (target.input_tokens or 0) + (target.output_tokens or 0):
        parts.append(counted(tokens, "token"))
    if target.cost is not None:
        cost = dollars(target.cost)
        if target.trials_without_cost:
            cost += f" besides {counted(target.trials_without_cost, 'trial')} with no cost"
        parts.append(cost)
    if target.retries:
        parts.append(counted(target.retries, "retry", "retries"))
    if target.models:
        parts.append(f"answered by {listed(target.models, _MOST_MODELS_NAMED)}")
    if parts:
        yield f"({', '.join(parts)})"


def _never_passed(target: TargetReport) -> Iterator[str]:
    """Names the cases that always failed, which a good overall rate would hide."""
    most_trials = max((case.trials for case in target.cases), default=0)
    enough_failures = _FAILURES_FOR_NEVER if most_trials >= _FAILURES_FOR_NEVER else 1
    never_passed = [
        case.id
        for case in target.cases
        if case.passed + case.reruns_passed == 0 and case.failed + case.reruns >= enough_failures
    ]
    if never_passed:
        yield f"Never passed: {listed(never_passed)}."


def _later_attempts(target: TargetReport) -> Iterator[str]:
    first, eventual = target.first_attempt_rate, target.eventual_rate
    if target.later_attempts and first is not None and eventual is not None:
        gap = change_text(eventual - first, rate=True).lstrip("+")
        yield (
            f"{percent(first)} pass at the first attempt and {percent(eventual)} in the end, a gap of {gap}."
        )


def _held_back(target: TargetReport) -> Iterator[str]:
    holdout = target.holdout
    if holdout is None or holdout.pass_rate is None:
        return
    rates = f"Held-back cases pass {percent(holdout.pass_rate)}"
    if holdout.tuned_pass_rate is not None:
        rates += f", and tuned ones {percent(holdout.tuned_pass_rate)}"
    looks = f"run {counted(holdout.runs, 'time')} and revealed {counted(holdout.reveals, 'time')}"
    yield f"{rates}; they have been {looks}."


def _savings(savings: Savings) -> str:
    used = counted(savings.calls, "call")
    if savings.cost:
        used += f" and {dollars(savings.cost)}"
    fixed = f"{savings.fixed_calls:,}"
    if savings.fixed_cost:
        fixed += f" and {dollars(savings.fixed_cost)}"
    return (
        f"repeats: auto used {used}; {savings.fixed_repeats} fixed repeats take {fixed}. "
        "It draws flaky cases more often, so its rates are weighted and differ from the counts."
    )
