"""`nofluke mutate`, step by step."""

import inspect
from collections.abc import Collection
from datetime import UTC, datetime

from nofluke.core.derived_reports import MutantReport, MutationReport
from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.report import Decision
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.request import Listener, RunRequest
from nofluke.features.mutation.checking import checker_of
from nofluke.features.mutation.deciding import Decider
from nofluke.features.mutation.judging import judge_samples
from nofluke.features.mutation.keeping import keep_mutation
from nofluke.features.mutation.notes import STAND_INS, notes_on_mutants, notes_on_run
from nofluke.features.mutation.spoiling import Spoiler
from nofluke.features.mutation.subject import Subject, run_to_mutate, subject_of, with_todays_baseline
from nofluke.features.mutation.suggestions import Suggester
from nofluke.features.mutation.survey import SpoiledTrials, survey_of
from nofluke.features.mutation.survivors import explained
from nofluke.features.mutation.verdicts import Verdict, verdict_on
from nofluke.mutants import Mutant
from nofluke.store.store import Store

_SURVIVED, _NOT_SHOWN = 1, 3  # the exit codes of HOLD and INCONCLUSIVE


async def mutate(
    run_name: str | None, request: RunRequest, listener: Listener, allowed: Collection[str] = ()
) -> MutationReport:
    """Spoils the named run, or the suite's latest, and keeps the result with it. It calls no target.

    `allowed` names the mutants whose survival is deliberate.
    """
    async with open_suite(request.suite, request.store, listener) as suite:
        with Store(suite.store) as store:
            source = run_to_mutate(run_name, suite.name, store)
            subject = subject_of(source, request, suite, store)
            kinds = Mutant.kinds()  # only now, since a file of the suite's checks may define one
            for name in allowed:
                if name not in kinds:
                    raise SuiteError(f'--allow names no mutant "{name}". {suggest(name, kinds)}')
            report = await _report_on(subject, [Mutant.parse(name) for name in kinds], allowed, listener)
            keep_mutation(store, source, report, listener, trials=subject.stored.started)
            return report


def exit_code_if_required(report: MutationReport, allowed: Collection[str]) -> int:
    """1 if a mutant survives that is not allowed to, 3 if none does but that shows too little, or else 0."""
    if any(not mutant.caught and not mutant.allowed for mutant in report.mutants):
        return _SURVIVED
    if report.unspoiled_decision != Decision.SHIP or not report.mutants:
        return _NOT_SHOWN
    if any(name not in allowed for name in report.not_established):
        return _NOT_SHOWN
    return 0


async def _report_on(
    subject: Subject, mutants: list[Mutant], allowed: Collection[str], listener: Listener
) -> MutationReport:
    spoiler = Spoiler(subject)
    with checker_of(subject) as checker:
        # 1. Apply the checks that cost nothing to every trial, as it is and spoiled.
        survey = await survey_of(subject, mutants, spoiler, checker, listener)

        # 2. Decide the run on those. A new judge would read all of a baseline's outputs, at no stated cost.
        subject = await with_todays_baseline(subject, may_recheck=not survey.judges_without_verdict)
        decider = Decider(subject, survey.unspoiled)
        verdicts = {each.mutant.kind: verdict_on(each, decider) for each in survey.spoiled}

        # 3. Ask judges about the mutants that are not caught yet, and decide those again.
        uncaught = [
            each for each in survey.spoiled if each.unjudged and not verdicts[each.mutant.kind].is_caught
        ]
        judged = await judge_samples(uncaught, subject, spoiler, checker, listener)
        verdicts.update({each.mutant.kind: verdict_on(each, decider) for each in uncaught})

    # 4. Say what would catch each survivor.
    suggester = Suggester(subject, spoiler, survey.passing)
    reports, not_established = [], []
    for of_mutant in survey.spoiled:
        verdict = verdicts[of_mutant.mutant.kind]
        if not of_mutant.observations:
            continue
        if verdict.not_established_in and not verdict.survives_in:
            not_established.append(of_mutant.mutant.kind)
            continue
        report = _counted(of_mutant, verdict, allowed)
        if verdict.survives_in:
            report = await explained(report, of_mutant, verdict.survives_in, subject, spoiler, suggester)
        reports.append(report)

    notes = [*notes_on_run(subject, survey, decider.unspoiled), *notes_on_mutants(survey), *judged.notes]
    # A caught mutant may have led to more trials too, but a reader will not doubt that it fails.
    if decider.unspoiled.stand_ins or any(each.stand_ins for each in verdicts.values() if each.survives_in):
        notes.append(STAND_INS)
    return MutationReport(
        run=subject.source.id,
        made=datetime.now(UTC).isoformat(timespec="microseconds"),
        calls=0,
        mutants=reports,
        left_out=[each.mutant.kind for each in survey.spoiled if not each.observations],
        not_established=not_established,
        unspoiled_decision=decider.unspoiled.decision.value,
        judge_calls=judged.calls,
        notes=list(map(subject.workspace.secrets.hide, notes)),
    )


def _counted(of_mutant: SpoiledTrials, verdict: Verdict, allowed: Collection[str]) -> MutantReport:
    mutant = of_mutant.mutant
    failures = [of_mutant.failed_checks(slot) for slot in of_mutant.known()]
    return MutantReport(
        name=mutant.kind,
        caught=verdict.is_caught,
        trials=len(failures),
        trials_caught=sum(map(bool, failures)),
        description=inspect.cleandoc(type(mutant).__doc__ or "").partition("\n")[0],
        decision=verdict.decision.value,
        caught_by=list(dict.fromkeys(name for names in failures for name in names)),
        allowed=mutant.kind in allowed,
    )
