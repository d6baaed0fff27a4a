"""Adds the plan of its varied trials to a run. Only a run that decides a release has one."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from nofluke.core.errors import SuiteError
from nofluke.core.gate_abilities import ForecastingGate
from nofluke.core.ledger import Ledger
from nofluke.core.limits import MOST_TRIALS
from nofluke.core.run import Run
from nofluke.core.suite import DEFAULT_REPEATS, Suite
from nofluke.core.target import Target, traits_of
from nofluke.core.units import counted, listed
from nofluke.core.values import fingerprint, loose
from nofluke.core.variation_plan import VariationPlan, field_that_was_said
from nofluke.core.workspace import Workspace
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.gates.samples import read_by, samples_of
from nofluke.gates.varied_samples import with_varied

_Changes = Mapping[str, list[dict[str, Any] | None]]  # of one variation, by case and repeat


def with_variations(run: Run, prepared: Prepared, workspace: Workspace) -> Run:
    """The run with its varied trials planned. Raises SuiteError for one that could not be made or checked."""
    suite = prepared.suite
    if not suite.variations:
        return run
    repeats = DEFAULT_REPEATS if suite.repeats == "auto" else suite.repeats
    if repeats * len(run.cases) * (len(suite.variations) + 1) > MOST_TRIALS:
        raise SuiteError(
            f"this is over the limit of {MOST_TRIALS:,} trials of a target. Use fewer variations or repeats",
            suite.place_of("variations"),
        )
    targets = {target.name: prepared.targets[target.name] for target in run.candidates}
    from nofluke.engine.prepare.variations.varied_cases import VariedCases

    varied = VariedCases(prepared, run.seed, workspace.secrets)
    any_is_varied = any(_why_not_varied(target) is None for target in targets.values())
    changes = {key: varied.changes_to_store(key, repeats) if any_is_varied else {} for key in varied.keys}

    cases: dict[str, dict[str, list[str]]] = {name: {} for name in targets}
    notes: dict[str, dict[str, str]] = {name: {} for name in targets}
    for name, target in targets.items():
        for key, of_variation in changes.items():
            cases[name][key], notes[name][key] = _cases_and_note(target, of_variation)
    paths = {
        str(check.at) for ready in prepared.cases.values() for check in ready.checks.values() if check.at
    }
    plan = VariationPlan(repeats, run.auto is not None, changes, cases, notes, sorted(paths))
    _confirm_names_are_free(plan, prepared)

    return dataclasses.replace(
        run,
        variations=plan,
        fingerprints={**run.fingerprints, "variations": variations_fingerprint(suite, workspace)},
        warnings=[
            *run.warnings,
            *_budget_warnings(run, plan, suite.budget.calls),
            *_gate_warnings(run, plan, prepared),
        ],
    )


def _why_not_varied(target: Target) -> str | None:
    if not target.live:
        return "Recorded answers cannot be given another input."
    if target.replies_have_screenshots:
        return "A browser's steps are not varied."
    return None


def _cases_and_note(target: Target, changes: _Changes) -> tuple[list[str], str]:
    """The cases that this target runs under one variation, and a sentence on the others that it changes."""
    if reason := _why_not_varied(target):
        return [], reason
    if not changes:
        return [], "It changed no case. If the user's words are not in `input` or `turns`, set its `field:`."
    traits = traits_of(target)
    reads = None if traits.reads is None else set(map(loose, traits.reads))
    cases, unread = [], {}
    for case, by_repeat in changes.items():
        fields = next(filter(None, by_repeat))
        if _reads_any(fields, reads, reads_input=traits.reads_input):
            cases.append(case)
        else:
            unread[case] = field_that_was_said(fields)
    if not unread:
        return cases, ""
    names = listed([f"`{name}`" for name in dict.fromkeys(unread.values())])
    return cases, (
        f"The target does not read {names}, so {counted(len(unread), 'case')} could not be varied. "
        "Name a field that it reads under the variation's `field:`."
    )


def _reads_any(fields: Collection[str], reads: Collection[str] | None, *, reads_input: bool) -> bool:
    for name in fields:
        if name in ("input", "turns"):  # each turn is given as the input
            if reads_input:
                return True
        elif name != "expected" and (reads is None or loose(name) in reads):
            return True
    return False


def _confirm_names_are_free(plan: VariationPlan, prepared: Prepared) -> None:
    for name in (*prepared.targets, *prepared.suite.declared_names):
        if origin := plan.origins.get(name):
            raise SuiteError(
                f'the trials of "{origin.target}" under {origin.variation} are kept as "{name}", '
                "which is also a target's name. Rename that target",
                prepared.suite.place_of("variations"),
            )


def _budget_warnings(run: Run, plan: VariationPlan, budget: int | None) -> Iterator[str]:
    own = sum(sum(target.planned.values()) for target in run.targets if target.live)
    planned = own + len(plan.slots_of())
    if budget is not None and own <= budget < planned:  # a smaller budget has its warning already
        yield (
            f"The budget of {counted(budget, 'call')}, as the run began, ends before the {planned:,} "
            "planned with the variations, so it cannot ship without more."
        )


def _gate_warnings(run: Run, plan: VariationPlan, prepared: Prepared) -> list[str]:
    warnings = []
    for target in run.candidates:
        samples = with_varied(samples_of(target, run.cases, observations=()), target.name, plan, Ledger())
        for gate in prepared.gates:
            if gate.gate_traits.variations is None or not isinstance(gate, ForecastingGate):
                continue
            read = read_by(gate, samples)
            if read and (why := gate.out_of_reach(read)):
                warnings.append(f"The gate {gate.name} cannot pass as planned: {why}.")
    return list(dict.fromkeys(warnings))


def for_recheck(
    plan: VariationPlan, usable_cases: Mapping[str, Collection[str]], not_made: Sequence[str]
) -> VariationPlan:
    """A stored run's plan with only the cases, by target, that would be sent the same today.

    The variations that it did not make are added with no case, so that a gate on all of them cannot pass.
    """
    cases: dict[str, dict[str, list[str]]] = {}
    notes: dict[str, dict[str, str]] = {}
    for target, by_key in plan.cases.items():
        usable = {key: [case for case in ids if case in usable_cases[target]] for key, ids in by_key.items()}
        cases[target] = usable | {key: [] for key in not_made}
        notes[target] = plan.notes[target] | dict.fromkeys(not_made, "Only a new run can make its trials.")
    return dataclasses.replace(plan, cases=cases, notes=notes)


def variations_fingerprint(suite: Suite, workspace: Workspace) -> str:
    entries = [variation.entry() for variation in suite.variations]
    return fingerprint(workspace.secrets.for_ids().hide_in(entries))
