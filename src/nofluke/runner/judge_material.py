"""Finds what a judge reads of a trial. A run and a labelling sheet both use it, so they show the same."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from nofluke.checks.javascript.transforms import transformed
from nofluke.core.case import Case
from nofluke.core.check_errors import CannotCheck, CheckFailed
from nofluke.core.judge import Material
from nofluke.core.trial import Slot, Status, Trial
from nofluke.runner.trial_parts import chosen_turns, narrowed_for

if TYPE_CHECKING:
    from nofluke.checks.judges.base import JudgeCheck


def baseline_slot(slot: Slot, baseline: str, repeats: int, is_available: Callable[[Slot], bool]) -> Slot:
    """The slot of the baseline's trial that the trial in `slot` is compared with.

    That is the trial of the same repeat if it can be had. Otherwise the baseline's planned `repeats` of the
    case take turns.
    """
    same_repeat = Slot(baseline, slot.case, slot.repeat)
    if not slot.rerun and is_available(same_repeat):
        return same_repeat
    return Slot(baseline, slot.case, slot.repeat % max(1, repeats))


def material_for(check: "JudgeCheck", case: Case, trial: Trial, baseline_trial: Trial | None) -> Material:
    """The material for this judge, after its `turn`, `js_transform`, `unwrap` and `at`.

    Raises CannotCheck if there is nothing to judge, and CheckFailed if the output lacks the part.
    """
    if check.turn is not None:
        trial = chosen_turns(check, trial)[0].trial
        if baseline_trial:
            baseline_trial = chosen_turns(check, baseline_trial)[0].trial
    trial = narrowed_for(check, transformed(check, case, trial))
    baseline_trial = _narrowed_baseline(check, case, baseline_trial) if check.needs_rival else None
    return check.material(case, trial, baseline_trial)


async def material_during_run(
    check: "JudgeCheck", case: Case, trial: Trial, baseline_trial: Trial | None
) -> Material:
    """The same as `material_for`, but the run goes on while a transform is waited for."""
    if check.js_transform is None:
        return material_for(check, case, trial, baseline_trial)
    return await asyncio.to_thread(material_for, check, case, trial, baseline_trial)


def _narrowed_baseline(check: "JudgeCheck", case: Case, baseline_trial: Trial | None) -> Trial:
    """Whatever the baseline lacks is missing evidence, and never the candidate's failure."""
    if baseline_trial is None or baseline_trial.status is not Status.ANSWERED:
        raise CannotCheck("the baseline gave no answer to compare with", code="no_baseline_answer")
    try:
        return narrowed_for(check, transformed(check, case, baseline_trial))
    except (CannotCheck, CheckFailed) as missing:
        raise CannotCheck(f"in the baseline, {missing}", code="no_baseline_answer") from None
