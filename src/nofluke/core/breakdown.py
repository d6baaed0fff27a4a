"""What lets a report break one check's failures down: by label for a classifier, by field for an extractor.

It has two halves. What a case expects is kept with the run, so that a trial which crashed or never ran still
counts against the right label or fields. What a failed answer got wrong is the `detail` of its result.
Neither holds an answer's values, so both outlive pruning and stay small.
"""

from typing import NamedTuple

# The columns of a confusion matrix beside the labels. They are keys in `--json`, so never reword one.
NOT_A_LABEL = "(not a label)"
CRASHED = "(crashed)"
NO_EVIDENCE = "(no evidence)"
OTHER_ANSWERS = (NOT_A_LABEL, CRASHED, NO_EVIDENCE)


class ExpectedLabel(NamedTuple):
    """The right label for one case."""

    name: str  # as the case spells it
    key: str  # a hash that is the same for all the spellings that the check takes for this label
    data_key: str  # that of the number or the truth value which it spells, for answers that are data


class WrongLabel(NamedTuple):
    """What a classifier answered in place of the right label. It need not be any case's label."""

    key: str  # made as `ExpectedLabel.key` is


class FieldMistakes(NamedTuple):
    """The names of the fields that an extractor got wrong. A field of a list's items may be in several."""

    missing: tuple[str, ...] = ()  # expected, and not given
    invented: tuple[str, ...] = ()  # given, and not expected
    wrong: tuple[str, ...] = ()  # given with another value


# A failure may have no detail, as when the output has nothing at the check's `at`. It then gave no label, or
# none of the fields.
Detail = WrongLabel | FieldMistakes
