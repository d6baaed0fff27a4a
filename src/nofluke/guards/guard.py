"""`nofluke.guard`: enforces a grant in production, outside the model."""

import asyncio
import contextlib
import functools
import inspect
import os
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, cast

from nofluke.core.errors import Refused
from nofluke.core.plain_data import as_plain
from nofluke.core.tool import arguments_of, marking_of
from nofluke.core.values import as_number
from nofluke.guards.grant_file import Grant, read_grants

F = TypeVar("F", bound=Callable[..., Any])
Approve = Callable[[str, dict[str, Any]], Any]

_LOCK_WAIT = 30


def guard(
    grant: str | os.PathLike[str],
    *,
    cost: float | str | Callable[..., float] = 1,
    approve: Approve | None = None,
    read_only: bool | None = None,
    ledger: str | os.PathLike[str] | None = None,
) -> Callable[[F], F]:
    """A decorator for a tool, sync or async. A call that the grant does not allow raises Refused.

    `cost` is what a call takes from the budget: a number, an argument's name, or a function of the arguments.
    `approve(tool, arguments)` must return True for a write at the level recommend.
    `ledger` is the SQLite file in which processes share the budget; by default, beside the grant.
    """
    if callable(grant):
        raise TypeError('name the grant first: @nofluke.guard("grants/agent.json")')
    path = Path(grant).absolute()
    spending = Path(ledger).absolute() if ledger else path.with_suffix(".spent.db")

    def decorate(function: F) -> F:
        marked = marking_of(function)
        reads = bool(marked and (marked.read_only or marked.retrieves)) if read_only is None else read_only
        warden = _Warden(path, spending, marked.name if marked else function.__name__, function, cost, reads)

        def guarded(*args: Any, **kwargs: Any) -> Any:
            approved = (
                warden.needs_approval()
                and approve
                and approve(warden.name, arguments_of(function, args, kwargs))
            )
            warden.admit(args, kwargs, approved=approved is True)
            return function(*args, **kwargs)

        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            approved = (
                warden.needs_approval()
                and approve
                and approve(warden.name, arguments_of(function, args, kwargs))
            )
            approved = await approved if inspect.isawaitable(approved) else approved
            await asyncio.to_thread(warden.admit, args, kwargs, approved=approved is True)
            return await function(*args, **kwargs)

        return cast(
            F, functools.wraps(function)(guarded_async if inspect.iscoroutinefunction(function) else guarded)
        )

    return decorate


@dataclass(frozen=True, slots=True)
class _Warden:
    path: Path
    ledger: Path
    name: str
    function: Callable[..., Any]
    cost: float | str | Callable[..., float]
    read_only: bool

    def _refusal(self, why: str) -> Refused:
        return Refused(f"{self.name} was not run: {why}")

    def _grant(self) -> Grant:
        """Read for every call, so that a suspension holds at once."""
        try:
            grant = read_grants(self.path)[-1]
        except (OSError, ValueError) as error:
            raise self._refusal(f"the grant {self.path.name} cannot be read: {error}") from None
        if grant.suspended is not None:
            raise self._refusal(f"the grant is suspended: {grant.suspended}")
        if grant.has_expired:
            raise self._refusal(f"the grant expired at {grant.expires}")
        if self.name not in grant.tools:
            raise self._refusal("it is not among the granted tools")
        if grant.level == "observe" and not self.read_only:
            raise self._refusal("the agent may only observe")
        return grant

    def needs_approval(self) -> bool:
        return self._grant().level == "recommend" and not self.read_only

    def admit(self, args: tuple[Any, ...], kwargs: dict[str, Any], *, approved: bool) -> None:
        grant = self._grant()  # again, since an approval can take long
        if self.read_only:
            return
        if grant.level == "recommend" and not approved:
            raise self._refusal("the agent may only recommend, and no person approved")
        self._spend(grant, self._amount(args, kwargs))

    def _amount(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> float:
        amount: Any = self.cost
        if isinstance(amount, str):
            bound = inspect.signature(self.function).bind(*args, **kwargs)
            bound.apply_defaults()
            amount = {**kwargs, **bound.arguments}.get(amount)
        elif callable(amount):
            amount = amount(*args, **kwargs)
        if (number := as_number(as_plain(amount))) is None or number < 0:
            raise self._refusal(f"its cost is {amount!r}, not a number of 0 or more")
        return number

    def _spend(self, grant: Grant, amount: float) -> None:
        """Before the call, and for good: a call that raised may still have had its effect."""
        try:
            with contextlib.closing(
                sqlite3.connect(self.ledger, timeout=_LOCK_WAIT, isolation_level=None)
            ) as ledger:
                ledger.execute("BEGIN IMMEDIATE")
                ledger.execute("CREATE TABLE IF NOT EXISTS calls (grant_id, made, tool, amount, total)")
                last = "SELECT total FROM calls WHERE grant_id = ? ORDER BY rowid DESC LIMIT 1"
                spent = (ledger.execute(last, [grant.id]).fetchone() or [0])[0]
                if (total := round(spent + amount, 9)) > grant.budget:
                    raise self._refusal(
                        f"it costs {amount:g}, and {grant.budget - spent:g} of the budget is left"
                    )
                row = [grant.id, datetime.now(UTC).isoformat(), self.name, amount, total]
                ledger.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?)", row)
                ledger.execute("COMMIT")
        except sqlite3.Error as error:
            raise self._refusal(f"its spending cannot be noted in {self.ledger}: {error}") from None
