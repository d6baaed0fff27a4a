"""Declared targets that a run leaves out, because of `--target` or because it rechecks an older run."""

import dataclasses

from nofluke.core.run import Run
from nofluke.core.suite import Suite


def with_absent_targets(run: Run, suite: Suite, *, chosen: bool) -> Run:
    """Names them as not assessed, and notes the candidates without which the run cannot ship.

    Where the targets were `chosen` with `--target`, one candidate is enough. Otherwise it takes them all.
    """
    ran = {target.name for target in run.targets}
    judged = {target.name for target in run.judged}
    notes = [f"The target {name}, which did not run." for name in suite.declared_names if name not in ran]
    candidates = [name for name in suite.declared_names if name != suite.baseline]
    missing = [name for name in candidates if name not in judged]
    if chosen and not judged.isdisjoint(candidates):
        missing = []
    return dataclasses.replace(run, not_assessed=[*notes, *run.not_assessed], missing_candidates=missing)
