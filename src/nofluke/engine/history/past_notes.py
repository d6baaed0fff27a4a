"""What a report says about the runs before its own. All of it comes from `Run.past`, not from the store."""

from collections.abc import Iterator

from nofluke.core.report import EarlierRun, PromptChange
from nofluke.core.run import Run
from nofluke.core.target_report import TargetReport
from nofluke.core.units import change_text, counted, listed, percent
from nofluke.gates.drift import FULL_HISTORY, has_short_history
from nofluke.gates.measures import PASS_RATE


def earlier_runs(run: Run) -> list[EarlierRun]:
    """The earlier runs of the same code, cases and checks, with their decisions."""
    return [EarlierRun(run_id, decision) for run_id, decision in run.past.decisions.items()]


def prompt_changes(run: Run) -> list[PromptChange]:
    """The differences in each target's prompts since its last run."""
    return [
        PromptChange(target, prompt, lines)
        for target, last in run.past.last.items()
        for prompt, lines in (last.prompt_changes or {}).items()
    ]


def changes_since_last(run: Run, name: str, target: TargetReport) -> Iterator[str]:
    """A sentence for each way in which the target called `name` differs from its last run."""
    last = run.past.last.get(name)
    if last is None:
        return
    prefix = f"{name}: " if len(run.targets) > 1 else ""
    if last.models and target.models and last.models != target.models and not last.named_another_model:
        yield (
            f"{prefix}Another model answered than in the last run: {listed(target.models)}, "
            f"not {listed(last.models)}."
        )
    if last.changed:
        yield f"{prefix}Changed since run {last.run}: {', '.join(last.changed)}."

    # Two pass rates are set side by side only with a noise band, which says whether the gap means anything.
    band = run.past.noise.get(name, {}).get(PASS_RATE)
    if band is not None and last.pass_rate is not None and target.pass_rate is not None:
        side = "within" if abs(target.pass_rate - last.pass_rate) <= band else "outside"
        band_text = change_text(band, rate=True).lstrip("+")
        yield (
            f"{prefix}The pass rate went from {percent(last.pass_rate)} to {percent(target.pass_rate)} "
            f"since the last run, {side} the noise of ±{band_text}."
        )


def thin_history(run: Run, name: str, target: TargetReport) -> Iterator[str]:
    """A note if the target called `name` has drift history, but too little of it for some cases."""
    history = run.past.history.get(name)
    if not history:
        return
    short = sum(has_short_history(case.label, history) for case in run.cases)
    if not short:
        return
    cases = counted(short, "case")
    if target.reruns or any(suspect.confirmed for suspect in target.drift):
        # The history was enough for what this run saw, so the note says only what it could have missed.
        yield f"{name}: for {cases} with under {FULL_HISTORY} trials of history, only a large fall can show."
    else:
        yield (
            f"{name}: the history of {cases} is too short "
            f"(under {FULL_HISTORY} trials) to catch drift reliably."
        )
