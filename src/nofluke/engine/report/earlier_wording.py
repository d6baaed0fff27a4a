"""Gives an older run the sentences that it first had, since the report of a stored run never changes."""

import dataclasses

from nofluke.core.advice import AdviceKind
from nofluke.core.judge import HOW_TO_GET_A_LICENCE
from nofluke.core.report import Report

_CALIBRATE_JUDGE = "Have people label some outputs, to calibrate the judge"


def without_both_ways_forward(report: Report) -> Report:
    """The report as it was when a judge without a licence got only the advice to calibrate it."""
    gates = [
        dataclasses.replace(gate, reason=gate.reason.replace(HOW_TO_GET_A_LICENCE, ""))
        for gate in report.gates
    ]
    advice = [
        step._replace(text=_CALIBRATE_JUDGE) if step.kind is AdviceKind.CALIBRATE_JUDGE else step
        for step in report.advice
    ]
    next_steps = [step.sentence for step in advice]
    return dataclasses.replace(report, gates=gates, advice=advice, next_steps=next_steps)
