"""The figures of each target as labelled lines. A line is left out where it would say nothing of this run."""

from collections.abc import Iterator
from typing import NamedTuple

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
from nofluke.render.outline import candidates

_STAGE_WORDS = {
    "retrieval": "retrieval",
    "actions": "the agent's actions",
    "answer": "generation",
    "other": "something else",
}
_TIMES = {2: "twice", 3: "three times", 4: "four times", 5: "five times"}
_MOST_MODELS_NAMED = 3
_FAILURES_FOR_NEVER = 2  # one failure is too little to say "never", unless no case had more trials
_WIDEST_USEFUL_RANGE = 0.6  # of the rate to expect on other inputs
_NOTICEABLE_GAP = 0.005  # between two rates
_NOTICEABLE_LATENCY = 0.05  # seconds


class Line(NamedTuple):
    label: str
    text: str


class CheckRate(NamedTuple):
    name: str
    rate: str
    trials: str  # such as "4 of 5"


class TargetSection(NamedTuple):
    """One target. Its checks stand between its first line and the others."""

    name: str
    title: str
    lines: list[Line]
    checks: list[CheckRate]  # the weakest first
    other_checks: str  # a phrase on those that are not listed, or empty


def target_sections(report: Report, most_checks: int) -> Iterator[TargetSection]:
    """A section for each target. A baseline's has only its counts."""
    for name, target in report.targets.items():
        is_candidate = name in candidates(report)
        title = f"Figures of {name}" if len(report.targets) > 1 else "Figures"
        lines = [
            _counts(target),
            *_why_rates_differ(report, target),
            *_at_fault(target),
            *_mean_scores(target),
        ]
        if target.blockers:
            lines.append(Line("Blockers", target.blockers))
        if is_candidate:
            lines += [*_steadiness(target), *_what_to_expect(target), *_never_passed(target)]
        lines += [*_later_attempts(target), *_held_back(target)]
        if not is_candidate:
            yield TargetSection(name, title, lines, checks=[], other_checks="")
            continue
        lines += _usage(target)
        # A continued run has gone past the repeats that it would be set beside.
        if report.savings and not report.continued and name == list(candidates(report))[-1]:
            lines.append(_savings(report.savings))
        checks = _check_rates(target)
        yield TargetSection(
            name, title, lines, checks[:most_checks], other_checks_phrase(checks[most_checks:])
        )


def has_unlicensed_judge(target: TargetReport) -> bool:
    return any(judge.standing == "unlicensed" for judge in target.judges.values())


def _counts(target: TargetReport) -> Line:
    text = f"{target.passed:,} of {counted(target.trials, 'trial')} "
    text += "passed every check" if target.gives_verdicts else "were scored"
    if has_unlicensed_judge(target):
        text += ", by the word of a judge with no licence"
    if target.errors:
        text += f", and {target.errors:,} gave no evidence"
    return Line("Overall", text)


def _why_rates_differ(report: Report, target: TargetReport) -> Iterator[Line]:
    """Says why the gates' rates are not the share of the trials that passed, which would look like a slip."""
    if not target.gives_verdicts or target.pass_rate is None or target.passed == target.trials:
        return
    if 0 < target.blocker_case_trials < target.trials:
        trials = counted(target.blocker_case_trials, "trial")
        yield Line("Note", f"these figures take in {trials} of blocker cases, and the gates' rates do not")
    share = target.passed / target.trials
    trials_of_cases = {case.trials for case in target.cases}
    if (report.savings or report.continued) and len(trials_of_cases) > 1:
        why = "some cases were run more often than others, so these counts differ from the gates' rates"
        yield Line("Note", why)
    elif abs(target.pass_rate - share) >= _NOTICEABLE_GAP:
        why = "some cases ran more often than others, and the rate counts each case alike"
        yield Line("Pass rate", f"{percent(target.pass_rate)}, not {percent(share)}: {why}")


def _check_rates(target: TargetReport) -> list[CheckRate]:
    rates = []
    for name in sorted(target.check_rates, key=target.check_rates.__getitem__):
        criteria = [other for other in target.judges if target.judges[other].check == name]
        if len(criteria) == 1 and criteria != [name]:  # its one criterion has the same figures
            continue
        check = target.checks[name]
        count = f"{check.passed:,} of {check.passed + check.failed + check.errors:,}"
        if check.errors:
            count += f", no evidence from {check.errors:,}"
        rates.append(CheckRate(name, percent(target.check_rates[name]), count))
    return rates


def other_checks_phrase(others: list[CheckRate]) -> str:
    if not others:
        return ""
    lowest = others[0].rate.partition(" ")[0]  # it may be a range over several targets
    how_well = "all at 100%" if lowest == percent(1) else f"at {lowest} or more"
    return f"{counted(len(others), 'more check')}, {how_well}"


def _at_fault(target: TargetReport) -> Iterator[Line]:
    stages = target.at_fault.items()
    blamed = [f"{_STAGE_WORDS[stage]} in {counted(count, 'trial')}" for stage, count in stages if count]
    cleared = [_STAGE_WORDS[stage] for stage, count in stages if not count and stage != "other"]
    if blamed and cleared:
        yield Line("At fault", f"{', '.join(blamed)}; not {' or '.join(cleared)}")
    elif blamed:
        yield Line("At fault", ", ".join(blamed))


def _mean_scores(target: TargetReport) -> Iterator[Line]:
    for name, score in target.scores.items():
        if score.mean is None:
            continue
        mean = f"{name} {number_text(score.mean)}"
        if score.low is None or score.high is None:
            yield Line("Mean", f"{mean}, with no interval")
        else:
            yield Line("Mean", f"{mean} ({number_text(score.low)} to {number_text(score.high)})")


def _steadiness(target: TargetReport) -> Iterator[Line]:
    """How many cases can be relied on, if some case both passed and failed."""
    repeats = min(max(_TIMES), len(target.pass_all_k))
    if repeats in _TIMES and any(case.passed and case.failed for case in target.cases):
        share = percent(target.pass_all_k[str(repeats)])
        yield Line("Repeats", f"{share} of cases pass {_TIMES[repeats]} in a row")


def _what_to_expect(target: TargetReport) -> Iterator[Line]:
    low, high = target.traffic_low, target.traffic_high
    if not target.gives_verdicts or has_unlicensed_judge(target) or low is None or high is None:
        return
    if high - low > _WIDEST_USEFUL_RANGE:
        yield Line("Other inputs", f"too few cases to say: the suite has {len(target.cases):,}")
    else:
        yield Line("Other inputs", f"expect {percent_range(low, high)}% to pass on inputs like these")


def _usage(target: TargetReport) -> Iterator[Line]:
    parts = []
    if target.cost is not None:
        cost = dollars(target.cost)
        if target.trials_without_cost:
            cost += f" besides {counted(target.trials_without_cost, 'trial')} with no cost"
        parts.append(cost)
    if tokens := (target.input_tokens or 0) + (target.output_tokens or 0):
        parts.append(counted(tokens, "token"))
    if target.p95_latency is not None and target.p95_latency >= _NOTICEABLE_LATENCY:
        parts.append(f"p95 {seconds(target.p95_latency)}")
    if target.retries:
        parts.append(counted(target.retries, "retry", "retries"))
    if target.models:
        parts.append(f"answered by {listed(target.models, _MOST_MODELS_NAMED)}")
    if parts:
        yield Line("Usage", ", ".join(parts))


def _never_passed(target: TargetReport) -> Iterator[Line]:
    """Names the cases that always failed, which a good overall rate would hide."""
    most_trials = max((case.trials for case in target.cases), default=0)
    enough_failures = _FAILURES_FOR_NEVER if most_trials >= _FAILURES_FOR_NEVER else 1
    never_passed = [
        case.id
        for case in target.cases
        if case.passed + case.reruns_passed == 0 and case.failed + case.reruns >= enough_failures
    ]
    if never_passed:
        yield Line("Never passed", listed(never_passed))


def _later_attempts(target: TargetReport) -> Iterator[Line]:
    first, eventual = target.first_attempt_rate, target.eventual_rate
    if target.later_attempts and first is not None and eventual is not None:
        gap = change_text(eventual - first, rate=True).lstrip("+")
        rates = f"{percent(first)} pass at the first attempt and {percent(eventual)} in the end"
        yield Line("Attempts", f"{rates}, a gap of {gap}")


def _held_back(target: TargetReport) -> Iterator[Line]:
    holdout = target.holdout
    if holdout is None or holdout.pass_rate is None:
        return
    rates = f"these cases pass {percent(holdout.pass_rate)}"
    if holdout.tuned_pass_rate is not None:
        rates += f", and tuned ones {percent(holdout.tuned_pass_rate)}"
    looks = f"run {counted(holdout.runs, 'time')} and revealed {counted(holdout.reveals, 'time')}"
    yield Line("Held back", f"{rates}; they have been {looks}")


def _savings(savings: Savings) -> Line:
    used = counted(savings.calls, "call")
    if savings.cost:
        used += f" and {dollars(savings.cost)}"
    fixed = f"{savings.fixed_calls:,}"
    if savings.fixed_cost:
        fixed += f" and {dollars(savings.fixed_cost)}"
    return Line("Calls", f"repeats: auto used {used}; {savings.fixed_repeats} fixed repeats take {fixed}")
