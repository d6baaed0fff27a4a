"""The one writer of a run's evidence.

A commit for each trial would be slower than many targets. So the runner only queues rows here, and a thread
of the journal's own commits the queue several times a second. `keep_up` holds new calls back while that
thread is behind, which bounds both the memory in the queue and the trials that a killed process loses.

When the store fails, the rows stay in the queue and `keep_up` stops the run. `close` tries once more, and
then sets them aside in a file (see `unsaved.py`).
"""

import asyncio
import dataclasses
import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Table, and_, func, select

from nofluke.core.breakdown import Detail
from nofluke.core.errors import RunStopped
from nofluke.core.files import File, FileChanged
from nofluke.core.judge import Spent
from nofluke.core.ledger import JudgeVerdict, Observation
from nofluke.core.run import CheckRecord, Run
from nofluke.core.secrets import Secrets
from nofluke.core.trial import Outcome, Result, Slot, Trial
from nofluke.core.units import listed
from nofluke.core.values import shorten, storable
from nofluke.readers.named_files import named_reason
from nofluke.store import codec, file_rows, tables
from nofluke.store.database import Database
from nofluke.store.files import Files, WithheldFiles
from nofluke.store.unsaved import PendingRow, set_aside

_COMMIT_EVERY = 0.05  # seconds
_YIELD_EVERY = 0.005  # seconds between turns for the event loop
# Beyond either of these two, saving is behind.
_MOST_UNSAVED_SECONDS = 0.1
_MOST_UNSAVED_CHARACTERS = 8 << 20  # a file's bytes count too
_LONGEST_REASON = 4000  # characters

# The rows of one trial, or of one trial's results, as pairs of a table and values. They are saved together
# or not at all. The pairs are plain tuples, because one is made for every result.
_Entry = list[tuple[Table, dict[str, Any]]]


class SqlJournal:
    """The `Journal` of one run in a store. It must be closed, or the last trials are lost."""

    def __init__(
        self, database: Database, run_key: int, run: Run, secrets: Secrets, withheld: WithheldFiles
    ) -> None:
        self._database = database
        self._run_key = run_key
        self._run_id = run.id
        self._recheck_of = run.recheck_of
        self._secrets = secrets
        self._target_fingerprints = {target.name: target.fingerprint for target in run.targets}
        self._variations = run.variations
        self._case_digests = {file.digest for file in run.case_files()}  # those were saved with the run
        self._withheld = withheld
        self._held_back_labels = {case.id: case.label for case in run.cases if case.holdout}
        self._blockers_by_case = {
            case.id: {check.name: check for check in case.blocking_checks} for case in run.cases
        }
        # Most trials have the same outcomes, so their observations share one mapping.
        self._shared_outcomes: dict[tuple[tuple[str, Outcome], ...], Mapping[str, Outcome]] = {}

        with database.transaction() as connection:
            highest = select(func.max(tables.trials.c.number)).where(tables.trials.c.run == run_key)
            self._last_number: int = connection.scalar(highest) or 0
        self._last_number_known_saved = self._last_number

        # The event loop appends and the saving thread pops, which a deque allows without a lock.
        self._unsaved: deque[_Entry] = deque()
        self._unsaved_characters = 0
        self._saved_at = self._yielded_at = time.monotonic()
        self._fault: RunStopped | None = None
        self._saving = threading.Lock()
        self._catching_up = asyncio.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._save_until_closed, daemon=True, name="nofluke-store")
        self._thread.start()

    def add_trial(self, trial: Trial) -> Observation:
        """Queues a trial under the run's next number."""
        self._last_number += 1
        row = {"run": self._run_key, "number": self._last_number, **codec.trial_row(trial, self._secrets)}
        if files := trial.all_files:
            self._queue_files(files)
        self._unsaved.append([(tables.trials, row)])
        self._unsaved_characters += len(row["body"])
        return codec.observation_of(row)

    def add_results(self, observation: Observation, results: Mapping[str, Result]) -> Observation:
        """Queues results of a trial, and returns its observation with them added."""
        outcomes = dict(observation.outcomes)
        scores = dict(observation.scores)
        judge_verdicts = observation.judge_verdicts
        details = observation.details
        entry: _Entry = []
        for name, result in results.items():
            outcomes[name] = result.outcome
            if result.score is not None:
                scores[name] = float(result.score)
            reason = self._storable_text(named_reason(str(result.reason))) if result.reason else ""
            row = {
                "run": self._run_key,
                "trial": observation.number,
                "check_name": name,
                "outcome": str(result.outcome),
                "score": scores.get(name),
                "reason": reason,
                "code": self._storable_text(result.code) if result.code else "",
            }
            if isinstance(result.turn, int):  # a plugin may give anything
                row["turn"] = result.turn
            if result.step is not None:
                row["step"] = result.step
            if isinstance(result.detail, Detail):
                row["detail"] = codec.detail_text(result.detail, self._secrets)
                details = {**details, name: result.detail}
            entry.append((tables.results, row))
            if ruling := result.ruling:
                verdict = JudgeVerdict(Outcome(ruling.verdict), labelled=ruling.labelled_by is not None)
                judge_verdicts = {**(judge_verdicts or {}), name: verdict}
                result_key = {"run": self._run_key, "trial": observation.number, "check_name": name}
                entry.append((tables.rulings, {**result_key, **codec.ruling_row(ruling)}))
            if result.outcome is Outcome.FAIL:
                blocker = self._blockers_by_case[observation.slot.case].get(name)
                if blocker:
                    explained = dataclasses.replace(result, reason=reason).explained
                    failure = self._blocker_failure_row(observation.slot, blocker, explained)
                    entry.append((tables.blocker_failures, failure))
        self._unsaved.append(entry)
        shared = self._shared_outcomes.setdefault(tuple(outcomes.items()), outcomes)
        return observation._replace(
            outcomes=shared, scores=scores or codec.NOTHING, judge_verdicts=judge_verdicts, details=details
        )

    def earlier_verdict(self, number: int, judge: str, item: str) -> Result | None:
        """In a recheck, what the same judge first said of this trial, so that it is not asked again."""
        if self._recheck_of is None:
            return None
        rulings, results, runs = tables.rulings, tables.results, tables.runs
        same_check = and_(*(results.c[name] == rulings.c[name] for name in ("run", "trial", "check_name")))
        in_source_or_its_rechecks = func.coalesce(runs.c.recheck_of, runs.c.id) == self._recheck_of
        query = (
            select(rulings, results.c.reason, results.c.code, results.c.turn)
            .select_from(rulings.join(runs).join(results, same_check))
            .where(rulings.c.item == item, rulings.c.judge == judge, rulings.c.trial == number)
            .where(rulings.c.verdict != Outcome.ERROR, in_source_or_its_rechecks)
            .order_by(rulings.c.key, results.c.key.desc())
        )
        with self._database.transaction() as connection:
            row = connection.execute(query.limit(1)).mappings().first()
        if row is None:
            return None
        # Reusing a verdict costs nothing, and today's labels are applied afresh.
        ruling = dataclasses.replace(codec.ruling_of(row), labelled_by=None, spent=Spent())
        outcome = Outcome(ruling.verdict)
        return Result(outcome, row["reason"], ruling=ruling, code=row["code"], turn=row["turn"])

    def trial(self, number: int) -> Trial:
        """A trial as it was stored, with the secrets that are known today put back."""
        if number > self._last_number_known_saved or self._fault:
            self.save_now()
        trials = tables.trials
        query = select(trials).where(trials.c.run == self._run_key, trials.c.number == number)
        with self._database.transaction() as connection:
            row = connection.execute(query).mappings().one()
        return codec.trial_of(row, self._secrets, Files(self._database).content_for_trials(self._run_id))

    def save_now(self) -> None:
        """Commits all that is queued, so that it can be read. Raises RunStopped if it cannot."""
        self._last_number_known_saved = self._last_number
        self._save()
        if self._fault:
            raise self._fault

    async def keep_up(self) -> None:
        """Waits while saving is behind. Raises RunStopped if the store cannot be written."""
        now = time.monotonic()
        if now - self._yielded_at > _YIELD_EVERY:
            self._yielded_at = now
            await asyncio.sleep(0)  # lets a signal in where the target never waits
        if self._is_behind():
            async with self._catching_up:
                if self._is_behind():  # the task that held the lock may have saved everything
                    await asyncio.to_thread(self._save)
        if self._fault:
            raise self._fault

    def close(self) -> None:
        """Saves what is left. Raises RunStopped if it cannot."""
        self._closing.set()
        self._thread.join()
        self._fault = None  # the store may be back
        self._save()
        if self._fault:
            raise RunStopped(f"{self._fault} {self._set_aside_unsaved()}")

    def _queue_files(self, files: list[File]) -> None:
        """Their content is read now, since a target may write its next answer to the same path."""
        for file in dict.fromkeys(files):
            if file.digest in self._case_digests:
                continue
            try:
                content = self._withheld.content_to_keep(file, self._secrets)
            except (FileChanged, LookupError):  # the trial is paid for, and is kept without it
                continue
            if content is not None:
                self._unsaved.append([(tables.file_contents, {"digest": file.digest, "content": content})])
                self._unsaved_characters += len(content)

    def _storable_text(self, text: object) -> str:
        # Hiding comes first: half of a secret would not be recognised.
        return storable(shorten(self._secrets.hide(str(text)), _LONGEST_REASON))

    def _blocker_failure_row(self, slot: Slot, check: CheckRecord, reason: str) -> dict[str, Any]:
        case = slot.case
        if case in self._held_back_labels:  # later reports quote this row
            case = self._held_back_labels[case]
            reason = "a held-back case"
        target, plan = slot.target, self._variations
        if plan and target in plan.origins:  # it stands against the target, whatever the suite varies later
            target = plan.origins[target].target
            how = plan.describe(slot, is_held_back=slot.case in self._held_back_labels)
            reason = self._storable_text(f"{how}: {reason}" if reason else how)
        return {
            "run": self._run_key,
            "reason": reason,
            "target": target,
            "target_fingerprint": self._target_fingerprints[target],
            "case_id": case,
            "check_record": codec.check_record_text(check),
        }

    def _set_aside_unsaved(self) -> str:
        """Writes the queue to a file, and returns what the user must be told about it."""
        rows = [PendingRow(table, values) for entry in self._unsaved for table, values in entry]
        if set_aside(self._database, self._run_id, rows):
            message = "The last trials wait in a file, and the next run from here stores them."
        else:
            message = "The last trials could not be kept."
        # No report will show these failures, so this message must.
        failed_cases = [row.values["case_id"] for row in rows if row.table is tables.blocker_failures]
        if failed_cases:
            return f"A blocker failed on {listed(failed_cases)}. {message}"
        return message

    def _is_behind(self) -> bool:
        return (
            self._unsaved_characters > _MOST_UNSAVED_CHARACTERS
            or time.monotonic() - self._saved_at > _MOST_UNSAVED_SECONDS
        )

    def _save_until_closed(self) -> None:
        while not self._closing.wait(_COMMIT_EVERY):
            self._save()

    def _save(self) -> None:
        """Commits the queue. A fault is kept in `_fault`, for the event loop to raise."""
        with self._saving:
            if self._fault:
                return
            started = time.monotonic()
            self._unsaved_characters = 0
            entries = [self._unsaved.popleft() for _ in range(len(self._unsaved))]
            try:
                self._insert(entries)
            except RunStopped as fault:
                self._unsaved.extendleft(reversed(entries))
                self._fault = fault
            self._saved_at = started  # whatever was queued since then is still unsaved

    def _insert(self, entries: list[_Entry]) -> None:
        rows_by_table: dict[Table, list[dict[str, Any]]] = {}
        for entry in entries:
            for table, row in entry:
                rows_by_table.setdefault(table, []).append(row)
        # Files go first, so that a killed run has no trial whose file is missing.
        for row in rows_by_table.pop(tables.file_contents, ()):
            with self._database.exclusive() as connection:
                file_rows.add(connection, self._run_key, row["digest"], row["content"])
        if not rows_by_table:
            return
        # A batch's rows must have the same keys. Most runs have none of these three, and SQLite's driver is
        # slow to bind a null, so such a column is left out unless some row needs it.
        result_rows = rows_by_table.get(tables.results, ())
        for column in ("turn", "step", "detail"):
            if any(column in row for row in result_rows):
                for row in result_rows:
                    row.setdefault(column, None)
        with self._database.transaction() as connection:
            for table, rows in rows_by_table.items():
                self._database.insert_many(connection, table, rows)
