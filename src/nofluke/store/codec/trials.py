"""A trial, and a judge's ruling on it, to a row and back.

This runs for every trial, so a `Trial` is written out field by field, and its body leaves out what is empty.
"""

import json
import operator
import sys
from collections.abc import Mapping
from typing import Any

from nofluke.core.judge import Ruling
from nofluke.core.ledger import Observation, hash_of
from nofluke.core.secrets import Secrets
from nofluke.core.stored_layout import Layout
from nofluke.core.trial import Evidence, Message, Outcome, Page, Slot, Status, Step, Trial
from nofluke.core.values import Fields, storable
from nofluke.store.codec import layouts
from nofluke.store.codec.files import FindContent, files_of, no_content, stored_files

# One empty mapping, shared by every observation that has no outcomes or no scores.
NOTHING: Mapping[str, Any] = {}

_STEP_LAYOUTS: dict[str, Layout[Any]] = {"message": layouts.MESSAGE, "tool_call": layouts.TOOL_CALL}
_STATUSES = {status.value: status for status in Status}  # faster than calling the enum
# The columns that an `Observation` holds as they are, in the order of its fields.
_figures_of = operator.itemgetter(
    "latency", "cost", "input_tokens", "output_tokens", "model", "tries", "cut_off", "output_hash", "gap"
)
_PRUNED_BODY: dict[str, Any] = {"captured": 0, "ending": "complete", "problem": "the output was pruned"}


def trial_row(trial: Trial, secrets: Secrets) -> dict[str, Any]:
    """A trial as a row of `trials`, less its run and its number."""
    slot = trial.slot
    return {
        "target": slot.target,
        "case_id": slot.case,
        "repeat": slot.repeat,
        "attempt": slot.attempt,
        "rerun": slot.rerun,
        "status": str(trial.status),
        "latency": trial.latency,
        "cost": trial.cost,
        "input_tokens": trial.input_tokens,
        "output_tokens": trial.output_tokens,
        "model": storable(secrets.hide(trial.model)) if trial.model else trial.model,
        "tries": trial.tries,
        "gap": storable(secrets.hide(trial.gap)) if trial.gap else trial.gap,
        # A run's total adds this column to `cost`, so it holds all else that was spent.
        "user_cost": (trial.user_cost or 0) + trial.extra_cost if trial.extra_cost else trial.user_cost,
        "cut_off": trial.ending == "cut_off",
        "output_hash": hash_of(trial),
        "body": json.dumps(_body(trial, secrets)),
    }


def _body(trial: Trial, secrets: Secrets) -> dict[str, Any]:
    free_form = (
        ("problem", trial.problem),
        ("output", trial.output),
        ("raw", trial.raw),
        ("reasoning", trial.reasoning),
        ("state", trial.state),
        ("returned", trial.returned),
    )
    body = {name: secrets.hide_in(value) for name, value in free_form if value is not None}
    body["captured"] = trial.captured.value
    body["ending"] = trial.ending
    if trial.cost_gap:
        body["cost_gap"] = _hidden(layouts.COST_GAP, trial.cost_gap, secrets)
    if trial.extra_cost:
        body["user_cost"] = trial.user_cost
        body["extra_cost"] = trial.extra_cost
    if trial.fields:
        body["fields"] = secrets.hide_in(trial.fields)
    if trial.files:
        body["files"] = stored_files(trial.files, secrets)
    if trial.steps:
        body["steps"] = [_stored_step(step, secrets) for step in trial.steps]
    if trial.retrieved or trial.discarded:
        body["retrieved"] = [_hidden(layouts.DOCUMENT, document, secrets) for document in trial.retrieved]
        body["discarded"] = [_hidden(layouts.DOCUMENT, document, secrets) for document in trial.discarded]
    if trial.page:
        body["page"] = _stored_page(trial.page, secrets)
    if trial.turns or trial.touched or trial.watched is not None:
        body["turns"] = secrets.hide_in([layouts.TURN.as_list(turn) for turn in trial.turns])
        body["touched"] = secrets.hide_in([layouts.TOUCH.as_list(touch) for touch in trial.touched])
        body["watched"] = secrets.hide_in(trial.watched)
    return body


def _hidden(layout: Layout[Any], record: Any, secrets: Secrets) -> dict[str, Any]:
    """A record as an object. Secrets are hidden value by value, so that its names are left alone."""
    return {name: secrets.hide_in(getattr(record, field)) for name, field in layout.field_by_name.items()}


def _stored_step(step: Step, secrets: Secrets) -> list[Any]:
    kind = "message" if isinstance(step, Message) else "tool_call"
    stored = _hidden(_STEP_LAYOUTS[kind], step, secrets)
    if step.files:
        stored["files"] = stored_files(step.files, secrets)
    return [kind, stored]


def _step_of(kind: str, stored: dict[str, Any], find_content: FindContent) -> Step:
    files = files_of(stored.pop("files", ()), find_content)
    step: Step = _STEP_LAYOUTS[kind].from_dict(stored, files=files)
    return step


def _stored_page(page: Page, secrets: Secrets) -> list[Any]:
    # A screenshot is base64, and replacing some part of it that looks like a secret would break the image.
    return [
        value if name == "screenshots" else secrets.hide_in(value)
        for name, value in layouts.PAGE.as_dict(page).items()
    ]


def trial_of(
    row: Mapping[Any, Any], secrets: Secrets | None = None, find_content: FindContent = no_content
) -> Trial:
    """The trial that a row holds. With `secrets`, the hidden ones that it knows are put back."""
    body = json.loads(row["body"]) if row["body"] else _PRUNED_BODY
    if secrets:
        body = secrets.restore_in(body)
    watched = body.get("watched")
    return Trial(
        slot=_slot_of(row),
        status=Status(row["status"]),
        problem=body.get("problem"),
        captured=Evidence(body["captured"]),
        output=body.get("output"),
        raw=body.get("raw"),
        reasoning=body.get("reasoning"),
        ending=body["ending"],
        steps=tuple(_step_of(kind, step, find_content) for kind, step in body.get("steps", ())),
        retrieved=tuple(map(layouts.DOCUMENT.from_dict, body.get("retrieved", ()))),
        discarded=tuple(map(layouts.DOCUMENT.from_dict, body.get("discarded", ()))),
        files=files_of(body.get("files", ()), find_content),
        state=body.get("state"),
        returned=body.get("returned"),
        fields=Fields(body.get("fields", {})),
        page=layouts.PAGE.from_list(body["page"]) if "page" in body else None,
        turns=tuple(map(layouts.TURN.from_list, body.get("turns", ()))),
        touched=tuple(map(layouts.TOUCH.from_list, body.get("touched", ()))),
        watched=None if watched is None else tuple(watched),
        latency=row["latency"],
        cost=row["cost"],
        input_tokens=row["input_tokens"],
        output_tokens=row["output_tokens"],
        model=row["model"],
        tries=row["tries"],
        gap=row["gap"],
        user_cost=body.get("user_cost", row["user_cost"]),
        extra_cost=body.get("extra_cost", 0.0),
        cost_gap=layouts.COST_GAP.from_dict(body["cost_gap"]) if "cost_gap" in body else None,
    )


def observation_of(
    row: Mapping[Any, Any], outcomes: Mapping[str, Outcome] = NOTHING, scores: Mapping[str, float] = NOTHING
) -> Observation:
    """The observation of the trial that a row holds. The row needs no body."""
    status = _STATUSES[row["status"]]
    return Observation(row["number"], _slot_of(row), status, outcomes, scores, *_figures_of(row))


def _slot_of(row: Mapping[Any, Any]) -> Slot:
    # A whole run's slots stay in memory, and interning makes them share their few names.
    target, case = sys.intern(row["target"]), sys.intern(row["case_id"])
    return Slot(target, case, row["repeat"], row["attempt"], row["rerun"])


def ruling_row(ruling: Ruling) -> dict[str, Any]:
    """A ruling as a row of `rulings`, less the columns that say which result it belongs to."""
    row = {**layouts.RULING.as_dict(ruling), **layouts.SPENT.as_dict(ruling.spent)}
    row["verdict"] = str(ruling.verdict)
    return {name: storable(value) if isinstance(value, str) else value for name, value in row.items()}


def ruling_of(row: Mapping[Any, Any]) -> Ruling:
    """The ruling that a row holds."""
    spent = layouts.SPENT.from_dict({name: row[name] for name in layouts.SPENT.field_by_name})
    return layouts.RULING.from_dict({name: row[name] for name in layouts.RULING.field_by_name}, spent=spent)
