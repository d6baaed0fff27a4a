"""Chooses the moment to import SciPy, which every report needs and which is slow to import.

The cheapest moment is in a thread, while the first calls wait for their replies. Two kinds of run
cannot have that, and import it before their calls or when the report first needs it.
"""

import threading

from nofluke.core.run import Run
from nofluke.core.target import class_of_kind
from nofluke.core.trial import Evidence
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.stats.quantiles import load_scipy


def start_importing_scipy(run: Run, prepared: Prepared) -> None:
    """Called just before the run's first trial."""
    if _limits_latency(prepared):  # an import beside the calls would add to their measured time
        load_scipy()
    elif not _may_import_numpy(run, prepared):  # two threads must not import it at the same moment
        threading.Thread(target=load_scipy, name="nofluke-import").start()


def _limits_latency(prepared: Prepared) -> bool:
    if any(Evidence.LATENCY in gate.gate_traits.needs for gate in prepared.gates):
        return True
    return any(
        Evidence.LATENCY in check.needs
        for ready in prepared.cases.values()
        for check in ready.checks.values()
    )


def _may_import_numpy(run: Run, prepared: Prepared) -> bool:
    """Whether a check or a target may run code that imports libraries while the run is under way."""
    # Cases share most of their checks, so each is asked only once.
    checks = {id(check): check for ready in prepared.cases.values() for check in ready.checks.values()}
    if any(
        check.check_traits.runs_users_code or check.check_traits.imports_late for check in checks.values()
    ):
        return True
    return any(
        class_of_kind(target.kind).is_users_function or "tools" in target.parts or "fixture" in target.parts
        for target in run.targets
    )
