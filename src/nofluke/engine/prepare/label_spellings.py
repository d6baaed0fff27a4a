"""Gives each of a classifier's labels one name for the run, and warns of spellings that may be slips."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from nofluke.core.breakdown import ExpectedLabel
from nofluke.core.units import listed
from nofluke.core.values import quote
from nofluke.gates.samples import slice_key
from nofluke.runner.ready_case import ReadyCase

# A digit could be hidden again by a suite's own pattern.
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_LETTERS_OF_A_KEY = 6


class LabelNames:
    """Gates and reports know a label by its name, so two labels never share one, and one never has two."""

    def __init__(self, hide_secrets: Callable[[str], str]) -> None:
        self._hide_secrets = hide_secrets
        self._named: dict[tuple[str, str], ExpectedLabel] = {}  # by the check's name and the label's key

    def named(self, check: str, label: ExpectedLabel) -> ExpectedLabel:
        """The label under its first spelling, since a check may take `Billing` and `billing` as one."""
        if (check, label.key) not in self._named:
            name = self._hide_secrets(label.name)
            if name != label.name:  # all e-mail addresses, say, are redacted to the same text
                name += " " + label.key[:_LETTERS_OF_A_KEY].translate(_DIGITS_AS_LETTERS)
            self._named[check, label.key] = label._replace(name=name)
        return self._named[check, label.key]


def written_label(ready: ReadyCase, check: str) -> ExpectedLabel | None:
    """A case's label as the suite spells it, or None if the check is not a `label` check of this case."""
    return ready.checks[check].check_traits.expected_label if check in ready.checks else None


def spelling_warnings(check: str, cases: Iterable[ReadyCase]) -> Iterator[str]:
    """Warns of one label that the check takes for two, and of two that it takes for one."""
    labels = sorted({label for ready in cases if (label := written_label(ready, check))})
    names_by_key: dict[str, dict[str, str]] = defaultdict(dict)  # by the check's key, then by a looser one
    names_by_loose_key: dict[str, dict[str, str]] = defaultdict(dict)  # the other way round
    for label in labels:
        names_by_key[label.key][slice_key(label.name)] = label.name
        names_by_loose_key[slice_key(label.name)][label.key] = label.name
    if split := _groups(names_by_loose_key):
        yield f"{check} takes these as different labels: {split}. Spell them alike, or add `ignore_case`."
    if merged := _groups(names_by_key):
        yield f"{check} takes these as one label: {merged}. If they differ, remove `ignore_punctuation`."


def _groups(names: dict[str, dict[str, str]]) -> str:
    groups = [" and ".join(map(quote, group.values())) for group in names.values() if len(group) > 1]
    return listed(groups, 3, separator="; ")
