"""The built-in gates."""

from nofluke.gates.rates import EachCase, PassRate
from nofluke.gates.resources import MaxMeanCost, MaxP95Latency
from nofluke.gates.scores import MaxDrop, MinMean

__all__ = ["EachCase", "MaxDrop", "MaxMeanCost", "MaxP95Latency", "MinMean", "PassRate"]
