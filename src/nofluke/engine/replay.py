"""Records what a target's tools return, and replays that in later runs.

Under `--record`, each case's tool calls are saved in a file. Under `--replay`, the tools return what
was saved, and only the model is live. That shows something about production only while the real tools
still reply in the same way. So a replayed run can ship only if its recordings are *trusted*: the last
live check (`nofluke recordings verify`) found no change, and each tool was seen live recently enough.
"""

import dataclasses
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from nofluke.capture.faults import Fault, planted_instructions
from nofluke.capture.planting import without_instructions
from nofluke.capture.recorded_calls import RecordedCall, RecordedCalls
from nofluke.core.errors import SuiteError
from nofluke.core.run import ReplayTrust, Run
from nofluke.core.target import traits_of
from nofluke.core.trial import Status, Trial
from nofluke.core.units import listed, number_text
from nofluke.core.workspace import Workspace, shown
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.readers.recordings import (
    LiveCheck,
    Recording,
    ToolCheck,
    read_live_check,
    read_recording,
    write_recording,
)
from nofluke.runner.ready_case import ReadyCase

_SECONDS_IN_A_DAY = 86400
_MOST_FAILURES_NAMED = 3


def recordings_folder(prepared: Prepared, workspace: Workspace) -> Path:
    """Where the suite's recordings are. Raises SuiteError if none of its targets can be recorded."""
    if not any(traits_of(target).runs_here for target in prepared.targets.values()):
        raise SuiteError(
            "only tools in this process can be recorded. Use a python target, or a model with `tools`"
        )
    return workspace.root / str(prepared.suite.recordings.folder)


def start_recording(prepared: Prepared, workspace: Workspace, *, resumed: bool) -> None:
    """Has every executor save its trials' tool calls from now on."""
    cleaner = RecordedCalls((), workspace.secrets, prepared.suite.recordings.ignore)
    recorder = _Recorder(recordings_folder(prepared, workspace), cleaner, prepared.cases, resumed=resumed)
    for executor in prepared.executors.values():
        executor.on_trial = recorder.add_trial


class _Recorder:
    """Writes each case's recording. It replaces an older run's, and repeats add the calls that are new."""

    def __init__(
        self, folder: Path, cleaner: RecordedCalls, cases: Mapping[str, ReadyCase], *, resumed: bool
    ) -> None:
        self._cases = cases
        self._folder = folder
        self._cleaner = cleaner
        self._resumed = resumed
        self._calls_by_case: dict[str, list[RecordedCall]] = {}

    def add_trial(self, trial: Trial) -> None:
        if trial.status is not Status.ANSWERED:
            return
        case = trial.slot.case
        is_first_trial = case not in self._calls_by_case
        if is_first_trial:
            # On a resume, the file holds this same run's calls from before it stopped.
            earlier = read_recording(self._folder, case) if self._resumed else None
            self._calls_by_case[case] = earlier.calls if earlier else []
        calls = self._calls_by_case[case]
        new_calls = self._calls_beyond(calls, trial)
        calls.extend(new_calls)
        if is_first_trial or new_calls:  # even with no calls, so that an older recording is replaced
            write_recording(self._folder, Recording(case, datetime.now(UTC), calls))

    def _calls_beyond(self, recorded: Sequence[RecordedCall], trial: Trial) -> list[RecordedCall]:
        """The trial's calls that are not yet recorded. One that it made twice needs two recorded replies."""
        unmatched = Counter(self._cleaner.key(call.tool, call.arguments) for call in recorded)
        new_calls = []
        for call in live_calls(trial, self._cleaner, self._cases[trial.slot.case].trial_setup.faults):
            key = self._cleaner.key(call.tool, call.arguments)
            if unmatched[key]:
                unmatched[key] -= 1
            else:
                new_calls.append(call)
        return new_calls


def live_calls(trial: Trial, cleaner: RecordedCalls, faults: Sequence[Fault] = ()) -> list[RecordedCall]:
    """The trial's calls in which the real tool ran to its end, with their secrets taken out by `cleaner`.

    `faults` are those of its case. What they planted is taken out too.
    """
    entries = []
    for call in trial.tool_calls:
        # Only these faults let the tool run. A lost response's error is ours, not the tool's.
        if call.marked == "live" and call.fault in (None, "lost_response", "injection"):
            tools_error = None if call.fault else call.error
            real_result = without_instructions(call.result, planted_instructions(faults))
            arguments, result, error = cleaner.cleaned([call.arguments, real_result, tools_error])
            entries.append(RecordedCall(call.name, arguments, result, error, call.lossy))
    return entries


def start_replay(run: Run, prepared: Prepared, workspace: Workspace) -> Run:
    """Has the cases' tools return their recordings. Returns the run, with whether those can be trusted."""
    recording_times = recorded_at(load_recordings(prepared, workspace, allowed=None))
    last_check = read_live_check(recordings_folder(prepared, workspace))
    comparisons = current_comparisons(last_check, recording_times)
    checkable = _checkable_tools(prepared, recording_times.keys())

    failures = [text for comparison in comparisons.values() for text in comparison.differences]
    if last_check and last_check.made >= min(recording_times.values()):  # not all recorded again since
        failures += last_check.problems
    if failures:
        trust = ReplayTrust(False, f"the last live check failed: {listed(failures, _MOST_FAILURES_NAMED)}")
    else:
        # A recording is its own live check until there is a newer one.
        last_seen = {
            tool: comparisons[tool].made if tool in comparisons else recording_times[tool]
            for tool in checkable
        }
        trust = _trust_by_age(last_seen, prepared.suite.recordings.max_age)

    notes = list(run.not_assessed)
    if unchecked := sorted(recording_times.keys() - checkable - comparisons.keys()):
        notes.append(
            f"Changes in {listed(unchecked)}: the live check runs no tool with side effects unless allowed."
        )
    return dataclasses.replace(run, replay=trust, not_assessed=notes)


def load_recordings(
    prepared: Prepared, workspace: Workspace, allowed: Collection[str] | None
) -> list[Recording]:
    """Reads each case's recording, and puts it in that case's setup in `prepared`.

    `allowed` is None to replay every tool. In a live check, it names the tools that really run despite
    their side effects.
    """
    folder = recordings_folder(prepared, workspace)
    recordings = []
    for case_id, ready in prepared.cases.items():
        recording = read_recording(folder, case_id)
        if recording:
            recordings.append(recording)
        # A case without a recording gets an empty one, so that its calls are missing evidence and not live.
        calls = recording.calls if recording else []
        recorded_calls = RecordedCalls(calls, workspace.secrets, prepared.suite.recordings.ignore, allowed)
        trial_setup = dataclasses.replace(ready.trial_setup, recorded_calls=recorded_calls)
        prepared.cases[case_id] = dataclasses.replace(ready, trial_setup=trial_setup)
    if not any(recording.calls for recording in recordings):
        raise SuiteError(
            f"{shown(folder)} holds no tool call of these cases. Mark tools with @nofluke.tool, and run "
            "with --record"
        )
    return recordings


def recorded_at(recordings: Sequence[Recording]) -> dict[str, datetime]:
    """For each recorded tool, the time of the oldest recording that holds a call of it."""
    oldest: dict[str, datetime] = {}
    for recording in recordings:
        for call in recording.calls:
            oldest[call.tool] = min(recording.made, oldest.get(call.tool, recording.made))
    return oldest


def current_comparisons(
    check: LiveCheck | None, recording_times: Mapping[str, datetime]
) -> dict[str, ToolCheck]:
    """The live check's comparisons that still hold, by tool. Recording a tool again ends its comparison."""
    if check is None:
        return {}
    return {
        tool: comparison
        for tool, comparison in check.tools.items()
        if comparison.made >= recording_times.get(tool, datetime.now(UTC))
    }


def _checkable_tools(prepared: Prepared, recorded_tools: Collection[str]) -> set[str]:
    """The recorded tools that a live check may run. Only they can be kept fresh, so only their age counts."""
    read_only = {
        tool.name for executor in prepared.executors.values() for tool in executor.tools if tool.only_reads
    }
    checkable = read_only.union(prepared.suite.recordings.allow).intersection(recorded_tools)
    return checkable or set(recorded_tools)  # with none, the recordings must still grow old


def _trust_by_age(last_seen: Mapping[str, datetime], max_age: float) -> ReplayTrust:
    oldest_tool = min(sorted(last_seen), key=last_seen.__getitem__)
    age = (datetime.now(UTC) - last_seen[oldest_tool]).total_seconds()
    # Machines' clocks differ a little, but a date far in the future would never grow old.
    trusted = -_SECONDS_IN_A_DAY < age <= max_age
    reason = f"{oldest_tool} was last seen live {_days(age)} days ago, and max_age is {_days(max_age)} days"
    return ReplayTrust(trusted, reason)


def _days(seconds: float) -> str:
    return number_text(round(seconds / _SECONDS_IN_A_DAY, 1))
