"""Declared targets that a run leaves out, because of `--target` or because it rechecks an older run."""

import dataclasses

from nofluke.core.run import Run
from nofluke.core.suite import Suite

_MOST_NOTES = 2


def with_absent_targets(run: Run, suite: Suite, *, chosen: bool) -> Run:
    """The run, with its absent targets listed as not assessed, and with its `missing_candidates`.

    A run cannot ship while a candidate is missing. Where the user has `chosen` targets with `--target`, any
    one candidate is enough. Otherwise it takes them all.
    """
    names_in_run = {target.name for target in run.targets}
    absent = [name for name in suite.declared_names if name not in names_in_run]
    notes = [f"The target {name}, which did not run." for name in absent]
    if len(absent) > _MOST_NOTES:
        notes = [f"The targets {', '.join(absent)}, which did not run."]

    candidates_in_run = {target.name for target in run.candidates}
    declared_candidates = [name for name in suite.declared_names if name != suite.baseline]
    missing = [name for name in declared_candidates if name not in candidates_in_run]
    has_a_candidate = len(missing) < len(declared_candidates)
    if chosen and has_a_candidate:
        missing = []
    return dataclasses.replace(run, not_assessed=[*notes, *run.not_assessed], missing_candidates=missing)
