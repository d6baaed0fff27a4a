"""Runs and trials to rows and back. Secrets are hidden on the way in."""

import dataclasses
import json
import operator
import sys
from collections.abc import Mapping
from typing import Any

from nofluke.core.judge import JudgeRecord, Ruling, Spent
from nofluke.core.run import (
    Auto,
    BlockerFailure,
    CaseRecord,
    CheckRecord,
    IdleMarks,
    LastRun,
    Looks,
    Observation,
    Remembered,
    ReplayTrust,
    Run,
    RunEnd,
    Sequential,
    Stop,
    TargetRecord,
    Unpaired,
    hash_of,
)
from nofluke.core.secrets import Secrets
from nofluke.core.snapshot import Snapshot, Summary
from nofluke.core.trial import (
    Document,
    Evidence,
    Message,
    Outcome,
    Page,
    Slot,
    Status,
    ToolCall,
    Touch,
    Trial,
    Turn,
)
from nofluke.core.values import Fields, storable
from nofluke.store.flags_codec import run_fields_from, stored_options

_STEPS: dict[str, Any] = {"message": Message, "tool_call": ToolCall}
_STEP_NAMES = {kind: name for name, kind in _STEPS.items()}
_AS_THEY_ARE = ("problem", "output", "raw", "reasoning", "state")
_MEASURES = ("latency", "cost", "input_tokens", "output_tokens", "model", "tries", "gap", "user_cost")

_STATUSES = {status.value: status for status in Status}
_observed = operator.itemgetter(*Observation._fields[5:-1])
_PRUNED: dict[str, Any] = {"captured": 0, "ending": "complete", "problem": "the output was pruned"}

NOTHING: Mapping[str, Any] = {}


def _shallow(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _hidden(record: Any, secrets: Secrets) -> dict[str, Any]:
    return {name: secrets.hide_in(value) for name, value in _shallow(record).items()}


def trial_row(trial: Trial, secrets: Secrets) -> dict[str, Any]:
    body = {
        name: secrets.hide_in(value) for name in _AS_THEY_ARE if (value := getattr(trial, name)) is not None
    }
    body.update(captured=trial.captured.value, ending=trial.ending)
    if trial.fields:
        body["fields"] = secrets.hide_in(trial.fields)
    if trial.steps:
        body["steps"] = [[_STEP_NAMES[type(step)], _hidden(step, secrets)] for step in trial.steps]
    for name in ("retrieved", "discarded") if trial.retrieved or trial.discarded else ():
        body[name] = [_hidden(document, secrets) for document in getattr(trial, name)]
    if trial.page:
        body["page"] = [*secrets.hide_in(trial.page[:-1]), trial.page.screenshots]
    if trial.turns or trial.touched or trial.watched is not None:
        body.update({name: secrets.hide_in(getattr(trial, name)) for name in ("turns", "touched", "watched")})
    slot = trial.slot
    return {
        "target": slot.target,
        "case_id": slot.case,
        "repeat": slot.repeat,
        "attempt": slot.attempt,
        "rerun": slot.rerun,
        "status": trial.status.value,
        **{name: getattr(trial, name) for name in _MEASURES},
        "model": trial.model and storable(secrets.hide(trial.model)),
        "gap": trial.gap and storable(secrets.hide(trial.gap)),
        "cut_off": trial.ending == "cut_off",
        "output_hash": hash_of(trial),
        "body": json.dumps(body),
    }


def slot_of(row: Mapping[Any, Any]) -> Slot:
    return Slot(
        sys.intern(row["target"]), sys.intern(row["case_id"]), row["repeat"], row["attempt"], row["rerun"]
    )


def observation_of(
    row: Mapping[Any, Any], outcomes: Mapping[str, Outcome] = NOTHING, scores: Mapping[str, float] = NOTHING
) -> Observation:
    return Observation(
        row["number"], slot_of(row), _STATUSES[row["status"]], outcomes, scores, *_observed(row)
    )


def trial_of(row: Mapping[Any, Any], secrets: Secrets | None = None) -> Trial:
    """With `secrets`, those that it knows are put back."""
    body = json.loads(row["body"]) if row["body"] else _PRUNED
    body = secrets.restore_in(body) if secrets else body
    return Trial(
        slot_of(row),
        Status(row["status"]),
        captured=Evidence(body["captured"]),
        ending=body["ending"],
        steps=tuple(_STEPS[kind](**step) for kind, step in body.get("steps", ())),
        retrieved=tuple(Document(**document) for document in body.get("retrieved", ())),
        fields=Fields(body.get("fields", {})),
        discarded=tuple(Document(**document) for document in body.get("discarded", ())),
        page=Page(*body["page"]) if "page" in body else None,
        turns=tuple(Turn(*turn) for turn in body.get("turns", ())),
        touched=tuple(Touch(*touch) for touch in body.get("touched", ())),
        watched=None if body.get("watched") is None else tuple(body["watched"]),
        **{name: body[name] for name in _AS_THEY_ARE if name in body},
        **{name: row[name] for name in _MEASURES},
    )


def ruling_row(ruling: Ruling) -> dict[str, Any]:
    row = _shallow(ruling)
    row.update(row.pop("spent")._asdict(), verdict=str(ruling.verdict))
    return {name: storable(value) if isinstance(value, str) else value for name, value in row.items()}


def ruling_of(row: Mapping[Any, Any]) -> Ruling:
    own = {field.name: row[field.name] for field in dataclasses.fields(Ruling) if field.name != "spent"}
    return Ruling(**own, spent=Spent(*(row[name] for name in Spent._fields)))


def _hidden_values(values: Fields, secrets: Secrets) -> dict[str, Any]:
    """Names, ids and tags stay as they are, since gates select cases by them."""
    return {
        name: value if name in ("id", "tags") else secrets.hide_in(value) for name, value in values.items()
    }


def run_text(run: Run, secrets: Secrets) -> str:
    plan = _shallow(run)
    del plan["flags"], plan["purpose"], plan["noise_batch"]
    plan["options"] = stored_options(run)
    if run.replay:
        plan["replay"] = {"trusted": run.replay.trusted, "reason": run.replay.reason}
    plan["targets"] = list(map(_shallow, run.targets))
    plan["judges"] = {judge: _shallow(record) for judge, record in run.judges.items()}
    checks = {check: None for case in run.cases for check in case.checks}  # most are shared
    plan["checks"], numbers = list(checks), {check: number for number, check in enumerate(checks)}
    plan.update(past=_shallow(run.past), saved_baseline=run.saved_baseline and run.saved_baseline.data())
    plan["cases"] = [
        {
            **_shallow(case),
            "values": _hidden_values(case.values, secrets),
            "checks": [numbers[check] for check in case.checks],
        }
        for case in run.cases
    ]
    plan.update(
        {name: secrets.hide_in(plan[name]) for name in ("warnings", "not_assessed", "origin", "world")}
    )
    return json.dumps(plan, default=str)


def run_of(text: str) -> Run:
    plan = json.loads(text)
    plan.update(run_fields_from(plan.pop("options", {}), plan.get("recheck_of")))
    if replay := plan.get("replay"):
        plan["replay"] = ReplayTrust(replay["trusted"], replay["reason"])
    checks = [CheckRecord(*check) for check in plan.pop("checks")]
    checks = [check._replace(range=check.range and tuple(check.range)) for check in checks]
    plan["targets"] = [TargetRecord(**target) for target in plan["targets"]]
    plan["cases"] = [
        CaseRecord(
            **{
                **case,
                "values": Fields(case["values"]),
                "checks": tuple(checks[number] for number in case["checks"]),
            }
        )
        for case in plan["cases"]
    ]
    plan["judges"] = {judge: JudgeRecord(**record) for judge, record in plan["judges"].items()}
    past = plan["past"]
    plan["past"] = Remembered(
        **{**past, "last": {name: LastRun(*last) for name, last in past["last"].items()}}
    )
    plan["saved_baseline"] = plan["saved_baseline"] and Snapshot.from_data(plan["saved_baseline"])
    return Run(
        **{**plan, "unpaired": Unpaired(*plan["unpaired"]), "auto": plan["auto"] and Auto(*plan["auto"])}
    )


def check_record_text(check: CheckRecord) -> str:
    return json.dumps(check)


def check_record_of(text: str) -> CheckRecord:
    return CheckRecord(*json.loads(text))


def as_stored(run: Run, secrets: Secrets) -> Run:
    """The run as it will be read back. Only this form can be set beside other stored runs."""
    return run_of(run_text(run, secrets))


def summary_row(summary: Summary) -> dict[str, Any]:
    row, snapshot = _shallow(summary), summary.snapshot
    body = {name: row.pop(name) for name in ("pass_rate", "files_read", "changed_files")}
    body["snapshot"] = row.pop("snapshot").data()
    return {
        **row,
        "target": snapshot.target,
        "fingerprint": snapshot.fingerprint,
        "body": json.dumps(body),
    }


def summary_of(row: Mapping[Any, Any]) -> Summary:
    body = json.loads(row["body"])
    snapshot, rate = Snapshot.from_data(body["snapshot"]), tuple(body["pass_rate"])
    return Summary(
        snapshot,
        row["decision"],
        row["finished"],
        row["conditions"],
        row["noise_batch"],
        rate,
        body.get("files_read"),
        body.get("changed_files", []),
    )


def end_text(end: RunEnd) -> str:
    return json.dumps(dataclasses.asdict(end))


def end_of(text: str) -> RunEnd:
    end = json.loads(text)
    earlier = [
        BlockerFailure(**{**found, "check": CheckRecord(*found["check"])})
        for found in end["earlier_failures"]
    ]
    for slices in (slices for gates in end["settled"].values() for slices in gates.values()):
        slices.update({name: Sequential(*found) for name, found in slices.items()})
    end["idle_marks"] = {target: IdleMarks(*found) for target, found in end.get("idle_marks", {}).items()}
    return RunEnd(
        **{**end, "stop": Stop(end["stop"]), "earlier_failures": earlier, "looks": Looks(*end["looks"])}
    )
