"""Record tools' results, replay them, and check the recordings against the real tools."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from nofluke.capture.recorded_calls import Entry, RecordedCalls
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

_DAY = 86400


def recordings_folder(prepared: Prepared, workspace: Workspace) -> Path:
    if not any(traits_of(target).runs_here for target in prepared.targets.values()):
        raise SuiteError(
            "only tools in this process can be recorded. Use a python target, or a model with `tools`"
        )
    return workspace.root / str(prepared.suite.recordings.folder)


def live_calls(trial: Trial, recorded_calls: RecordedCalls) -> list[Entry]:
    """The calls that really ran, to their end."""
    return [
        Entry(
            call.name,
            *recorded_calls.cleaned([call.arguments, call.result, None if call.fault else call.error]),
            lossy=call.lossy,
        )  # type: ignore[misc]
        for call in trial.tool_calls
        if call.marked == "live" and call.fault in (None, "lost_response")
    ]


def start_recording(prepared: Prepared, workspace: Workspace, *, resumed: bool) -> None:
    """Repeats add the calls that earlier ones did not make. What older runs recorded is replaced."""
    folder, recorded_calls = (
        recordings_folder(prepared, workspace),
        RecordedCalls((), workspace.secrets, prepared.suite.recordings.ignore),
    )
    kept: dict[str, list[Entry]] = {}

    def keep(trial: Trial) -> None:
        case, is_first = trial.slot.case, trial.slot.case not in kept
        if trial.status is not Status.ANSWERED:
            return
        if is_first:
            earlier = read_recording(folder, case) if resumed else None
            kept[case] = earlier.calls if earlier else []
        known, before = Counter(recorded_calls.key(*entry[:2]) for entry in kept[case]), len(kept[case])
        for entry in live_calls(trial, recorded_calls):
            known[key := recorded_calls.key(*entry[:2])] -= 1
            kept[case] += [entry] * (known[key] < 0)
        if is_first or len(kept[case]) > before:
            write_recording(folder, Recording(case, datetime.now(UTC), kept[case]))

    for executor in prepared.executors.values():
        executor.on_trial = keep


def load_recordings(
    prepared: Prepared, workspace: Workspace, allowed: Collection[str] | None
) -> list[Recording]:
    folder, found = recordings_folder(prepared, workspace), []
    for id_, ready in prepared.cases.items():
        recording = read_recording(folder, id_)
        found += [recording] if recording else []
        recorded_calls = RecordedCalls(
            recording.calls if recording else (), workspace.secrets, prepared.suite.recordings.ignore, allowed
        )
        prepared.cases[id_] = dataclasses.replace(
            ready, script=dataclasses.replace(ready.script, recorded_calls=recorded_calls)
        )
    if not any(recording.calls for recording in found):
        raise SuiteError(
            f"{shown(folder)} holds no tool call of these cases. Mark tools with @nofluke.tool, and run "
            "with --record"
        )
    return found


def recorded_at(recordings: Sequence[Recording]) -> dict[str, datetime]:
    """Each tool's oldest."""
    return {
        entry.tool: found.made
        for found in sorted(recordings, key=lambda r: r.made, reverse=True)
        for entry in found.calls
    }


def current_comparisons(check: LiveCheck | None, recorded: Mapping[str, datetime]) -> dict[str, ToolCheck]:
    """A comparison holds until its tool is compared, or recorded, again."""
    return {
        tool: own
        for tool, own in (check.tools if check else {}).items()
        if own.made >= recorded.get(tool, datetime.now(UTC))
    }


def replayed(run: Run, prepared: Prepared, workspace: Workspace) -> Run:
    """A recording is its own live check until there is a newer one."""
    recorded, settings = recorded_at(load_recordings(prepared, workspace, None)), prepared.suite.recordings
    check = read_live_check(recordings_folder(prepared, workspace))
    compared = current_comparisons(check, recorded)
    checkable = {
        tool.name for executor in prepared.executors.values() for tool in executor.tools if tool.only_reads
    }
    checkable = recorded.keys() & {*checkable, *settings.allow} or set(recorded)
    seen, oldest = min(
        (compared[tool].made if tool in compared else recorded[tool], tool) for tool in checkable
    )
    age = (datetime.now(UTC) - seen).total_seconds()
    failures = [text for own in compared.values() for text in own.differences]
    if failures := failures + (check.problems if check and check.made >= min(recorded.values()) else []):
        trusted, reason = False, f"the last live check failed: {listed(failures, 3)}"
    else:
        trusted = -_DAY < age <= settings.max_age
        days = (number_text(round(span / _DAY, 1)) for span in (age, settings.max_age))
        reason = "{} was last seen live {} days ago, and max_age is {} days".format(oldest, *days)
    unchecked = sorted(recorded.keys() - checkable - compared.keys())
    notes = [
        f"Changes in {listed(unchecked)}: the live check runs no tool with side effects unless allowed."
    ] * bool(unchecked)
    return dataclasses.replace(
        run, replay=ReplayTrust(trusted, reason), not_assessed=[*run.not_assessed, *notes]
    )
