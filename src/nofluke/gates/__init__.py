"""The built-in gates, and what a new one is written with. Subclass `Gate` to add one.

A gate turns the outcomes of a whole run into pass, fail or inconclusive. It reads only the samples that it
is given: it calls no target, and opens no file or store. Read `nofluke.core.gate` first, then `pass_rate.py`.
Type checkers read `__init__.pyi` in place of this file; `make generated` writes it.
"""

from nofluke.core.gate import CaseSample, Gate, GateStatus, SuiteSize, Tails, Tally, Verdict
from nofluke.core.gate_abilities import CaseHistory, ForecastingGate, Outlook
from nofluke.core.gate_display import GateDisplay
from nofluke.core.gate_traits import EvidenceKind, GateTraits
from nofluke.gates.bounds import RateBounds
from nofluke.gates.each_case import EachCase
from nofluke.gates.labels.gates import MinF1, MinPrecision, MinRecall
from nofluke.gates.max_drop import MaxDrop
from nofluke.gates.max_variation_drop import MaxVariationDrop
from nofluke.gates.min_mean import MinMean
from nofluke.gates.pass_rate import PassRate
from nofluke.gates.resources import MaxMeanCost, MaxP95Latency
from nofluke.stats.intervals import Interval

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
