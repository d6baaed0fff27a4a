"""Our field names, and what other tools call them."""

from collections.abc import Mapping
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.places import PlacedDict, place_of, suggest
from nofluke.core.values import Fields, loose

CASE_NAMES: dict[str, tuple[str, ...]] = {
    "id": (),
    "input": ("inputs", "user_input", "question", "query", "prompt"),
    "expected": ("target", "expected_output", "reference", "ideal", "ground_truth"),
    "tags": (),
    "blocker": (),
    "holdout": (),
    "checks": (),
}
ANSWER_NAMES: dict[str, tuple[str, ...]] = {
    "output": ("actual_output", "response", "answer"),
    "retrieved": ("retrieval_context", "retrieved_contexts", "contexts"),
    "messages": (),
    "state": (),
    "attempt": (),
    "otlp spans": (),
}
MEASURE_NAMES: dict[str, tuple[str, ...]] = dict.fromkeys(
    ("latency", "cost", "input_tokens", "output_tokens", "model"), ()
)


class Row(PlacedDict):
    """A row under our names. A renamed field also keeps the file's name, so templates can use either."""

    renamed: dict[str, str]


class Names:
    def __init__(self, ours: Mapping[str, tuple[str, ...]], mapped: Mapping[str, str]) -> None:
        for name in mapped:
            if name not in ours:
                raise SuiteError(
                    f'fields: "{name}" is not one of our names, which go on the left. {suggest(name, ours)}'
                )
        self._ours, self._mapped = ours, mapped
        self._unseen = dict(mapped)
        self._first_keys: list[str] = []
        theirs = [name for names in ours.values() for name in names]
        self._known = {loose(name) for name in [*ours, *theirs, *mapped.values()]}

    def is_known(self, name: str) -> bool:
        return len(name) < 100 and loose(name) in self._known

    def rename(self, data: Mapping[str, Any], place: str | None) -> Row:
        row = Row(data, place)
        row.renamed = {}
        self._first_keys = self._first_keys or list(data)
        spelled = {loose(key): key for key in data if key not in self._mapped.values()}
        for ours, theirs in self._ours.items():
            if ours in self._mapped:
                self._take_mapped(row, data, ours)
            elif ours in data:
                continue
            elif key := spelled.get(loose(ours)):
                row.put(ours, row.pop(key), place_of(data, key))
            elif found := [spelled[loose(name)] for name in theirs if loose(name) in spelled]:
                if len(found) > 1:
                    raise SuiteError(
                        f'"{found[0]}" and "{found[1]}" could both be the {ours}. '
                        f"Choose with `fields: {{{ours}: {found[0]}}}` beside the file's name",
                        place,
                    )
                row.put(ours, data[found[0]], place_of(data, found[0]))
                row.renamed[ours] = found[0]
        return row

    def _take_mapped(self, row: Row, data: Mapping[str, Any], ours: str) -> None:
        fields, theirs = Fields(data), self._mapped[ours]
        try:
            row[ours] = fields.dig(theirs)
        except KeyError:
            row.pop(ours, None)
            return
        self._unseen.pop(ours, None)
        key = fields.spelling(theirs)
        if key is None and ours == "expected":  # a target must not see the field that holds it
            key = fields.spelling(theirs.partition(".")[0])
        if key and key not in self._ours:
            row.renamed[ours] = key

    def confirm_mapping(self, place: str) -> None:
        """Refuse a `fields:` entry that no row matched."""
        for ours, theirs in self._unseen.items():
            raise SuiteError(
                f'no row has "{theirs}", which `fields:` names as the {ours}. '
                + suggest(theirs, self._first_keys),
                place,
            )
