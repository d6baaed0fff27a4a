"""Prunes and merges the endings that hold what `nofluke mutate` found.

Such an ending is a copy of the one before it, with the findings added. It does not mark a stop of the run,
and two copies of one run may have different numbers of them.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from nofluke.core.run_end import RunEnd
from nofluke.store import codec
from nofluke.store.tables import endings


def drop_quoted_outputs(connection: Connection, run_key: Any) -> None:
    """Takes the survivors' examples out of a run's endings, with the checks that were made from them."""
    query = select(endings.c.key, endings.c.body).where(endings.c.run == run_key)
    for key, body in connection.execute(query).all():
        end = codec.end_of(body)
        if end.mutation is None:
            continue
        mutants = [
            dataclasses.replace(mutant, example=None, add="", advice="") for mutant in end.mutation.mutants
        ]
        pruned = dataclasses.replace(end, mutation=dataclasses.replace(end.mutation, mutants=mutants))
        connection.execute(endings.update().where(endings.c.key == key).values(body=codec.end_text(pruned)))


def endings_to_import(
    connection: Connection, run_key: int | None, rows: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Those of a bundle's endings of one run that come after the store's."""
    query = select(endings.c.body).where(endings.c.run == run_key).order_by(endings.c.key)
    stored = [_found_at(codec.end_of(body)) for body in connection.scalars(query)]
    offered = [_found_at(codec.end_of(row["body"])) for row in rows]
    stored_stops = stored.count(None)
    offered_stops = [position for position, found_at in enumerate(offered) if found_at is None]
    if len(offered_stops) > stored_stops:
        return list(rows[offered_stops[stored_stops] :])
    has_newer_findings = (offered[-1] or "") > (stored[-1] or "")
    if len(offered_stops) == stored_stops and has_newer_findings:
        return [rows[-1]]
    return []


def _found_at(end: RunEnd) -> str | None:
    """When the ending's newest findings were made, or None if it marks a stop."""
    times = [report.made for report in end.prompt_rules]
    if end.mutation:
        times.append(end.mutation.made)
    return max(times, default=None)
