"""`js_transform`, an option of every check: a JavaScript function gives the output that the check reads."""

import dataclasses
from typing import TYPE_CHECKING, Any

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_errors import CannotCheck
from nofluke.core.trial import Evidence, Message, Trial
from nofluke.core.workspace import Workspace

if TYPE_CHECKING:
    from nofluke.checks.javascript.scripts import Script


def prepare_with_transform(check: Check, workspace: Workspace) -> None:
    """Prepares a check, and loads its transform if it has one. Raises SuiteError."""
    check.prepare(workspace)
    if check.js_transform is not None:
        from nofluke.checks.javascript.scripts import Script

        check._loaded_transform = Script(check.js_transform, workspace)


def transform_fingerprints(check: Check) -> list[str]:
    """What a prepared check's transform adds to its fingerprint. Without one, nothing."""
    if check.js_transform is None:
        return []
    return [check.js_transform, check._loaded_transform.fingerprint]


def transformed(check: Check, case: Case, trial: Trial) -> Trial:
    """The trial as the check is to read it. Raises CannotCheck."""
    if check.js_transform is None:
        return trial
    return _with_output(trial, _script_for(check, trial).call(case, trial))


async def transformed_in_thread(check: Check, case: Case, trial: Trial) -> Trial:
    """The same as `transformed`, while the run goes on. The check must have a transform."""
    return _with_output(trial, await _script_for(check, trial).call_in_thread(case, trial))


def _script_for(check: Check, trial: Trial) -> "Script":
    if Evidence.OUTPUT not in trial.captured:
        raise CannotCheck("the trial has no output to transform", code="no_output")
    script: Script = check._loaded_transform
    return script


def _with_output(trial: Trial, output: Any) -> Trial:
    if output is None:
        raise CannotCheck("the transform returned nothing", code="wrong_return_value")
    # The raw text and the assistant's messages hold the old output, which the check was told not to read.
    steps = (step for step in trial.steps if not (isinstance(step, Message) and step.role == "assistant"))
    return dataclasses.replace(trial, output=output, raw=None, steps=tuple(steps))
