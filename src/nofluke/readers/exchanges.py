"""Pairs a reply in a conversation with the user's message that it answered.

A case's input is only the first of the user's messages, and a transcript often ends with one that got no
reply, such as "###STOP###". So neither the first nor the last can be quoted beside the output.
"""

from nofluke.core.frozen import frozen
from nofluke.core.trial import Evidence, Message, Status, Trial


@frozen
class Exchange:
    """One turn of a conversation: what the user said, and the last thing that the assistant said to it."""

    turn: int  # from 1, as `Trial.numbered_steps` counts
    asked: str | None
    reply: str | None  # None if it got none


def exchange_of(trial: Trial, turn: int | None) -> Exchange | None:
    """This turn's exchange or, with None, the last that has a reply.

    It is None if the trial has no such turn, or is not a conversation of several user messages.
    """
    exchanges = _exchanges_by_turn(trial)
    if not exchanges:
        return None
    if turn is not None:
        return exchanges.get(turn)
    answered = [exchange for exchange in exchanges.values() if exchange.reply is not None]
    return answered[-1] if answered else exchanges[len(exchanges)]


def exchange_of_output(trial: Trial) -> Exchange | None:
    """The exchange that gave the trial's output, or in which it broke off.

    Where we held the conversation, that is the last turn even if its reply was empty.
    """
    if trial.turns or trial.status is not Status.ANSWERED:
        exchanges = _exchanges_by_turn(trial)
        return exchanges.get(len(exchanges))
    return exchange_of(trial, None)


def later_question(trial: Trial) -> str | None:
    """The message that a transcript's output answered, where the case's input does not show it."""
    if trial.turns:  # such a case lists its turns
        return None
    exchange = exchange_of_output(trial)
    return exchange.asked if exchange and exchange.turn > 1 else None


def _exchanges_by_turn(trial: Trial) -> dict[int, Exchange]:
    asked: dict[int, str] = {}
    replies: dict[int, str] = {}
    for turn, step in trial.numbered_steps():
        if turn is None or not isinstance(step, Message):
            continue
        if step.role == "user":
            asked[turn] = text_or_descriptions(step)
        elif step.role == "assistant" and (step.text.strip() or step.files):
            replies[turn] = text_or_descriptions(step)
    if asked and (output := _output_outside_transcript(trial)):
        replies.setdefault(len(asked), output)
    return {turn: Exchange(turn, text, replies.get(turn)) for turn, text in asked.items()}


def text_or_descriptions(message: Message) -> str:
    """A message's text or, if it is only files, their descriptions."""
    return message.text if message.text.strip() or not message.files else " ".join(map(str, message.files))


def _output_outside_transcript(trial: Trial) -> str | None:
    """The output of a row that holds the messages that were sent, and their answer in a field of its own."""
    if trial.turns or Evidence.OUTPUT not in trial.captured or not trial.text.strip():
        return None
    output = trial.raw or trial.text
    said = (step.text for step in trial.steps if isinstance(step, Message) and step.role == "assistant")
    return None if any(text.strip() == output.strip() for text in said) else output
