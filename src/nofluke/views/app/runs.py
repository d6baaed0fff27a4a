"""The list of runs."""

from dataclasses import dataclass
from typing import NamedTuple

from nofluke.core.run_end import UNDER_WAY
from nofluke.core.snapshot import Summary
from nofluke.engine.history.snapshots import has_unlicensed_judge
from nofluke.engine.prepare.git_baseline.notes import COMMIT_PART
from nofluke.engine.report.build import stored_report
from nofluke.features.versions.history import decision_of
from nofluke.render.sign_off_lines import sign_offs_label
from nofluke.store.run_list import ListedRun, costs_by_target, list_runs
from nofluke.store.store import Store
from nofluke.views.parts.badges import DECISIONS, RUNNING, Badge
from nofluke.views.parts.words import UNKNOWN, short_commit, value_text
from nofluke.views.run.figures import rate_so_far
from nofluke.views.run.verdict import progress_text

_RUNS_A_PAGE = 50
_MOST_RUNS_SEARCHED = 2000
_MOST_TARGETS = 1000


@dataclass(frozen=True, slots=True)
class TargetFigures:
    target: str
    rate: str
    cost: str


@dataclass(frozen=True, slots=True)
class RunRow:
    id: str
    short_id: str  # its end, which commands take too
    suite: str
    started: str
    badge: Badge
    remark: str
    trials: str
    targets: list[TargetFigures]
    commit: str
    sign_off: str
    can_be_compared: bool


@dataclass(frozen=True, slots=True)
class RunsPage:
    rows: list[RunRow]
    newer: int | None  # how many runs to skip for that page
    older: int | None
    note: str = ""


class _Figures(NamedTuple):
    """What a run's row says, but for its sign-offs, which can change while the run does not."""

    decision: str | None  # None while it is running
    badge: Badge
    remark: str
    trials: int
    targets: list[TargetFigures]
    commit: str | None


class RunList:
    """Remembers the figures of the runs that have stopped, since the page asks again every few seconds."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._remembered: dict[ListedRun, _Figures] = {}  # a key changes when its run is taken up again

    def page(self, skip: int, query: str) -> RunsPage:
        if query:
            listed = list_runs(self._store.database, 0, _MOST_RUNS_SEARCHED)
            rows = [row for row, words in self._rows(listed) if _has_every_word(words, query)][skip:]
        else:  # one more than a page, to learn whether there is a next page
            listed = list_runs(self._store.database, skip, _RUNS_A_PAGE + 1)
            rows = [row for row, _ in self._rows(listed)]
        is_cut = len(listed) == _MOST_RUNS_SEARCHED
        return RunsPage(
            rows[:_RUNS_A_PAGE],
            newer=max(0, skip - _RUNS_A_PAGE) if skip else None,
            older=skip + _RUNS_A_PAGE if len(rows) > _RUNS_A_PAGE else None,
            note=f"Only the newest {_MOST_RUNS_SEARCHED:,} runs are searched." if is_cut else "",
        )

    def _rows(self, listed: list[ListedRun]) -> list[tuple[RunRow, str]]:
        """Each run's row, with the text that a search looks in."""
        sign_offs = self._store.past.sign_offs_by_run(run.id for run in listed)
        rows = []
        for run in listed:
            figures = self._figures(run)
            of_run = sign_offs.get(run.id, [])
            row = RunRow(
                id=run.id,
                short_id=run.id.rpartition("-")[2],
                suite=run.suite,
                started=run.started,
                badge=figures.badge,
                remark=figures.remark,
                trials=f"{figures.trials:,}",
                targets=figures.targets,
                commit=short_commit(figures.commit),
                sign_off=sign_offs_label(of_run, figures.decision or ""),
                can_be_compared=figures.decision is not None and not run.recheck_of,
            )
            words = [row.id, row.suite, row.started, row.badge.words, row.remark, row.sign_off]
            words += [figures.commit or "", *(target.target for target in row.targets)]
            words += [sign_off.reason for sign_off in of_run]
            rows.append((row, " ".join(words)))
        return rows

    def _figures(self, listed: ListedRun) -> _Figures:
        figures = self._remembered.get(listed) or self._read_figures(listed)
        if figures.decision is not None:
            self._remembered[listed] = figures
        return figures

    def _read_figures(self, listed: ListedRun) -> _Figures:
        is_going = self._store.is_going(listed.id)
        summaries = list(self._store.past.summaries(_MOST_TARGETS, run_id=listed.id))[::-1]
        # A run's summaries are stored a moment after its ending, while it is still going.
        if summaries and not is_going and self._store.end_of_id(listed.id).reason != UNDER_WAY:
            return _from_summaries(summaries, costs_by_target(self._store.database, listed.id))
        return self._from_report(listed, is_going=is_going)

    def _from_report(self, listed: ListedRun, *, is_going: bool) -> _Figures:
        """For a recheck, and for a run that is going or was killed. None of these has a current summary."""
        run = self._store.run(listed.id)
        report = stored_report(self._store, run)
        targets = []
        for name, target in report.targets.items():
            rate = rate_so_far(target) if is_going or target.errors == target.trials else target.pass_rate
            rate_text = value_text(rate if target.gives_verdicts else None, "rate")
            if is_going and rate_text != UNKNOWN:
                rate_text += " so far"
            targets.append(TargetFigures(name, rate_text, value_text(target.cost, "dollars")))
        trials = sum(target.trials for target in report.targets.values())
        commit = run.origin.get("commit")
        if is_going:
            progress = progress_text(run, self._store.end_of(run), report)
            return _Figures(None, Badge(RUNNING.tone, RUNNING.sign, progress), "", trials, targets, commit)
        remark = "A recheck" if run.recheck_of else ""
        if report.stop_reason == UNDER_WAY:
            remark = "Killed"
        return _Figures(report.decision, DECISIONS[report.decision], remark, trials, targets, commit)


def _from_summaries(summaries: list[Summary], costs: dict[str, float | None]) -> _Figures:
    targets = [
        TargetFigures(
            summary.snapshot.target,
            value_text(summary.pass_rate[0] if _has_evidence(summary) else None, "rate"),
            value_text(costs.get(summary.snapshot.target), "dollars"),
        )
        for summary in summaries
    ]
    # A git baseline's summary has the commit that it was taken from.
    own = next((each for each in summaries if COMMIT_PART not in each.snapshot.parts), summaries[0])
    return _Figures(
        decision=own.decision,
        badge=DECISIONS[decision_of(own)],
        remark="" if own.finished else "Stopped early",
        trials=sum(summary.snapshot.trials for summary in summaries),
        targets=targets,
        commit=own.snapshot.commit,
    )


def _has_evidence(summary: Summary) -> bool:
    """Whether its rate measures anything. An unchecked judge's verdicts show only in the rate."""
    cases = summary.snapshot.cases.values()
    return any(counts.passed or counts.failed or has_unlicensed_judge(counts) for counts in cases)


def _has_every_word(text: str, query: str) -> bool:
    return all(word in text.casefold() for word in query.casefold().split())
