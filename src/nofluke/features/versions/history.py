"""A suite's rate, and each case's, over its stored runs."""

import statistics
from collections.abc import Sequence

from nofluke.core.errors import SuiteError
from nofluke.core.places import suggest
from nofluke.core.snapshot import Summary
from nofluke.engine.history.file_changes import named_files
from nofluke.engine.history.stored_runs import stored_run
from nofluke.engine.request import PathLike
from nofluke.features.versions.result import History, PastCase, PastRun


def history(
    case: str | None, target: str | None, last: int, suite: PathLike | None, store: PathLike | None
) -> History:
    """Of the named suite, or else the one that ran last."""
    with stored_run(None, suite, store) as (opened, latest):
        only = {} if target is None else {"target": target}
        summaries = list(opened.past.summaries(last, latest.suite, noise=None, finished=True, **only))[::-1]
    if not summaries:
        raise SuiteError(
            f"{latest.suite} has no finished run" + (f' of a target "{target}"' if target else "")
        )
    ids = {found: None for summary in summaries for found in summary.snapshot.cases}
    if case is not None and case not in ids:
        raise SuiteError(f'these runs have no case "{case}". {suggest(case, ids)}')
    return History(latest.suite, past_runs(summaries, case))


def past_runs(summaries: Sequence[Summary], case: str | None) -> list[PastRun]:
    """From summaries, oldest first."""
    previous: dict[str, Summary] = {}
    runs = []
    for summary in summaries:
        runs.append(_past_run(summary, previous.get(summary.snapshot.target), case))
        previous[summary.snapshot.target] = summary
    return runs


def _past_run(summary: Summary, before: Summary | None, only: str | None) -> PastRun:
    snapshot = summary.snapshot
    changed = []
    if before:
        old = before.snapshot
        changed = [
            part
            for part in {**old.parts, **snapshot.parts}
            if old.parts.get(part) != snapshot.parts.get(part)
        ]
        changed += named_files(summary.changed_files)
        then, now = (
            {id_: (c.content, c.checks) for id_, c in side.cases.items()} for side in (old, snapshot)
        )
        changed += ["cases or checks"] if then != now and before.conditions != summary.conditions else []
    means: dict[str, list[float]] = {}
    for counts in snapshot.cases.values():
        for name, values in counts.scores.items():
            means.setdefault(name, []).extend([statistics.fmean(values)] if values else [])
    return PastRun(
        snapshot.run,
        snapshot.started,
        snapshot.target,
        "noise" if summary.noise_batch else summary.decision,
        *summary.pass_rate,
        {name: statistics.fmean(values) for name, values in means.items() if values},
        snapshot.commit,
        snapshot.models,
        snapshot.fingerprint,
        changed,
        [
            PastCase(case, c.trials, c.passed, c.drifted)
            for case, c in snapshot.cases.items()
            if only in (None, case)
        ],
    )
