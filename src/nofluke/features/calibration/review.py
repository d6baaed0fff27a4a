"""The queue of outputs that people label in `nofluke view`, in place of a sheet."""

import random
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.run import Run
from nofluke.features.calibration.draws import draw_items
from nofluke.features.calibration.suite import JudgedSuite
from nofluke.readers.labels import Item, Label, Labels, append_labels, read_labels
from nofluke.store.store import Store

# How many outputs are drawn for each criterion of a run.
_RANDOM_OUTPUTS = 30
_UNCERTAIN_OUTPUTS = 200
_MOST_ITEMS_SENT = 500
_SECOND_OPINION = "second opinion"


def queue(suite: JudgedSuite, rater: str, *, adjudicate: bool) -> dict[str, Any]:
    """What this person has yet to label, or with `adjudicate` the disputes, as the page's JSON.

    An item shows neither the judge's verdict nor why it is in the queue, since either would sway the label.
    Only an adjudicator sees other people's labels.
    """
    labels, suite_file, rater = suite.labels, suite.workspace.suite_file, _rater_name(rater)
    with Store(suite.opened.store) as store:
        run = store.run(None, suite.opened.name)
        if not adjudicate and not store.past.is_pruned(run.id):
            _draw_from(run, suite)
        judges_verdicts = store.past.judged_as({item.id for item in labels.of_suite(suite_file)})

    waiting = [
        item
        for item in labels.of_suite(suite_file)
        if rater not in labels.votes.get(item.id, {}) and item.id not in labels.adjudications
    ]
    reasons = _reasons_to_label(waiting, labels, judges_verdicts)
    # An output that is settled already comes last. The others are mixed, so their order tells nothing.
    waiting.sort(key=lambda item: (reasons[item.id] == _SECOND_OPINION, item.shown.shuffle_key, item.id))
    disputed = labels.disputed(suite_file)
    items = disputed if adjudicate else waiting
    return {
        "counts": Counter(reasons.values()),
        "disputed": len(disputed),
        "items": [
            {
                "id": item.id,
                "criterion": item.wording,
                **item.shown._asdict(),
                "votes": labels.votes[item.id] if adjudicate else None,
            }
            for item in items[:_MOST_ITEMS_SENT]
        ],
    }


def _draw_from(run: Run, suite: JudgedSuite) -> None:
    # Only once for each run, or every visit to the page would add to the queue.
    if all(draw.run != (run.recheck_of or run.id) for draw in suite.labels.draws):
        draw_items(suite, run.id, "random", _RANDOM_OUTPUTS, None, random.Random())
    # With a fixed seed, each visit finds the same ones until they are labelled.
    draw_items(suite, run.id, "uncertain", _UNCERTAIN_OUTPUTS, None, random.Random(0))


def _reasons_to_label(
    items: list[Item], labels: Labels, judges_verdicts: Mapping[str, str]
) -> dict[str, str]:
    """Why each item is in the queue, by its id."""
    peoples_verdicts = labels.verdicts()
    reasons = {}
    for item in items:
        judges_verdict = judges_verdicts.get(item.id)
        if item.id in peoples_verdicts:
            opposite = "fail" if peoples_verdicts[item.id].passed else "pass"
            reasons[item.id] = "disagreement" if judges_verdict == opposite else _SECOND_OPINION
        elif item.id in labels.votes:  # people are evenly split
            reasons[item.id] = "disagreement"
        elif judges_verdict == "uncertain":
            reasons[item.id] = "uncertain"
        else:
            reasons[item.id] = "random"
    return reasons


def give_label(suite_file: Path, item: str, rater: str, passed: bool | None, *, adjudicate: bool) -> None:
    """Stores one person's label of the item with this id. With `passed=None`, it takes the label back."""
    folder = suite_file.parent
    if (suite_file.name, item) not in read_labels(folder).items:
        raise SuiteError("this output is not in the queue. Reload the page")
    now = datetime.now(UTC).isoformat(timespec="seconds")
    append_labels(folder, [Label(item, _rater_name(rater), passed, adjudicate, "", now)])


def _rater_name(typed: str) -> str:
    name = typed.strip().casefold()
    if not name:
        raise SuiteError("a label needs your name")
    return name
