"""One trial in a few lines, for a table or a card."""

from collections.abc import Mapping
from dataclasses import dataclass

from nofluke.core.run import CaseRecord
from nofluke.core.trial import Evidence, Message, Outcome, Result, Trial
from nofluke.core.values import shorten
from nofluke.readers.exchanges import Exchange, exchange_of, exchange_of_output

_LONGEST_LINE = 300


@dataclass(frozen=True, slots=True)
class ExchangeView:
    """One turn of a conversation: the one that failed, or else the last that got a reply."""

    turn: int
    asked: str | None = None
    reply: str | None = None


@dataclass(frozen=True, slots=True)
class Excerpt:
    output: str | None = None
    why: str = ""  # it did not pass
    opening: str = ""  # the user's first message, where the case has no input of its own
    exchange: ExchangeView | None = None


def excerpt_of(case: CaseRecord, trial: Trial, results: Mapping[str, Result]) -> Excerpt:
    check = _check_to_quote(case, results)
    why = trial.problem or trial.gap or ""
    if check:
        why = f"{check}: {results[check].explained or 'failed'}"
    turn = results[check].turn if check else None
    exchange = exchange_of_output(trial) if turn is None else exchange_of(trial, turn)
    user_texts = (step.text for step in trial.steps if isinstance(step, Message) and step.role == "user")
    return Excerpt(
        output=_line(trial.raw or trial.text) if Evidence.OUTPUT in trial.captured else None,
        why=shorten(why, _LONGEST_LINE),
        opening=shorten(next(user_texts, ""), _LONGEST_LINE) if case.values.get("input") is None else "",
        exchange=_shortened(exchange) if exchange else None,
    )


def _check_to_quote(case: CaseRecord, results: Mapping[str, Result]) -> str | None:
    """A failure before missing evidence, and a blocker before another check."""
    blockers = {check.name for check in case.blocking_checks}
    not_passed = [check for check, result in results.items() if result.outcome is not Outcome.PASS]
    not_passed.sort(key=lambda check: (results[check].outcome is not Outcome.FAIL, check not in blockers))
    return not_passed[0] if not_passed else None


def _shortened(exchange: Exchange) -> ExchangeView:
    return ExchangeView(exchange.turn, _line(exchange.asked), _line(exchange.reply))


def _line(text: str | None) -> str | None:
    return None if text is None else shorten(text, _LONGEST_LINE)
