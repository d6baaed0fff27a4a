"""What a report calls a label. One that only held-back cases have is part of their text, and stays out."""

from collections.abc import Sequence

from nofluke.core.run import CaseRecord
from nofluke.gates.slice_names import held_back_names


def stand_in_names(check: str, cases: Sequence[CaseRecord], *, reveal: bool) -> dict[str, str]:
    """A name such as "held back 1" for each of the check's labels that must not be shown."""
    if reveal:
        return {}
    labelled = [case for case in cases if check in case.expected_labels]
    in_view = {case.expected_labels[check].name for case in labelled if not case.holdout}
    every_label = dict.fromkeys(case.expected_labels[check].name for case in labelled)
    hidden = [label for label in every_label if label not in in_view]
    return held_back_names(hidden, in_view)
