"""How pages draw a gate and put it into words. The gate's kind says so, and pages know no kind by name."""

from dataclasses import dataclass
from typing import Literal

# A `rate` runs from 0 to 1 and is shown as a percentage. `points` are the difference between two rates.
Unit = Literal["number", "rate", "points", "seconds", "dollars"]

# With `largest_drop` the value is a change from the baseline, and a limit of 0.05 stands at -0.05.
LimitKind = Literal["minimum", "maximum", "largest_drop"]


@dataclass(frozen=True, slots=True)
class GateDisplay:
    """How the HTML report and `nofluke view` show a gate's value beside its limit.

    ```python
    GateDisplay("Flaky cases", limit_is="maximum", wording="{value} cases are flaky")
    ```
    """

    heading: str = ""  # for a gate that the suite does not name; by default, its kind
    unit: Unit = "number"  # of the value, its interval and the limit
    limit_is: LimitKind | None = None  # with None, neither side of the limit is drawn as the bad one
    # What was measured, for someone who has not read the suite, with `{value}` where the figure goes.
    # Without it, the top of the page gives the verdict's own reason.
    wording: str = ""
    note: str = ""  # a sentence on how to read the chart
    sets_pass_rate: bool = False  # the page's "What does 90% look like?" then starts at this gate's limit
