"""A gate that did not pass, in words for someone who has not read the suite."""

from collections.abc import Mapping
from typing import Any

from nofluke.core.gate import GateStatus
from nofluke.core.report import GateReport, SliceReport
from nofluke.core.units import listed, number_text, percent


def plain_reason(gate: GateReport, entry: Mapping[str, Any]) -> str | None:
    """`entry` is the gate as it was declared. None where its own reason says it best."""
    failed = [found for found in gate.slices if found.status is GateStatus.FAIL]
    found: GateReport | SliceReport = failed[0] if failed else gate
    if gate.limit is None or found.value is None:
        return None
    checks, score = entry.get("checks"), entry.get("score")
    shown = number_text if score else percent
    low = found.low
    if gate.kind == "max_drop":
        subject = f"the mean {score}" if score else "the pass rate"
        shown = number_text if score else lambda change: f"{100 * change:.3g} points"
        way = "worse" if found.value < 0 else "better"
        seen = f"{subject} is {shown(abs(found.value))} {way} than the baseline's"
        doubt = f"{shown(-low)} worse" if low is not None and low <= -gate.limit < found.value else None
        is_short, needs = found.value <= -gate.limit, f"the most allowed is {shown(gate.limit)}"
    elif gate.kind == "min_mean" or (gate.kind == "pass_rate" and entry.get("per") != "case"):
        what = listed([checks] if isinstance(checks, str) else checks) if checks else "the checks"
        seen = (
            f"the mean {score} is {shown(found.value)}"
            if score
            else f"{shown(found.value)} of the answers passed {what}"
        )
        doubt = f"as low as {shown(low)}" if low is not None and low < gate.limit <= found.value else None
        is_short, needs = found.value < gate.limit, f"the requirement is {shown(gate.limit)}"
    else:
        return None
    if gate.status is GateStatus.FAIL and is_short:
        where = f"where {entry.get('by')} is {found.name}, " if failed else ""
        others = f". It also falls short on {listed([s.name for s in failed[1:]])}" if failed[1:] else ""
        return f"{where}{seen}, and {needs}{others}"
    if gate.status is GateStatus.INCONCLUSIVE and doubt:
        return f"{seen}, but on this much evidence it could truly be {doubt}, and {needs}"
    return None
