"""The queue of outputs that people label in `nofluke view`."""

import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.features.calibration.outputs import JudgedSuite
from nofluke.features.calibration.sample import draw_items
from nofluke.readers.labels import Item, Label, append_labels, read_labels
from nofluke.store.store import Store

_RANDOM, _UNCERTAIN = 30, 200  # for each criterion of a run


def _rater(name: str) -> str:
    if not name.strip():
        raise SuiteError("a label needs your name")
    return name.strip().casefold()


def queue(suite: JudgedSuite, rater: str, *, adjudicate: bool) -> dict[str, Any]:
    """An item shows neither the judge's verdict nor why it is here, and labels only to an adjudicator."""
    labels, name, rater = suite.prepared.judges.labels, suite.workspace.suite_file, _rater(rater)
    with Store(suite.found.store) as store:
        run = store.run(None, suite.found.name)
        if not adjudicate and not store.past.is_pruned(run.id):
            if all(draw.run != (run.recheck_of or run.id) for draw in labels.draws):
                draw_items(suite, run.id, "random", _RANDOM, None, random.Random())
            draw_items(suite, run.id, "uncertain", _UNCERTAIN, None, random.Random(0))
        judged = store.past.judged_as({item.id for item in labels.of_suite(name)})
    verdicts, disputed = labels.verdicts(), labels.disputed(name)

    def why(item: Item) -> str:
        if item.id in verdicts:
            differs = judged.get(item.id) == ("fail" if verdicts[item.id].passed else "pass")
            return "disagreement" if differs else "second opinion"
        return (
            "disagreement"
            if item.id in labels.votes
            else "uncertain"
            if judged.get(item.id) == "uncertain"
            else "random"
        )

    waiting = [
        i
        for i in labels.of_suite(name)
        if rater not in labels.votes.get(i.id, {}) and i.id not in labels.rulings
    ]
    items = (
        disputed
        if adjudicate
        else sorted(waiting, key=lambda i: (why(i) == "second opinion", i.shown.item(""), i.id))
    )
    return {
        "counts": Counter(map(why, waiting)),
        "disputed": len(disputed),
        "items": [
            {
                "id": item.id,
                "criterion": item.wording,
                **item.shown._asdict(),
                "votes": labels.votes[item.id] if adjudicate else None,
            }
            for item in items[:500]
        ],
    }


def give_label(suite_file: Path, item: str, rater: str, passed: bool | None, *, adjudicate: bool) -> None:
    """None takes it back."""
    if (suite_file.name, item) not in read_labels(suite_file.parent).items:
        raise SuiteError("this output is not in the queue. Reload the page")
    made = datetime.now(UTC).isoformat(timespec="seconds")
    append_labels(suite_file.parent, [Label(item, _rater(rater), passed, adjudicate, "", made)])
