"""Confirms that each gate has something to read."""

from collections.abc import Mapping, Sequence

from nofluke.core.case import labels_of
from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.places import suggest
from nofluke.core.run import CaseRecord
from nofluke.core.score import refuse_percentages
from nofluke.engine.prepare.default_names import goes_by
from nofluke.gates.samples import checks_read
from nofluke.runner.runner import ReadyCase

_NO_LIMIT = (
    "is a score with no limit, so it neither passes nor fails. Give it `min:`, or gate on it with `min_mean`"
)


def with_score(gate: Gate, cases: Mapping[str, ReadyCase]) -> Gate:
    """The gate with its score's real name."""
    wanted = gate.score_name
    if wanted is None and not gate.needs_score:
        return gate
    scores = {
        name: check for ready in cases.values() for name, check in ready.checks.items() if check.gives_score
    }
    found = [name for name in scores if name == wanted] or [
        name for name, check in scores.items() if wanted is None or goes_by(check, wanted)
    ]
    if len(found) != 1:
        problem = f'there is no score "{wanted}"' if wanted and not found else "name one score with `score:`"
        hint = (
            suggest(wanted or "", scores)
            if scores
            else "Give the check a `name:`, and use it under `score:`."
        )
        raise SuiteError(f"{problem}. {hint}")
    if scores[found[0]].lower_is_better:
        raise SuiteError(
            f'{gate.kind} takes higher as better, and "{found[0]}" has only a `max:`. Gate its pass_rate'
        )
    refuse_percentages(scores[found[0]].score_range, gate.main_value)
    return gate.model_copy(update={"score": found[0]})


def confirm_selection(gate: Gate, cases: Sequence[CaseRecord]) -> None:
    tags = {tag: None for case in cases for tag in case.values["tags"]}
    for tag in gate.tags:
        if tag not in tags:
            raise SuiteError(f'no case has the tag "{tag}". {suggest(tag, tags)}')
    cases = [case for case in cases if not gate.tags or not set(gate.tags).isdisjoint(case.values["tags"])]
    for wanted in gate.checks:
        found = [(case, check) for case in cases for check in case.checks if check.answers_to(wanted)]
        if not found:
            names = [check.name for case in cases for check in case.checks]
            raise SuiteError(f'the cases of this gate have no check "{wanted}". {suggest(wanted, names)}')
        if all(case.blocker or check.blocker for case, check in found):
            raise SuiteError(f'"{wanted}" is a blocker, and blockers stay out of rate gates. Remove it here')
        if not any(check.gives_verdict for _, check in found):
            raise SuiteError(f'"{wanted}" {_NO_LIMIT}')
    if all(checks_read(gate, case) is None for case in cases):
        if gate.score_name:
            raise SuiteError(f'no case of this gate but a blocker has the score "{gate.score_name}"')
        for check in (check for case in cases for check in case.checks if not check.gives_verdict):
            raise SuiteError(f'"{check.name}" {_NO_LIMIT}')
    _confirm_judged(gate, cases)
    if gate.by and not any(labels_of(case.values, gate.by) for case in cases):
        raise SuiteError(f'by: no case has a "{gate.by}". {suggest(gate.by, cases[0].values)}')


def _confirm_judged(gate: Gate, cases: Sequence[CaseRecord]) -> None:
    read = {
        c.name: c.judge for case in cases for c in case.checks if c.name in (checks_read(gate, case) or ())
    }
    if gate.is_corrected and (len(read) != 1 or not all(read.values())):
        judged = [check.name for case in cases for check in case.checks if check.judge]
        raise SuiteError(
            f"`corrected` reads one judged criterion. Name it under `checks:`. {suggest('', judged)}"
        )
    if gate.needs_baseline and not read and any(check.relative for case in cases for check in case.checks):
        raise SuiteError("`prefers` already compares with the baseline. Gate it with pass_rate")
