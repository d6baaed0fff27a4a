"""What a report calls a slice. A value that only held-back cases have is part of their text, and stays out.

Slices are still made, decided and stored under their own values. Only what people read is renamed.
"""

import dataclasses
import itertools
import re
from collections.abc import Collection, Sequence

from nofluke.core.case import labels_of
from nofluke.core.report import GateReport
from nofluke.core.run import CaseRecord
from nofluke.gates.samples import slice_key

# These join the parts of the reason of a gate that a slice decided.
BEFORE_OTHER_SLICES = "; likewise "
BEFORE_OVERALL = ". Overall, "


class SliceNames:
    """Names such a value "held back 1", and so on in the order of the cases. With no cases it hides none."""

    def __init__(self, cases: Sequence[CaseRecord] = ()) -> None:
        self._cases = cases
        self._stand_ins_by_field: dict[str, dict[str, str]] = {}

    def shown(self, field: str, name: str) -> str:
        """The name to show for the slice of the cases whose `field` has the value `name`."""
        if field not in self._stand_ins_by_field:
            self._stand_ins_by_field[field] = self._stand_ins(field)
        return self._stand_ins_by_field[field].get(slice_key(name), name)

    def in_stored_report(self, report: GateReport, field: str) -> GateReport:
        """A plugin's gate stores its report with the real names, for `--reveal`. This is it with ours."""
        shown = {part.name: self.shown(field, part.name) for part in report.slices}
        if all(name == shown[name] for name in shown):
            return report
        slices = [dataclasses.replace(part, name=shown[part.name]) for part in report.slices]
        return dataclasses.replace(report, slices=slices, reason=_renamed(report.reason, field, shown))

    def _stand_ins(self, field: str) -> dict[str, str]:
        held_back = [case for case in self._cases if case.holdout]
        if not held_back:
            return {}
        in_view = set(_keys_of([case for case in self._cases if not case.holdout], field))
        hidden = [key for key in _keys_of(held_back, field) if key not in in_view]
        return held_back_names(hidden, in_view)


def held_back_names(hidden: Sequence[str], in_view: Collection[str]) -> dict[str, str]:
    """A name such as "held back 1" for each hidden value. None is the name of a value that is in view."""
    numbered = (f"held back {number}" for number in itertools.count(1))
    unused = (name for name in numbered if name not in in_view)
    return dict(zip(hidden, unused, strict=False))


def _keys_of(cases: Sequence[CaseRecord], field: str) -> list[str]:
    return list(dict.fromkeys(slice_key(label) for case in cases for label in labels_of(case.values, field)))


def _renamed(reason: str, field: str, shown: dict[str, str]) -> str:
    """Renames only where `outcome.py` put names, since a value such as "1" may be a figure elsewhere."""
    any_name = "|".join(map(re.escape, sorted(shown, key=len, reverse=True)))
    first = re.match(f"{re.escape(field)} ({any_name}): ", reason)
    if first is None:  # no slice decided the gate
        return reason
    of_slices, before_overall, overall = reason[first.end() :].rpartition(BEFORE_OVERALL)
    of_first, before_others, others = of_slices.partition(BEFORE_OTHER_SLICES)
    listed_name = rf"(?:^|(?<=, ))(?:{any_name})(?=, |$| and [\d,]+ more$)"
    others = re.sub(listed_name, lambda name: shown[name[0]], others) if others else ""
    return f"{field} {shown[first[1]]}: {of_first}{before_others}{others}{before_overall}{overall}"
