"""One target's figures in a choice, and the reason for its status."""

from typing import NamedTuple

from nofluke.core.gate import USUAL_TAILS, GateStatus, Tally
from nofluke.core.moments import Moments
from nofluke.core.trial import Outcome
from nofluke.core.units import change_text
from nofluke.features.choose.evidence import ContestEvidence, TargetEvidence
from nofluke.features.choose.options import By
from nofluke.features.choose.result import TargetFigures, TargetStatus
from nofluke.features.choose.wording import CHEAPER, points
from nofluke.gates.bounds import RateBounds
from nofluke.stats.choice import Ranking, Side


class _Status(NamedTuple):
    status: TargetStatus
    reason: str


def figures_of(name: str, evidence: ContestEvidence, ranking: Ranking, choice: str | None) -> TargetFigures:
    """The figures of the target with this name."""
    target, rounds = evidence.targets[name], evidence.contender(name).rounds
    samples = target.samples(evidence.contest.cases)
    outcomes = [trial.outcome(sample.checks) for sample in samples for trial in sample.trials]
    rate = low = high = None
    if rounds:
        bounds = RateBounds.of([_as_tally(case) for case in rounds[-1]])
        rate = bounds.worst.rate
        low, high = bounds.interval("suite", USUAL_TAILS)
    status, reason = _status_of(name, evidence, ranking, choice)
    return TargetFigures(
        status=status,
        reason=reason,
        rounds=len(rounds),
        trials=len(outcomes),
        passed=outcomes.count(Outcome.PASS),
        failed=outcomes.count(Outcome.FAIL),
        errors=outcomes.count(Outcome.ERROR),
        pass_rate=rate,
        low=low,
        high=high,
        mean_cost=_mean_if_known(target, By.COST),
        mean_latency=_mean_if_known(target, By.LATENCY),
    )


def _as_tally(case: Moments) -> Tally:
    passed = round(case.total)
    return Tally(passed=passed, failed=case.size - passed, missing=case.missing)


def _mean_if_known(target: TargetEvidence, by: By) -> float | None:
    return None if target.trial_without(by) else target.mean(by)


def _status_of(name: str, evidence: ContestEvidence, ranking: Ranking, choice: str | None) -> _Status:
    margin, by = points(evidence.contest.margin), evidence.contest.by
    blockers = evidence.targets[name].blockers()
    if blockers and blockers.status is GateStatus.FAIL:
        return _Status(TargetStatus.OUT, f"blockers: {blockers.reason}")
    if name in ranking.dropped:
        return _Status(TargetStatus.DROPPED, f"over {margin} below {ranking.dropped[name]}")

    is_cleared = name in ranking.cleared
    blockers_passed = blockers is None or blockers.status is GateStatus.PASS
    within = f"within {margin} of the best" if ranking.looks[name] else "no other target is left"
    if name == choice:
        return _Status(TargetStatus.CHOSEN, f"{within}; blockers: {blockers.reason}" if blockers else within)
    if name not in ranking.in_question:
        if is_cleared and blockers_passed:
            return _Status(TargetStatus.GOOD_ENOUGH, within)
        return _Status(TargetStatus.NOT_NEEDED, f"no {CHEAPER[by]} than {ranking.good_enough}")

    contender = evidence.contender(name)
    if not contender.rounds:
        reason = "its first round is not complete"
    elif contender.pass_rate == 0:
        reason = "no trial passed"
    elif contender.expense is None:
        reason = f"its {by} is unknown"
    elif is_cleared and blockers:
        reason = f"{within}, but its blockers are unchecked: {blockers.reason}"
    else:
        reason = _unsettled_reason(name, evidence, ranking)
    return _Status(TargetStatus.UNDECIDED, reason)


def _unsettled_reason(name: str, evidence: ContestEvidence, ranking: Ranking) -> str:
    """What is known of the target against the rival that it may be furthest below."""
    rival, look = min(ranking.looks[name].items(), key=lambda item: item[1].difference.low)
    if look.number == 0:
        return f"the first round of {rival} is not complete"
    if look.side is Side.BELOW:
        return f"over {points(evidence.contest.margin)} below {rival}, whose blockers are unchecked"
    low, high = (change_text(end, rate=True) for end in look.difference)
    reason = f"{low.removesuffix(' points')} to {high} from {rival}"
    if any(case.missing for side in (name, rival) for case in evidence.contender(side).cases_at(look.number)):
        reason += ", allowing for missing evidence"
    return reason
