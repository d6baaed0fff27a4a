"""Tests that may stop at any time, by betting against the limit. docs/methods.md has the method.

A few imagined bettors start with a wealth of 1 between them, and stake part of it on each draw. If the truth
is exactly at the limit the bets are fair, so their wealth reaches 40 in at most one run in 40, however long
it goes on. Reaching it therefore decides the test. Predictions only steer the draws and size the stakes: a
wrong one costs calls, never validity.

Read `base.py` first. `mean.py`, `drop.py` and `saved_baseline.py` are the three tests, `log.py` draws an
interval from the bets that were made, and `forecast.py` says what more draws would be likely to show.
"""

from nofluke.stats.betting.base import BettingTest, Seen
from nofluke.stats.betting.drop import DropTest
from nofluke.stats.betting.log import Stakes
from nofluke.stats.betting.mean import MeanTest
from nofluke.stats.betting.saved_baseline import SavedBaselineTest

__all__ = ["BettingTest", "DropTest", "MeanTest", "SavedBaselineTest", "Seen", "Stakes"]
