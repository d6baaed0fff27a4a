"""Reads a run's ledger: every trial with its outcomes and scores, but without any text.

A report needs the whole run in memory, and a run may hold hundreds of thousands of trials. So the trials'
bodies and the results' reasons are never read here, and equal values share one object.
"""

import functools
import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, CursorResult, literal, null, select

from nofluke.core.breakdown import Detail
from nofluke.core.judge import Spent
from nofluke.core.ledger import JudgeVerdict, Ledger, Observation
from nofluke.core.run import Run
from nofluke.core.trial import Outcome, Slot
from nofluke.store import codec
from nofluke.store.database import Database
from nofluke.store.tables import key_of, results, rulings, trials

_ROWS_AT_ONCE = 500


class _Results(NamedTuple):
    """A run's results, by trial number and then by check."""

    outcomes: dict[int, Mapping[str, Outcome]]
    scores: dict[int, dict[str, float]]
    codes: dict[int, Mapping[str, str]]
    details: dict[int, dict[str, Detail]]


@dataclass(slots=True)
class _Judging:
    """What a run's judges said, and what that took."""

    verdicts: dict[int, dict[str, JudgeVerdict]] = field(default_factory=dict)  # by trial number and check
    trials_asked_about: set[int] = field(default_factory=set)  # a reused verdict took no call
    spent: Spent = field(default_factory=Spent)
    models: set[str] = field(default_factory=set)


def read_ledger(database: Database, connection: Connection, run: Run) -> Ledger:
    """The newest observation for each slot of a run, and what it spent."""
    is_recheck = run.recheck_of is not None  # its trials are copies, so it neither started nor paid for them
    called_targets = set() if is_recheck else {target.name for target in run.targets if target.live}
    derived_targets = run.derived_targets
    called_targets |= {name for name, target in derived_targets.items() if target in called_targets}
    outcomes, scores, codes, details = _read_results(database, connection, run)
    judging = _read_judging(connection, run)

    observations: dict[Slot, Observation] = {}
    varied: dict[Slot, Observation] = {}
    started = calls = 0
    cost = 0.0
    for row in _trial_rows(connection, run):
        number = row["number"]
        observation = codec.observation_of(
            row, outcomes.pop(number, codec.NOTHING), scores.pop(number, codec.NOTHING)
        )
        if number in codes:
            observation = observation._replace(codes=codes.pop(number))
        if number in details:
            observation = observation._replace(details=details.pop(number))
        if number in judging.verdicts:
            observation = observation._replace(judge_verdicts=judging.verdicts[number])
        slot = observation.slot
        kept = varied if slot.target in derived_targets else observations
        kept[slot] = observation  # a later trial in the same slot replaces an earlier one
        if observation.is_withdrawn:
            if slot.rerun or slot.attempt > 1:  # a resume may not need it again
                del kept[slot]
            continue
        if not is_recheck:
            started += 1
        if slot.target in called_targets:
            calls += 1
            cost = cost + (observation.cost or 0) + (row["user_cost"] or 0)
        elif number in judging.trials_asked_about:
            calls += 1
    return Ledger(
        observations,
        started=started,
        calls=calls,
        cost=cost + judging.spent.cost,
        judging=judging.spent,
        judge_models=frozenset(judging.models),
        varied=varied,
    )


def _in_batches(rows: CursorResult[Any]) -> Iterator[Sequence[Any]]:
    """The same rows, fetched many at a time, which is quicker."""
    return itertools.chain.from_iterable(rows.partitions(_ROWS_AT_ONCE))


def _trial_rows(connection: Connection, run: Run) -> Iterator[dict[str, Any]]:
    """The run's trials in the order that they were stored, without their bodies."""
    query = select(*(column for column in trials.c if column.name != "body"))
    rows = connection.execute(query.where(trials.c.run == key_of(run.id)).order_by(trials.c.number))
    names = list(rows.keys())
    for values in _in_batches(rows):
        row = dict(zip(names, values, strict=True))
        if row["model"]:
            row["model"] = sys.intern(row["model"])
        yield row


def _read_results(database: Database, connection: Connection, run: Run) -> _Results:
    outcomes: dict[int, Mapping[str, Outcome]] = {}
    scores: dict[int, dict[str, float]] = {}
    # Trials with the same outcomes share one mapping. This holds, for a mapping (known by its id) and one
    # more result, the mapping that has that result too. It also keeps them alive, so no id is used twice.
    extensions: dict[tuple[int, str, str], Mapping[str, Outcome]] = {}
    codes: dict[int, Mapping[str, str]] = {}
    shared_codes: dict[tuple[tuple[str, str], ...], Mapping[str, str]] = {}
    details: dict[int, dict[str, Detail]] = {}
    shared_detail_of = functools.cache(codec.detail_of)
    # An older store that is only being read lacks these columns.
    code_column = results.c.code if database.has_column(results.c.code) else literal("")
    detail_column = results.c.detail if database.has_column(results.c.detail) else null()
    query = (
        select(
            results.c.trial,
            results.c.check_name,
            results.c.outcome,
            results.c.score,
            code_column,
            detail_column,
        )
        .where(results.c.run == key_of(run.id))
        .order_by(results.c.trial, results.c.key)  # a check that was tried again ends on its newest result
    )
    for number, check, outcome, score, code, detail in _in_batches(connection.execute(query)):
        so_far = outcomes.get(number, codec.NOTHING)
        extension = (id(so_far), check, outcome)
        if extension not in extensions:
            extensions[extension] = {**so_far, check: Outcome(outcome)}
        outcomes[number] = extensions[extension]
        if score is not None:
            scores.setdefault(number, {})[check] = score
        if code or check in codes.get(number, ()):
            with_code = {**codes.get(number, {}), check: code}
            codes[number] = shared_codes.setdefault(tuple(with_code.items()), with_code)
        if detail:
            details.setdefault(number, {})[check] = shared_detail_of(detail)
    return _Results(outcomes, scores, codes, details)


def _read_judging(connection: Connection, run: Run) -> _Judging:
    judging = _Judging()
    if not run.judges:
        return judging
    query = select(rulings).where(rulings.c.run == key_of(run.id)).order_by(rulings.c.key)
    for row in connection.execute(query):
        verdict = JudgeVerdict(Outcome(row.verdict), labelled=row.labelled_by is not None)
        judging.verdicts.setdefault(row.trial, {})[sys.intern(row.check_name)] = verdict
        judging.models.update(model for model in row.models.split(",") if model)
        if row.calls:
            judging.trials_asked_about.add(row.trial)
            judging.spent = judging.spent.plus(
                Spent(row.calls, row.input_tokens, row.output_tokens, row.cost)
            )
    return judging
