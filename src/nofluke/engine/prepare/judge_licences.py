"""Looks up each judge's calibration, and marks the cases on which its verdicts count."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from nofluke.checks.judges.base import Judged
from nofluke.core.judge import JudgeRecord, label_name
from nofluke.core.run import CaseRecord, CheckRecord, TargetRecord
from nofluke.core.target import Target, class_of_kind
from nofluke.core.templates import has_template
from nofluke.core.units import counted, listed
from nofluke.core.values import fingerprint, texts_in
from nofluke.core.workspace import Workspace
from nofluke.core.writing_systems import count_words
from nofluke.gates.licence import Licence, Limits
from nofluke.readers.calibration import Calibration, read_calibrations
from nofluke.readers.labels import Labels, read_labels
from nofluke.runner.runner import ReadyCase

_WAIVE = "or add `trust: uncalibrated` to the check, and reports will say that it is unchecked"
_NEVER = "it has not been calibrated"
_UNSEEN = "the case gives it a criterion on which it was not calibrated"
_FEWEST_OWN_WORDS = 3
_CHANGED = "its model, rubric or settings changed since it was calibrated"


@dataclass(slots=True)
class Judges:
    declared: list[tuple[str, Judged]] = field(default_factory=list)  # with templates unfilled
    labels: Labels = field(default_factory=Labels)
    records: dict[str, JudgeRecord] = field(default_factory=dict)  # by fingerprint
    names: dict[str, str] = field(default_factory=dict)  # what each one's labels are kept under
    warnings: list[str] = field(default_factory=list)
    not_assessed: list[str] = field(default_factory=list)

    def for_recheck_of(self, run: str | None) -> dict[str, JudgeRecord]:
        """With the trials of that run that were drawn for labelling."""
        drawn: dict[str, set[int]] = {judge: set() for judge in self.records}
        for draw in (draw for draw in self.labels.draws if draw.run == run):
            for judge in (judge for judge, name in self.names.items() if name == draw.criterion):
                if draw.judge == judge or not draw.oversampled:  # another judge's verdicts are other strata
                    drawn[judge].update(number for number, _, _ in draw.trials)
        return {
            judge: dataclasses.replace(found, drawn=sorted(drawn[judge]))
            for judge, found in self.records.items()
        }


def doubted_outputs(labels: Labels) -> set[str]:
    """Those on which people are split, by item; and those that they failed, by `any_wording`."""
    verdicts = labels.verdicts()
    failed = [item for item in labels.items.values() if item.id in verdicts and not verdicts[item.id].passed]
    return {
        *(labels.votes.keys() - verdicts.keys()),
        *(item.shown.any_wording(item.criterion) for item in failed),
    }


def limits_of(check: Judged) -> Limits:
    return Limits(check.max_missed, check.max_false_alarms)


def same_model(name: str) -> str:
    return (
        f"{name} judges its own answers, and models tend to favour those. Prefer a judge of another family."
    )


def same_model_warnings(declared: Sequence[tuple[str, Judged]], targets: Mapping[str, Target]) -> list[str]:
    judging = {member.model.partition(":")[2] for _, check in declared for member in check.members()}
    answering = {
        str(target.main_value).partition(":")[2] for target in targets.values() if target.names_a_model
    }
    return list(map(same_model, sorted(judging & answering)))


def unseen_screenshots(
    declared: Sequence[tuple[str, Judged]], targets: Sequence[TargetRecord]
) -> Iterator[str]:
    if any(class_of_kind(target.kind).takes_screenshots for target in targets):
        for name, check in declared:
            if why := check.why_no_screenshot:
                yield f"How the page looks: the judge of {name} was not shown the screenshot, because {why}."


def apply_licences(
    ready: dict[str, ReadyCase],
    cases: list[CaseRecord],
    declared: list[tuple[str, Judged]],
    workspace: Workspace,
) -> Judges:
    """Rewrites `ready` and `cases`."""
    if not declared:
        return Judges()
    licensor = _Licensor(Judges(declared, read_labels(workspace.root)), workspace)
    for index, case in enumerate(cases):
        checks = tuple(
            licensor.mark(check, ready[case.id], case) if check.judge else check for check in case.checks
        )
        cases[index] = dataclasses.replace(case, checks=checks)
        ready[case.id] = dataclasses.replace(ready[case.id], judged=tuple(c for c in checks if c.judge))
    licensor.judges.warnings += licensor.warnings()
    licensor.judges.not_assessed += licensor.not_assessed()
    return licensor.judges


class _Licensor:
    def __init__(self, judges: Judges, workspace: Workspace) -> None:
        self.judges, self._calibrations = judges, read_calibrations(workspace.root)
        self._once_calibrated = {
            c.check for c in self._calibrations.values() if c.suite == workspace.suite_file
        }
        self._licences: dict[tuple[str, Limits], Licence] = {}
        self._refused: dict[str, dict[str, set[str]]] = {}  # case ids, by reason and check
        self._waived: dict[str, None] = {}
        # Where a case supplies nearly all the words, each wording is a rubric of its own.
        self._from_the_case = {
            name
            for name, declared in judges.declared
            for wording in texts_in(declared.main_value)
            if has_template(wording)
            and count_words(re.sub(r"(?s)\{[{%].*?[%}]\}", " ", wording)) < _FEWEST_OWN_WORDS
        }
        self._biases: dict[str, None] = {}

    def mark(self, record: CheckRecord, ready: ReadyCase, case: CaseRecord) -> CheckRecord:
        check, judge = ready.checks[record.name], str(record.judge)
        assert isinstance(check, Judged)
        found, name = self._calibrations.get(judge), label_name(record.group, record.criterion)
        if found is None:
            refusal: str | None = _CHANGED if name in self._once_calibrated else _NEVER
            known = JudgeRecord("unlicensed", str(refusal), [])
        else:
            licence = self._licence(judge, found, limits_of(check))
            refusal, known = licence.against_case(case.values), _record(licence, found)
            self._biases.update(
                dict.fromkeys(f"The judge of {record.name} is biased: {bias}." for bias in found.biases)
            )
            if check.addresses != found.addresses:
                self._biases[
                    f"The judge of {record.group} is served from another address than when it was "
                    "calibrated. Unless that is the same model, run `nofluke judge calibrate`."
                ] = None
            if (
                record.group in self._from_the_case
                and fingerprint(check.criteria[record.criterion]) not in found.wordings
            ):
                refusal = _UNSEEN
        if check.trust == "uncalibrated":
            refusal, known = (
                None,
                dataclasses.replace(known, standing="waived", reason="`trust: uncalibrated` is set"),
            )
            self._waived[record.group] = None
        elif refusal:
            whom = record.group if found is None else record.name
            self._refused.setdefault(refusal, {}).setdefault(whom, set()).add(case.id)
        self.judges.records[judge], self.judges.names[judge] = known, name
        return record._replace(counts=refusal is None)

    def _licence(self, judge: str, found: Calibration, limits: Limits) -> Licence:
        if (judge, limits) not in self._licences:
            self._licences[judge, limits] = Licence.of(
                found.overall, found.held_back, found.real, found.slices, limits
            )
        return self._licences[judge, limits]

    def warnings(self) -> Iterator[str]:
        ways = {
            _NEVER: "Either calibrate it, starting with `nofluke judge sample` after this run,",
            _CHANGED: "Either renew it from the stored labels with `nofluke judge calibrate`,",
        }
        for reason, checks in self._refused.items():
            way = ways.get(
                reason, "Either improve the rubric or add labels, and run `nofluke judge calibrate`,"
            )
            yield (
                f"The judge of {listed(list(checks), 3)} may not gate: {reason}. Its verdicts are shown, and "
                "count "
                f"as missing evidence. {way} {_WAIVE}."
            )
        yield from self._biases

    def not_assessed(self) -> Iterator[str]:
        for checks in self._refused.values():
            cases = counted(len(set().union(*checks.values())), "case")
            yield f"{listed(list(checks), 3)} on {cases}: the judge has no licence to gate."
        if self._waived:
            yield (
                f"Whether the judge of {listed(list(self._waived))} agrees with people: it gates under "
                "`trust: uncalibrated`."
            )


def _record(licence: Licence, found: Calibration) -> JudgeRecord:
    barred = [f"{field} {name}" for field, name in licence.barred]
    if licence.refusal and licence.earned:
        reason = f"only on {listed([f'{field} {name}' for field, name in sorted(licence.earned)])}"
    else:
        reason = licence.refusal or licence.grounds + (f"; but not on {listed(barred)}" if barred else "")
    standing = "unlicensed" if licence.refusal and not licence.earned else "licensed"
    return JudgeRecord(standing, reason, found.models, found.overall.counted, found.sampled)  # type: ignore[arg-type]
