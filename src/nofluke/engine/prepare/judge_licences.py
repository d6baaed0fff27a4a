"""Looks up each judge's calibration, and marks the cases on which its verdicts may gate.

A judge earns its licence by agreeing with people's labels, and `gates/licence.py` holds the rule for that.
A licence can hold for some cases and not for others, because the judge may have done badly on one slice of
the labels. So the mark goes on each case's record of the check, as `CheckRecord.counts`.
"""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from nofluke.core.judge import CHECK_AGAINST_PEOPLE, GATE_UNCHECKED, JudgeRecord, LicenceStatus, label_name
from nofluke.core.run import CaseRecord, CheckRecord
from nofluke.core.templates import has_template
from nofluke.core.units import counted, listed
from nofluke.core.values import fingerprint, texts_in
from nofluke.core.workspace import Workspace
from nofluke.core.writing_systems import count_words
from nofluke.engine.prepare.check_binder import DeclaredJudge
from nofluke.engine.prepare.shaping import Shaping
from nofluke.gates.labels_needed import written_gap
from nofluke.gates.licence import Licence, Limits
from nofluke.readers.labels import Draw, Labels, read_labels
from nofluke.runner.ready_case import ReadyCase

if TYPE_CHECKING:
    from nofluke.checks.judges.base import JudgeCheck
    from nofluke.readers.calibration import Calibration

# Reasons for which a judge may not gate, besides those that its Licence gives.
_NEVER_CALIBRATED = "it has not been checked against people yet"
_CHANGED = "its model, rubric or settings changed since it was calibrated"
_UNSEEN_WORDING = "the case gives it a criterion on which it was not calibrated"

_REMEDIES = {
    _NEVER_CALIBRATED: CHECK_AGAINST_PEOPLE,
    _CHANGED: "renew it from the stored labels with `nofluke judge calibrate`",
}
_USUAL_REMEDY = "add labels with `nofluke judge sample` and test it again with `nofluke judge calibrate`"

_FEWEST_FIXED_WORDS = 3
_MOST_CHECKS_NAMED = 3


@dataclass(slots=True)
class Judges:
    """A suite's judges, with their licences and the labels that people have given."""

    declared: list[DeclaredJudge] = field(default_factory=list)
    labels: Labels = field(default_factory=Labels)
    records: dict[str, JudgeRecord] = field(default_factory=dict)  # by fingerprint, one for each criterion
    names: dict[str, str] = field(default_factory=dict)  # each criterion's `label_name`, by fingerprint
    warnings: list[str] = field(default_factory=list)
    not_assessed: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)  # those of `not_assessed` about judges that do gate

    def for_recheck_of(self, run: str | None) -> dict[str, JudgeRecord]:
        """The records, each with the trials of that run which were drawn at random for labelling."""
        draws = [draw for draw in self.labels.draws if draw.run == run]
        shaping = Shaping(self.labels)
        records = {}
        for judge, record in self.records.items():
            numbers: set[int] = set()
            for draw in draws:
                # An oversampled draw was split by one judge's verdicts, and is no fair sample for another.
                is_fair = draw.judge == judge or not draw.oversampled
                if draw.criterion == self.names[judge] and is_fair and not self._has_shaped(draw, shaping):
                    numbers.update(number for number, _item, _stratum in draw.trials)
            records[judge] = dataclasses.replace(record, drawn=sorted(numbers))
        return records

    def _has_shaped(self, draw: Draw, shaping: Shaping) -> bool:
        """Whether the draw's criterion was tuned on any of its labels, on which it would look too good."""
        if not self.labels.alignments:
            return False
        drawn_ids = {item_id for _number, item_id, _stratum in draw.trials}
        items = [item for item in self.labels.items.values() if item.id in drawn_ids]
        criteria = [
            (check, key)
            for name, check in self.declared
            for key in check.written_criteria or ()
            if label_name(name, key) == draw.criterion
        ]
        return any(
            shaping.has_shaped(item, draw.criterion, check, key) for check, key in criteria for item in items
        )


def apply_licences(
    ready: dict[str, ReadyCase],
    cases: list[CaseRecord],
    declared: list[DeclaredJudge],
    workspace: Workspace,
) -> Judges:
    """Marks where each judge may gate, by replacing the entries of `ready` and `cases` in place."""
    if not declared:
        return Judges()
    judges = Judges(declared, read_labels(workspace.root))
    lookup = _LicenceLookup(judges, workspace)
    for index, case in enumerate(cases):
        ready_case = ready[case.id]
        checks = tuple(
            lookup.marked(record, ready_case.judges[record.name], case) if record.judge else record
            for record in case.checks
        )
        cases[index] = dataclasses.replace(case, checks=checks)
        judge_records = tuple(record for record in checks if record.judge)
        ready[case.id] = dataclasses.replace(ready_case, judge_records=judge_records)
    judges.warnings += lookup.warnings()
    judges.caveats += lookup.caveats()
    judges.not_assessed += [*lookup.unjudged_cases(), *judges.caveats]
    return judges


def limits_of(check: "JudgeCheck") -> Limits:
    """The error rates under which this judge must stay to be licensed."""
    return Limits(check.max_missed, check.max_false_alarms)


def licence_of(calibration: "Calibration", limits: Limits) -> Licence:
    """The licence that a stored calibration gives under today's limits."""
    return Licence.of(
        calibration.overall, calibration.held_back, calibration.real, calibration.slices, limits
    )


def doubted_outputs(labels: Labels) -> set[str]:
    """The ids of the outputs that a judge may not pass until a person settles them.

    Those on which people are evenly split go by their label id. Those that people failed go by their id in
    any wording, so that rewording a criterion cannot clear a known failure.
    """
    verdicts = labels.verdicts()
    doubted = labels.votes.keys() - verdicts.keys()
    for item in labels.items.values():
        if item.id in verdicts and not verdicts[item.id].passed:
            doubted.add(item.shown.id_in_any_wording(item.criterion))
    return doubted


class _LicenceLookup:
    """Decides for one criterion and case after another, and gathers what the report must say of them."""

    def __init__(self, judges: Judges, workspace: Workspace) -> None:
        from nofluke.readers.calibration import read_calibrations

        self._judges = judges
        self._calibrations = read_calibrations(workspace.root)  # by the judge's fingerprint
        # A judge that left its released fingerprint by gaining an unused option is still the same judge.
        for calibration in list(self._calibrations.values()):
            if calibration.full_fingerprint:
                self._calibrations.setdefault(calibration.full_fingerprint, calibration)
        self._once_calibrated = {
            calibration.check
            for calibration in self._calibrations.values()
            if calibration.suite == workspace.suite_file
        }
        self._worded_by_cases = {
            judge.name for judge in judges.declared if is_worded_by_cases(judge.check.main_value)
        }
        self._licences: dict[tuple[str, Limits], Licence] = {}
        self._refused: dict[str, dict[str, set[str]]] = {}  # case ids, by reason and then by check
        self._gaps: dict[str, str | None] = {}  # by the judge's fingerprint
        # These two are dicts to keep their order and drop repeats.
        self._waived: dict[str, None] = {}
        self._cautions: dict[str, None] = {}

    def marked(self, record: CheckRecord, check: "JudgeCheck", case: CaseRecord) -> CheckRecord:
        """The record of one criterion, saying whether the judge's verdicts count on this case."""
        judge, name = str(record.judge), label_name(record.group, record.criterion)
        calibration = self._calibrations.get(judge)
        refusal: str | None
        if calibration is None:
            refusal = _CHANGED if name in self._once_calibrated else _NEVER_CALIBRATED
            judge_record = JudgeRecord("unlicensed", refusal, [])
        else:
            licence = self._licence(judge, calibration, limits_of(check))
            refusal = licence.against_case(case.values)
            judge_record = _judge_record(licence, calibration)
            self._note_cautions(record, check, calibration)
            if record.group in self._worded_by_cases:
                wording = fingerprint(check.criteria[record.criterion])
                if wording not in calibration.wordings:
                    refusal = _UNSEEN_WORDING

        if check.trust == "uncalibrated":
            refusal = None
            reason = "`trust: uncalibrated` is set"
            judge_record = dataclasses.replace(judge_record, standing="waived", reason=reason)
            self._waived[record.group] = None
        elif refusal:
            # With no calibration all the criteria are refused alike, so the check is named only once.
            refused_name = record.name if calibration else record.group
            self._refused.setdefault(refusal, {}).setdefault(refused_name, set()).add(case.id)
        elif calibration and judge not in self._gaps:
            gap = written_gap(calibration.overall, calibration.real, limits_of(check))
            self._gaps[judge] = gap and f"How the judge of {record.name} does on real outputs: {gap}."
        self._judges.records[judge] = judge_record
        self._judges.names[judge] = name
        return record._replace(counts=refusal is None)

    def _licence(self, judge: str, calibration: "Calibration", limits: Limits) -> Licence:
        if (judge, limits) not in self._licences:
            self._licences[judge, limits] = licence_of(calibration, limits)
        return self._licences[judge, limits]

    def _note_cautions(self, record: CheckRecord, check: "JudgeCheck", calibration: "Calibration") -> None:
        """Notes what deserves a warning, but does not cost the judge its licence."""
        for bias in calibration.biases:
            self._cautions[f"The judge of {record.name} is biased: {bias}."] = None
        if check.addresses != calibration.addresses:
            caution = (
                f"The judge of {record.group} is served from another address than when it was "
                "calibrated. Unless that is the same model, run `nofluke judge calibrate`."
            )
            self._cautions[caution] = None

    def warnings(self) -> Iterator[str]:
        for reason, cases_by_check in self._refused.items():
            checks = listed(list(cases_by_check), _MOST_CHECKS_NAMED)
            yield (
                f"The judge of {checks} may not gate: {reason}. Its verdicts are shown, and count as "
                f"missing evidence. {_ways_forward(reason)}"
            )
        yield from self._cautions

    def unjudged_cases(self) -> Iterator[str]:
        for reason, cases_by_check in self._refused.items():
            checks = listed(list(cases_by_check), _MOST_CHECKS_NAMED)
            case_ids = set[str]().union(*cases_by_check.values())
            yield (
                f"{checks} on {counted(len(case_ids), 'case')}: the judge has not passed a check against "
                f"people, so its verdicts cannot decide a release. {_ways_forward(reason)}"
            )

    def caveats(self) -> Iterator[str]:
        yield from filter(None, self._gaps.values())
        if self._waived:
            yield (
                f"Whether the judge of {listed(list(self._waived))} agrees with people: it gates under "
                f"`trust: uncalibrated`. To find out, {CHECK_AGAINST_PEOPLE}."
            )


def _ways_forward(reason: str) -> str:
    return f"Either {_REMEDIES.get(reason, _USUAL_REMEDY)}, or {GATE_UNCHECKED}."


def is_worded_by_cases(criteria: Any) -> bool:
    """Whether cases supply nearly all the words of a criterion, as in `rubric: "{{ criterion }}"`.

    Each wording is then a rubric of its own, and labels for one say nothing of the judge on another.
    """
    for wording in texts_in(criteria):
        fixed_text = re.sub(r"(?s)\{[{%].*?[%}]\}", " ", wording)
        if has_template(wording) and count_words(fixed_text) < _FEWEST_FIXED_WORDS:
            return True
    return False


def _judge_record(licence: Licence, calibration: "Calibration") -> JudgeRecord:
    status: LicenceStatus = "licensed"
    if not licence.refusal:
        reason = licence.grounds
        if licence.barred:
            reason += f"; but not on {listed([f'{field} {name}' for field, name in licence.barred])}"
    elif licence.earned:  # refused as a whole, but good enough on some slices
        reason = f"only on {listed([f'{field} {name}' for field, name in sorted(licence.earned)])}"
    else:
        status, reason = "unlicensed", licence.refusal
    return JudgeRecord(status, reason, calibration.models, calibration.overall.counted, calibration.sampled)
