"""The built-in gates, and what a new one is written with. Subclass `Gate` to add one.

A gate turns the outcomes of a whole run into pass, fail or inconclusive. It reads only the samples that it
is given: it calls no target, and opens no file or store. Read `nofluke.core.gate` first, then `pass_rate.py`.
Type checkers read `__init__.pyi` in place of this file; `make generated` writes it.
"""

from nofluke.core.gate import Gate
from nofluke.core.lazy_names import lazy_names

# A module is imported when a suite names one of its kinds, or a program one of its classes.
_KINDS = {
    "each_case": "nofluke.gates.each_case:EachCase",
    "min_precision": "nofluke.gates.labels.gates:MinPrecision",
    "min_recall": "nofluke.gates.labels.gates:MinRecall",
    "min_f1": "nofluke.gates.labels.gates:MinF1",
    "max_drop": "nofluke.gates.max_drop:MaxDrop",
    "max_variation_drop": "nofluke.gates.max_variation_drop:MaxVariationDrop",
    "min_mean": "nofluke.gates.min_mean:MinMean",
    "pass_rate": "nofluke.gates.pass_rate:PassRate",
    "max_p95_latency": "nofluke.gates.resources:MaxP95Latency",
    "max_mean_cost": "nofluke.gates.resources:MaxMeanCost",
}
_OTHER_NAMES = [
    "nofluke.core.gate:CaseSample",
    "nofluke.core.gate:GateStatus",
    "nofluke.core.gate:SuiteSize",
    "nofluke.core.gate:Tails",
    "nofluke.core.gate:Tally",
    "nofluke.core.gate:Verdict",
    "nofluke.core.gate_abilities:CaseHistory",
    "nofluke.core.gate_abilities:ForecastingGate",
    "nofluke.core.gate_abilities:Outlook",
    "nofluke.core.gate_display:GateDisplay",
    "nofluke.core.gate_traits:EvidenceKind",
    "nofluke.core.gate_traits:GateTraits",
    "nofluke.gates.bounds:RateBounds",
    "nofluke.stats.intervals:Interval",
]

__all__ = [
    "CaseHistory",
    "CaseSample",
    "EachCase",
    "EvidenceKind",
    "ForecastingGate",
    "Gate",
    "GateDisplay",
    "GateStatus",
    "GateTraits",
    "Interval",
    "MaxDrop",
    "MaxMeanCost",
    "MaxP95Latency",
    "MaxVariationDrop",
    "MinF1",
    "MinMean",
    "MinPrecision",
    "MinRecall",
    "Outlook",
    "PassRate",
    "RateBounds",
    "SuiteSize",
    "Tails",
    "Tally",
    "Verdict",
]

Gate.registry.declare(_KINDS)
__getattr__, __dir__ = lazy_names(__name__, [*_KINDS.values(), *_OTHER_NAMES])
