"""One case and its trials in full, as `nofluke show` prints them. Only files are not written out."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from nofluke.core.files import File
from nofluke.core.judge import no_licence_sentences
from nofluke.core.run import CaseRecord
from nofluke.core.trial import (
    Evidence,
    Message,
    Outcome,
    Page,
    Result,
    Status,
    ToolCall,
    Trial,
    result_to_show,
)
from nofluke.core.units import dollars, seconds
from nofluke.core.values import quote
from nofluke.core.variation_plan import VariationPlan
from nofluke.readers.named_files import named_case, named_results, named_trial
from nofluke.render.printable import one_line, printable

_NO_LIMIT = sys.maxsize
# Each further line of a value begins with this, so that an output cannot pass for a field of its own.
_CONTINUATION = "          | "

# Writes a file where it can be opened, and gives its path. None means that it could not.
PathOf = Callable[[File], str | None]


def case_in_full(
    case: CaseRecord,
    trials: Iterable[tuple[Trial, Mapping[str, Result]]],
    path_of: PathOf,
    variations: VariationPlan | None = None,
) -> Iterator[str]:
    """The lines for a case's fields, and then for each trial with its results."""
    case = named_case(case)
    yield f"Case {one_line(case.id)}" + (" (a blocker)" if case.blocker else "")
    yield from _case_fields(case)
    yield from _file_fields(case.attachments, path_of)
    for trial, results in trials:
        yield ""
        yield one_line(_trial_title(case, trial, results))
        if variations and trial.slot.target in variations.origins:
            for name, value in variations.changed_fields(trial.slot).items():
                if value:
                    yield field_line(name, value)
        yield from _trial_fields(named_trial(trial), path_of)
        for check, result in named_results(results).items():
            outcome = result.outcome if result.outcome is Outcome.PASS else result.outcome.upper()
            yield field_line(outcome, f"{check}: {result.explained}" if result.explained else check)
    if unlicensed := [check.name for check in case.checks if not check.counts]:
        yield ""
        yield one_line(no_licence_sentences(unlicensed))


def _case_fields(case: CaseRecord) -> Iterator[str]:
    for name in dict.fromkeys(["input", "expected", *case.values]):  # those two come first
        if name == "id" or name not in case.values:
            continue
        if name == "tags" and not case.values[name]:
            continue
        yield field_line(name, case.values[name])


def _trial_title(case: CaseRecord, trial: Trial, results: Mapping[str, Result]) -> str:
    slot = trial.slot
    place = f"{slot.target}, {'rerun' if slot.rerun else 'trial'} {slot.repeat + 1}"
    if slot.attempt > 1:
        place += f", attempt {slot.attempt}"
    facts = [_outcome_word(case, trial, results)]
    if trial.latency is not None:
        facts.append(seconds(trial.latency))
    if Evidence.TOKENS in trial.captured:
        facts.append(f"{trial.input_tokens or 0} + {trial.output_tokens or 0} tokens")
    if trial.cost is not None:
        facts.append(dollars(trial.cost))
    if trial.model:
        facts.append(trial.model)
    if trial.tries > 1:
        facts.append(f"{trial.tries} tries")
    if trial.ending == "cut_off":
        facts.append("cut off at the token limit")
    return f"{place}: {', '.join(facts)}"


def _outcome_word(case: CaseRecord, trial: Trial, results: Mapping[str, Result]) -> str:
    outcomes = {results[check.name].outcome if check.name in results else None for check in case.checks}
    if trial.status is Status.CRASHED or Outcome.FAIL in outcomes:
        return "FAILED"
    return "passed" if outcomes == {Outcome.PASS} else "NO EVIDENCE"


def _trial_fields(trial: Trial, path_of: PathOf) -> Iterator[str]:
    for turn, step in trial.numbered_steps():
        if isinstance(step, Message):
            yield field_line(f"user {turn}" if turn and step.role == "user" else step.role, step.text)
        else:
            yield from _tool_call_fields(step)
        yield from _file_fields(step.files, path_of)
    for document in trial.retrieved:
        name = f"{document.id or document.rank}"
        if document.metadata:
            name += f" {quote(document.metadata, _NO_LIMIT)}"
        yield field_line("retrieved", f"{name}: {document.text}")
    for touch in trial.touched:
        yield field_line(touch.how.removesuffix(" to"), touch.what)  # "connects to" is too long for a label
    if trial.page:
        yield from _page_fields(trial.page)
    yield from _fields_with_values(
        problem=trial.problem, reasoning=trial.reasoning, raw=trial.raw, state=trial.state
    )
    if Evidence.OUTPUT in trial.captured:
        yield field_line("output", trial.output)
    yield from _file_fields(trial.files, path_of)


def _file_fields(files: Iterable[File], path_of: PathOf) -> Iterator[str]:
    for file in files:
        yield field_line("file", f"{file} {path_of(file) or '(its content is not stored)'}")


def _tool_call_fields(call: ToolCall) -> Iterator[str]:
    yield field_line("calls", f"{call.name}({quote(call.arguments, _NO_LIMIT)})")
    yield from _fields_with_values(fault=call.fault, returns=result_to_show(call), raises=call.error)


def _page_fields(page: Page) -> Iterator[str]:
    for error in page.console_errors:
        yield field_line("console", error)
    for request in page.failed_requests:
        yield field_line("failed", request)
    yield field_line("tree", page.tree)
    for path in page.screenshots:
        yield field_line("page", path)


def _fields_with_values(**values: Any) -> Iterator[str]:
    return (field_line(name, value) for name, value in values.items() if value is not None)


def field_line(name: str, value: Any) -> str:
    """A label and its value. Data is written as JSON, and so is empty text, which would not show."""
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return f"  {one_line(name):<9} " + printable(text).replace("\n", f"\n{_CONTINUATION}")
