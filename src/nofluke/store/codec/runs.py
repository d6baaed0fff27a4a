"""A run's plan, its endings and its summaries, to JSON and back.

Each function starts from the record's layout, and then converts the fields that hold other records. The keys
in square brackets are stored names.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

from nofluke.core.judge import Confusion, JudgeRecord
from nofluke.core.run import CaseRecord, CheckRecord, PastResults, Run
from nofluke.core.run_end import RunEnd, Sequential, Stop
from nofluke.core.secrets import Secrets
from nofluke.core.snapshot import Snapshot, Summary
from nofluke.core.values import Fields
from nofluke.store.codec import layouts
from nofluke.store.codec.files import FindContent, files_of, no_content, stored_files
from nofluke.store.codec.flags import run_fields_from, stored_options
from nofluke.store.codec.mutation import mutation_of, prompt_rules_of, stored_mutation, stored_prompt_rules

_SUMMARY_COLUMNS = ("decision", "finished", "conditions", "noise_batch")


def run_text(run: Run, secrets: Secrets) -> str:
    """A run as the JSON of the column `runs.plan`."""
    # Most cases have the same checks, so each check is stored once, and a case lists their numbers.
    checks = dict.fromkeys(check for case in run.cases for check in case.checks)
    check_numbers = {check: number for number, check in enumerate(checks)}

    plan = layouts.RUN.as_dict(run)
    plan["options"] = stored_options(run)
    plan["checks"] = [layouts.CHECK.as_list(check) for check in checks]
    plan["cases"] = [_stored_case(case, check_numbers, secrets) for case in run.cases]
    plan["targets"] = [layouts.TARGET.as_dict(target) for target in run.targets]
    plan["judges"] = _map_values(_stored_judge, run.judges)
    plan["past"] = _stored_past(run.past)
    plan["unpaired"] = layouts.UNPAIRED.as_list(run.unpaired)
    if run.saved_baseline:
        plan["saved_baseline"] = run.saved_baseline.data()
    if run.auto:
        plan["auto"] = layouts.AUTO.as_list(run.auto)
    if run.replay:
        plan["replay"] = layouts.REPLAY.as_dict(run.replay)
    if run.variations:
        plan["variations"] = layouts.VARIATIONS.as_dict(run.variations)
    else:
        del plan["variations"]
    for name in ("warnings", "not_assessed", "origin", "world"):
        plan[name] = secrets.hide_in(plan[name])
    return json.dumps(plan, default=str)


def run_of(text: str, find_content: FindContent = no_content) -> Run:
    """The run that `run_text` wrote."""
    plan = json.loads(text)
    flags_and_purpose = run_fields_from(plan.pop("options", {}), plan.get("recheck_of"))
    checks = [_check_of(check) for check in plan.pop("checks")]
    plan["cases"] = [_case_of(case, checks, find_content) for case in plan["cases"]]
    plan["targets"] = [layouts.TARGET.from_dict(target) for target in plan["targets"]]
    plan["judges"] = _map_values(_judge_of, plan["judges"])
    plan["past"] = _past_of(plan["past"])
    plan["unpaired"] = layouts.UNPAIRED.from_list(plan["unpaired"])
    if plan["saved_baseline"]:
        plan["saved_baseline"] = Snapshot.from_data(plan["saved_baseline"])
    if plan["auto"]:
        plan["auto"] = layouts.AUTO.from_list(plan["auto"])
    if plan.get("replay"):
        plan["replay"] = layouts.REPLAY.from_dict(plan["replay"])
    if plan.get("variations"):
        plan["variations"] = layouts.VARIATIONS.from_dict(plan["variations"])
    return layouts.RUN.from_dict(plan, **flags_and_purpose)


def as_stored(run: Run, secrets: Secrets) -> Run:
    """The run as it will be read back. Only this form can be set beside other stored runs.

    Its files are still read from where they were, since the store may not have them yet.
    """
    readers = {file.digest: file.read_bytes for file in run.case_files() if file.has_content}
    return run_of(run_text(run, secrets), readers.get)


def _stored_case(case: CaseRecord, check_numbers: Mapping[CheckRecord, int], secrets: Secrets) -> Any:
    stored = layouts.CASE.as_dict(case)
    # Fields' names, the id and the tags stay as they are, since gates select cases by them.
    stored["values"] = {
        name: value if name in ("id", "tags") else secrets.hide_in(value)
        for name, value in case.values.items()
    }
    stored["checks"] = [check_numbers[check] for check in case.checks]
    del stored["expected_labels"], stored["expected_fields"], stored["files"]  # most cases have none
    if case.files:
        stored["files"] = {field: stored_files(files, secrets) for field, files in case.files.items()}
    if case.expected_labels:
        stored["expected_labels"] = {
            check: layouts.EXPECTED_LABEL.as_list(label._replace(name=secrets.hide(label.name)))
            for check, label in case.expected_labels.items()
        }
    if case.expected_fields:
        stored["expected_fields"] = {
            check: list(map(secrets.hide, names)) for check, names in case.expected_fields.items()
        }
    return stored


def _case_of(
    stored: Mapping[str, Any], run_checks: list[CheckRecord], find_content: FindContent
) -> CaseRecord:
    checks = tuple(run_checks[number] for number in stored["checks"])
    labels = _map_values(layouts.EXPECTED_LABEL.from_list, stored.get("expected_labels", {}))
    files = {field: files_of(entries, find_content) for field, entries in stored.get("files", {}).items()}
    converted = {
        "values": Fields(stored["values"]),
        "checks": checks,
        "expected_labels": labels,
        "files": files,
    }
    return layouts.CASE.from_dict({**stored, **converted})


def _check_of(stored: list[Any]) -> CheckRecord:
    check = layouts.CHECK.from_list(stored)
    # A run's checks are used as keys, and the list that JSON gives cannot be hashed.
    return check._replace(range=tuple(check.range)) if check.range else check


def _stored_judge(judge: JudgeRecord) -> dict[str, Any]:
    stored = layouts.JUDGE.as_dict(judge)
    for name in ("calibration", "sampled"):
        if stored[name]:
            stored[name] = layouts.CONFUSION.as_list(Confusion(*stored[name]))
    return stored


def _judge_of(stored: dict[str, Any]) -> JudgeRecord:
    for name in ("calibration", "sampled"):
        if stored.get(name):
            stored[name] = layouts.CONFUSION.from_list(stored[name])
    return layouts.JUDGE.from_dict(stored)


def _stored_past(past: PastResults) -> dict[str, Any]:
    return {**layouts.PAST.as_dict(past), "last": _map_values(layouts.LAST_RUN.as_list, past.last)}


def _past_of(stored: Mapping[str, Any]) -> PastResults:
    return layouts.PAST.from_dict({**stored, "last": _map_values(layouts.LAST_RUN.from_list, stored["last"])})


def check_record_text(check: CheckRecord) -> str:
    """A check as the JSON of the column `blocker_failures.check_record`."""
    return json.dumps(layouts.CHECK.as_list(check))


def check_record_of(text: str) -> CheckRecord:
    """The check that `check_record_text` wrote."""
    return layouts.CHECK.from_list(json.loads(text))


def end_text(end: RunEnd) -> str:
    """An ending as the JSON of the column `endings.body`."""
    body = layouts.RUN_END.as_dict(end)
    body["earlier_failures"] = [
        {**layouts.BLOCKER_FAILURE.as_dict(failure), "check": layouts.CHECK.as_list(failure.check)}
        for failure in end.earlier_failures
    ]
    body["looks"] = layouts.LOOKS.as_list(end.looks)
    body["settled"] = _map_settled(_stored_sequential, end.settled)
    body["idle_marks"] = _map_values(layouts.IDLE_MARKS.as_list, end.idle_marks)
    body["continuations"] = [layouts.CONTINUATION.as_list(continuation) for continuation in end.continuations]
    body["cost_gaps"] = _map_values(layouts.COST_GAP.as_dict, end.cost_gaps)
    body["sources"] = _map_values(layouts.SOURCES.as_dict, end.sources)
    if end.forecast:
        body["forecast"] = layouts.FORECAST.as_dict(end.forecast)
    del body["mutation"], body["prompt_rules"]  # most endings have neither
    if end.mutation:
        body["mutation"] = stored_mutation(end.mutation)
    if end.prompt_rules:
        body["prompt_rules"] = list(map(stored_prompt_rules, end.prompt_rules))
    return json.dumps(body)


def end_of(text: str) -> RunEnd:
    """The ending that `end_text` wrote."""
    body = json.loads(text)
    body["stop"] = Stop(body["stop"])
    body["earlier_failures"] = [
        layouts.BLOCKER_FAILURE.from_dict({**failure, "check": layouts.CHECK.from_list(failure["check"])})
        for failure in body["earlier_failures"]
    ]
    body["looks"] = layouts.LOOKS.from_list(body["looks"])
    body["settled"] = _map_settled(_sequential_of, body["settled"])
    body["idle_marks"] = _map_values(layouts.IDLE_MARKS.from_list, body.get("idle_marks", {}))
    body["continuations"] = [layouts.CONTINUATION.from_list(item) for item in body.get("continuations", ())]
    body["cost_gaps"] = _map_values(layouts.COST_GAP.from_dict, body.get("cost_gaps", {}))
    body["sources"] = _map_values(layouts.SOURCES.from_dict, body.get("sources", {}))
    if body.get("forecast"):
        body["forecast"] = layouts.FORECAST.from_dict(body["forecast"])
    if body.get("mutation"):
        body["mutation"] = mutation_of(body["mutation"])
    body["prompt_rules"] = list(map(prompt_rules_of, body.get("prompt_rules", ())))
    return layouts.RUN_END.from_dict(body)


def _stored_sequential(result: Sequential) -> list[Any]:
    *figures, candidate = layouts.SEQUENTIAL.as_list(result)
    return [*figures, _stored_sequential(candidate)] if candidate else figures


def _sequential_of(stored: list[Any]) -> Sequential:
    result = layouts.SEQUENTIAL.from_list(stored)
    return result._replace(candidate=_sequential_of(stored[-1])) if result.candidate else result


def summary_row(summary: Summary) -> dict[str, Any]:
    """A summary as a row of `summaries`, less its run."""
    body = {**layouts.SUMMARY.as_dict(summary), "snapshot": summary.snapshot.data()}
    columns = {name: body.pop(name) for name in _SUMMARY_COLUMNS}
    return {
        **columns,
        # These two repeat the snapshot's, so that history can be selected by them.
        "target": summary.snapshot.target,
        "fingerprint": summary.snapshot.fingerprint,
        "body": json.dumps(body),
    }


def summary_of(row: Mapping[Any, Any]) -> Summary:
    """The summary that a row holds."""
    body = json.loads(row["body"])
    stored = {name: value for name, value in body.items() if name in layouts.SUMMARY.field_by_name}
    stored.update({name: row[name] for name in _SUMMARY_COLUMNS})
    stored["snapshot"] = Snapshot.from_data(body["snapshot"])
    stored["pass_rate"] = tuple(body["pass_rate"])
    return layouts.SUMMARY.from_dict(stored)


def _map_values(convert: Callable[[Any], Any], mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key: convert(value) for key, value in mapping.items()}


def _map_settled(convert: Callable[[Any], Any], settled: Mapping[str, Any]) -> dict[str, Any]:
    """Converts each result in a `Settled`, which holds them by target, by gate and by slice."""
    return {
        target: {gate: _map_values(convert, slices) for gate, slices in gates.items()}
        for target, gates in settled.items()
    }
