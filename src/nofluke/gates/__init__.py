"""The built-in gates."""

from nofluke.gates.rates import EachCase, PassRate
from nofluke.gates.resources import MaxMeanCost, MaxP95Latency

__all__ = ["EachCase", "MaxMeanCost", "MaxP95Latency", "PassRate"]
