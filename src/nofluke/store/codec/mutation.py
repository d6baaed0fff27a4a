"""What `nofluke mutate` found, as part of a run's ending."""

from collections.abc import Mapping
from typing import Any

from nofluke.core.derived_reports import MutationReport, PromptRulesReport
from nofluke.store.codec import layouts


def stored_mutation(report: MutationReport) -> dict[str, Any]:
    mutants = [layouts.MUTANT.as_dict(mutant) for mutant in report.mutants]
    for mutant in mutants:
        if mutant["example"]:
            mutant["example"] = layouts.SPOILED_EXAMPLE.as_dict(mutant["example"])
    return {**layouts.MUTATION.as_dict(report), "mutants": mutants}


def mutation_of(stored: Mapping[str, Any]) -> MutationReport:
    mutants = []
    for mutant in stored["mutants"]:
        example = layouts.SPOILED_EXAMPLE.from_dict(mutant["example"]) if mutant["example"] else None
        mutants.append(layouts.MUTANT.from_dict({**mutant, "example": example}))
    return layouts.MUTATION.from_dict({**stored, "mutants": mutants})


def stored_prompt_rules(report: PromptRulesReport) -> dict[str, Any]:
    return {**layouts.PROMPT_RULES.as_dict(report), "rules": list(map(layouts.RULE.as_dict, report.rules))}


def prompt_rules_of(stored: Mapping[str, Any]) -> PromptRulesReport:
    rules = list(map(layouts.RULE.from_dict, stored["rules"]))
    return layouts.PROMPT_RULES.from_dict({**stored, "rules": rules})
