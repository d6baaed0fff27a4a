"""Confirms that a suite's `baseline:` names something, and is there for the gates and checks that need it."""

from collections.abc import Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.suite import Suite
from nofluke.core.suite_sections import GitBaseline
from nofluke.engine.prepare.check_binder import DeclaredJudge


def confirm_baseline(suite: Suite) -> None:
    """Raises SuiteError if the baseline is no target of the suite, or if a gate needs one and has none."""
    baseline, place = suite.baseline, suite.place_of("baseline")
    if isinstance(baseline, str):  # a target's name, as opposed to a file
        targets = suite.named_targets()
        if baseline in suite.groups:
            raise SuiteError(
                f'baseline: "{baseline}" has a matrix, and a baseline is one target. '
                f"{suggest('', suite.groups[baseline])}",
                place,
            )
        if baseline not in targets:
            # A model's version puts a point in the names that a matrix makes.
            looks_like_a_file = baseline.endswith(".json") if suite.groups else "." in baseline
            hint = (
                f"For a file, write {{file: {baseline}}}."
                if looks_like_a_file
                else suggest(baseline, suite.declared_names)
            )
            raise SuiteError(f'baseline: there is no target "{baseline}". {hint}', place)
        if len(suite.declared_names) == 1:
            raise SuiteError("baseline: there is no other target to compare with it", place)
    for gate in suite.gates:
        if gate.gate_traits.needs_baseline and baseline is None:
            problem = (
                f"{gate.kind} needs `baseline:`, a target's name or {{file: baseline.json}}. "
                "{git: main} compares with a branch"
            )
            if suite.variations:
                problem += ". To limit the drop under `variations:`, use max_variation_drop"
            raise SuiteError(problem, gate.place)


def confirm_baseline_has_answers(suite: Suite, judges: Sequence[DeclaredJudge]) -> None:
    """Raises SuiteError if a check reads the baseline's answers. A baseline file holds only counts."""
    if isinstance(suite.baseline, str | GitBaseline):
        return
    for judge in judges:
        if judge.check.needs_rival:
            raise SuiteError(
                "this compares with the baseline's answers, so `baseline:` must name a target. "
                "For saved answers, use a `recorded` one",
                judge.check.place,
            )
