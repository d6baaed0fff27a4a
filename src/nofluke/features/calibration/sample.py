"""Write a blind sheet of outputs for people to label."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from nofluke.core.errors import SuiteError
from nofluke.core.judge import label_name
from nofluke.core.trial import Outcome
from nofluke.core.workspace import shown
from nofluke.features.calibration.outputs import JudgedSuite, Output, Outputs
from nofluke.features.calibration.sheets import write_sheet
from nofluke.readers.labels import Draw, Item, Origin, Record, append_labels
from nofluke.store.store import Store

T = TypeVar("T")
Way = Literal["random", "oversampled", "uncertain", "disputed"]
DEFAULT_SHEET = "labels-sheet.csv"


class Sheet(NamedTuple):
    path: Path
    rows: int
    run: str | None


async def sample(
    suite: JudgedSuite,
    run: str | None,
    output: Path | None,
    way: Way,
    size: int,
    check: str | None,
    seed: int | None,
) -> Sheet:
    workspace, labels, luck = suite.workspace, suite.prepared.judges.labels, random.Random(seed)
    path = _free_path(output)
    if way == "disputed":
        items, run = labels.disputed(workspace.suite_file), None
    else:
        items, run = draw_items(suite, run, way, size, check, luck)
    if items:
        # In the order of a hash, which gives nothing away and keeps one output's criteria together.
        items.sort(key=lambda item: (item.shown.item(""), item.criterion))
        write_sheet(path, _rows(items), {"verdict": ["pass", "fail"]})
    return Sheet(path, len(items), run)


def draw_items(
    suite: JudgedSuite, run: str | None, way: Origin, size: int, check: str | None, luck: random.Random
) -> tuple[list[Item], str]:
    """Notes the draw in the labels file. Gives the outputs that still lack a label, and their run."""
    with Store(suite.found.store) as store:
        drawer = _Drawer(suite, Outputs(suite, store, run), way, luck)
        for outputs in drawer.outputs.by_criterion(check).values():
            drawer.draw(outputs, size)
    labels = suite.prepared.judges.labels
    records: list[Record] = [
        *(i for i in drawer.items.values() if (i.suite, i.id) not in labels.items),
        *drawer.draws,
    ]
    append_labels(suite.workspace.root, records)
    for record in records:
        labels.take(record)
    return [item for item in drawer.items.values() if item.id not in drawer.labelled], drawer.outputs.run.id


def _free_path(output: Path | None) -> Path:
    if output is None:
        names = (
            Path(DEFAULT_SHEET.replace(".", f"-{number}." if number > 1 else "."))
            for number in range(1, 1 << 30)
        )
        return next(path for path in names if not path.exists())
    if output.suffix.lower() not in (".csv", ".xlsx"):
        raise SuiteError("a sheet's name must end in .csv or .xlsx", shown(output))
    if output.exists():
        raise SuiteError(
            "this file exists, and may hold someone's work. Choose another --output", shown(output)
        )
    return output


def take_until(size: int, shuffled: Iterable[T], new_item: Callable[[T], str | None]) -> tuple[list[T], int]:
    """Trials, until they hold this many outputs to label; and how many they hold."""
    taken, items = [], set[str]()
    for trial in shuffled:
        if len(items) >= size:
            break
        taken.append(trial)
        items.update(filter(None, [new_item(trial)]))
    return taken, len(items)


class _Drawer:
    def __init__(self, suite: JudgedSuite, outputs: Outputs, origin: Origin, luck: random.Random) -> None:
        self._workspace, self.outputs, self._origin, self._luck = suite.workspace, outputs, origin, luck
        labels = suite.prepared.judges.labels
        self.labelled = labels.votes.keys() | labels.rulings.keys()
        self.items: dict[str, Item] = {}
        self.draws: list[Draw] = []
        self._ranks: dict[int, float] = {}  # one order for all criteria, so that they share outputs

    def draw(self, outputs: list[Output], size: int) -> None:
        shuffled = sorted(
            outputs, key=lambda found: self._ranks.setdefault(found.trial.number, self._luck.random())
        )
        ids: dict[int, str] = {}

        def new_item(output: Output) -> str | None:
            if item := self._item(output):
                self.items.setdefault(item.id, item)
                ids[output.trial.number] = item.id
            return item.id if item and item.id not in self.labelled else None

        if self._origin == "uncertain":
            take_until(size, (found for found in shuffled if found.verdict is Outcome.UNCERTAIN), new_item)
            return
        taken: list[Output] = []
        if self._origin == "oversampled":
            taken, found = take_until(size // 2, (o for o in shuffled if o.verdict is Outcome.FAIL), new_item)
            size, shuffled = size - found, [o for o in shuffled if o.verdict is not Outcome.FAIL]
        taken += take_until(size, shuffled, new_item)[0]
        run, record = self.outputs.run, outputs[0].record
        self.draws.append(
            Draw(
                run.recheck_of or run.id,
                label_name(record.group, record.criterion),
                str(record.judge),
                self._origin == "oversampled",
                dict(Counter(map(_stratum, outputs))),
                [(o.trial.number, ids[o.trial.number], _stratum(o)) for o in taken if o.trial.number in ids],
            )
        )

    def _item(self, output: Output) -> Item | None:
        if (material := self.outputs.material(output)) is None:
            return None
        record, hide = output.record, self._workspace.secrets.hide_in
        wording, name = output.check.criteria[record.criterion], label_name(record.group, record.criterion)
        return Item(
            material.item(wording),
            self._workspace.suite_file,
            name,
            hide(wording),
            self._origin,
            hide(dict(output.case.values())),
            material,
        )


def _stratum(output: Output) -> str:
    return "fail" if output.verdict is Outcome.FAIL else "other"


def _rows(items: Sequence[Item]) -> list[dict[str, str]]:
    used = [
        name
        for name in ("input", "context", "transcript", "output", "compared_with")
        if name in ("input", "output") or any(getattr(i.shown, name) for i in items)
    ]
    return [
        {
            "id": item.id,
            "criterion": item.wording,
            **{name: getattr(item.shown, name) or "" for name in used},
            **dict.fromkeys(("verdict", "rater", "note"), ""),
        }
        for item in items
    ]
