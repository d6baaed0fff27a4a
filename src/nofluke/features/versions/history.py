"""`nofluke history`: a suite's pass rate, and each case's, over its stored runs.

It reads only the runs' summaries, so it is quick, and pruning does not change it.
"""

import statistics
from collections.abc import Mapping, Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.report import SignOff
from nofluke.core.run import Purpose
from nofluke.core.snapshot import Snapshot, Summary
from nofluke.engine.history.file_changes import named_files
from nofluke.engine.history.snapshots import changed_parts
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.request import PathLike
from nofluke.features.versions.result import History, PastCase, PastRun


def history(
    case: str | None, target: str | None, last: int, suite: PathLike | None, store: PathLike | None
) -> History:
    """The `last` entries for the named suite, or else for the one that ran last.

    An entry is one target in one finished run. `case` and `target` narrow the history to one of each.
    """
    with stored_run(None, suite, store) as (open_store, latest):
        only_target = {} if target is None else {"target": target}
        newest_first = open_store.past.summaries(last, latest.suite, noise=None, finished=True, **only_target)
        summaries = list(newest_first)[::-1]
        sign_offs = open_store.past.sign_offs_by_run(summary.snapshot.run for summary in summaries)
    if not summaries:
        of_target = f' of a target "{target}"' if target else ""
        raise SuiteError(f"{latest.suite} has no finished run{of_target}")
    known_cases = dict.fromkeys(label for summary in summaries for label in summary.snapshot.cases)
    if case is not None and case not in known_cases:
        raise SuiteError(f'these runs have no case "{case}". {suggest(case, known_cases)}')
    return History(latest.suite, past_runs(summaries, case, sign_offs))


def past_runs(
    summaries: Sequence[Summary], only_case: str | None, sign_offs: Mapping[str, list[SignOff]] | None = None
) -> list[PastRun]:
    """An entry for each summary. They must come oldest first, since each says what changed before it."""
    previous_by_target: dict[str, Summary] = {}
    entries = []
    for summary in summaries:
        target = summary.snapshot.target
        of_run = sign_offs.get(summary.snapshot.run, []) if sign_offs else []
        entries.append(_past_run(summary, previous_by_target.get(target), only_case, of_run))
        previous_by_target[target] = summary
    return entries


def _past_run(
    summary: Summary, previous: Summary | None, only_case: str | None, sign_offs: list[SignOff]
) -> PastRun:
    snapshot = summary.snapshot
    pass_rate, low, high = summary.pass_rate
    return PastRun(
        run=snapshot.run,
        started=snapshot.started,
        target=snapshot.target,
        decision=decision_of(summary),
        pass_rate=pass_rate,
        low=low,
        high=high,
        scores=_mean_scores(snapshot),
        commit=snapshot.commit,
        models=snapshot.models,
        fingerprint=snapshot.fingerprint,
        changed=_changes(previous, summary) if previous else [],
        cases=[
            PastCase(label, counts.trials, counts.passed, counts.drifted)
            for label, counts in snapshot.cases.items()
            if only_case in (None, label)
        ],
        sign_offs=sign_offs,
    )


def decision_of(summary: Summary) -> str:
    """The run's decision, or else the purpose of a run that decides nothing."""
    if summary.noise_batch and summary.decision != Purpose.BASELINE.value:
        return Purpose.NOISE.value
    return summary.decision


def _changes(before: Summary, after: Summary) -> list[str]:
    changes = changed_parts(before.snapshot.parts, after.snapshot.parts)
    changes += named_files(after.changed_files)
    # The snapshots alone cannot tell: under `repeats: auto`, the same suite may draw other cases each time.
    if before.conditions != after.conditions and _what_was_tested(before) != _what_was_tested(after):
        changes.append("cases or checks")
    return changes


def _what_was_tested(summary: Summary) -> dict[str, object]:
    """The fingerprints of each case's content and checks, for comparing with another run's."""
    return {label: (counts.content, counts.checks) for label, counts in summary.snapshot.cases.items()}


def _mean_scores(snapshot: Snapshot) -> dict[str, float]:
    """Each score's mean over the cases' means, so that a case with more trials weighs no more."""
    case_means: dict[str, list[float]] = {}
    for counts in snapshot.cases.values():
        for name, values in counts.scores.items():
            means = case_means.setdefault(name, [])
            if values:
                means.append(statistics.fmean(values))
    return {name: statistics.fmean(means) for name, means in case_means.items() if means}
