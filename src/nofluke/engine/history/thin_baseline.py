"""Says that a saved baseline is too thin for a gate's margin. `gates/baseline_depth.py` has the idea."""

import dataclasses
import shlex
from collections.abc import Iterator, Sequence

from nofluke.core.gate import CaseSample, Gate
from nofluke.core.run import Run
from nofluke.core.run_end import OVERALL
from nofluke.core.snapshot import Snapshot
from nofluke.core.units import counted, number_text
from nofluke.engine.history.snapshots import is_same_case, sample_from_counts
from nofluke.gates.baseline_depth import TOO_THIN, GateDepth, gate_depth

_COMMIT_DIGITS = 10


def samples_with_baseline(run: Run, baseline: Snapshot) -> list[CaseSample]:
    """A sample without trials for each of the run's cases, paired with the baseline's where it has one."""
    samples = []
    for case in run.cases:
        sample = CaseSample(case, tuple(check.name for check in case.checks), planned=0, trials=())
        if is_same_case(case, baseline):
            sample = dataclasses.replace(
                sample, baseline=sample_from_counts(case, baseline.cases[case.label])
            )
        samples.append(sample)
    return samples


def depths_of(baseline: Snapshot, run: Run, gates: Sequence[Gate]) -> list[GateDepth]:
    """The baseline's depth on the run's cases, for each gate that it bears on."""
    samples = samples_with_baseline(run, baseline)
    return [found for gate in gates if (found := gate_depth(gate, samples))]


def thin_baseline_warnings(run: Run, gates: Sequence[Gate], *, is_a_file: bool) -> Iterator[str]:
    """A warning for each gate that the run's saved baseline is too thin for, with the fix."""
    baseline = run.saved_baseline
    if baseline is None:
        return
    for found in depths_of(baseline, run, gates):
        if text := thinness(found, has_fixed_repeats=run.auto is None):
            yield f"{text} {_how_to_deepen(run, baseline, is_a_file=is_a_file)}"


def _how_to_deepen(run: Run, baseline: Snapshot, *, is_a_file: bool) -> str:
    if not _can_collect(run):
        return "Save it from more recorded trials of each case."
    # On the candidate's code, the command would make the candidate its own baseline.
    commit = f" (commit {baseline.commit[:_COMMIT_DIGITS]})" if baseline.commit else ""
    fix = "deepen it" if is_a_file else "name a file under `baseline:`, and fill it"
    return f"On the version that it was saved from{commit}, {fix}: {collect_command(run, baseline.target)}"


def missing_file_warning(run: Run, file: str) -> str:
    warning = f"The baseline {file} does not exist. `nofluke baseline` saves a finished run there."
    if not _can_collect(run):
        return warning
    return f"{warning} For one that is deep enough to decide by: {collect_command(run)}"


def _can_collect(run: Run) -> bool:
    return any(target.live for target in run.targets)


def thinness(found: GateDepth, *, has_fixed_repeats: bool) -> str | None:
    """Two sentences on why the baseline is thin and what follows from that, or None if it is not thin."""
    depth = found.depth
    if depth.ratio > TOO_THIN:
        how_thin, why, how_often = "too thin to decide", depth_text(found), "usually"
    elif has_fixed_repeats and depth.least_half_width >= depth.margin:
        # `auto` and `--more` have no such least width, so more trials of the candidate can still decide.
        return (
            f"The baseline is too thin to decide the gate {found.gate.name}: {_least_width_text(found)}. "
            "With fixed repeats, however many, an unchanged candidate will usually be left undecided."
        )
    elif depth.is_thin:
        how_thin, why, how_often = "thin for", depth_text(found), "often"
    else:
        return None
    return (
        f"The baseline is {how_thin} the gate {found.gate.name}: {why}. An unchanged candidate will "
        f"{how_often} be left undecided, however many trials it gets."
    )


def _least_width_text(found: GateDepth) -> str:
    depth = found.depth
    return (
        f"with as few as {counted(depth.rounds, 'trial')} a case, fixed repeats cannot rule out a drop of "
        f"{amount_text(found, depth.least_half_width)}, and the margin is {amount_text(found, depth.margin)}"
    )


def depth_text(found: GateDepth) -> str:
    """A clause that sets the baseline's uncertainty beside the margin."""
    subject = f"mean {found.measure.score}" if found.measure.score else "pass rate"
    if found.slice != OVERALL:
        subject += f" for {found.gate.by} {found.slice}"
    depth = found.depth
    return (
        f"with as few as {counted(depth.rounds, 'trial')} a case, its true {subject} may be "
        f"{amount_text(found, depth.uncertainty)} higher than counted, "
        f"and the margin is {amount_text(found, depth.margin)}"
    )


def amount_text(found: GateDepth, amount: float) -> str:
    """An amount on the unit scale in the gate's own units, which for a pass rate are percentage points."""
    if found.measure.score:
        return number_text(float(f"{found.measure.from_unit(amount, change=True):.2g}"))
    points = float(f"{amount * 100:.3g}") if amount >= 0.1 else float(f"{amount * 100:.2g}")
    return f"{number_text(points)} {'point' if points == 1 else 'points'}"


def collect_command(run: Run, target: str | None = None) -> str:
    """`nofluke baseline --collect` for the run's suite, cases and store, quoted for a shell."""
    flags = run.flags
    words = ["nofluke", "baseline", "--collect"]
    for option, value in (("--suite", flags.suite), ("--profile", flags.profile), ("--store", flags.store)):
        if value is not None:
            words += [option, value]
    has_a_choice = len(run.targets) > 1 or bool(flags.targets)
    if target and has_a_choice:
        words += ["--target", target]
    if flags.holdout:
        words.append("--holdout")
    return shlex.join(words)
