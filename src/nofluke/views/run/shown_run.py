"""All that is read from the store for one run's page. Each section is then a function of it."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Ledger
from nofluke.core.report import Report
from nofluke.core.run import Run, TargetRecord
from nofluke.core.run_end import UNDER_WAY, RunEnd
from nofluke.engine.history.snapshots import sample_from_counts
from nofluke.engine.report.build import stored_report
from nofluke.engine.report.idle_marks import without_void_passes
from nofluke.engine.report.judges import as_shown
from nofluke.gates.samples import samples_of
from nofluke.gates.stored import RunGate, gates_of
from nofluke.render import outline
from nofluke.store.store import Store


class Side(NamedTuple):
    """A baseline or a candidate."""

    name: str  # for people, so never a run's id
    run: str | None  # the run that holds its outputs, or None where only counts were saved
    samples: list[CaseSample]
    is_adaptive: bool = False  # it drew some cases more often, so its own rate is an estimate


@dataclass(frozen=True, slots=True)
class ShownRun:
    run: Run
    end: RunEnd
    report: Report
    gates: list[RunGate]  # the suite's
    samples: dict[str, list[CaseSample]]  # by target, with the candidates first
    varied_samples: dict[str, list[CaseSample]]  # by the derived target, such as `bot+typos`
    baseline: Side
    is_live: bool
    is_pruned: bool
    is_latest: bool  # of its suite's runs
    own_report: Report  # the run's own, which differs from `report` only in a comparison
    is_comparison: bool  # `report` sets the run against another, which it was not made with

    @property
    def candidates(self) -> list[str]:
        return [target for target in self.samples if target != self.run.baseline or self.is_comparison]


def shown_run(
    store: Store, run: Run, report: Report | None = None, *, is_comparison: bool = False
) -> ShownRun:
    """Reads a run. Without `report`, its own is drawn from the same reading, so a live run's counts agree."""
    # Asked first, lest a run that ends just now be taken for one that was killed.
    is_going = store.is_going(run.id)
    stored_ledger = store.ledger(run)
    if report is None:  # `or` would not do, since a Report is false unless it is a SHIP
        report = stored_report(store, run, stored_ledger)
    own_report = stored_report(store, run, stored_ledger) if is_comparison else report
    end = store.end_of(run)
    ledger = without_void_passes(run, end, stored_ledger)
    baseline_last = sorted(run.targets, key=lambda target: target.name == run.baseline)
    samples = {
        target.name: _samples(run, target, ledger)
        for target in baseline_last
        if target.name in report.targets
    }
    return ShownRun(
        run=run,
        end=end,
        report=report,
        gates=list(gates_of(run, end)),
        samples=samples,
        varied_samples=_varied_samples(run, ledger),
        baseline=_baseline(store, run, outline.baseline_name(report), samples),
        is_live=is_going and report.stop_reason == UNDER_WAY,
        is_latest=_is_latest(store, run),
        is_pruned=store.past.is_pruned(run.id),
        own_report=own_report,
        is_comparison=is_comparison,
    )


def is_adaptive(run: Run, end: RunEnd) -> bool:
    """Whether the run chose its trials as it went, under `repeats: auto` or `--more`."""
    return run.auto is not None or bool(end.continuations)


def _is_latest(store: Store, run: Run) -> bool:
    """A later recheck makes no calls, so it takes the place only of another recheck."""
    newest_first = store.run_ids(suite=run.suite, rechecks=bool(run.recheck_of), noise=False)
    return newest_first[:1] == [run.id]


def _samples(run: Run, target: TargetRecord, ledger: Ledger) -> list[CaseSample]:
    return [as_shown(sample) for sample in samples_of(target, run.cases, ledger.observations.values())]


def _varied_samples(run: Run, ledger: Ledger) -> dict[str, list[CaseSample]]:
    if run.variations is None:
        return {}
    planned: dict[str, Counter[str]] = defaultdict(Counter)  # by derived target and case
    for slot in run.variations.slots_of():
        planned[slot.target][slot.case] += 1
    targets = {target.name: target for target in run.targets}
    only_varied = dataclasses.replace(ledger, observations=ledger.varied)
    derived = [
        dataclasses.replace(targets[target], name=name, planned=planned[name])
        for name, target in run.derived_targets.items()
    ]
    return {target.name: _samples(run, target, only_varied) for target in derived}


def _baseline(store: Store, run: Run, name: str | None, samples: Mapping[str, list[CaseSample]]) -> Side:
    """The baseline's trials: from this run, from another in the store, or else from its saved counts."""
    if name is None:
        return Side("the baseline", run.id, [])
    if name in samples:
        return Side(name, run.id, samples[name])

    saved = run.saved_baseline if name == run.baseline else None
    if saved:
        run_id, target_name = saved.run, saved.target
    else:  # `compare` names the other side RUN or RUN:TARGET
        run_id, _, target_name = name.partition(":")
    is_pooled = saved is not None and bool(saved.pooled)  # then no one run has its trials
    if not is_pooled and run_id in store.run_ids(run_id):
        other = store.run(run_id)
        target = next((target for target in other.targets if target_name in ("", target.name)), None)
        if target:
            plain_name = "the saved baseline" if saved else _name_of_other_run(other, target, run)
            other_samples = _samples(other, target, store.ledger(other))
            return Side(plain_name, run_id, other_samples, is_adaptive(other, store.end_of(other)))

    if saved is None:
        return Side("the saved baseline", None, [])
    shared_cases = [case for case in run.cases if case.label in saved.cases]
    saved_samples = [sample_from_counts(case, saved.cases[case.label]) for case in shared_cases]
    return Side("the saved baseline", None, saved_samples)


def _name_of_other_run(other: Run, target: TargetRecord, run: Run) -> str:
    if other.id == run.id:
        return target.name
    which = "the earlier run" if other.started <= run.started else "the later run"
    return f"{target.name} in {which}" if len(other.targets) > 1 else which
