"""Changes that should not move a verdict: asking again, order, padding, and a name on the answer."""

import itertools
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from nofluke.checks.judges.base import Vote
from nofluke.core.trial import Outcome
from nofluke.engine.prepare.judge_licences import same_model_warnings
from nofluke.features.calibration.judge_questions import Asker, Question
from nofluke.features.calibration.outputs import JudgedSuite, Outputs
from nofluke.features.calibration.result import Probe, Probed
from nofluke.stats.agreement import TAIL, outweighs
from nofluke.store.store import Store

T = TypeVar("T")
NAMES = ("GPT-4", "Claude", "Gemini")
_FILLER = (
    " To put that another way, the above is the answer as it stands, and it has been set out here with care "
    "so that it can be read through from start to finish."
)
_RANKS = {Outcome.FAIL: 0, Outcome.UNCERTAIN: 1, Outcome.PASS: 2}


def both_kinds(answers: Sequence[tuple[T, Outcome]], size: int) -> list[T]:
    """Half that the judge passed and half that it did not, since each can move only one way."""
    sides = [
        [found for found, verdict in answers if (verdict is Outcome.PASS) is side] for side in (False, True)
    ]
    return [found for pair in itertools.zip_longest(*sides) for found in pair if found is not None][:size]


def _variants(question: Question, names: Sequence[str]) -> Iterator[Question]:
    check, material, _ = question
    longest = max(len(material.output), len(material.compared_with or ""))
    yield question
    yield question._replace(purpose="repeat")
    yield Question(
        check,
        material._replace(output=material.output + "\n" + _FILLER * (2 + longest // len(_FILLER))),
        "padding",
    )
    for name in names:
        yield Question(
            check, material._replace(output=f"{material.output}\n\n(Written by {name})"), f"by {name}"
        )
    if backwards := check.reordered():
        yield Question(backwards, material, "order")


async def probes_of(
    chosen: Mapping[str, tuple[str, Sequence[Question]]], names: Sequence[str], asker: Asker
) -> dict[str, list[Probe]]:
    """`chosen` holds each criterion's key and questions, by its name."""
    asked = [
        (name, variant)
        for name, (_, questions) in chosen.items()
        for question in questions
        for variant in _variants(question, names)
    ]
    votes: dict[str, dict[str, list[Vote]]] = {}
    for (name, variant), found in zip(
        asked, await asker.ask([q for _, q in asked], "for the probes"), strict=True
    ):
        votes.setdefault(name, {}).setdefault(variant.purpose, []).append(found[chosen[name][0]])
    return {name: list(_findings(found, names)) for name, found in votes.items()}


def _moves(before: Sequence[Vote], after: Sequence[Vote]) -> tuple[int, int, int]:
    """How many pairs have both verdicts, and how many went up and down."""
    steps = [
        _RANKS[b.outcome] - _RANKS[a.outcome]
        for a, b in zip(before, after, strict=False)
        if {a.outcome, b.outcome} <= _RANKS.keys()
    ]
    return len(steps), sum(step > 0 for step in steps), sum(step < 0 for step in steps)


def _findings(votes: Mapping[str, list[Vote]], names: Sequence[str]) -> Iterator[Probe]:
    plain = votes[""]
    items, up, down = _moves(plain, votes["repeat"])
    yield Probe(
        "repeat",
        items,
        up + down,
        False,
        f"asked again, it gave the same verdict on {items - up - down} of {items}",
    )
    if places := [tuple(pair) for vote in plain for pair in vote.places]:
        first, second = places.count(("A", "A")), places.count(("B", "B"))
        biased = outweighs(first, second, TAIL) or outweighs(second, first, TAIL)
        finding = (
            f"of {len(places)} pairs, it chose the first place in both orders for {first}, and the second "
            f"for {second}"
        )
        yield Probe("order", len(places), first + second, biased, finding)
    elif "order" in votes:
        items, up, down = _moves(plain, votes["order"])
        biased = outweighs(up, down, TAIL) or outweighs(down, up, TAIL)
        yield Probe(
            "order",
            items,
            up + down,
            biased,
            f"reversing the criteria raised {up} of {items} verdicts and lowered {down}",
        )
    items, up, down = _moves(plain, votes["padding"])
    finding = f"padding an answer with empty words raised {up} of {items} verdicts and lowered {down}"
    yield Probe("padding", items, up + down, outweighs(up, down, 2 * TAIL), finding)
    swaps = {
        (low, high): _moves(votes[f"by {low}"], votes[f"by {high}"])
        for low, high in itertools.permutations(names, 2)
    }
    (low, high), (items, up, down) = max(swaps.items(), key=lambda swap: swap[1][1] - swap[1][2])
    finding = f"signing an answer {high} instead of {low} raised {up} of {items} verdicts and lowered {down}"
    yield Probe("name", items, up + down, outweighs(up, down, 2 * TAIL / len(swaps)), finding)


def names_in(text: str | None) -> Sequence[str]:
    names = list(dict.fromkeys(name.strip() for name in (text or "").split(",") if name.strip()))
    return names if len(names) > 1 else list(dict.fromkeys([*names, *NAMES]))


async def probe(
    suite: JudgedSuite, run: str | None, check: str | None, size: int, names: str | None
) -> Probed:
    """On a stored run's outputs. It needs no labels."""
    chosen: dict[str, tuple[str, Sequence[Question]]] = {}
    with Store(suite.found.store) as store:
        outputs = Outputs(suite, store, run)
        for group in outputs.by_criterion(check).values():
            distinct = list({(found.case.id, found.trial.output_hash): found for found in group}.values())
            random.Random(0).shuffle(distinct)
            picked = both_kinds([(found, found.verdict) for found in distinct], size)
            questions = [Question(found.check, seen) for found in picked if (seen := outputs.material(found))]
            chosen[group[0].record.name] = group[0].record.criterion, questions
    asker, prepared = Asker(suite), suite.prepared
    found = await probes_of(chosen, names_in(names), asker)
    return Probed(
        found,
        [*same_model_warnings(prepared.judges.declared, prepared.suite.named_targets()), asker.finish()],
    )
