"""The part of a report that gives one field of an extractor. Its fields are public, as `report.py` says."""

from nofluke.core.frozen import frozen


@frozen
class FieldReport:
    """One target's trials, by how they did on one field of the data that a check compares.

    The trials are those of the cases that expect the field, and of those in which some trial invented it.
    A field that no case expects cannot be got right, so it has only its failures, and no rate.

    ```python
    report.targets["extractor"].fields["same_fields"]["items[*].price"].wrong
    ```
    """

    passed: int
    failed: int
    errors: int  # trials that gave no evidence
    # The failed trials, by mistake. One trial can make several, in different items of a list.
    missing: int
    invented: int
    wrong: int
    cases: int  # those that expect it
    rate: float | None  # with each case counted alike, from the rounds that every case has had
    low: float | None
    high: float | None
    example_case: str | None  # None if it never failed, or only in held-back cases
