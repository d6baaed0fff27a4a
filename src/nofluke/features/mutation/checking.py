"""Applies today's checks to stored and to spoiled trials, in memory. It stores nothing.

A judge is asked only where the caller gives it a budget. Otherwise it has only the verdicts that the store
holds for the same material. A check that has nothing to go on keeps the result of the unspoiled trial.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping

from nofluke.core.breakdown import Detail
from nofluke.core.ledger import JudgeVerdict, Observation
from nofluke.core.secrets import REDACTED, hidden_name
from nofluke.core.suite_sections import Budget
from nofluke.core.trial import Evidence, Outcome, Result, Slot, Status, Trial
from nofluke.engine.execute.work import work_of
from nofluke.engine.request import Listener
from nofluke.features.mutation.subject import Subject
from nofluke.runner.judge_calls import JudgeClient
from nofluke.runner.judge_material import baseline_slot
from nofluke.runner.judge_results import JudgeResults, RunAccess
from nofluke.runner.spending import Spending
from nofluke.runner.trial_checker import TrialChecker

Results = dict[str, Result]  # by check


class _NoCalls(Spending):
    def start_call(self, *, is_counted: bool = True) -> bool:
        return False


class Checker:
    """Gives trials of one run their results."""

    def __init__(self, subject: Subject, earlier_verdict: Callable[[int, str, str], Result | None]) -> None:
        self._subject = subject
        self._cases = subject.prepared.cases
        suite = subject.prepared.suite
        judging = work_of(subject.run, subject.prepared, subject.workspace, Listener()).judging
        self._baseline_repeats = judging.baseline_repeats
        access = RunAccess(earlier_verdict, self._baseline_trial, live_targets=())
        client = JudgeClient.for_suite(suite)
        self._unpaid = TrialChecker(suite.timeout, JudgeResults(judging, client, _NoCalls(Budget()), access))
        self._paid = TrialChecker(
            suite.timeout, JudgeResults(judging, client, Spending(suite.budget), access)
        )
        source_checks = {case.id: set(case.checks) for case in subject.source.cases}
        self._unchanged = {
            case.id: {check.name for check in case.checks if check in source_checks.get(case.id, ())}
            for case in subject.run.cases
        }
        self._shared_outcomes: dict[tuple[tuple[str, Outcome], ...], Mapping[str, Outcome]] = {}

    async def unspoiled(self, stored: Observation, trial: Trial) -> tuple[Results, list[str]]:
        """A stored trial's results, and the checks whose stored result stands since text was removed."""
        ready = self._cases[trial.slot.case]
        if trial.status is not Status.ANSWERED:
            return await self._unpaid.failures_without_answer(ready, trial), []
        results: Results = {}
        names = list(ready.checks)
        await self._unpaid.add_results(
            results, names, ready, trial, without_results(stored), is_from_store=True
        )
        if not _has_text_removed(trial):
            return results, []
        blind = [
            name
            for name in self._unchanged[trial.slot.case]
            if stored.outcomes.get(name) is Outcome.PASS
            and (name not in results or results[name].outcome is not Outcome.PASS)
        ]
        # A check that forbids something still fails on what a mutant adds, so it stays in use.
        cannot_read = [name for name in blind if name not in results or results[name].code != "redacted"]
        results.update({name: Result(Outcome.PASS, score=stored.scores.get(name)) for name in blind})
        return results, cannot_read

    async def spoiled(self, original: Observation, trial: Trial, names: list[str]) -> Results:
        """The results of the named checks. That of a judge is absent where it would take a call."""
        results: Results = {}
        await self._unpaid.add_results(
            results, names, self._cases[trial.slot.case], trial, without_results(original)
        )
        return results

    async def judged(self, original: Observation, trial: Trial, names: list[str]) -> Results:
        """The verdicts of the named judges, as far as the suite's budget allows."""
        results: Results = {}
        await self._paid.add_results(
            results, names, self._cases[trial.slot.case], trial, without_results(original)
        )
        return results

    async def with_results(self, observation: Observation, results: Results) -> Observation:
        """The observation with these results in place of its own, and its weighted scores worked out anew."""
        observation = self._with(observation, results)
        ready = self._cases[observation.slot.case]
        composites = [name for name, check in ready.checks.items() if check.parts]
        if not composites or observation.status is not Status.ANSWERED:
            return observation
        weighted: Results = {}
        only_scores = Trial(observation.slot, captured=Evidence.OUTPUT)
        await self._unpaid.add_results(weighted, composites, ready, only_scores, observation)
        return self._with(observation, weighted)

    def _with(self, observation: Observation, results: Results) -> Observation:
        outcomes = {**observation.outcomes, **{name: result.outcome for name, result in results.items()}}
        scores = {name: score for name, score in observation.scores.items() if name not in results}
        details = {name: detail for name, detail in observation.details.items() if name not in results}
        verdicts = dict(observation.judge_verdicts or {})
        for name, result in results.items():
            if result.score is not None:
                scores[name] = float(result.score)
            if isinstance(result.detail, Detail):
                details[name] = result.detail
            if ruling := result.ruling:
                verdicts[name] = JudgeVerdict(Outcome(ruling.verdict), ruling.labelled_by is not None)
        shared = self._shared_outcomes.setdefault(tuple(outcomes.items()), outcomes)
        return observation._replace(
            outcomes=shared, scores=scores, details=details, judge_verdicts=verdicts or None
        )

    async def _baseline_trial(self, slot: Slot) -> Trial | None:
        baseline, stored = self._subject.run.baseline, self._subject.stored.observations
        repeats = self._baseline_repeats.get(slot.case)
        if baseline is None or repeats is None:
            return None
        observation = stored.get(baseline_slot(slot, baseline, repeats, stored.__contains__))
        return self._subject.trial(observation.number) if observation else None


@contextlib.contextmanager
def checker_of(subject: Subject) -> Iterator[Checker]:
    """A checker that finds the verdicts which judges gave in the run and its rechecks."""
    source = subject.source
    # This journal is only read from. As that of a recheck, it looks up the source's verdicts.
    journal = subject.store.journal(
        dataclasses.replace(source, recheck_of=source.id), subject.workspace.secrets
    )
    with contextlib.closing(journal):
        yield Checker(subject, journal.earlier_verdict)


def without_results(observation: Observation) -> Observation:
    return observation._replace(outcomes={}, scores={}, judge_verdicts=None, codes={}, details={})


def _has_text_removed(trial: Trial) -> bool:
    evidence = repr((trial.raw, trial.output, trial.steps, trial.retrieved, trial.returned))
    return REDACTED in evidence or hidden_name(evidence) is not None
