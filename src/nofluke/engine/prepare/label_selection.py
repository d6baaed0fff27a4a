"""Finds the `label` check and the label that a gate such as `min_f1` means, before any call is paid for."""

from collections.abc import Mapping, Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.gate import Gate
from nofluke.core.places import suggest
from nofluke.core.run import CaseRecord
from nofluke.core.units import listed
from nofluke.engine.prepare.gate_selection import cases_with_tags
from nofluke.engine.prepare.label_spellings import written_label
from nofluke.gates.labels.answers import label_checks
from nofluke.gates.samples import samples_without_trials, slice_key, slices_of
from nofluke.runner.ready_case import ReadyCase


def with_labels_resolved(gate: Gate, all_cases: Sequence[CaseRecord], ready: Mapping[str, ReadyCase]) -> Gate:
    """The gate with its check and its label spelled as the run has them. Any other gate stays as it is."""
    reading = gate.gate_traits.labels
    if reading is None:
        return gate
    cases = [case for case in cases_with_tags(gate.tags, all_cases) if not case.blocker]
    check = _label_check(gate, cases)
    cases = [case for case in cases if check in case.expected_labels]
    if gate.checks:
        gate = gate.model_copy(update={"checks": (check,)})
    if reading.label is not None:
        gate = gate.model_copy(update={"label": _name_of(reading.label, check, cases, ready)})
    if reading.counts_wrongly_given:
        _confirm_labels_can_be_mixed_up(gate, check, cases)
    return gate


def _label_check(gate: Gate, cases: Sequence[CaseRecord]) -> str:
    blockers = {check.name for case in cases for check in case.blocking_checks}
    every_name = label_checks(cases)
    names = [name for name in every_name if name not in blockers]
    if not every_name:
        raise SuiteError(f'{gate.kind} reads a `label` check. Add one, such as `label: "{{{{ expected }}}}"`')
    if not names:
        raise SuiteError(f'"{every_name[0]}" is a blocker, and blockers stay out of {gate.kind}')
    if len(gate.checks) == 1 and gate.checks[0] in names:
        return gate.checks[0]
    if len(names) == 1 and gate.checks in ((), ("label",)):  # a gate may give a check's kind
        return names[0]
    raise SuiteError(
        f"{gate.kind} reads one `label` check, so name one of these under `checks:`: {listed(names)}. "
        "Where cases have `label` checks of their own, give them all the same `name:`"
    )


def _labels(check: str, cases: Sequence[CaseRecord]) -> list[str]:
    return list(dict.fromkeys(case.expected_labels[check].name for case in cases))


def _name_of(wanted: str, check: str, cases: Sequence[CaseRecord], ready: Mapping[str, ReadyCase]) -> str:
    """The run's name for the label that a gate spells so. The two differ where the label is redacted."""
    name_by_spelling = {
        written.name: case.expected_labels[check].name
        for case in cases
        if (written := written_label(ready[case.id], check))
    }
    if wanted in name_by_spelling:
        return name_by_spelling[wanted]
    alike = {name for spelling, name in name_by_spelling.items() if _loosely(spelling) == _loosely(wanted)}
    if len(alike) != 1:
        raise SuiteError(
            f'no case of this gate has the label "{wanted}". {suggest(wanted, _labels(check, cases))}'
        )
    return alike.pop()


def _loosely(label: str) -> str:
    return slice_key(label).removesuffix(".0")  # pandas writes whole numbers so


def _confirm_labels_can_be_mixed_up(gate: Gate, check: str, cases: Sequence[CaseRecord]) -> None:
    """Among cases of one label, precision is perfect whatever the classifier does with the others."""
    samples = samples_without_trials(cases)
    groups = slices_of(samples, gate.by).values() if gate.by else [samples]
    if any(len(_labels(check, [sample.case for sample in group])) > 1 for group in groups):
        return
    if len(_labels(check, cases)) > 1:
        raise SuiteError(
            f"each slice by {gate.by} has one label, so {gate.kind} would not see that label wrongly given "
            "in the others. Write a gate with `label:` for each, or use `min_recall`"
        )
    raise SuiteError(
        f"every case of this gate has the same label, so {gate.kind} could not see it wrongly given. "
        "Add cases of other labels that are not blockers, or use `min_recall`"
    )
