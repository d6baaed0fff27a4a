"""Run today's judges over the labelled outputs, and write down how they did."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from nofluke.checks.judges.base import Vote
from nofluke.core.case import labels_of
from nofluke.core.errors import RunStopped, SuiteError
from nofluke.core.judge import label_name
from nofluke.core.places import suggest
from nofluke.core.trial import Outcome
from nofluke.core.units import counted, listed
from nofluke.core.values import Fields, fingerprint, loose, shorten
from nofluke.core.workspace import shown
from nofluke.engine.prepare.case_checks import criterion_name
from nofluke.engine.prepare.judge_licences import limits_of, same_model_warnings
from nofluke.features.calibration.analysis import (
    Rated,
    audit_of,
    between_people,
    by_slice,
    on_real_outputs,
    tallied,
    word,
)
from nofluke.features.calibration.judge_questions import Asker, Question
from nofluke.features.calibration.label_matches import Match, Weights, matches, weights_of
from nofluke.features.calibration.outputs import JudgedSuite
from nofluke.features.calibration.probe import both_kinds, names_in, probes_of
from nofluke.features.calibration.result import Audit, Disagreement, JudgeAudit, Probe
from nofluke.readers.calibration import CALIBRATION_FILE, Calibration, calibration_text, read_calibrations
from nofluke.readers.labels import Verdict
from nofluke.stats.correction import as_independent

_HELD_BACK_ONE_IN = 3
_MOST_SLICES = 8  # a field with more values is sliced only on request
_EXCERPT = 2000


class _Heard(NamedTuple):
    match: Match
    question: Question
    vote: Vote
    person: Verdict


async def calibrate(
    suite: JudgedSuite, by: str | None, probes: int, names: str | None, *, reveal: bool
) -> Audit:
    labels, workspace = suite.prepared.judges.labels, suite.workspace
    verdicts, stored = labels.verdicts(), read_calibrations(workspace.root)
    if not (matched := matches(suite, verdicts.keys())):
        if others := sorted({item.suite for item in labels.items.values()} - {workspace.suite_file}):
            raise SuiteError(
                f"the labels here were drawn for {listed(others)}. Calibrate with --suite {others[0]}"
            )
        raise SuiteError(
            "there are no labels for this suite's criteria. After a run, `nofluke judge sample` writes a "
            "sheet, and "
            "`nofluke judge labels FILE` reads it back"
        )
    every = [match for group in matched.values() for match in group]
    fields, asker = _fields(by, every, suite, stored), Asker(suite)
    questions = [Question(match.check, match.item.shown) for match in every]
    heard: dict[str, list[_Heard]] = {}
    for match, question, votes in zip(
        every, questions, await asker.ask(questions, "that people labelled"), strict=True
    ):
        heard.setdefault(match.judge, []).append(
            _Heard(match, question, votes[match.key], verdicts[match.item.id])
        )
    _refuse_an_outage([found.vote for group in heard.values() for found in group])
    chosen = {judge: (group[0].match.key, _to_probe(group, probes)) for judge, group in heard.items()}
    probed = await probes_of(chosen, names_in(names), asker) if probes else {}
    weights, audits, made = weights_of(labels, verdicts.keys()), dict[str, JudgeAudit](), {}
    for judge, group in heard.items():
        rated, first = _rated(group, fields, weights), group[0].match
        name = criterion_name(first.check_name, first.key)
        audits[f"{name} ({judge[:6]})" if name in audits else name] = dataclasses.replace(
            audit_of(rated, len(group) - len(rated), limits_of(first.check), reveal=reveal),
            origins=dict(Counter(found.match.item.origin for found in group)),
            probes=probed.get(judge, []),
        )
        models = sorted({model for found in group for model in asker.models[found.question.key]})
        made[judge] = _calibration(
            suite, [found.match for found in group], rated, weights, models, probed.get(judge, [])
        )
    _write(suite, stored, made)
    disputed = [item.id for item in labels.disputed(workspace.suite_file)]
    people = between_people(labels.votes.get(item.id, {}) for item in labels.of_suite(workspace.suite_file))
    return Audit(audits, people, disputed, [*_notes(suite, every), asker.finish()])


def _fields(
    by: str | None, every: Sequence[Match], suite: JudgedSuite, stored: Mapping[str, Calibration]
) -> list[str]:
    """Those asked for now or before, those that gates slice on, and any with a few values."""
    cases = [Fields(match.item.case) for match in every]
    values = {
        name: {v for case in cases for v in labels_of(case, name)}
        for name in {n: None for case in cases for n in case}
    }
    wanted = [name.strip() for name in (by or "").split(",") if name.strip()]
    for name in wanted:
        if not any(labels_of(case, name) for case in cases):
            raise SuiteError(f'--by: no labelled case has a "{name}". {suggest(name, values)}')
    wanted += [
        name
        for found in stored.values()
        if found.suite == suite.workspace.suite_file
        for name in found.slices
    ]
    wanted += [gate.by for gate in suite.prepared.gates if gate.by]
    wanted += [
        name
        for name, seen in values.items()
        if name == "tags"
        or (
            name not in ("id", "input", "expected", "context")
            and 1 < len(seen) <= _MOST_SLICES
            and max(map(len, seen)) <= 40
        )
    ]
    return list({loose(name): name for name in wanted}.values())


def _refuse_an_outage(votes: Sequence[Vote]) -> None:
    errors = [vote for vote in votes if vote.outcome is Outcome.ERROR]
    if 2 * len(errors) > len(votes):
        raise RunStopped(
            f"{len(errors):,} of {len(votes):,} verdicts are missing, so nothing was written: "
            f"{errors[0].reason}"
        )


def _to_probe(group: Sequence[_Heard], size: int) -> list[Question]:
    shuffled = sorted(group, key=lambda found: found.match.item.shown.item(""))
    return both_kinds([(found.question, found.vote.outcome) for found in shuffled], size)


def _rated(group: Sequence[_Heard], fields: Sequence[str], weights: Weights) -> list[Rated]:
    rated = []
    for match, _, vote, person in group:
        if vote.outcome in (Outcome.PASS, Outcome.FAIL):
            item, passed = match.item, vote.outcome is Outcome.PASS
            texts = (shorten(text, _EXCERPT) for text in (item.shown.input, item.shown.output, vote.reason))
            slices = [
                (field, name)
                for field in fields
                for name in dict.fromkeys(labels_of(Fields(item.case), field))
            ]
            held_back = int(fingerprint("held back", item.shown), 16) % _HELD_BACK_ONE_IN == 0
            about = Disagreement(item.id, word(person.passed), word(passed), *texts)
            rated.append(
                Rated(
                    person.passed,
                    passed,
                    about,
                    slices,
                    weights.items.get(item.id, 1.0),
                    held_back,
                    item.origin == "written",
                )
            )
    return rated


def _calibration(
    suite: JudgedSuite,
    matched: Sequence[Match],
    rated: Sequence[Rated],
    weights: Weights,
    models: list[str],
    probes: Sequence[Probe],
) -> Calibration:
    return Calibration(
        suite.workspace.suite_file,
        suite.profile,
        label_name(matched[0].check_name, matched[0].key),
        models,
        f"{datetime.now(UTC):%Y-%m-%d}",
        tallied(rated),
        tallied([found for found in rated if found.held_back]).counted,
        as_independent(
            [(found.person, found.judge, weights.trials.get(found.about.id, 0)) for found in rated]
        ),
        by_slice(rated),
        [probe.finding for probe in probes if probe.biased],
        on_real_outputs(rated),
        sorted({fingerprint(match.check.criteria[match.key]) for match in matched}),
        matched[0].check.addresses,
    )


def _write(suite: JudgedSuite, stored: Mapping[str, Calibration], made: Mapping[str, Calibration]) -> None:
    replaced = {(found.suite, found.profile, found.check) for found in made.values()}
    kept = {
        judge: found
        for judge, found in stored.items()
        if (found.suite, found.profile, found.check) not in replaced
    }
    path = suite.workspace.root / CALIBRATION_FILE
    partial = path.with_suffix(".part")
    try:
        partial.write_text(calibration_text({**kept, **made}), "utf-8", newline="\n")
        partial.replace(path)
    except OSError as error:
        raise RunStopped(f"{shown(path)} cannot be written: {error.strerror}") from None


def _notes(suite: JudgedSuite, every: Sequence[Match]) -> Iterator[str]:
    judges, calibrated = suite.prepared.judges, {match.judge for match in every}
    if reworded := sum(match.reworded for match in every):
        yield (
            f"{counted(reworded, 'label was', 'labels were')} given under an earlier wording. If its meaning "
            "changed, rename the criterion and label again."
        )
    if bare := [name for judge, name in judges.names.items() if judge not in calibrated]:
        yield f"There are no labels for {listed(bare)}."
    yield from same_model_warnings(judges.declared, suite.prepared.suite.named_targets())
    yield (
        f"Wrote {shown(suite.workspace.root / CALIBRATION_FILE)}. Commit it. `nofluke recheck` applies it to "
        "the last run."
    )
