"""Gives a judged check its results: from a label, from an earlier verdict, or by asking the judge."""

import dataclasses
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nofluke.checks.judges.base import Judged
from nofluke.core.case import Case
from nofluke.core.errors import NoflukeError
from nofluke.core.judge import JudgeRecord, Material, Ruling, Spent, label_name
from nofluke.core.run import CheckRecord, Journal
from nofluke.core.trial import Outcome, Result, Slot, Status, Trial
from nofluke.readers.labels import Verdict
from nofluke.runner.check_calls import chosen_turns, narrowed_for, vetted
from nofluke.runner.judge_calls import Court, Hearing


@dataclass(frozen=True, slots=True)
class Judging:
    """What a run knows about its judges."""

    judges: Mapping[str, JudgeRecord] = field(default_factory=dict)
    labels: Mapping[str, Verdict] = field(default_factory=dict)  # by item
    baseline: str | None = None
    baseline_repeats: Mapping[str, int] = field(default_factory=dict)  # by case id
    doubted: Collection[str] = ()  # outputs that a judge may not pass until a person settles them


class Brief(NamedTuple):
    """One judged check on one trial, with those of its criteria that still lack a result."""

    check: Judged
    records: Sequence[CheckRecord]
    case: Case
    number: int
    trial: Trial
    rival: Trial | None


def rival_slot(slot: Slot, baseline: str, repeats: int, exists: Callable[[Slot], bool]) -> Slot:
    """The baseline's trial of the same repeat, or else its trials in turn."""
    same = Slot(baseline, slot.case, slot.repeat)
    return same if not slot.rerun and exists(same) else same._replace(repeat=slot.repeat % max(1, repeats))


def material_for(
    check: Judged, case: Case, trial: Trial, rival: Trial | None, *, for_old_ids: bool = False
) -> Material:
    """Raises as `narrowed_for` does."""
    if check.turn is not None:
        trial, rival = chosen_turns(check, trial)[0][1], rival and chosen_turns(check, rival)[0][1]
    narrowed = narrowed_for(check, trial)
    if check.needs_rival:
        if rival is None or rival.status is not Status.ANSWERED:
            raise NoflukeError("the baseline gave no answer to compare with")
        try:
            rival = narrowed_for(check, rival)
        except (AssertionError, NoflukeError) as error:
            raise NoflukeError(f"in the baseline, {error}") from None
    return check.material(case, narrowed, rival if check.needs_rival else None, for_old_ids=for_old_ids)


class Bench:
    def __init__(self, judging: Judging, court: Court, journal: Journal) -> None:
        self._judging, self._court, self._journal = judging, court, journal

    async def decide(self, brief: Brief, results: dict[str, Result], may_ask: Callable[[], bool]) -> None:
        """Adds to `results`, even when it raises RunStopped, so that paid calls are counted."""
        check, trial = brief.check, brief.trial
        try:
            if check.needs_rival and trial.slot.target == self._judging.baseline:
                results.update(
                    (record.name, Result.of(True, "it is the baseline")) for record in brief.records
                )
                return
            material = material_for(check, brief.case, trial, brief.rival)
        except (AssertionError, NoflukeError) as error:
            plain = Result(Outcome.FAIL if isinstance(error, AssertionError) else Outcome.ERROR, str(error))
            results.update((record.name, plain) for record in brief.records)
            return
        known_as = self._as_labelled(brief, material)
        items = {record: known_as.item(check.criteria[record.criterion]) for record in brief.records}
        for record, item in list(items.items()):
            if earlier := self._journal.earlier_verdict(brief.number, str(record.judge), item):
                results[record.name] = self._as_evidence(earlier, record, known_as)
                del items[record]
        if items and may_ask():
            await self._ask(brief, material, known_as, items, results)

    def _as_labelled(self, brief: Brief, material: Material) -> Material:
        """The material that the output's label ids are made from.

        The first release hid less beside Chinese and similar letters. What was labelled then keeps its ids.
        """

        def has_a_label(shown: Material) -> bool:
            for record in brief.records:
                item = shown.item(brief.check.criteria[record.criterion])
                reworded = shown.any_wording(label_name(record.group, record.criterion))
                if item in labels or item in doubted or reworded in doubted:
                    return True
            return False

        labels, doubted = self._judging.labels, self._judging.doubted
        if not (labels or doubted) or has_a_label(material):
            return material
        old = material_for(brief.check, brief.case, brief.trial, brief.rival, for_old_ids=True)
        return old if has_a_label(old) else material

    async def _ask(
        self,
        brief: Brief,
        material: Material,
        known_as: Material,
        items: Mapping[CheckRecord, str],
        results: dict[str, Result],
    ) -> None:
        hearing, votes = Hearing(self._court), {}
        try:
            votes = await hearing.rule(brief.check, material)
        finally:
            spent, models = hearing.spent, ",".join(sorted(hearing.models))
            for record, item in items.items() if spent.calls else ():
                vote = votes.get(record.criterion)
                outcome, reason, confidence = vote[:3] if vote else (Outcome.ERROR, "not judged yet", None)
                if vote and brief.trial.page and not material.screenshot:
                    reason += " (the judge was not shown the screenshot)"
                ruling = Ruling(str(record.judge), item, outcome, confidence, None, models, spent)
                results[record.name] = self._as_evidence(
                    vetted(Result(outcome, reason, ruling=ruling), brief.trial), record, known_as
                )
                spent = Spent()

    def _as_evidence(self, result: Result, record: CheckRecord, material: Material) -> Result:
        """A person's label comes first. A judge's verdict counts only under its licence."""
        ruling, known = result.ruling, self._judging.judges[str(record.judge)]
        assert ruling is not None
        if label := self._judging.labels.get(ruling.item):
            outcome = Outcome.PASS if label.passed else Outcome.FAIL
            return dataclasses.replace(
                result, outcome=outcome, ruling=dataclasses.replace(ruling, labelled_by=label.by)
            )
        outcome = Outcome(ruling.verdict)
        ids = (ruling.item, material.any_wording(label_name(record.group, record.criterion)))
        if outcome is Outcome.PASS and any(id_ in self._judging.doubted for id_ in ids):
            doubt = (
                "a person failed this output, in a dispute or under other wording, so it needs a new label"
            )
            ruling = dataclasses.replace(ruling, verdict=Outcome.UNCERTAIN, confidence=None)
            return Result(Outcome.UNCERTAIN, doubt, ruling=ruling)
        strangers = known.standing == "licensed" and not set(ruling.models.split(",")) <= set(known.models)
        counts = outcome is Outcome.ERROR or (record.counts and not strangers)
        return dataclasses.replace(result, outcome=outcome if counts else Outcome.UNCERTAIN)
