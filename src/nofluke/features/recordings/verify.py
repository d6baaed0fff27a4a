"""`nofluke recordings verify`: checks the recordings against the real tools."""

from collections.abc import Sequence
from datetime import UTC, datetime

from nofluke.capture.recorded_calls import RecordedCalls
from nofluke.capture.trial_capture import outside_trials
from nofluke.core.errors import SuiteError
from nofluke.core.run_flags import RunFlags
from nofluke.core.trial import Slot, Trial
from nofluke.core.values import yes_or_no
from nofluke.engine.prepare.open_suite import open_suite
from nofluke.engine.prepare.prepared_suite import prepare
from nofluke.engine.replay import (
    current_comparisons,
    live_calls,
    load_recordings,
    recorded_at,
    recordings_folder,
)
from nofluke.engine.request import Listener, PathLike
from nofluke.features.recordings.shapes import shape_changes
from nofluke.readers.recordings import (
    LiveCheck,
    Recording,
    ToolCheck,
    read_live_check,
    write_live_check,
)
from nofluke.runner.pacer import Pacer, RateLimit
from nofluke.runner.target_calls import Caller


async def verify(
    suite: PathLike | None, profile: str | None, allow: Sequence[str], listener: Listener
) -> LiveCheck:
    async with open_suite(suite, None, listener) as found:
        flags, workspace = RunFlags(profile=profile or None), found.workspace
        prepared = prepare(found.load(flags), workspace, flags)
        recordings = load_recordings(prepared, workspace, {*allow, *prepared.suite.recordings.allow})
        live = [
            r
            for r in prepared.cases.values()
            if yes_or_no(r.case.fields.get("live")) or "live" in r.case.tags
        ]
        if not live:
            raise SuiteError("no case is marked live. Add `live: true` to those that may call the real tools")
        pacer, recorded_calls = (
            Pacer(RateLimit(prepared.suite.requests_per_minute)),
            RecordedCalls((), workspace.secrets),
        )
        with outside_trials():
            trials = [
                await Caller(executor, pacer, 0).trial(
                    ready.visible, ready.script, Slot(name, ready.case.id, 0)
                )
                for name, executor in prepared.executors.items()
                for ready in live
                if executor.target.runs_here
            ]
        check = _compared(
            recordings, trials, recorded_calls, read_live_check(recordings_folder(prepared, workspace))
        )
        write_live_check(recordings_folder(prepared, workspace), check)
        return check


def _compared(
    recordings: Sequence[Recording],
    trials: Sequence[Trial],
    recorded_calls: RecordedCalls,
    last: LiveCheck | None,
) -> LiveCheck:
    before = [entry for recording in recordings for entry in recording.calls]
    now = [entry for trial in trials for entry in live_calls(trial, recorded_calls)]
    recorded, compared = recorded_at(recordings), dict[str, ToolCheck]()
    for entry in (entry for entry in now if entry.tool in recorded):
        own = [old for old in before if old.tool == entry.tool]
        own = [old for old in own if old.arguments == entry.arguments] or own
        answered = [old.result for old in own if old.error is None]
        if entry.result == [] and any(answered):  # it shows no field to compare
            continue
        differences = compared.setdefault(entry.tool, ToolCheck(datetime.now(UTC), [])).differences
        if entry.error and len(answered) == len(own):
            differences.append(f"{entry.tool} now raises {entry.error}")
        elif not entry.error:
            differences += [f"{entry.tool}: {change}" for change in shape_changes(answered, [entry.result])]
    tools = {**current_comparisons(last, recorded), **compared}
    differences = [text for own in tools.values() for text in own.differences]
    problems = [
        recorded_calls.secrets.hide(f"{trial.slot.case}: {trial.problem}")
        for trial in trials
        if trial.problem
    ]
    problems += ["no recorded tool ran. Mark those that only read with read_only=True, or --allow one"] * (
        not compared
    )
    passed = not differences and not problems
    return LiveCheck(
        datetime.now(UTC),
        passed,
        sorted(compared),
        sorted(recorded.keys() - compared),
        list(dict.fromkeys(differences)),
        problems,
        tools,
    )
