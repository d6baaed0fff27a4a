import asyncio
import dataclasses

import pytest

import nofluke
from nofluke.guards.budget import NotSpent, spend
from nofluke.guards.grant_file import Grant, read_grants, write_grants

GRANT = Grant(
    id="first",
    made="2026-01-01T00:00:00+00:00",
    suite="desk",
    target="agent",
    fingerprint="0" * 16,
    run="run",
    approver="Head of support",
    level="recommend",
    tools=["refund"],
    budget=0.3,
    expires="2999-01-01T00:00:00+00:00",
)


def test_a_budget_is_spent_to_the_last_cent_and_a_refusal_takes_nothing(tmp_path):
    ledger = tmp_path / "spent.db"
    spend(ledger, GRANT, "refund", 0.1)
    with pytest.raises(NotSpent, match=r"it costs 0\.25, and 0\.2 of the budget is left"):
        spend(ledger, GRANT, "refund", 0.25)
    spend(ledger, GRANT, "refund", 0.2)
    spend(ledger, dataclasses.replace(GRANT, id="second"), "refund", 0.3)


@pytest.mark.parametrize("change", [{"budget": float("nan")}, {"tools": "refund"}, {"expires": "2999-01-01"}])
def test_a_grant_that_cannot_be_enforced_is_not_read(tmp_path, change):
    write_grants(tmp_path / "desk.json", [dataclasses.replace(GRANT, **change)])
    with pytest.raises(ValueError, match="impossible"):
        read_grants(tmp_path / "desk.json")


@pytest.mark.parametrize("answer", ["no", 1, None, False])
def test_only_true_approves(tmp_path, answer):
    write_grants(tmp_path / "desk.json", [GRANT])

    @nofluke.guard(tmp_path / "desk.json", cost=0, approve=lambda *_: answer)
    def refund():
        return "paid"

    with pytest.raises(nofluke.Refused, match="no person approved"):
        refund()


def test_an_async_tool_awaits_its_approval_and_then_spends(tmp_path):
    write_grants(tmp_path / "desk.json", [GRANT])

    async def approve(tool, arguments):
        return (tool, arguments) == ("refund", {"amount": 0.2})

    @nofluke.guard(tmp_path / "desk.json", cost="amount", approve=approve)
    async def refund(amount):
        return "paid"

    assert asyncio.run(refund(0.2)) == "paid"
    with pytest.raises(nofluke.Refused, match="refund was not run: it costs"):
        asyncio.run(refund(0.2))
