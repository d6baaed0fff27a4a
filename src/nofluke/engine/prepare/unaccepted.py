"""Leaves out what a model wrote and nobody has accepted, and refuses a suite that cannot do without it.

The engine's other refusals would be true too, such as "there is no such check", but would puzzle someone
who can see that check in the file.
"""

from collections.abc import Iterator, Sequence

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.errors import SuiteError
from nofluke.core.frozen import frozen
from nofluke.core.gate import Gate
from nofluke.core.places import place_of
from nofluke.core.run import CaseRecord
from nofluke.core.suite import Suite
from nofluke.core.units import counted
from nofluke.engine.prepare.default_names import goes_by

HOW_TO_ACCEPT = "Read and accept with `nofluke cases accept`"


@frozen
class Unaccepted:
    """What a run leaves out. `checks` has the suite's, and those of the cases that do run."""

    cases: Sequence[Case]
    checks: Sequence[Check]

    @classmethod
    def of(cls, suite: Suite, every_case: Sequence[Case]) -> "Unaccepted":
        of_cases = (check for case in every_case if not case.awaits_acceptance for check in case.checks)
        return cls(
            cases=[case for case in every_case if case.awaits_acceptance],
            checks=[*suite.unaccepted_checks, *(check for check in of_cases if check.awaits_acceptance)],
        )

    def not_assessed(self) -> Iterator[str]:
        if self.cases:
            cases = counted(len(self.cases), "model-written case")
            yield f"{cases} with no name under `accepted_by`. {HOW_TO_ACCEPT}."
        if self.checks:
            # Only kinds and names are given, since a check's value may be a held-back case's answer.
            names = ", ".join(dict.fromkeys(map(_name_in_reports, self.checks)))
            checks = counted(len(self.checks), "model-written check")
            yield f"{checks} with no name under `accepted_by`: {names}. {HOW_TO_ACCEPT}."

    def refuse_if_needed_by(self, gate: Gate, running: Sequence[CaseRecord]) -> None:
        """Call it for a gate that was refused. Raises SuiteError if what is left out explains why."""
        checks = {check for case in running for check in case.checks}
        for word in filter(None, (*gate.checks, gate.gate_traits.score_name)):
            if _any_is_called(word, self.checks) and not any(check.answers_to(word) for check in checks):
                raise _needs_acceptance(f'this gate reads the check "{word}"', gate.place) from None
        tags = {tag for case in running for tag in case.values["tags"]}
        for tag in gate.tags:
            if tag not in tags and any(tag in case.tags for case in self.cases):
                raise _needs_acceptance(f'this gate reads the cases tagged "{tag}"', gate.place) from None


def _any_is_called(word: str, checks: Sequence[Check]) -> bool:
    """Whether a gate may mean one of the checks by this word, which may name a judge's criterion."""
    words = list(filter(None, (word, word.rpartition(".")[0])))
    return any(each == check.name or goes_by(check, each) for check in checks for each in words)


def _needs_acceptance(need: str, place: str | None) -> SuiteError:
    return SuiteError(f"{need}, which a model wrote and nobody has accepted. {HOW_TO_ACCEPT}", place)


def _name_in_reports(check: Check) -> str:
    name = check.name or check.kind
    return f"{name} (a blocker)" if check.blocker else name


def accepted_cases(suite: Suite, every_case: Sequence[Case]) -> list[Case]:
    """The cases that may run, each with only its accepted checks. Raises SuiteError if they cannot."""
    cases = [case for case in every_case if not case.awaits_acceptance]
    if not cases:
        raise SuiteError(
            f"every case is model-written, and none has a name under `accepted_by`. {HOW_TO_ACCEPT}",
            suite.place_of("cases"),
        )
    if len(cases) < len(every_case):
        _confirm_checks_have_cases(suite, cases, every_case)
    _confirm_scores_have_parts(suite)
    return [_with_accepted_checks(case, suite) for case in cases]


def _confirm_scores_have_parts(suite: Suite) -> None:
    for name, entry in suite.scores.items() if suite.unaccepted_checks else ():
        from nofluke.checks.composite import Composite

        composite = Composite.declared(name, entry, place_of(suite.scores, name) or suite.place_of("scores"))
        for part in composite.parts:
            if _any_is_called(part, suite.unaccepted_checks) and not _any_is_called(part, suite.checks):
                raise _needs_acceptance(f'this score reads the check "{part}"', composite.place)


def _confirm_checks_have_cases(suite: Suite, accepted: Sequence[Case], every_case: Sequence[Case]) -> None:
    for check in suite.checks:
        if not any(map(check.applies_to, accepted)) and any(map(check.applies_to, every_case)):
            raise _needs_acceptance("this check's `when` needs cases", check.place)


def _with_accepted_checks(case: Case, suite: Suite) -> Case:
    own = tuple(check for check in case.checks if not check.awaits_acceptance)
    if len(own) == len(case.checks) and not suite.unaccepted_checks:
        return case
    has_a_check = any(check.applies_to(case) for check in (*suite.checks, *own))
    if not has_a_check and any(check.applies_to(case) for check in (*suite.unaccepted_checks, *case.checks)):
        raise SuiteError(
            f'the case "{case.id}" has only model-written checks that nobody has accepted, so it could not '
            f"fail. {HOW_TO_ACCEPT}",
            case.place,
        )
    return case if len(own) == len(case.checks) else case.model_copy(update={"checks": own})


def as_if_accepted(suite: Suite, every_case: Sequence[Case]) -> tuple[Suite, list[Case]]:
    """The suite and its cases for a try of an unaccepted case. No unaccepted check is a blocker there."""

    def for_a_try(checks: Sequence[Check]) -> tuple[Check, ...]:
        return tuple(
            check.model_copy(update={"blocker": False}) if check.awaits_acceptance else check
            for check in checks
        )

    suite = suite.model_copy(update={"checks": for_a_try([*suite.checks, *suite.unaccepted_checks])})
    return suite, [case.model_copy(update={"checks": for_a_try(case.checks)}) for case in every_case]
