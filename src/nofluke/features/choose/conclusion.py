"""Makes the `Choice` from what is stored."""

import math
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping

from nofluke.core.ledger import Ledger
from nofluke.core.run import Run
from nofluke.core.run_end import RunEnd, Stop
from nofluke.core.run_flags import RunFlags
from nofluke.core.trial import Status
from nofluke.core.units import listed
from nofluke.engine.history.blocker_failures import set_aside_warnings
from nofluke.engine.report.answer_warnings import answer_warnings
from nofluke.engine.report.command_lines import command_line, run_command
from nofluke.engine.report.dependence import cache_by_latency
from nofluke.engine.report.idle_marks import idle_mark_notes, without_void_passes
from nofluke.features.choose.evidence import Contest, ContestEvidence
from nofluke.features.choose.figures import figures_of
from nofluke.features.choose.obstacles import missing_figures
from nofluke.features.choose.result import Choice, TargetFigures, TargetStatus
from nofluke.features.choose.wording import choice_summary, expense_of, nothing_passed, undecided_summary
from nofluke.store.store import Store


class Conclusion:
    """A choice that has stopped, for whatever reason."""

    def __init__(self, run: Run, end: RunEnd, ledger: Ledger, contest: Contest, store: Store) -> None:
        self._run, self._end, self._ledger, self._contest = run, end, ledger, contest
        self._evidence = ContestEvidence(contest, without_void_passes(run, end, ledger).observations.values())
        self._ranking = self._evidence.ranking()
        unmeasured = self._evidence.unmeasured(self._ranking)
        others = [name for name in self._evidence.targets if name not in unmeasured]
        # The sentences on the costs or latencies for want of which it stopped, if it did.
        self.unknown_expense_reason = " ".join(missing_figures(unmeasured, self._evidence, run, store))
        self._harmless_gaps = list(missing_figures(others, self._evidence, run, store))
        # A spent budget may have refused only calls that turned out not to be needed.
        self._was_cut_short = end.stop in (Stop.FAULT, Stop.INTERRUPTED)
        self._choice = None if self._was_cut_short else self._ranking.choice

    @property
    def is_resumable(self) -> bool:
        """Whether --resume could add anything."""
        if self._was_cut_short:
            return True
        if self._choice is not None or self.unknown_expense_reason or not self._ranking.looks:
            return False
        return self._end.stop is Stop.BUDGET or self._has_errors_to_retry()

    def result(self) -> Choice:
        run, contest = self._run, self._contest
        # With a cost unknown, no target can be called the cheapest of any kind.
        good_enough = None if self.unknown_expense_reason else self._ranking.good_enough
        targets = self._figures()
        best = _best_of(targets, self._choice)
        if self._choice is not None and best is not None:
            summary = choice_summary(self._choice, best, targets, contest.margin, contest.by)
        else:
            summary = undecided_summary(good_enough, targets, contest.margin, contest.by)
        return Choice(
            run=run.id,
            suite=run.suite,
            choice=self._choice,
            good_enough=good_enough,
            best=best,
            summary=summary,
            margin=contest.margin,
            by=contest.by,
            seed=run.seed,
            stop=self._end.stop,
            stop_reason=self._end.reason or self.unknown_expense_reason,
            cases=len(self._evidence.rated),
            calls=self._ledger.started,
            most_calls=sum(sum(target.planned.values()) for target in run.targets),
            spent=self._ledger.cost,
            targets=targets,
            not_assessed=[*run.not_assessed, *idle_mark_notes(run, self._end)],
            warnings=[*run.warnings, *self._warnings()],
            next_steps=list(self._next_steps(good_enough, targets)),
        )

    def _figures(self) -> dict[str, TargetFigures]:
        figures = {
            name: figures_of(name, self._evidence, self._ranking, self._choice)
            for name in self._evidence.targets
        }

        def expense_with_unknown_last(name: str) -> float:
            expense = expense_of(figures[name], self._contest.by)
            return math.inf if expense is None else expense

        return {name: figures[name] for name in sorted(figures, key=expense_with_unknown_last)}

    def _has_errors_to_retry(self) -> bool:
        live_targets = {target.name for target in self._run.targets if target.live}
        checks = {case.id: [check.name for check in case.checks] for case in self._run.cases}
        for slot, trial in self._ledger.observations.items():
            met_an_outage = trial.status is Status.UNAVAILABLE and slot.target in live_targets
            if met_an_outage or trial.unchecked(checks[slot.case]):
                return True
        return False

    def _warnings(self) -> Iterator[str]:
        yield from self._harmless_gaps
        for target in self._run.targets:
            yield from set_aside_warnings(target, self._contest.earlier_failures)
        yield from self._end.cost_warnings
        yield from self._warnings_on_answers()

    def _warnings_on_answers(self) -> Iterator[str]:
        """Each once, after the names of all the targets that it is about."""
        names_by_warning: dict[str, list[str]] = defaultdict(list)
        for name, evidence in self._evidence.targets.items():
            samples = evidence.samples(self._contest.cases)
            is_live = evidence.target.live
            cached = cache_by_latency(samples, self._run.concurrency) if is_live else None
            for warning in answer_warnings(evidence.target, samples, cached):
                names_by_warning[warning.removeprefix(f"{name}: ")].append(name)
            if crashes := sum(trial.status is Status.CRASHED for trial in evidence.trials.values()):
                names_by_warning[f"it crashed in {crashes:,} of {len(evidence.trials):,} trials."].append(
                    name
                )
        for warning, names in names_by_warning.items():
            yield f"{listed(names)}: {warning}"

    def _next_steps(self, good_enough: str | None, targets: Mapping[str, TargetFigures]) -> Iterator[str]:
        flags = self._run.flags
        if any(target.standing_failures for target in self._evidence.targets.values()):
            dismiss = command_line(flags, "dismiss", self._run.id, "--by", "NAME", "--reason", "WHY")
            yield f"A blocker's failure stands until the target or check changes, or you run: {dismiss}"
        if any(target.failed or target.errors for target in targets.values()):
            show = command_line(flags, "show", self._run.id, "--failed")
            yield f"Read the trials that did not pass: {show}"
        if self._choice is None and (step := self._step_to_decide(targets)):
            yield step
        if good_enough is not None and good_enough == self._contest.baseline:
            yield f"{good_enough} is the suite's baseline, so keeping it needs no release."
        elif good_enough is not None:
            only_it = RunFlags(
                profile=flags.profile, targets=(good_enough,), suite=flags.suite, store=flags.store
            )
            yield f"A choice decides no release. To decide whether it ships: {run_command(only_it)}"

    def _step_to_decide(self, targets: Mapping[str, TargetFigures]) -> str | None:
        resume = resume_command(self._run.flags)
        if self.is_resumable:
            if self._end.stop is Stop.BUDGET:
                return f"Raise the suite's `budget`, and go on: {resume}"
            return f"Finish it: {resume}" if self._was_cut_short else f"Retry the errors: {resume}"
        if (
            self._end.reason
            or self.unknown_expense_reason
            or not self._ranking.looks
            or nothing_passed(targets)
        ):
            return None  # the reason or the summary says what to mend
        if not set(self._ranking.cleared).isdisjoint(self._ranking.in_question):
            return "See that every blocker gets an output and a verdict, and choose again."
        if any(target.live for target in self._run.targets):
            return "To settle it, choose again with a wider --margin, more --repeats or more cases."
        return "To settle it, choose again with a wider --margin, or record more answers."


def resume_command(flags: RunFlags) -> str:
    """`nofluke choose --resume`, which takes the other flags from the stored choice."""
    suite = [] if flags.suite is None else [flags.suite]
    store = [] if flags.store is None else ["--store", flags.store]
    return shlex.join(["nofluke", "choose", *suite, *store, "--resume"])


def _best_of(targets: Mapping[str, TargetFigures], choice: str | None) -> str | None:
    """The highest counted rate. A tie goes to the chosen or else the cheapest, to overstate no saving."""
    rates = {
        name: round(target.pass_rate, 12)
        for name, target in targets.items()
        if target.pass_rate is not None and target.status is not TargetStatus.OUT
    }
    return max(rates, key=lambda name: (rates[name], name == choice), default=None)
