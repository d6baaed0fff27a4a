"""`nofluke.guard`: enforces a grant in production, outside the model."""

import asyncio
import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from nofluke.core.errors import Refused
from nofluke.core.plain_data import as_plain
from nofluke.core.tool import arguments_of, marking_of
from nofluke.core.values import as_number
from nofluke.guards.budget import NotSpent, spend
from nofluke.guards.grant_file import Grant, read_grants

F = TypeVar("F", bound=Callable[..., Any])
Approve = Callable[[str, dict[str, Any]], Any]  # takes the tool's name and the call's arguments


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
    `read_only` says that the tool has no side effect; by default, as its `@nofluke.tool` says.
    `ledger` is the SQLite file in which processes share the budget; by default, beside the grant.

        @nofluke.guard("grants/support-desk.json", cost="amount")
        def refund(order, amount): ...
    """
    if callable(grant):
        raise TypeError('name the grant first: @nofluke.guard("grants/agent.json")')
    # Made absolute here, since the service may change its current folder later.
    grant_path = Path(grant).absolute()
    ledger_path = Path(ledger).absolute() if ledger else grant_path.with_suffix(".spent.db")

    def decorate(function: F) -> F:
        marked = marking_of(function)
        # Unlike in a replay, a name such as `get_order` is not enough: a tool must be declared to only read.
        is_marked_read_only = marked is not None and bool(marked.read_only or marked.retrieves)
        tool = _GuardedTool(
            name=marked.name if marked else function.__name__,
            function=function,
            read_only=is_marked_read_only if read_only is None else read_only,
            cost=cost,
            approve=approve,
            grant_path=grant_path,
            ledger_path=ledger_path,
        )
        return cast(F, functools.wraps(function)(_wrapper_for(tool)))

    return decorate


def _wrapper_for(tool: "_GuardedTool") -> Callable[..., Any]:
    """A function that calls the tool if the grant allows. It is async if the tool is."""

    # Only True approves. An answer such as "no", or a coroutine that was never awaited, is truthy too.
    def guarded(*args: Any, **kwargs: Any) -> Any:
        answer = tool.ask_for_approval(args, kwargs)
        tool.admit(args, kwargs, approved=answer is True)
        return tool.function(*args, **kwargs)

    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        answer = tool.ask_for_approval(args, kwargs)
        if inspect.isawaitable(answer):
            answer = await answer
        # In a thread, since it may wait for another process's lock on the ledger.
        await asyncio.to_thread(tool.admit, args, kwargs, approved=answer is True)
        return await tool.function(*args, **kwargs)

    return guarded_async if inspect.iscoroutinefunction(tool.function) else guarded


@dataclass(frozen=True, slots=True)
class _GuardedTool:
    """A tool with the options of its guard. Each method raises Refused where the grant forbids the call."""

    name: str
    function: Callable[..., Any]
    read_only: bool
    cost: float | str | Callable[..., float]
    approve: Approve | None
    grant_path: Path
    ledger_path: Path

    def ask_for_approval(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """What `approve` returns for this call, or None if there is no need or no way to ask."""
        needs_approval = self._grant_in_force().level == "recommend" and not self.read_only
        if not needs_approval or not self.approve:
            return None
        return self.approve(self.name, arguments_of(self.function, args, kwargs))

    def admit(self, args: tuple[Any, ...], kwargs: dict[str, Any], *, approved: bool) -> None:
        """Make the last checks before a call, and take its cost from the budget."""
        grant = self._grant_in_force()  # read again, since an approval can take long
        if self.read_only:
            return
        if grant.level == "recommend" and not approved:
            raise self._refusal("the agent may only recommend, and no person approved")
        amount = self._cost_of_call(args, kwargs)
        try:
            # It is never given back, since a call that raises may still have had its effect.
            spend(self.ledger_path, grant, self.name, amount)
        except NotSpent as reason:
            raise self._refusal(str(reason)) from None

    def _grant_in_force(self) -> Grant:
        """The file is read for every call, so that a suspension holds at once."""
        try:
            grant = read_grants(self.grant_path)[-1]
        except (OSError, ValueError) as error:
            raise self._refusal(f"the grant {self.grant_path.name} cannot be read: {error}") from None
        if grant.suspended is not None:
            raise self._refusal(f"the grant is suspended: {grant.suspended}")
        if grant.has_expired:
            raise self._refusal(f"the grant expired at {grant.expires}")
        if self.name not in grant.tools:
            raise self._refusal("it is not among the granted tools")
        if grant.level == "observe" and not self.read_only:
            raise self._refusal("the agent may only observe")
        return grant

    def _cost_of_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> float:
        amount: Any = self.cost
        if isinstance(self.cost, str):
            bound = inspect.signature(self.function).bind(*args, **kwargs)
            bound.apply_defaults()
            arguments = {**kwargs, **bound.arguments}  # with `kwargs`, for a function that takes **options
            amount = arguments.get(self.cost)
        elif callable(self.cost):
            amount = self.cost(*args, **kwargs)
        number = as_number(as_plain(amount))
        if number is None or number < 0:  # a negative cost would refill the budget
            raise self._refusal(f"its cost is {amount!r}, not a number of 0 or more")
        return number

    def _refusal(self, reason: str) -> Refused:
        return Refused(f"{self.name} was not run: {reason}")
