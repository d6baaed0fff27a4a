"""Lets a stored run be reported where the code of one of its gates is absent.

A built-in gate is decided afresh from the stored trials whenever a report is drawn. A plugin's gate, or one
from the user's own script, cannot be: the reader may lack its code. So the run's ending keeps a `StoredGate`
for each of those, with what it decided, which cases it read and how it is drawn. Reports use that record
even where the plugin is installed, so that everyone reads the same report.

Where no outcome was kept, or it does not apply, the gate is decided afresh if its kind is installed.
Otherwise it is inconclusive, and the run cannot ship.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

from nofluke.core.frozen import frozen
from nofluke.core.gate import Gate, GateStatus
from nofluke.core.gate_abilities import can_stop_early
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import GateTraits
from nofluke.core.report import GateReport, SliceReport
from nofluke.core.run import Run
from nofluke.core.run_end import RunEnd
from nofluke.core.stored_layout import Layout
from nofluke.gates.outcome import kind_of


class GateOutcome(NamedTuple):
    """All that a run's decision needs of one gate, for one target."""

    report: GateReport
    is_only_noise: bool = False  # it is inconclusive by chance alone, and the suite has a canary


@frozen
class StoredGate:
    """What a run kept of a gate that is not built in."""

    name: str
    kind: str
    class_path: str = ""  # such as `my_plugin.MaxFlakyCases`
    checks: Sequence[str] = ()
    tags: Sequence[str] = ()
    by: str | None = None
    score_name: str | None = None
    reads_checks: bool = True
    needs_baseline: bool = False
    can_stop_early: bool = False
    display: GateDisplay = field(default_factory=GateDisplay)
    outcomes: Mapping[str, GateOutcome] = field(default_factory=dict)  # by target

    @classmethod
    def of(cls, gate: Gate, outcomes: Mapping[str, GateOutcome]) -> "StoredGate":
        traits = gate.gate_traits
        return cls(
            name=str(gate.name),
            kind=kind_of(gate),
            class_path=_class_path(gate),
            checks=gate.checks,
            tags=gate.tags,
            by=gate.by,
            score_name=traits.score_name,
            reads_checks=traits.reads_checks,
            needs_baseline=traits.needs_baseline,
            can_stop_early=can_stop_early(gate),
            display=traits.display,
            outcomes=outcomes,
        )

    @property
    def gate_traits(self) -> GateTraits:
        """The traits that a report reads. The others matter only while a run is planned and decided."""
        return GateTraits(
            reads_checks=self.reads_checks,
            needs_baseline=self.needs_baseline,
            score_name=self.score_name,
            display=self.display,
        )

    def outcome_for(self, target: str) -> GateOutcome:
        """What the gate decided about a target, or an inconclusive outcome that says why none is known."""
        if target in self.outcomes:
            return self.outcomes[target]
        where = f" ({self.class_path})" if self.class_path else ""
        reason = (
            f'the gate kind "{self.kind}"{where} is not installed or cannot be loaded, '
            "and the run holds no outcome of it that applies here"
        )
        return GateOutcome(GateReport(self.name, self.kind, target, GateStatus.INCONCLUSIVE, reason))

    def data(self) -> dict[str, Any]:
        """The record as `RunEnd.stored_gates` holds it."""
        outcomes = {
            target: {"report": dataclasses.asdict(outcome.report), "is_only_noise": outcome.is_only_noise}
            for target, outcome in self.outcomes.items()
        }
        return {**STORED_GATE.as_dict(self), "display": DISPLAY.as_dict(self.display), "outcomes": outcomes}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "StoredGate":
        outcomes = {
            target: GateOutcome(_report_from(outcome["report"]), outcome["is_only_noise"])
            for target, outcome in data["outcomes"].items()
        }
        display = DISPLAY.from_dict(data["display"])
        return STORED_GATE.from_dict({**data, "display": display, "outcomes": outcomes})


# A gate's report needs no layout: its fields are those of `--json`, which never change.
STORED_GATE = Layout(
    StoredGate,
    "name kind class_path checks tags by score_name reads_checks needs_baseline can_stop_early "
    "display outcomes",
)
DISPLAY = Layout(GateDisplay, "heading unit limit_is wording note sets_pass_rate")


def _report_from(data: Mapping[str, Any]) -> GateReport:
    slices = [SliceReport(**{**part, "status": GateStatus(part["status"])}) for part in data["slices"]]
    return GateReport(**{**data, "status": GateStatus(data["status"]), "slices": slices})


def _class_path(gate: Gate) -> str:
    return f"{type(gate).__module__}.{type(gate).__qualname__}"


RunGate = Gate | StoredGate


def gates_of(run: Run, end: RunEnd) -> list[RunGate]:
    """The gates of a stored run, in the suite's order. This never fails for want of a plugin."""
    records = {data["name"]: StoredGate.from_data(data) for data in end.stored_gates}
    return [_gate_of(entry, records.get(entry["name"])) for entry in run.gates]


def _gate_of(entry: Mapping[str, Any], record: StoredGate | None) -> RunGate:
    if record is not None and record.outcomes:
        return record
    gate = Gate.from_stored_entry(entry)
    if record is None:
        return gate or _record_from_entry(entry)
    # A subclass that declares no kind is stored under its parent's, and the parent must not decide for it.
    if gate is not None and _class_path(gate) == record.class_path:
        return gate
    return record


def _record_from_entry(entry: Mapping[str, Any]) -> StoredGate:
    """As much as the options that all gates share can say of an unknown kind."""
    return StoredGate(
        name=entry["name"],
        kind=next(iter(entry)).rpartition(".")[-1],  # a class without a kind is stored by its dotted name
        checks=entry.get("checks", ()),
        tags=entry.get("tags", ()),
        by=entry.get("by"),
    )


def without_outcomes(end: RunEnd) -> RunEnd:
    """The ending for a report on other evidence than the run's own, such as another baseline.

    Every outcome goes, since any gate's code may have looked at the baseline.
    """
    return dataclasses.replace(end, stored_gates=[{**data, "outcomes": {}} for data in end.stored_gates])
