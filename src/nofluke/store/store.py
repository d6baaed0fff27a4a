"""The store as the rest of the program sees it: runs to add, to find and to read back.

A run is stored as its *plan*, which is the whole `Run` and never changes, and as one or more *endings*, which
say how it stopped. Each stop adds an ending, and the newest is the one that counts. Queries join on a run's
`key`, a number that is local to this store; users know the run by its `id`.
"""

import base64
import contextlib
import functools
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, Self

from sqlalchemy import Column, Connection, MappingResult, Select, bindparam, func, literal, select

from nofluke.core.errors import SuiteError
from nofluke.core.ledger import Ledger
from nofluke.core.run import CHOICE_ID_PREFIX, TRY_ID_PREFIX, Run
from nofluke.core.run_end import RunEnd
from nofluke.core.secrets import Secrets
from nofluke.core.trial import Outcome, Result, Trial
from nofluke.core.values import fingerprint
from nofluke.core.workspace import shown
from nofluke.store import codec, file_rows
from nofluke.store.database import Database, NoRuns, Opening
from nofluke.store.failures import Failures
from nofluke.store.files import Files
from nofluke.store.journal import SqlJournal
from nofluke.store.ledger import read_ledger
from nofluke.store.location import Location
from nofluke.store.older_rows import current_result_row
from nofluke.store.past import Past
from nofluke.store.postgres import PostgresDatabase
from nofluke.store.rollouts import Rollouts
from nofluke.store.sqlite import SqliteDatabase
from nofluke.store.tables import IS_HISTORY, endings, key_of, results, rulings, runs, summaries, trials
from nofluke.store.unsaved import recover

_COPIED_AT_ONCE = 500  # each trial's number is a parameter, and a statement can take only so many
_RUNS_SUGGESTED = 3


class CheckedTrial(NamedTuple):
    """One stored trial in full, with its results by check."""

    trial: Trial
    results: dict[str, Result]


class Store:
    """An open store. Use it in a `with` block, which closes it.

    Its own methods deal with single runs. What reaches across runs is in `past`, `failures`, `files`
    and `rollouts`.
    """

    def __init__(self, location: Location, opening: Opening = "existing") -> None:
        self._name = location.name
        self.database: Database = (
            PostgresDatabase(location) if location.url else SqliteDatabase(location, opening)
        )
        try:
            self.database.open(opening)
            if opening == "create":
                recover(self.database)  # adds any rows that an earlier run had to leave in a file
        except BaseException:
            self.database.close()
            raise
        self.files = Files(self.database)
        self.past = Past(self.database)
        self.failures = Failures(self.database, functools.partial(self.run, tries=True))
        self.rollouts = Rollouts(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    # Writing a run.

    @contextlib.contextmanager
    def working_on(self, run: Run) -> Iterator[None]:
        """Keeps every other process from resuming the run until the block ends. Add a new run inside it."""
        with self.database.lock(run.id) as is_ours:
            if not is_ours:
                raise SuiteError(
                    f"run {run.id} is still going in another process. Let it finish, or leave out --resume"
                )
            yield

    def is_going(self, run_id: str) -> bool:
        """Whether a process is working on the run now. Its ending cannot tell that from a killed run."""
        return self.database.is_locked(run_id)

    def add_run(
        self, run: Run, end: RunEnd, secrets: Secrets, copied: Collection[int], *, resumable: bool
    ) -> None:
        """Stores a new run and its cases' files, with the ending that stands if its process is killed.

        `copied` numbers the trials that a recheck takes over from the run that it rechecks.
        """
        self.database.require_current_schema()
        row = {
            "id": run.id,
            "suite": run.suite,
            "started": run.started,
            "recheck_of": run.recheck_of,
            "plan": codec.run_text(run, secrets),
        }
        # A recheck adds uses of files, which must not overlap a prune.
        transaction = self.database.exclusive if run.recheck_of else self.database.transaction
        with transaction() as connection:
            run_key = connection.execute(runs.insert().returning(runs.c.key), row).scalar_one()
            _add_ending(connection, run.id, end, resumable=resumable)
            if run.recheck_of:
                _copy_trials(connection, run.recheck_of, run_key, sorted(copied))
                file_rows.copy_uses(connection, run.recheck_of, run_key)
        self.files.add(run.id, run.case_files(), secrets)

    def journal(self, run: Run, secrets: Secrets) -> SqlJournal:
        """A writer for the trials and results of a run that has been added."""
        with self.database.transaction() as connection:
            run_key = connection.execute(select(key_of(run.id))).scalar_one()
        return SqlJournal(self.database, run_key, run, secrets, self.files.withheld)

    def end_run(self, run: Run, end: RunEnd, *, resumable: bool) -> None:
        """Adds an ending, which takes the place of the run's earlier ones."""
        with self.database.transaction() as connection:
            _add_ending(connection, run.id, end, resumable=resumable)

    # Finding a run.

    def suites(self) -> list[str]:
        """The names of the suites that have a run here."""
        with self.database.transaction() as connection:
            return list(connection.scalars(select(runs.c.suite).distinct()))

    def run_ids(
        self,
        start_or_end: str = "",
        suite: str | None = None,
        *,
        rechecks: bool = True,
        noise: bool = True,
        tries: bool = False,
    ) -> list[str]:
        """The ids that start or end with this text, newest first.

        `noise=False` leaves out the runs of `nofluke noise`. `rechecks=False` leaves out those and rechecks.
        `tries=True` adds those of `nofluke try` and `nofluke choose`.
        """
        query = select(runs.c.id).order_by(runs.c.started.desc(), runs.c.key)
        if suite is not None:
            query = query.where(runs.c.suite == suite)
        if not tries:
            query = query.where(IS_HISTORY)
        if not rechecks:
            query = query.where(runs.c.recheck_of.is_(None))
        if not rechecks or not noise:
            noise_runs = select(summaries.c.run).where(summaries.c.noise_batch.is_not(None))
            query = query.where(runs.c.key.not_in(noise_runs))
        with self.database.transaction() as connection:
            run_ids = connection.scalars(query)
            return [
                run_id
                for run_id in run_ids
                if run_id.startswith(start_or_end) or run_id.endswith(start_or_end)
            ]

    def run(
        self, name: str | None = None, suite: str | None = None, *, rechecks: bool = True, tries: bool = False
    ) -> Run:
        """The run that a user named: "latest" (the default), "previous", or the start or end of an id.

        `suite` and `rechecks` narrow only what "latest" and "previous" mean. A try is refused, unless the
        caller takes `tries`. Then one can be named, and the newest is the latest while there is no run.
        """
        if not name or name in ("latest", "previous"):
            run_id = self._recent_run_id(suite, rechecks=rechecks, tries=tries, previous=name == "previous")
        else:
            run_id = self._run_id_matching(name)
        if run_id.startswith(TRY_ID_PREFIX) and not tries:
            raise SuiteError(f"{run_id} is a try, which decides nothing. Use `nofluke run`")
        if run_id.startswith(CHOICE_ID_PREFIX) and not tries:
            raise SuiteError(f"{run_id} is a choice, which decides no release. Use `nofluke run`")
        return self._run_with_id(run_id)

    def _run_with_id(self, run_id: str) -> Run:
        with self.database.transaction() as connection:
            plan = connection.execute(select(runs.c.plan).where(runs.c.id == run_id)).scalar_one()
        return codec.run_of(plan, self.files.content_for_cases(run_id))

    def latest_unfinished(self, suite: str, *, choice: bool = False) -> Run | None:
        """The run that `run --resume` would take up, or with `choice`, `choose --resume`, if there is one."""
        is_a_choice = runs.c.id.startswith(CHOICE_ID_PREFIX)
        newest_endings = select(func.max(endings.c.key)).group_by(endings.c.run)
        query = (
            select(runs.c.id)
            .join(endings)
            .where(runs.c.suite == suite, endings.c.key.in_(newest_endings), endings.c.resumable)
            .where(is_a_choice if choice else ~is_a_choice)
            .order_by(runs.c.started.desc())
        )
        with self.database.transaction() as connection:
            run_id = connection.scalar(query.limit(1))
        return self._run_with_id(run_id) if run_id else None

    def _recent_run_id(self, suite: str | None, *, rechecks: bool, tries: bool, previous: bool) -> str:
        run_ids = self.run_ids(suite=suite, rechecks=rechecks, noise=False)
        if previous and len(run_ids) == 1:
            raise SuiteError(f"there is no previous run in {self._name}, only the latest")
        # Noise runs serve where there is no other. A caller that wants no rechecks wants none of those.
        if not run_ids and rechecks:
            run_ids = self.run_ids(suite=suite, tries=tries)
        position = 1 if previous else 0
        if position >= len(run_ids):
            problem = f"there is no run of {suite or 'any suite'} in {self._name}"
            if self.run_ids(CHOICE_ID_PREFIX, suite=suite, tries=True):
                problem += ", only a choice, whose trials `nofluke show` prints"
            raise SuiteError(f"{problem}. Start with `nofluke run`")
        return run_ids[position]

    def _run_id_matching(self, name: str) -> str:
        matches = self.run_ids(name) or self.run_ids(name, tries=True)
        if len(matches) == 1:
            return matches[0]
        problem = "several runs match" if matches else "there is no run"
        latest = (matches or self.run_ids())[:_RUNS_SUGGESTED]
        raise SuiteError(f'{problem} "{name}" in {self._name}. The latest: {", ".join(latest) or "none"}')

    # Reading a run.

    def end_of(self, run: Run) -> RunEnd:
        """The run's newest ending."""
        return self.end_of_id(run.id)

    def end_of_id(self, run_id: str) -> RunEnd:
        """The newest ending of the run with this whole id."""
        query = select(endings.c.body).where(endings.c.run == key_of(run_id)).order_by(endings.c.key.desc())
        with self.database.transaction() as connection:
            return codec.end_of(connection.execute(query.limit(1)).scalar_one())

    def is_resumable(self, run: Run) -> bool:
        """Whether the run was stopped or lacks evidence, and has not been pruned."""
        query = select(endings.c.resumable).where(endings.c.run == key_of(run.id))
        with self.database.transaction() as connection:
            return bool(connection.scalar(query.order_by(endings.c.key.desc()).limit(1)))

    def ledger(self, run: Run) -> Ledger:
        """Every trial of the run without its text, and what the run spent."""
        with self.database.transaction() as connection:
            return read_ledger(self.database, connection, run)

    def checked_trial(self, run: Run, number: int, secrets: Secrets | None = None) -> CheckedTrial:
        """One trial in full, with its results. With `secrets`, the hidden ones that it knows are put back."""
        return self.checked_trials(run.id, [number], secrets)[number]

    def checked_trials(
        self, run_id: str, numbers: Sequence[int], secrets: Secrets | None = None
    ) -> dict[int, CheckedTrial]:
        """Several trials in full, by number. A number that the run lacks is left out."""
        with self.database.transaction() as connection:

            def rows_by(number_column: Column[Any]) -> MappingResult:
                """These trials' rows, oldest first, from the table in which this column numbers them."""
                query = _query_by_numbers(number_column, *self.database.columns_of(number_column.table))
                return connection.execute(query, {"run_id": run_id, "numbers": list(numbers)}).mappings()

            trial_rows, ruling_rows, result_rows = (
                rows_by(column).all() for column in (trials.c.number, rulings.c.trial, results.c.trial)
            )

        # Finding a file's content takes a connection, so the one above is given back first.
        find_content = self.files.content_for_trials(run_id)
        by_number = {
            row["number"]: CheckedTrial(codec.trial_of(row, secrets, find_content), {}) for row in trial_rows
        }
        # A ruling is what a judge itself said. Where a check was tried again, its newest ruling and its
        # newest result overwrite the earlier ones.
        rulings_by_check = {(row["trial"], row["check_name"]): codec.ruling_of(row) for row in ruling_rows}
        for row in map(current_result_row, result_rows):
            number, check = row["trial"], row["check_name"]
            by_number[number].results[check] = Result(
                Outcome(row["outcome"]),
                row["reason"],
                row["score"],
                rulings_by_check.get((number, check)),
                code=row["code"],
                turn=row["turn"],
                step=row["step"],
                detail=codec.detail_of(row["detail"]) if row["detail"] else None,
            )
        return by_number

    def screenshot_file(self, image: str) -> str | None:
        """Writes a screenshot to a file that people can open. Returns its path, or None if that fails."""
        try:
            path = self.database.location.folder() / "screenshots" / f"{fingerprint(image)}.png"
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(base64.b64decode(image))
        except (OSError, ValueError):
            return None
        return shown(path.absolute())


@contextlib.contextmanager
def store_if_any(location: Location, opening: Opening = "existing") -> Iterator[Store | None]:
    """Opens the store for a `with` block, or gives None if there is no store yet."""
    try:
        store = Store(location, opening)
    except NoRuns:
        store = None
    if store is None:
        yield None
        return
    with store:
        yield store


def _add_ending(connection: Connection, run_id: str, end: RunEnd, *, resumable: bool) -> None:
    connection.execute(
        endings.insert().values(run=key_of(run_id), resumable=resumable, body=codec.end_text(end))
    )


def _copy_trials(connection: Connection, source_id: str, run_key: int, numbers: Sequence[int]) -> None:
    """Copies trials from another run inside the database, under the same numbers."""
    columns = [column for column in trials.c if column.name != "run"]
    for start in range(0, len(numbers), _COPIED_AT_ONCE):
        batch = numbers[start : start + _COPIED_AT_ONCE]
        source = select(literal(run_key), *columns).where(
            trials.c.run == key_of(source_id), trials.c.number.in_(batch)
        )
        connection.execute(trials.insert().from_select([trials.c.run, *columns], source))


@functools.cache
def _query_by_numbers(number_column: Column[Any], *columns: Column[Any]) -> Select[Any]:
    """Selects the rows of the run `run_id` whose trial is among `numbers`, oldest first.

    It is built once, since a try reads its trials one by one, and building takes longer than reading.
    """
    table = number_column.table
    is_of_the_run = table.c.run == key_of(bindparam("run_id"))
    is_wanted = number_column.in_(bindparam("numbers", expanding=True))
    return select(*columns).where(is_of_the_run, is_wanted).order_by(*table.primary_key)
