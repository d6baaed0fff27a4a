"""What `nofluke mutate` found of a run: the broken versions that would ship, and the unnoticed rules."""

from dataclasses import dataclass

from nofluke.core.derived_reports import MutantReport, MutationReport, PromptRulesReport, RuleReport
from nofluke.core.report import Report
from nofluke.core.units import counted, listed
from nofluke.render import mutation_lines
from nofluke.views.parts.axis import Axis, axis_for
from nofluke.views.parts.badges import Badge, Tone
from nofluke.views.parts.charts import IntervalChart, interval_chart
from nofluke.views.parts.words import Fact, sentence
from nofluke.views.trial.difference import Difference, marked_texts

_MOST_CASES = 8

_RULE_SIGNS: dict[str, tuple[Tone, str]] = {
    "not_noticed": ("open", "!"),
    "not_established": ("plain", "?"),
    "noticed": ("good", "✓"),
}


@dataclass(frozen=True, slots=True)
class SurvivorView:
    name: str
    text: str
    case: str
    example: Difference | None  # the original, and what it was spoiled into
    add: str
    advice: str


@dataclass(frozen=True, slots=True)
class MutationView:
    headline: str
    byline: str
    survivors: list[SurvivorView]
    survivors_badge: Badge
    caught: list[Fact]
    notes: list[str]


@dataclass(frozen=True, slots=True)
class RuleView:
    rule: str
    text: str
    chart: IntervalChart | None


@dataclass(frozen=True, slots=True)
class RuleGroup:
    """The rules with one verdict."""

    badge: Badge
    meaning: str
    rules: list[RuleView]


@dataclass(frozen=True, slots=True)
class PromptRulesView:
    headline: str
    byline: str
    groups: list[RuleGroup]
    notes: list[str]


def mutation_view(mutation: MutationReport | None) -> MutationView | None:
    if mutation is None:
        return None
    caught = [mutant for mutant in mutation.mutants if mutant.caught]
    left_out = [mutation_lines.left_out_sentence(mutation)] if mutation.left_out else []
    not_established = [mutation_lines.not_established_sentence(mutation)] if mutation.not_established else []
    return MutationView(
        headline=mutation_lines.mutation_headline(mutation),
        byline=mutation_lines.mutation_byline(mutation),
        survivors=[_survivor_view(mutant) for mutant in mutation_lines.survivors(mutation)],
        survivors_badge=Badge("open", "!", mutation_lines.survivors_title(mutation)),
        caught=[Fact(mutant.name, mutation_lines.caught_text(mutant)) for mutant in caught],
        notes=[*not_established, *left_out, *mutation.notes],
    )


def _survivor_view(mutant: MutantReport) -> SurvivorView:
    example = mutant.example
    return SurvivorView(
        name=mutant.name,
        text=mutation_lines.survivor_text(mutant),
        case=example.case if example else "",
        example=marked_texts(example.original, example.spoiled) if example else None,
        add=mutant.add,
        advice=mutant.advice,
    )


def prompt_rules_views(report: Report) -> list[PromptRulesView]:
    rules = [rule for of_target in report.prompt_rules for rule in of_target.rules]
    axis = axis_for([0, *(end for rule in rules for end in (rule.difference, rule.low, rule.high))], "points")
    return [_prompt_rules_view(of_target, axis) for of_target in report.prompt_rules]


def _prompt_rules_view(rules: PromptRulesReport, axis: Axis) -> PromptRulesView:
    groups = []
    for verdict, (title, meaning) in mutation_lines.RULE_VERDICTS.items():
        if found := mutation_lines.rules_with(rules, verdict):
            badge = Badge(*_RULE_SIGNS[verdict], title)
            groups.append(RuleGroup(badge, meaning, [_rule_view(rule, axis) for rule in found]))
    return PromptRulesView(
        headline=mutation_lines.prompt_rules_headline(rules),
        byline=mutation_lines.prompt_rules_byline(rules),
        groups=groups,
        notes=rules.notes,
    )


def _rule_view(rule: RuleReport, axis: Axis) -> RuleView:
    if rule.difference is None:
        return RuleView(rule.rule, sentence(mutation_lines.rule_result(rule)), None)
    text = f"{counted(rule.trials, 'trial')} without it."
    if rule.noticed_by:
        text += f" Cases that fell: {listed(rule.noticed_by, _MOST_CASES)}."
    no_change = axis.tick(0, "no change")
    chart = interval_chart(axis, rule.difference, rule.low, rule.high, "plain", limit=no_change)
    return RuleView(rule.rule, text, chart)
