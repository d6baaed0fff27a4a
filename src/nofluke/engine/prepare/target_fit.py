"""Confirms that a target can be asked each case, so that a missing field is found before any call."""

import dataclasses
from collections.abc import Sequence

from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.target import Context, Target, traits_of
from nofluke.core.trial import Slot
from nofluke.engine.prepare.error_places import placed
from nofluke.runner.ready_case import ReadyCase
from nofluke.runner.target_calls import context_for

_STAND_IN_MESSAGE = "?"  # for a simulated user's first message, which is not written yet


def confirm_target_fits_cases(name: str, target: Target, cases: Sequence[ReadyCase]) -> None:
    """Raises SuiteError, naming the case, if the target could not be asked one of them."""
    if not target.live:
        _confirm_some_case_is_recorded(target, cases)
    fields_read = traits_of(target).reads
    reads_only_input = target.live and fields_read == set()
    # {{ world }} is what the fixture yields in each trial, so a template that reads it cannot be tried yet.
    waits_for_fixture = bool(target.fixture) and "world" in (fields_read or ())
    for ready in cases:
        with placed(target.place, ready.case):
            has_input = "input" in ready.case.model_fields_set or ready.trial_setup.is_conversation
            if reads_only_input and not has_input:
                raise SuiteError(_no_input(ready.case))
            if not waits_for_fixture:
                target.rehearse(_context_of_first_call(name, target, ready))


def _no_input(case: Case) -> str:
    problem = "there is no input. Name its field: `cases: {file: …, fields: {input: …}}`"
    if any(name.startswith("input_") for name in case.fields):
        problem += ". If the file is a data set from LangSmith, add `format: langsmith` in place of `fields`"
    return problem


def _confirm_some_case_is_recorded(target: Target, cases: Sequence[ReadyCase]) -> None:
    """A few cases with no row are missing evidence. If all have none, the ids are written differently."""
    recorded_ids = traits_of(target).recorded.answers().keys()
    if recorded_ids.isdisjoint(ready.case.id for ready in cases):
        raise SuiteError(
            f'no recorded row belongs to any case: its ids are like "{next(iter(recorded_ids))}", '
            f'and the cases have ids like "{cases[0].case.id}"',
            target.place,
        )


def _context_of_first_call(name: str, target: Target, ready: ReadyCase) -> Context:
    trial_setup = ready.trial_setup
    visible = ready.case.visible()
    if trial_setup.is_conversation and target.live:
        visible["input"] = trial_setup.turns[0] if trial_setup.turns else _STAND_IN_MESSAGE
    context = context_for(visible, Slot(name, ready.case.id, repeat=0), run_seed=0)
    return dataclasses.replace(context, pinned=trial_setup.world) if trial_setup.world else context
