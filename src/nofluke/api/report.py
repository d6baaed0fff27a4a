"""`nofluke.Report` and `nofluke.load`: the engine's report, able to draw itself and to read its trials.

`core` can do neither, since it may not import `render` or `store`. So every report that reaches a user's code
is of the subclass here, which adds no field: its JSON, its equality and `dataclasses.asdict` are the same.
"""

import contextlib
import copy
import dataclasses
from collections.abc import Iterator
from dataclasses import InitVar, dataclass
from typing import TYPE_CHECKING, Any

from nofluke.core import report as core
from nofluke.core.errors import SuiteError
from nofluke.core.extras import require_extra
from nofluke.core.stored_trial import StoredTrial
from nofluke.engine.history.stored_runs import StoredRun
from nofluke.engine.prepare.open_suite import store_location
from nofluke.engine.request import PathLike
from nofluke.features.stored_runs.redraw import count_look, redraw_report
from nofluke.features.stored_runs.trials.stream import observed_trials, read_trials
from nofluke.features.stored_runs.trials.table import trial_table
from nofluke.render.notebook import notebook_html
from nofluke.render.terminal import summary
from nofluke.store.location import Location
from nofluke.store.store import Store

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Report(core.Report):
    """A run's decision and the evidence for it. It is true only for SHIP, and prints as `nofluke run` does.

    ```python
    report = nofluke.run("nofluke.yaml")
    for gate in report.gates:
        print(gate.name, gate.status, gate.reason)
    report.raise_unless_ship()
    ```
    """

    # An InitVar is not a field, yet `dataclasses.replace` passes it on, from the attribute of this name.
    _store: InitVar[Location | None] = None

    def __post_init__(self, _store: Location | None) -> None:
        object.__setattr__(self, "_store", _store)

    def trials(self, *, reveal: bool = False) -> Iterator[StoredTrial]:
        """Every trial, case by case, read from the store as it is needed.

        A held-back case's trials come without their text. `reveal` gives it, and counts as a look.

        ```python
        wrong_answers = [trial.output for trial in report.trials() if not trial.passed]
        ```
        """
        with self._stored_run(reveal=reveal) as (store, run):
            yield from read_trials(store, run, observed_trials(store, run), reveal=reveal)

    def to_pandas(self, *, reveal: bool = False) -> "pandas.DataFrame":
        """A row for each trial, with `case`, `target`, `input`, `output`, `passed` and a column a check.

        ```python
        report.to_pandas().groupby("case")["passed"].mean()
        ```
        """
        require_extra("pandas", "pandas", "Report.to_pandas()")
        import pandas

        with self._stored_run(reveal=reveal) as (store, run):
            table = trial_table(store, run, reveal=reveal)
            # As objects first, or pandas would turn the answer 4 into 4.0 wherever another is missing.
            frame = pandas.DataFrame(list(table.rows), columns=table.columns, dtype=object)
        for column in table.columns:
            cells = frame[column]
            if column in table.verdict_columns:
                frame[column] = cells.astype("boolean" if cells.isna().any() else bool)
            elif column not in ("input", "expected", "output"):
                frame[column] = cells.infer_objects()
        return frame

    def __repr__(self) -> str:
        return summary(self).rstrip("\n")

    def _repr_html_(self) -> str:
        """What Jupyter draws."""
        return notebook_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle may be written anywhere, so it holds the store's place without a password."""
        location = self._location()
        return with_store, (core.Report(**_fields_of(self)), location and location.without_password())

    def __copy__(self) -> "Report":
        return dataclasses.replace(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Report":
        return dataclasses.replace(self, **copy.deepcopy(_fields_of(self), memo))

    def _location(self) -> Location | None:
        location: Location | None = vars(self)["_store"]
        return location

    @contextlib.contextmanager
    def _stored_run(self, *, reveal: bool) -> Iterator[StoredRun]:
        location = self._location()
        if location is None:
            raise SuiteError(f'this report knows no store. Use nofluke.load("{self.run}", store=…)')
        with Store(location) as store:
            run = store.run(self.run)
            if reveal:
                count_look(store, run)
            yield StoredRun(store, run)


def load(
    run_id: str | None = None, *, store: PathLike | None = None, suite: PathLike | None = None
) -> Report:
    """The report of a stored run, by its id or the start or end of it. By default, the latest.

    `store` and `suite` say where to look, as `--store` and `--suite` do. Nothing is called.

    ```python
    report = nofluke.load("20260301-101500-3fa2c9", store="evals/.nofluke")
    ```
    """
    if not isinstance(run_id, str | None):
        raise TypeError(f"load takes a run's id as text, such as report.run, not a {type(run_id).__name__}")
    return with_store(redraw_report(run_id, suite, store, reveal=False), store_location(suite, store))


def with_store(report: core.Report, location: Location | None) -> Report:
    """The engine's report as the public one, which reads its trials from this store."""
    return Report(**_fields_of(report), _store=location)


def _fields_of(report: core.Report) -> dict[str, Any]:
    return {field.name: getattr(report, field.name) for field in dataclasses.fields(core.Report)}
