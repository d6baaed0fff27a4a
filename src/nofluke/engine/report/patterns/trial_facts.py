"""The facts about a trial: its tools, its documents, its model, and the form of its output."""

import re
from collections import defaultdict
from collections.abc import Iterator

from nofluke.core.ledger import Observation
from nofluke.core.pattern import FactKind
from nofluke.core.trial import Evidence, Status, ToolCall, Trial
from nofluke.core.values import quote, shorten
from nofluke.engine.report.patterns.facts import LONGEST_NAME, Fact, commonest, splits

MOST_NAMES = 100  # of each of: tools called, tools that failed, documents and models
_MOST_NAMES_OF_A_TRIAL = 50
_LONGEST_ID = 300
_FENCE = "```"
_ERROR_TEXT = re.compile(r'\s*(error\b|\{\s*"error"\s*:\s*["{t])', re.IGNORECASE)

_Holders = dict[str, list[int]]  # the positions of the trials that have each name


class TrialFacts:
    """Takes trials one at a time, and keeps none of their text but names.

    What a trial did not capture is unknown, not absent: a crash has no short output.
    """

    def __init__(self) -> None:
        self._answered: list[int] = []
        self._cut_off: list[int] = []
        self._models: _Holders = defaultdict(list)
        self._output_lengths: dict[int, int] = {}
        self._fenced: list[int] = []
        self._call_counts: dict[int, int] = {}
        self._tools_called: _Holders = defaultdict(list)
        self._tools_failed: _Holders = defaultdict(list)
        self._with_a_failed_call: list[int] = []
        self._document_counts: dict[int, int] = {}
        self._documents: _Holders = defaultdict(list)

    def add(self, position: int, observation: Observation, trial: Trial) -> None:
        # These come from the observation, which pruning keeps.
        if observation.status is Status.ANSWERED:
            self._answered.append(position)
        if observation.cut_off:
            self._cut_off.append(position)
        if observation.model:
            self._models[observation.model].append(position)

        if Evidence.OUTPUT in trial.captured:
            text = trial.text
            self._output_lengths[position] = len(text)
            if _FENCE in text:
                self._fenced.append(position)
        if Evidence.TOOL_CALLS in trial.captured:
            calls = trial.tool_calls
            failed_tools = [call.name for call in calls if _has_failed(call)]
            self._call_counts[position] = len(calls)
            _note(self._tools_called, [call.name for call in calls], position)
            _note(self._tools_failed, failed_tools, position)
            if failed_tools:
                self._with_a_failed_call.append(position)
        if Evidence.RETRIEVED in trial.captured:
            self._document_counts[position] = len(trial.retrieved)
            _note(self._documents, [document.id or document.text for document in trial.retrieved], position)

    def facts(self) -> Iterator[Fact]:
        with_output, with_calls = list(self._output_lengths), list(self._call_counts)
        with_search = list(self._document_counts)
        with_model = [position for holders in self._models.values() for position in holders]
        without_documents = [position for position, count in self._document_counts.items() if not count]

        yield Fact("the output was cut off", "cut_off", False, self._cut_off, self._answered)
        yield Fact("the output has a code fence", "fence", False, self._fenced, with_output)
        yield from _named("the tool {} failed", "tool_error", self._tools_failed, with_calls)
        yield Fact("a tool call failed", "tool_error", False, self._with_a_failed_call, with_calls)
        yield from _named("the tool {} was called", "tool", self._tools_called, with_calls)
        yield Fact("no document was retrieved", "document", False, without_documents, with_search)
        yield from _named("the document {} was retrieved", "document", self._documents, with_search)
        yield from _named("the model {} answered", "model", self._models, with_model)
        for words, holders in splits(self._output_lengths):
            yield Fact(f"the output has {words} characters", "length", False, holders, with_output, "output")
        for words, holders in splits(self._call_counts):
            yield Fact(f"the number of tool calls is {words}", "length", False, holders, with_calls, "calls")


def _has_failed(call: ToolCall) -> bool:
    """OpenAI's transcripts have no mark for a failure, so a result that reads as an error counts too."""
    if call.error is not None:
        return True
    if isinstance(call.result, dict):
        return bool(call.result.get("error"))
    return isinstance(call.result, str) and _ERROR_TEXT.match(call.result) is not None


def _note(holders: _Holders, names: list[str], position: int) -> None:
    distinct = dict.fromkeys(shorten(name, _LONGEST_ID) for name in names)
    for name in list(distinct)[:_MOST_NAMES_OF_A_TRIAL]:
        holders[name].append(position)


def _named(wording: str, kind: FactKind, holders: _Holders, known: list[int]) -> Iterator[Fact]:
    # Trials arrive in the order that they finished, which must not decide between names that are as common.
    by_name = dict(sorted(holders.items()))
    for name in commonest(by_name, len(known), MOST_NAMES):
        yield Fact(wording.format(quote(name, LONGEST_NAME)), kind, False, holders[name], known)
