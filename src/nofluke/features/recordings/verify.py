"""Runs the cases that are marked live on the real tools, and compares the replies with the recordings.

The result is saved among the recordings, where `nofluke run --replay` reads it to decide whether the
recordings can be trusted.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from nofluke.capture.recorded_calls import RecordedCall, RecordedCalls
from nofluke.capture.trial_capture import outside_trials
from nofluke.core.errors import SuiteError
from nofluke.core.run_flags import RunFlags
from nofluke.core.secrets import Secrets
from nofluke.core.trial import Slot, Trial
from nofluke.core.values import yes_or_no
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.engine.replay import (
    current_comparisons,
    live_calls,
    load_recordings,
    recorded_at,
    recordings_folder,
)
from nofluke.engine.request import Listener, PathLike
from nofluke.features.recordings.shapes import shape_changes
from nofluke.readers.recordings import LiveCheck, Recording, ToolCheck, read_live_check, write_live_check
from nofluke.runner.pacer import Pacer, RateLimit
from nofluke.runner.target_calls import Caller


async def verify(
    suite: PathLike | None, profile: str | None, allow: Sequence[str], listener: Listener
) -> LiveCheck:
    """Makes a live check, saves it and returns it. `allow` names tools to run despite their side effects."""
    async with open_suite(suite, None, listener) as opened:
        workspace = opened.workspace
        flags = RunFlags(profile=profile or None)
        prepared = prepare(opened.load(flags), workspace, flags)
        # Tools that only read, and the allowed ones, will really run. The rest are replayed.
        recordings = load_recordings(prepared, workspace, {*allow, *prepared.suite.recordings.allow})
        trials = await _run_live_cases(prepared)
        folder = recordings_folder(prepared, workspace)
        check = _live_check(recordings, trials, read_live_check(folder), workspace.secrets)
        write_live_check(folder, check)
        return check


async def _run_live_cases(prepared: Prepared) -> list[Trial]:
    """One trial of each live case, on each target whose tools run in this process. None is stored."""
    live_cases = [
        ready
        for ready in prepared.cases.values()
        if yes_or_no(ready.case.fields.get("live")) or "live" in ready.case.tags
    ]
    if not live_cases:
        raise SuiteError("no case is marked live. Add `live: true` to those that may call the real tools")
    pacer = Pacer(RateLimit(prepared.suite.requests_per_minute))
    trials = []
    with outside_trials():
        for name, executor in prepared.executors.items():
            if not executor.traits.runs_here:
                continue
            for ready in live_cases:
                caller = Caller(executor, pacer, seed=0)
                trials.append(
                    await caller.trial(ready.visible, ready.trial_setup, Slot(name, ready.case.id, 0))
                )
    return trials


def _live_check(
    recordings: Sequence[Recording], trials: Sequence[Trial], last_check: LiveCheck | None, secrets: Secrets
) -> LiveCheck:
    recording_times = recorded_at(recordings)
    compared = _compare_tools(recordings, trials, secrets)
    # A difference that an earlier check found still counts if this check did not reach that tool.
    tools = {**current_comparisons(last_check, recording_times), **compared}
    differences = [text for comparison in tools.values() for text in comparison.differences]
    problems = [secrets.hide(f"{trial.slot.case}: {trial.problem}") for trial in trials if trial.problem]
    if not compared:
        problems.append("no recorded tool ran. Mark those that only read with read_only=True, or --allow one")
    return LiveCheck(
        made=datetime.now(UTC),
        passed=not differences and not problems,
        compared=sorted(compared),
        skipped=sorted(recording_times.keys() - compared),
        differences=list(dict.fromkeys(differences)),
        problems=problems,
        tools=tools,
    )


def _compare_tools(
    recordings: Sequence[Recording], trials: Sequence[Trial], secrets: Secrets
) -> dict[str, ToolCheck]:
    """The comparison of each recorded tool that gave a live reply, by the tool's name."""
    recorded_calls = [call for recording in recordings for call in recording.calls]
    cleaner = RecordedCalls((), secrets)  # live calls lose their secrets just as the recorded ones did
    compared: dict[str, ToolCheck] = {}
    for trial in trials:
        for live_call in live_calls(trial, cleaner):
            differences = _differences(live_call, recorded_calls)
            if differences is not None:
                comparison = compared.setdefault(live_call.tool, ToolCheck(datetime.now(UTC), []))
                comparison.differences.extend(differences)
    return compared


def _differences(live_call: RecordedCall, recorded_calls: Sequence[RecordedCall]) -> list[str] | None:
    """How a live call differs from its tool's recorded calls, or None if they cannot be compared."""
    of_tool = [call for call in recorded_calls if call.tool == live_call.tool]
    if not of_tool:
        return None
    with_same_arguments = [call for call in of_tool if call.arguments == live_call.arguments]
    comparable = with_same_arguments or of_tool
    recorded_results = [call.result for call in comparable if call.error is None]

    if live_call.result == [] and any(recorded_results):  # an empty list shows no field to compare
        return None
    if live_call.error:
        never_raised = len(recorded_results) == len(comparable)
        return [f"{live_call.tool} now raises {live_call.error}"] if never_raised else []
    return [f"{live_call.tool}: {change}" for change in shape_changes(recorded_results, [live_call.result])]
