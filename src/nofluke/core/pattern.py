"""A fact that goes with failure, as a report gives it. Its fields are public, as `report.py` says."""

from dataclasses import field
from typing import Literal

from nofluke.core.frozen import frozen

FactKind = Literal[
    "cut_off", "fence", "tool_error", "tool", "document", "model", "tag", "field", "word", "length"
]


@frozen
class Pattern:
    """A fact that goes with failing, or with passing, more than chance explains. It need not be a cause.

    The counts are of the trials in the usable cases.
    """

    fact: str  # a clause, such as `the output has a code fence`
    kind: FactKind
    # "within": it separates trials of the same case. "across": it only tells some cases from others.
    found: Literal["within", "across"]
    goes_with: Literal["failing", "passing"]
    failed_with: int
    trials_with: int
    failed_without: int
    trials_without: int
    cases: int  # the usable ones, which the test rests on
    # Those in which both the fact and the outcome vary. With few, it is untested within cases, not cleared.
    cases_varying: int
    p_value: float  # before allowing for the number of facts tested
    similar: list[str] = field(default_factory=list)  # other facts found, which mark much the same trials
