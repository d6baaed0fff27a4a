"""A suite's limits on cost, and the warnings for a target on which they cannot be enforced.

Whether most targets give a cost shows only in their replies. So besides the warnings before a run, there is
one at a target's first trial without a cost, which the report repeats and later plans recall.
"""

from collections.abc import Iterable, Iterator

from nofluke.core.ledger import Observation
from nofluke.core.run import Run, TargetRecord
from nofluke.core.target import class_of_kind, declared_price, traits_of
from nofluke.core.trial import Evidence, Slot, Status, Trial
from nofluke.core.usage import CostGap, UnlistedCharge
from nofluke.core.values import quote
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.runner.ready_case import ReadyCase

_SET_A_PRICE = "Set `price: {input: …, output: …}` on the target, in US dollars for a million tokens."


def lacks_cost(trial: Trial | Observation) -> bool:
    """Whether a trial should have a cost and has none. One that failed before any usage is excused."""
    return trial.cost is None and (trial.status is Status.ANSWERED or trial.input_tokens is not None)


def gap_of(trial: Trial) -> CostGap:
    """Why a trial lacks a cost."""
    if trial.cost_gap:
        return trial.cost_gap
    if trial.input_tokens is None:
        return CostGap("no_usage")
    return CostGap("no_price", trial.model)  # it was stored by a version that kept no reason


class CostLimits:
    """The budget, the checks and the gates of one run that read a trial's cost."""

    def __init__(self, run: Run, prepared: Prepared) -> None:
        self._targets = {target.name: target for target in run.targets}
        checks_by_case = {case_id: _cost_checks(ready) for case_id, ready in prepared.cases.items()}
        self._checks_by_case = {case_id: checks for case_id, checks in checks_by_case.items() if checks}
        gates = [gate.kind for gate in prepared.gates if Evidence.COST in gate.gate_traits.needs]
        has_budget = prepared.suite.budget.cost is not None and run.recheck_of is None
        self._on_every_trial: dict[str, list[str]] = {}
        for target in run.targets:
            budget = ["the cost budget"] if has_budget and target.live else []
            self._on_every_trial[target.name] = budget if target.name == run.baseline else budget + gates
        declared = prepared.suite.named_targets()
        self._with_price = {name for name, target in declared.items() if declared_price(target)}
        self._warned_of_already = {
            name for name, executor in prepared.executors.items() if executor.traits.reports_cost is False
        }

    def on_trial(self, slot: Slot) -> list[str]:
        """The names of the limits on one trial. There are none to name if the run began with a warning."""
        return self._names(slot.target, self._checks_by_case.get(slot.case, ()))

    def on_target(self, name: str) -> list[str]:
        """As `on_trial`, for any of the target's trials."""
        return self._names(name, (kind for kinds in self._checks_by_case.values() for kind in kinds))

    def _names(self, target: str, checks: Iterable[str]) -> list[str]:
        if target in self._warned_of_already:
            return []
        return list(dict.fromkeys([*self._on_every_trial[target], *checks]))

    def warning(self, name: str, gap: CostGap, trial: str = "a trial") -> str:
        """The sentences for a target that gave no cost. `trial` says which of its trials."""
        limits = " and ".join(self.on_target(name))
        explanation = cause_and_fix(gap, self._targets[name])
        if gap.cause == "no_price" and name in self._with_price:  # in a recheck or a resumed run
            explanation = "It was made before `price` was set, which only a new `nofluke run` applies."
        return f"{name}: {limits} cannot be enforced, since {trial} has no cost. {explanation}"


def _cost_checks(ready: ReadyCase) -> list[str]:
    return [check.kind for check in ready.checks.values() if Evidence.COST in check.needs]


def cause_and_fix(gap: CostGap, target: TargetRecord) -> str:
    """The sentences on why a trial of this target has no cost, and on how to give it one."""
    if gap.model == UnlistedCharge.HOSTED_TOOLS:
        return f"No price is known for {gap.model}, such as web search. Return nofluke.Reply with `cost`."
    if gap.model in list(UnlistedCharge):
        return f"No price is known for {gap.model}. {_SET_A_PRICE}"
    if gap.cause == "no_price" and gap.model:
        return f"No price is known for the model {quote(gap.model)}. {_SET_A_PRICE}"
    if gap.cause == "no_price":
        return f"It has tokens, and names no model. {_SET_A_PRICE}"
    if gap.cause == "partial_usage" and gap.model:
        return (
            f"A call of {quote(gap.model)} lacks its input or output tokens, or counts none. Report both, in "
            "a stream with the call's own `id`; OpenAI's streams need "
            "`stream_options: {include_usage: true}`."
        )
    if gap.cause == "partial_usage":
        return f"Some of its calls or turns lack their tokens, or count none. {_usage_advice(target)}"
    return f"It reports no tokens. {_usage_advice(target)}"


def _usage_advice(target: TargetRecord) -> str:
    """A sentence on how a target of this kind can give a cost."""
    if not target.live:
        return "Give each row a `cost`, or `input_tokens`, `output_tokens` and `model`."
    if class_of_kind(target.kind).is_users_function:
        return "Return the model's reply, or nofluke.Reply with `cost`, or with the tokens and `model`."
    return "Have each reply give `usage` and `model`, as OpenAI's do."


def unknown_price_warnings(prepared: Prepared) -> Iterator[str]:
    """Warnings, before any call, of the models that a limit on cost would miss."""
    cases = prepared.cases.values()
    has_cost_budget = prepared.suite.budget.cost is not None
    if has_cost_budget:
        judges = {id(judge): judge for case in cases for judge in case.judges.values()}
        models = [("judge", model) for judge in judges.values() for model in judge.voters]
        users = (case.trial_setup.simulated_user for case in cases)
        models += [("simulated user", user.model) for user in users if user]
        for role, model in models:
            if not model.is_priced:
                yield (
                    f"No price is known for the {role} {model.name}, so the budget misses it. "
                    "Set `price:` on it."
                )
    limits_cost = (
        has_cost_budget
        or any(_cost_checks(case) for case in cases)
        or any(Evidence.COST in gate.gate_traits.needs for gate in prepared.gates)
    )
    for name, target in prepared.targets.items():
        # None is not False here: it means that only the replies can tell.
        if limits_cost and traits_of(target).reports_cost is False:
            yield (
                f"{name}: no price is known for this model, so limits on cost cannot work. "
                "Set `price:` on it."
            )
