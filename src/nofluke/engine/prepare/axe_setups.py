"""Marks the cases whose trials must run axe, which checks a page's accessibility."""

import dataclasses
from collections.abc import Mapping

from nofluke.core.errors import SuiteError
from nofluke.core.extras import require_extra
from nofluke.core.trial import Evidence
from nofluke.engine.prepare.error_places import placed
from nofluke.runner.ready_case import ReadyCase
from nofluke.targets.trial_executor import TrialExecutor


def ask_for_axe(cases: dict[str, ReadyCase], executors: Mapping[str, TrialExecutor]) -> None:
    """Has axe run in the trials of each case with a check that needs it. Raises SuiteError."""
    has_pages = any(executor.target.replies_have_screenshots for executor in executors.values())
    for case_id, ready in cases.items():
        check = next(
            (check for check in ready.checks.values() if Evidence.ACCESSIBILITY in check.needs), None
        )
        if check is None:
            continue
        from nofluke.targets.browser.axe import AXE_PACKAGE

        with placed(check.place):
            if not has_pages:
                raise SuiteError(f"{check.kind} checks a page, so it needs a `browser` target")
            require_extra("browser", AXE_PACKAGE, f"the {check.kind} check")
        trial_setup = dataclasses.replace(ready.trial_setup, runs_axe=True)
        cases[case_id] = dataclasses.replace(ready, trial_setup=trial_setup)
