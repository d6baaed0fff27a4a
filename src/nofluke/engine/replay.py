"""Record tools' results, replay them, and check the recordings against the real tools."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from nofluke.capture.recorded_calls import Entry, Tape
from nofluke.capture.trial_capture import offstage
from nofluke.core.errors import SuiteError
from nofluke.core.run import Run
from nofluke.core.trial import Slot, Status, Trial
from nofluke.core.units import listed, number_text
from nofluke.core.values import yes_or_no
from nofluke.core.workspace import Workspace, shown
from nofluke.engine.prepare.open_suite import Listener, PathLike, opened
from nofluke.engine.prepare.prepared_suite import Prepared, prepare
from nofluke.features.recordings.shapes import shape_changes
from nofluke.readers.recordings import (
    LiveCheck,
    Recording,
    ToolCheck,
    read_live_check,
    read_recording,
    write_live_check,
    write_recording,
)
from nofluke.runner.pacer import Pacer, RateLimit
from nofluke.runner.target_calls import Caller

_DAY = 86400


def _folder(prepared: Prepared, workspace: Workspace) -> Path:
    if not any(target.runs_here for target in prepared.targets.values()):
        raise SuiteError(
            "only tools in this process can be recorded. Use a python target, or a model with `tools`"
        )
    return workspace.root / str(prepared.suite.recordings.folder)


def _entries(trial: Trial, tape: Tape) -> list[Entry]:
    """The calls that really ran, to their end."""
    return [
        Entry(
            call.name,
            *tape.cleaned([call.arguments, call.result, None if call.fault else call.error]),
            lossy=call.lossy,
        )  # type: ignore[misc]
        for call in trial.tool_calls
        if call.marked == "live" and call.fault in (None, "lost_response")
    ]


def start_recording(prepared: Prepared, workspace: Workspace, *, resumed: bool) -> None:
    """Repeats add the calls that earlier ones did not make. What older runs recorded is replaced."""
    folder, tape = _folder(prepared, workspace), Tape((), workspace.secrets, prepared.suite.recordings.ignore)
    kept: dict[str, list[Entry]] = {}

    def keep(trial: Trial) -> None:
        case, is_first = trial.slot.case, trial.slot.case not in kept
        if trial.status is not Status.ANSWERED:
            return
        if is_first:
            earlier = read_recording(folder, case) if resumed else None
            kept[case] = earlier.calls if earlier else []
        known, before = Counter(tape.key(*entry[:2]) for entry in kept[case]), len(kept[case])
        for entry in _entries(trial, tape):
            known[key := tape.key(*entry[:2])] -= 1
            kept[case] += [entry] * (known[key] < 0)
        if is_first or len(kept[case]) > before:
            write_recording(folder, Recording(case, _now(), kept[case]))

    for performer in prepared.performers.values():
        performer.on_trial = keep


def _load_tapes(prepared: Prepared, workspace: Workspace, allowed: Collection[str] | None) -> list[Recording]:
    folder, found = _folder(prepared, workspace), []
    for id_, ready in prepared.cases.items():
        recording = read_recording(folder, id_)
        found += [recording] if recording else []
        tape = Tape(
            recording.calls if recording else (), workspace.secrets, prepared.suite.recordings.ignore, allowed
        )
        prepared.cases[id_] = dataclasses.replace(ready, script=dataclasses.replace(ready.script, tape=tape))
    if not any(recording.calls for recording in found):
        raise SuiteError(
            f"{shown(folder)} holds no tool call of these cases. Mark tools with @nofluke.tool, and run "
            "with --record"
        )
    return found


def _recorded_at(recordings: Sequence[Recording]) -> dict[str, datetime]:
    """Each tool's oldest."""
    return {
        entry.tool: found.made
        for found in sorted(recordings, key=lambda r: r.made, reverse=True)
        for entry in found.calls
    }


def _still_standing(check: LiveCheck | None, recorded: Mapping[str, datetime]) -> dict[str, ToolCheck]:
    """A comparison holds until its tool is compared, or recorded, again."""
    return {
        tool: own
        for tool, own in (check.tools if check else {}).items()
        if own.made >= recorded.get(tool, _now())
    }


def replayed(run: Run, prepared: Prepared, workspace: Workspace) -> Run:
    """A recording is its own live check until there is a newer one."""
    recorded, settings = _recorded_at(_load_tapes(prepared, workspace, None)), prepared.suite.recordings
    check = read_live_check(_folder(prepared, workspace))
    compared = _still_standing(check, recorded)
    checkable = {
        tool.name for performer in prepared.performers.values() for tool in performer.tools if tool.only_reads
    }
    checkable = recorded.keys() & {*checkable, *settings.allow} or set(recorded)
    seen, oldest = min(
        (compared[tool].made if tool in compared else recorded[tool], tool) for tool in checkable
    )
    age = (_now() - seen).total_seconds()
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
        run, replay={"trusted": trusted, "reason": reason}, not_assessed=[*run.not_assessed, *notes]
    )


async def verify(
    suite: PathLike | None, profile: str | None, allow: Sequence[str], listener: Listener
) -> LiveCheck:
    async with opened(suite, None, listener, share_loop=False) as found:
        options, workspace = {"profile": profile} if profile else {}, found.workspace
        prepared = prepare(found.load(options), workspace, options)
        recordings = _load_tapes(prepared, workspace, {*allow, *prepared.suite.recordings.allow})
        live = [
            r
            for r in prepared.cases.values()
            if yes_or_no(r.case.fields.get("live")) or "live" in r.case.tags
        ]
        if not live:
            raise SuiteError("no case is marked live. Add `live: true` to those that may call the real tools")
        pacer, tape = Pacer(RateLimit(prepared.suite.requests_per_minute)), Tape((), workspace.secrets)
        with offstage():
            trials = [
                await Caller(performer, pacer, 0).trial(
                    ready.visible, ready.script, Slot(name, ready.case.id, 0)
                )
                for name, performer in prepared.performers.items()
                for ready in live
                if performer.target.runs_here
            ]
        check = _compared(recordings, trials, tape, read_live_check(_folder(prepared, workspace)))
        write_live_check(_folder(prepared, workspace), check)
        return check


def _compared(
    recordings: Sequence[Recording], trials: Sequence[Trial], tape: Tape, last: LiveCheck | None
) -> LiveCheck:
    before = [entry for recording in recordings for entry in recording.calls]
    now = [entry for trial in trials for entry in _entries(trial, tape)]
    recorded, compared = _recorded_at(recordings), dict[str, ToolCheck]()
    for entry in (entry for entry in now if entry.tool in recorded):
        own = [old for old in before if old.tool == entry.tool]
        own = [old for old in own if old.arguments == entry.arguments] or own
        answered = [old.result for old in own if old.error is None]
        if entry.result == [] and any(answered):  # it shows no field to compare
            continue
        differences = compared.setdefault(entry.tool, ToolCheck(_now(), [])).differences
        if entry.error and len(answered) == len(own):
            differences.append(f"{entry.tool} now raises {entry.error}")
        elif not entry.error:
            differences += [f"{entry.tool}: {change}" for change in shape_changes(answered, [entry.result])]
    tools = {**_still_standing(last, recorded), **compared}
    differences = [text for own in tools.values() for text in own.differences]
    problems = [tape.secrets.hide(f"{trial.slot.case}: {trial.problem}") for trial in trials if trial.problem]
    problems += ["no recorded tool ran. Mark those that only read with read_only=True, or --allow one"] * (
        not compared
    )
    passed = not differences and not problems
    return LiveCheck(
        _now(),
        passed,
        sorted(compared),
        sorted(recorded.keys() - compared),
        list(dict.fromkeys(differences)),
        problems,
        tools,
    )


def _now() -> datetime:
    return datetime.now(UTC)
