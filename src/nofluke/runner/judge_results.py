"""Gives each criterion of a judge its result on a trial.

First comes the judge's own verdict. A recheck reuses the one that is stored, and otherwise the judge is
asked. That verdict is kept in `Result.ruling`, and reports show it. The result's outcome, which is what
gates read, is then the first of these that applies:

1. A person's label of this output.
2. Uncertain, if the judge passed an output that a person has failed in a dispute or under other wording.
3. Uncertain, if the judge has no licence to gate this case.
4. The judge's verdict.
"""

import dataclasses
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, NamedTuple

from nofluke.checks.judges.files import unseen_files
from nofluke.checks.judges.votes import Vote
from nofluke.core.errors import RunStopped
from nofluke.core.frozen import frozen
from nofluke.core.judge import JudgeRecord, Material, Ruling, Spent, label_name
from nofluke.core.ledger import Observation
from nofluke.core.run import CheckRecord
from nofluke.core.trial import Outcome, Result, Slot, Trial
from nofluke.core.units import listed
from nofluke.readers.labels import PeoplesVerdict
from nofluke.runner.check_calls import final_result, result_of_exception
from nofluke.runner.judge_calls import JudgeCalls, JudgeClient
from nofluke.runner.judge_material import material_during_run, material_for
from nofluke.runner.ready_case import ReadyCase
from nofluke.runner.spending import Spending

if TYPE_CHECKING:
    from nofluke.checks.judges.base import JudgeCheck

# The reason code of a vote that brings none of its own.
_CODES = {Outcome.FAIL: "criterion_not_met", Outcome.UNCERTAIN: "judge_uncertain"}
_NOT_JUDGED = Vote.error("not judged yet", "not_judged")
_NEEDS_NEW_LABEL = "a person failed this output, in a dispute or under other wording, so it needs a new label"


@frozen
class Judging:
    """What is known about the judges before the first trial: their licences, and people's labels."""

    judges: Mapping[str, JudgeRecord] = field(default_factory=dict)  # by fingerprint
    labels: Mapping[str, PeoplesVerdict] = field(default_factory=dict)  # by label id
    baseline: str | None = None  # the target whose answers `prefers: baseline` compares with
    baseline_repeats: Mapping[str, int] = field(default_factory=dict)  # by case id
    doubted: Collection[str] = ()  # the ids of outputs that a judge may not pass until a person settles them


class RunAccess(NamedTuple):
    """What judges use of the run that a trial belongs to. A canary's requests belong to none."""

    # In a recheck, the stored result for a trial's number, a judge's fingerprint and a label id.
    earlier_verdict: Callable[[int, str, str], Result | None]
    # The baseline's trial that the trial in a slot is compared with.
    baseline_trial: Callable[[Slot], Awaitable[Trial | None]]
    live_targets: Collection[str]


class _Criterion(NamedTuple):
    """One criterion on one output, with the ids under which people's labels of it would be kept."""

    record: CheckRecord
    label_id: str
    id_in_any_wording: str


class JudgeResults:
    """Works out judges' results on trials, and charges their calls to the budget."""

    def __init__(
        self, judging: Judging, client: JudgeClient, spending: Spending, run: RunAccess | None = None
    ) -> None:
        self._judging, self._client, self._spending, self._run = judging, client, spending, run

    async def add_results(
        self,
        results: dict[str, Result],
        records: Sequence[CheckRecord],
        ready: ReadyCase,
        trial: Trial,
        observation: Observation,
    ) -> None:
        """Adds a result for each of `records`, which are criteria of one judge, if the budget allows.

        It adds to `results` even when it raises RunStopped, so that calls which were paid for are stored.
        """
        check, names = ready.judges[records[0].name], [record.name for record in records]
        if check.needs_rival and trial.slot.target == self._judging.baseline:
            results.update(dict.fromkeys(names, Result.of(True, "it is the baseline")))
            return
        baseline_trial = None
        if check.needs_rival and self._run:
            baseline_trial = await self._run.baseline_trial(trial.slot)
        try:
            material = await material_during_run(check, ready.case, trial, baseline_trial)
        except RunStopped:
            raise
        except Exception as error:
            results.update(dict.fromkeys(names, result_of_exception(error, check)))
            return

        criteria = _criteria(check, records, material)
        # The first release hid less beside Chinese and similar letters, so the same output had other ids.
        # Its labels must still be found.
        may_have_old_ids = check.js_transform is None and (self._judging.labels or self._judging.doubted)
        if may_have_old_ids and not self._any_is_labelled(criteria):
            old_material = material_for(check.copy_for_old_ids(), ready.case, trial, baseline_trial)
            old_criteria = _criteria(check, records, old_material)
            if self._any_is_labelled(old_criteria):
                criteria = old_criteria

        unjudged = []
        for criterion in criteria:
            if earlier := self._earlier_verdict(observation, criterion):
                results[criterion.record.name] = self._as_evidence(earlier, criterion)
            else:
                unjudged.append(criterion)
        if unjudged and self._spending.start_call(is_counted=self._is_first_call(observation, results)):
            await self._ask(results, unjudged, check, material, trial)

    def _any_is_labelled(self, criteria: Sequence[_Criterion]) -> bool:
        return any(
            criterion.label_id in self._judging.labels or self._is_doubted(criterion)
            for criterion in criteria
        )

    def _is_doubted(self, criterion: _Criterion) -> bool:
        doubted = self._judging.doubted
        return criterion.label_id in doubted or criterion.id_in_any_wording in doubted

    def _earlier_verdict(self, observation: Observation, criterion: _Criterion) -> Result | None:
        if self._run is None:
            return None
        return self._run.earlier_verdict(observation.number, str(criterion.record.judge), criterion.label_id)

    def _is_first_call(self, observation: Observation, results: Mapping[str, Result]) -> bool:
        """Whether the budget has yet to count this trial. A recorded answer counts once it is judged."""
        if self._run and observation.slot.target in self._run.live_targets:
            return False
        if observation.judge_verdicts:
            return False
        return not any(result.ruling.spent.calls for result in results.values() if result.ruling)

    async def _ask(
        self,
        results: dict[str, Result],
        criteria: Sequence[_Criterion],
        check: "JudgeCheck",
        material: Material,
        trial: Trial,
    ) -> None:
        calls = JudgeCalls(self._client)
        votes: dict[str, Vote] = {}
        try:
            votes = await calls.votes_on(check, material)
        finally:
            self._spending.cost += calls.spent.cost
            if votes or calls.spent.calls:
                spent, models = calls.spent, ",".join(sorted(calls.models))
                for criterion in criteria:
                    vote = votes.get(criterion.record.criterion, _NOT_JUDGED)
                    reason = vote.reason
                    if votes and trial.page and not material.screenshot:
                        reason += " (the judge was not shown the screenshot)"
                    if votes and (unseen := unseen_files(material)):
                        reason += f" (the judge was not shown {listed([file.name for file in unseen])})"
                    judge = str(criterion.record.judge)
                    ruling = Ruling(
                        judge, criterion.label_id, vote.outcome, vote.confidence, None, models, spent
                    )
                    code = vote.code or _CODES.get(vote.outcome, "")
                    result = final_result(Result(vote.outcome, reason, ruling=ruling, code=code), trial)
                    results[criterion.record.name] = self._as_evidence(result, criterion)
                    spent = Spent()  # the criteria shared the calls, which must be counted only once

    def _as_evidence(self, result: Result, criterion: _Criterion) -> Result:
        """The judge's result, with the outcome that gates are to read."""
        ruling = result.ruling
        assert ruling is not None
        if label := self._judging.labels.get(criterion.label_id):
            outcome = Outcome.PASS if label.passed else Outcome.FAIL
            ruling = dataclasses.replace(ruling, labelled_by=label.by)
            return dataclasses.replace(result, outcome=outcome, ruling=ruling)
        verdict = Outcome(ruling.verdict)
        if verdict is Outcome.PASS and self._is_doubted(criterion):
            ruling = dataclasses.replace(ruling, verdict=Outcome.UNCERTAIN, confidence=None)
            return Result(Outcome.UNCERTAIN, _NEEDS_NEW_LABEL, ruling=ruling, code="needs_new_label")
        if verdict is Outcome.ERROR or self._may_gate(criterion.record, ruling):
            return dataclasses.replace(result, outcome=verdict)
        return dataclasses.replace(result, outcome=Outcome.UNCERTAIN)

    def _may_gate(self, record: CheckRecord, ruling: Ruling) -> bool:
        judge = self._judging.judges[str(record.judge)]
        # A provider can put another model behind the same name. The licence is not for that one.
        if judge.standing == "licensed" and not set(ruling.models.split(",")) <= set(judge.models):
            return False
        return record.counts


def _criteria(check: "JudgeCheck", records: Sequence[CheckRecord], material: Material) -> list[_Criterion]:
    wordings = check.criteria
    return [
        _Criterion(
            record,
            material.label_id(wordings[record.criterion]),
            material.id_in_any_wording(label_name(record.group, record.criterion)),
        )
        for record in records
    ]
