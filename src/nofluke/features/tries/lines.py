"""What a try prints: a block for each answer, and a few lines at the end."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from nofluke.core.matrix import LONE_TARGET
from nofluke.core.run_flags import RunFlags
from nofluke.core.units import counted, dollars, listed, number_text, seconds
from nofluke.core.values import as_text, quote, same_json, shorten
from nofluke.engine.report.command_lines import command_line
from nofluke.features.tries.result import TriedCheck, TriedTrial, TryEnd
from nofluke.readers.named_files import named, named_reason
from nofluke.render.case_trials import field_line
from nofluke.render.difference import marked_changes
from nofluke.render.printable import one_line
from nofluke.render.styles import DIM, GREEN, RED, YELLOW, styled

_WORDS = {True: "pass", False: "FAIL", None: "----"}
_STYLES = {True: GREEN, False: RED, None: YELLOW}
_LONGEST_OUTPUT = 3000  # characters
_MOST_OUTPUT_LINES = 40
_LONGEST_OTHER_TEXT = 500
_MOST_OTHER_LINES = 6
_MOST_TOOL_CALLS = 10
_REMOVED, _ADDED = re.compile(r"\[-.*?-\]", re.DOTALL), re.compile(r"\{\+.*?\+\}", re.DOTALL)


@dataclass
class Tally:
    """What the end of a try says of the trials that were printed."""

    outcomes: Counter[bool | None] = field(default_factory=Counter)
    unchecked: int = 0  # the answers that no check applies to, which are not among `outcomes`
    reused: int = 0
    now_pass: int = 0
    now_fail: int = 0
    blocked_targets: set[str] = field(default_factory=set)  # those that failed a blocker
    shortened_case: str | None = None  # the first whose output was too long to print

    def add(self, trial: TriedTrial) -> None:
        if trial.passed is None and not trial.checks and not trial.problem:
            self.unchecked += 1
        else:
            self.outcomes[trial.passed] += 1
        self.reused += trial.reused
        if trial.last and trial.last.passed is False and trial.passed:
            self.now_pass += 1
        if trial.last and trial.last.passed and trial.passed is False:
            self.now_fail += 1
        if any(check.blocker and check.passed is False for check in trial.checks.values()):
            self.blocked_targets.add(trial.target)
        if self.shortened_case is None and _output_text(trial) != _shown(trial.output):
            self.shortened_case = trial.case


def trial_lines(trial: TriedTrial, *, colour: bool) -> Iterator[str]:
    """One answer: its input, what the target did, its output, how that changed, and its checks."""
    word = styled(_WORDS[trial.passed], _STYLES[trial.passed], colour=colour)
    details = styled(one_line(", ".join(_details(trial))), DIM, colour=colour)
    yield f"{word}  {one_line(trial.case)}  {details}".rstrip()
    if trial.input is not None:
        yield field_line("input", _excerpt(_shown(trial.input)))
    yield from _file_lines(trial.attachments, beside=trial.input)
    for call in trial.tool_calls[:_MOST_TOOL_CALLS]:
        error = f" raised {shorten(named_reason(call.error), _LONGEST_OTHER_TEXT)}" if call.error else ""
        yield field_line("calls", f"{call.name}({quote(named(call.arguments))}){error}")
    if len(trial.tool_calls) > _MOST_TOOL_CALLS:
        yield field_line("calls", f"and {len(trial.tool_calls) - _MOST_TOOL_CALLS:,} more")
    if trial.retrieved:
        yield field_line("retrieved", listed(trial.retrieved))
    if trial.asked is not None:
        yield field_line("asked", _excerpt(_shown(trial.asked)))
    if trial.output is not None or not trial.problem:
        yield field_line("output", _output_text(trial))
    yield from _file_lines(trial.files, beside=trial.output)
    if trial.problem:
        yield field_line("problem", _excerpt(named_reason(trial.problem)))
    elif not trial.reused:
        yield from _change_lines(trial, colour=colour)
    yield from _check_lines(trial.checks)


def _details(trial: TriedTrial) -> Iterator[str]:
    if trial.target != LONE_TARGET:
        yield trial.target
    if trial.repeat:
        yield f"trial {trial.repeat + 1}"
    if trial.reused:
        yield "the same answer, checked again"
    else:
        if trial.latency is not None:
            yield seconds(trial.latency)
        if trial.cost is not None:
            yield dollars(trial.cost)
    if trial.cut_off:
        yield "cut off at the token limit"
    if trial.passed is None:
        yield "no evidence" if trial.checks or trial.problem else "no check applies"
    elif trial.last and trial.last.passed is not None and trial.last.passed != trial.passed:
        yield "passed last time" if trial.last.passed else "failed last time"


def _output_text(trial: TriedTrial) -> str:
    return _excerpt(_shown(trial.output), _LONGEST_OUTPUT, _MOST_OUTPUT_LINES)


def _shown(value: object) -> str:
    return as_text(named(value))


def _file_lines(descriptions: list[str], *, beside: object) -> Iterator[str]:
    """A line for each file that the value beside it does not name."""
    return (field_line("file", each) for each in descriptions if each not in as_text(beside))


def _excerpt(text: str, longest: int = _LONGEST_OTHER_TEXT, most_lines: int = _MOST_OTHER_LINES) -> str:
    lines = shorten(text, longest).split("\n")
    return "\n".join(lines if len(lines) <= most_lines else [*lines[:most_lines], "…"])


def _change_lines(trial: TriedTrial, *, colour: bool) -> Iterator[str]:
    """How the answer differs from the last one: as marked changes, or else by quoting the last."""
    if trial.last is None:
        return
    if same_json(trial.last.output, trial.output):
        yield field_line("change", "none since the last answer")
        return
    before, after = _shown(trial.last.output), _shown(trial.output)
    marked = marked_changes(before, after) if before != after else None
    if marked is None:
        yield field_line("before", _excerpt(before))
        return
    line = field_line("change", _excerpt(marked, _LONGEST_OUTPUT, _MOST_OUTPUT_LINES))
    line = _REMOVED.sub(lambda match: styled(match[0], RED, colour=colour), line)
    yield _ADDED.sub(lambda match: styled(match[0], GREEN, colour=colour), line)


def _check_lines(checks: dict[str, TriedCheck]) -> Iterator[str]:
    """The checks that passed on one line, and then each of the others with its reason."""
    passed = [
        name if check.score is None else f"{name} {number_text(check.score)}"
        for name, check in checks.items()
        if check.passed
    ]
    if passed:
        yield field_line("pass", ", ".join(passed))
    for name, check in checks.items():
        if check.passed:
            continue
        label = f"{name} (a blocker)" if check.blocker else name
        text = f"{label}: {_excerpt(check.reason)}" if check.reason else label
        yield field_line("FAIL" if check.passed is False else "unknown", text)


def closing_lines(end: TryEnd, tally: Tally, flags: RunFlags, *, is_watching: bool) -> Iterator[str]:
    """The counts, what was spent, and what the user must know. `flags` name the suite and the store."""
    if end.run is None:  # no case was chosen, and the notes say why
        yield from end.notes
        return
    yield f"{_counts(tally)} {_spending(end, is_watching=is_watching)}"
    if end.stop_reason:
        yield f"Stopped: {end.stop_reason}"
    yield from end.notes
    if tally.shortened_case is not None:
        yield f"Read a long output in full: {command_line(flags, 'show', end.run, tally.shortened_case)}"
    if unpinned := sorted(tally.blocked_targets.intersection(end.unpinned_targets)):
        yield (
            f"A blocker failed. Later runs can only warn of that, since nothing shows when "
            f"{listed(unpinned)} changes. Set `version:` on the target so that such a failure stands."
        )
    if tally.blocked_targets.difference(end.unpinned_targets):
        dismiss = command_line(flags, "dismiss", end.run, "--by", "NAME", "--reason", "TEXT")
        yield (
            "A blocker failed. That stands against later runs of this code, until you change it or set the "
            f"failure aside: {dismiss}"
        )


def _counts(tally: Tally) -> str:
    text = f"{tally.outcomes[True]:,} of {counted(tally.outcomes.total(), 'trial')} passed"
    if tally.outcomes[None]:
        text += f", and {tally.outcomes[None]:,} gave no evidence"
    if tally.unchecked:
        unchecked = f"No check applies to {counted(tally.unchecked, 'answer')}"
        text = f"{unchecked}. {text}" if tally.outcomes else unchecked
    moves = []
    if tally.now_pass:
        moves.append(f"{tally.now_pass:,} newly passing")
    if tally.now_fail:
        moves.append(f"{tally.now_fail:,} newly failing")
    if tally.reused:
        moves.append(f"{counted(tally.reused, 'answer')} reused")
    return f"{text} ({', '.join(moves)})." if moves else f"{text}."


def _spending(end: TryEnd, *, is_watching: bool) -> str:
    spent = counted(end.calls, "call")
    if is_watching and end.budget_calls is not None:
        spent = f"{end.calls:,} of {counted(end.budget_calls, 'call')}"
    if end.cost:
        spent += f" and {dollars(end.cost)}"
        if is_watching and end.budget_cost is not None:
            spent += f" of {dollars(end.budget_cost)}"
        if end.cut_calls:
            spent += f", besides the unknown cost of {end.cut_calls:,} that were cut short"
    return f"Spent since the watch began: {spent}." if is_watching else f"Spent: {spent}."
