"""The names of a matrix's targets, such as `gpt-4o-mini_terse`: a label for each value, joined by `_`.

History goes by name, so a label depends on its own value alone, and not on the value's place in its list.
Only where two values would get the same label do both get a longer one. So stored runs depend on these
rules, and a change to them parts users from their history.

A name holds only letters, digits, `.`, `-` and `_`, so it is safe in a shell, YAML or a file name.
"""

import itertools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nofluke.core.matrix_words import Wording, wording_of
from nofluke.core.secrets import Secrets
from nofluke.core.target import Target
from nofluke.core.values import fingerprint

# Widths, in columns. A Chinese character takes two.
_LONGEST_LABEL = 40
_LONGEST_PROSE = 16
_SHARED_OPENING = 8  # what is kept of the start that two long texts share
_LONGEST_WORD = 12

_HASH_LENGTH = 6
# YAML would read these as no text after `baseline:`, and Windows gives no file the last few as a name.
_NO_PLAIN_NAME = re.compile(
    r"[\d._-]+(e-?\d+)?|0[xob][\da-f]+|true|false|null|con|prn|aux|nul|(com|lpt)\d", re.I
)


def combination_names(
    matrix: Mapping[str, Sequence[Any]],
    shared: Mapping[str, Any],
    kind: type[Target] | None,
    group: str | None,
    fill: Callable[[str], str],
) -> list[str]:
    """A distinct name for each combination, in the order of `itertools.product`."""
    secrets = Secrets()
    secrets.add_named(os.environ)
    secrets.add_named({str(key): value for key, value in shared.items() if isinstance(value, str)})

    labels_by_option = []
    for key, values in matrix.items():
        wordings = [wording_of(key, value, kind, secrets, fill) for value in values]
        labels_by_option.append(_labels(key, wordings))
    prefix = [_slug(group)] if group and _slug(group) else []
    combinations = [[*prefix, *labels] for labels in itertools.product(*labels_by_option)]

    names = ["_".join(labels) for labels in combinations]
    for position in _tied(names):  # `a_b` with `c` reads as `a` with `b_c` does
        names[position] += f"-{fingerprint(combinations[position])[:_HASH_LENGTH]}"
    return names


def _labels(key: str, wordings: Sequence[Wording]) -> list[str]:
    """A distinct label for each value of one option: the shortest of its choices that no other value has."""
    option = _slug(key.rpartition(".")[2]) or "option"
    choices = [
        [_standing_alone(label, option) for label in _choices(wording, wordings)] for wording in wordings
    ]
    for position, (wording, own_choices) in enumerate(zip(wordings, choices, strict=True)):
        if own_choices:  # it differs from another in case or punctuation alone, or in a part that is left out
            own_choices.append(f"{own_choices[0]}-{fingerprint(wording.texts)[:_HASH_LENGTH]}")
        # Nothing of a secret may show, not even a hash, so only its place in the list is left.
        own_choices.append(f"{option}-{position + 1}")

    while True:
        labels = [own_choices[0] for own_choices in choices]
        movable = [position for position in _tied(labels) if len(choices[position]) > 1]
        if not movable:
            return labels
        for position in movable:
            del choices[position][0]


def _choices(wording: Wording, all_wordings: Sequence[Wording]) -> list[str]:
    """The labels that could be made from a value's words, best first."""
    slugs = _slugs(wording)
    if not slugs:
        return []
    width = _LONGEST_PROSE if wording.is_prose else _LONGEST_LABEL
    labels = [_opening(slug, width) for slug in slugs]
    others = [slug for other in all_wordings if other is not wording for slug in _slugs(other)[-1:]]
    return [*labels, _where_it_differs(slugs[-1], others)]


def _slugs(wording: Wording) -> list[str]:
    slugs = [_slug(text.lower() if wording.is_prose else text) for text in wording.texts]
    return [slug for slug in slugs if slug]


def _where_it_differs(slug: str, others: Sequence[str]) -> str:
    """A text's first word or two, and the words from where it parts from the most similar other text."""
    shared_length = max((_shared_length(f"{slug}-", f"{other}-") for other in others), default=0)
    start_of_word = slug.rfind("-", 0, shared_length) + 1
    is_unspaced = shared_length - start_of_word > _LONGEST_WORD or _width(slug[shared_length:][:1]) > 1
    start = shared_length if is_unspaced else start_of_word
    if not 0 < start < len(slug):
        return _opening(slug, _LONGEST_PROSE)
    return f"{_opening(slug[:start], _SHARED_OPENING)}-{_opening(slug[start:], _LONGEST_PROSE)}".strip("-")


def _shared_length(one: str, other: str) -> int:
    """How many characters two texts start with alike."""
    pairs = zip(one, other, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def _standing_alone(label: str, option: str) -> str:
    """The label, after its option's name if it would say nothing by itself, as `0.7` would."""
    return f"{option}-{label}" if _NO_PLAIN_NAME.fullmatch(label) else label


def _tied(labels: Sequence[str]) -> list[int]:
    """The positions of the labels that occur twice. Some file systems ignore case, so this does too."""
    counts = Counter(label.casefold() for label in labels)
    return [position for position, label in enumerate(labels) if counts[label.casefold()] > 1]


def _slug(text: str) -> str:
    """The text's words in any script, joined by hyphens. A point stays inside a word, as in gpt-3.5."""
    composed = unicodedata.normalize("NFKC", text)
    spaced = "".join(character if _belongs_to_a_word(character) else " " for character in composed)
    words = (word.strip("._") for word in spaced.split())
    return "-".join(word for word in words if word)


def _belongs_to_a_word(character: str) -> bool:
    return character in "._" or unicodedata.category(character)[0] in "LMN"  # letters, marks and numbers


def _opening(slug: str, width: int) -> str:
    """As many whole words as fit a width, or the start of the first if even that does not."""
    start = slug[:width]
    while _width(start) > width:
        start = start[:-1]
    ends_inside_a_word = start != slug and slug[len(start)] != "-"
    if ends_inside_a_word and "-" in start and _width(start[-1]) == 1:
        start = start.rpartition("-")[0]
    return start.strip("-._")


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
