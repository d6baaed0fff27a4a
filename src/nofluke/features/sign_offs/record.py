"""Records a sign-off, or the withdrawal of one."""

from datetime import UTC, datetime
from typing import Literal, get_args

from nofluke.core.errors import SuiteError
from nofluke.core.report import SignOff, Withdrawal
from nofluke.core.run import Run
from nofluke.core.values import quote, storable
from nofluke.engine.report.build import stored_report
from nofluke.store.store import Store

SignOffVerdict = Literal["ship", "hold", "canary"]

# In characters. Both are quoted at the top of every report of the run, for good.
LONGEST_NAME = 100
LONGEST_REASON = 2000


def sign_off(store: Store, run: Run, person: str, verdict: str, reason: str, seen: str | None) -> SignOff:
    """Records a person's verdict on the decision `seen`, and returns it. Sending it again adds nothing.

    With None for `seen`, it is of the decision as it is now. Raises SuiteError if it is refused.

    ```python
    sign_off(store, run, "QA lead", "ship", "The failing case is out of date", seen="hold")
    ```
    """
    person, reason = _name_and_reason(person, reason, "a sign-off")
    if verdict not in get_args(SignOffVerdict):
        raise SuiteError(f"a sign-off's verdict is ship, hold or canary, not {quote(verdict)}")
    if store.is_going(run.id):
        raise SuiteError(f"run {run.id} is still going, so its decision may change. Sign off once it ends")
    decision = stored_report(store, run).decision
    if seen is not None and seen != decision:
        raise SuiteError(
            f"the decision of run {run.id} is now {decision.upper()}, which is not the one that you saw. "
            "Read its report again before you sign off"
        )
    return store.past.add_sign_off(run.id, SignOff(person, verdict, reason, _now(), decision.value))


def withdraw(store: Store, run: Run, position: int, person: str, reason: str) -> SignOff:
    """Withdraws the sign-off at this position of the report's `sign_offs`, and returns it. It stays listed.

    Sending it again adds nothing. Raises SuiteError if it is refused.

    ```python
    withdraw(store, run, 0, "QA lead", "I signed the wrong run")
    ```
    """
    person, reason = _name_and_reason(person, reason, "a withdrawal")
    if not 0 <= position < len(store.past.sign_offs(run.id)):
        raise SuiteError(f"run {run.id} has no sign-off at position {position}")
    store.past.withdraw_sign_off(run.id, position, Withdrawal(person, reason, _now()))
    withdrawn = store.past.sign_offs(run.id)[position]
    stored = withdrawn.withdrawal
    if stored and (stored.person, stored.reason) != (person, reason):
        raise SuiteError(f"{stored.person} has already withdrawn this sign-off")
    return withdrawn


def _name_and_reason(person: str, reason: str, what: str) -> tuple[str, str]:
    person, reason = " ".join(person.split()), reason.strip()
    if not person or not reason:
        raise SuiteError(f"{what} needs a name and a reason")
    if len(person) > LONGEST_NAME:
        raise SuiteError(f"the name has {len(person):,} characters. Keep it to {LONGEST_NAME}")
    if len(reason) > LONGEST_REASON:
        raise SuiteError(f"the reason has {len(reason):,} characters. Keep it to {LONGEST_REASON:,}")
    return storable(person), storable(reason)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
