"""What to do next where several candidates differ.

A run ships only if every candidate passes, so one weak candidate holds it. Someone who is choosing between
them wants another question answered, and these steps point there.
"""

import dataclasses
import shlex
from collections.abc import Iterator, Mapping, Sequence

from nofluke.core.advice import Advice, AdviceKind
from nofluke.core.gate import GateStatus
from nofluke.core.report import GateReport, worst_status
from nofluke.core.run import Run
from nofluke.core.run_end import RunEnd, Stop
from nofluke.core.run_flags import RunFlags
from nofluke.core.target_report import TargetReport
from nofluke.engine.report.command_lines import run_command

_USUAL_MARGIN = "5%"
# Until these are done, the candidates' figures are not to be trusted.
_MORE_PRESSING = (
    AdviceKind.RUN_ALL_TARGETS,
    AdviceKind.START_AGAIN,
    AdviceKind.FINISH_RUN,
    AdviceKind.WATCH_CANARY,
)


def with_advice_on_candidates(
    advice: Sequence[Advice],
    run: Run,
    end: RunEnd,
    gates: Sequence[GateReport],
    targets: Mapping[str, TargetReport],
) -> list[Advice]:
    """The advice, with the steps for choosing a candidate put in before those that would settle them all."""
    if end.stop is not Stop.FINISHED:
        return list(advice)
    candidates = {target.name: targets[target.name] for target in run.candidates}
    pressing = [step for step in advice if step.kind in _MORE_PRESSING]
    others = [step for step in advice if step.kind not in _MORE_PRESSING]
    return [*pressing, *_steps(run.flags, gates, candidates), *others]


def _steps(
    flags: RunFlags, gates: Sequence[GateReport], candidates: Mapping[str, TargetReport]
) -> Iterator[Advice]:
    statuses = {name: worst_status(gate for gate in gates if gate.target == name) for name in candidates}
    passed = [name for name, status in statuses.items() if status is GateStatus.PASS]
    if 0 < len(passed) < len(candidates):
        best = max(passed, key=lambda name: candidates[name].pass_rate or 0)
        command = run_command(dataclasses.replace(flags, targets=(best,)))
        yield Advice(AdviceKind.RUN_ONE_TARGET, "Decide on one that passed every gate, by itself", command)

    have_rates = all(
        target.gives_verdicts and target.passed + target.failed for target in candidates.values()
    )
    results = {(statuses[name], target.pass_rate) for name, target in candidates.items()}
    if have_rates and len(results) > 1:
        if all(target.mean_cost is not None for target in candidates.values()):
            text = "Find the cheapest target that is about as good as the best"
            yield Advice(AdviceKind.CHOOSE_TARGET, text, _choose_command(flags))
        elif all(target.median_latency is not None for target in candidates.values()):
            text = "Find the fastest target that is about as good as the best"
            yield Advice(AdviceKind.CHOOSE_TARGET, text, _choose_command(flags, "--by", "latency"))


def _choose_command(flags: RunFlags, *options: str) -> str:
    words = [
        "nofluke",
        "choose",
        *([flags.suite] if flags.suite else []),
        "--margin",
        _USUAL_MARGIN,
        *options,
    ]
    for option, value in (("--profile", flags.profile), ("--store", flags.store)):
        if value is not None:
            words += [option, value]
    return shlex.join(words)
