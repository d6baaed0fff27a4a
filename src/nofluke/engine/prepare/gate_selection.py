"""Confirms that each gate has something to read.

A gate selects cases by their tags, and checks or a score by their names. A slip in one of those would select
nothing, and that would show only after the calls had been paid for.
"""

from collections.abc import Mapping, Sequence

from nofluke.core.case import labels_of
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.places import suggest
from nofluke.core.run import CaseRecord
from nofluke.engine.prepare.default_names import goes_by
from nofluke.gates.samples import checks_read
from nofluke.runner.ready_case import ReadyCase

_HAS_NO_LIMIT = (
    "is a score with no limit, so it neither passes nor fails. Give it `min:`, or gate on it with `min_mean`"
)


def with_score_resolved(gate: Gate, cases: Mapping[str, ReadyCase]) -> Gate:
    """The gate with the full name of the score that it reads. A gate that reads no score stays as it is."""
    if gate.gate_traits.score_name is None and not gate.gate_traits.needs_score:
        return gate
    scores = {
        name: check for ready in cases.values() for name, check in ready.checks.items() if check.gives_score
    }
    name = _name_of_score(gate.gate_traits.score_name, scores)
    if scores[name].lower_is_better:
        raise SuiteError(
            f'{gate.kind} takes higher as better, and "{name}" has only a `max:`. Gate its pass_rate'
        )
    from nofluke.core.score import refuse_percentages

    refuse_percentages(scores[name].score_range, gate.main_value)
    return gate.model_copy(update={"score": name})


def _name_of_score(wanted: str | None, scores: Mapping[str, Check]) -> str:
    """The one score that a gate means. It may name none where the suite has only one."""
    if wanted is not None and wanted in scores:
        return wanted
    matches = [name for name, check in scores.items() if wanted is None or goes_by(check, wanted)]
    if len(matches) == 1:
        return matches[0]
    problem = f'there is no score "{wanted}"' if wanted and not matches else "name one score with `score:`"
    if not scores:
        raise SuiteError(f"{problem}. Give the check a `name:`, and use it under `score:`.")
    raise SuiteError(f"{problem}. {suggest(wanted or '', scores)}")


def confirm_selection(gate: Gate, all_cases: Sequence[CaseRecord]) -> None:
    """Raises SuiteError if the gate's `tags`, `checks`, `score` or `by` select nothing that it can read."""
    cases = cases_with_tags(gate.tags, all_cases)
    for name in gate.checks:
        _confirm_check_can_be_gated(name, cases)
    if all(checks_read(gate, case) is None for case in cases):
        _refuse_unless_all_are_blockers(gate, cases)
    _confirm_use_of_judges(gate, cases)
    if gate.by and not any(labels_of(case.values, gate.by) for case in cases):
        raise SuiteError(f'by: no case has a "{gate.by}". {suggest(gate.by, cases[0].values)}')


def confirm_variations(gates: Sequence[Gate], declared: Sequence[str]) -> None:
    """Raises SuiteError if a gate reads a variation that the suite lacks."""
    for gate in gates:
        wanted = gate.gate_traits.variations
        if wanted is not None and not declared:
            raise SuiteError(
                f"{gate.kind} needs variations. Add some, like `variations: [typos]`", gate.place
            )
        for name in wanted or ():
            if name not in declared:
                raise SuiteError(
                    f'the suite has no variation "{name}". {suggest(name, declared)}', gate.place
                )


def cases_with_tags(tags: Sequence[str], cases: Sequence[CaseRecord]) -> Sequence[CaseRecord]:
    """The cases that a gate's `tags` select. Raises SuiteError for a tag that no case has."""
    if not tags:
        return cases
    known_tags = dict.fromkeys(tag for case in cases for tag in case.values["tags"])
    for tag in tags:
        if tag not in known_tags:
            raise SuiteError(f'no case has the tag "{tag}". {suggest(tag, known_tags)}')
    return [case for case in cases if not set(tags).isdisjoint(case.values["tags"])]


def _confirm_check_can_be_gated(name: str, cases: Sequence[CaseRecord]) -> None:
    uses = [(case, check) for case in cases for check in case.checks if check.answers_to(name)]
    if not uses:
        known_names = [check.name for case in cases for check in case.checks]
        raise SuiteError(f'the cases of this gate have no check "{name}". {suggest(name, known_names)}')
    if all(case.blocker or check.blocker for case, check in uses):
        raise SuiteError(f'"{name}" is a blocker, and blockers stay out of rate gates. Remove it here')
    if not any(check.gives_verdict for _, check in uses):
        raise SuiteError(f'"{name}" {_HAS_NO_LIMIT}')


def _refuse_unless_all_are_blockers(gate: Gate, cases: Sequence[CaseRecord]) -> None:
    """Says why a gate reads no case. A rate gate over nothing but blockers is left to get a warning."""
    if gate.gate_traits.score_name:
        raise SuiteError(f'no case of this gate but a blocker has the score "{gate.gate_traits.score_name}"')
    for case in cases:
        for check in case.checks:
            if not check.gives_verdict:
                raise SuiteError(f'"{check.name}" {_HAS_NO_LIMIT}')


def _confirm_use_of_judges(gate: Gate, cases: Sequence[CaseRecord]) -> None:
    all_checks = [check for case in cases for check in case.checks]
    read_by_name = {}
    for case in cases:
        names = checks_read(gate, case) or ()
        read_by_name.update({check.name: check for check in case.checks if check.name in names})

    # The correction uses one judge's rates of error, which say nothing about any other check.
    reads_one_criterion = len(read_by_name) == 1 and all(check.judge for check in read_by_name.values())
    if gate.gate_traits.is_corrected and not reads_one_criterion:
        criteria = [check.name for check in all_checks if check.judge]
        raise SuiteError(
            f"`corrected` reads one judged criterion. Name it under `checks:`. {suggest('', criteria)}"
        )
    # A gate against the baseline skips relative checks, on which the baseline has no rate of its own.
    if gate.gate_traits.needs_baseline and not read_by_name and any(check.relative for check in all_checks):
        raise SuiteError("`prefers` already compares with the baseline. Gate it with pass_rate")
