"""Hand-made results of variations and of `nofluke mutate`, for the tests of how they are drawn."""

import dataclasses

from nofluke.core.derived_reports import (
    MutantReport,
    MutationReport,
    PromptRulesReport,
    RuleReport,
    SpoiledExample,
    VariationExample,
    VariationReport,
)

MADE = "2026-01-31T12:00:00+00:00"

UNCHANGED = VariationReport(
    sensitive=False,
    worse=False,
    different=False,
    difference=0.0,
    low=-0.05,
    high=0.05,
    cases=30,
    trials=150,
    passed=135,
    errors=0,
    pass_rate=0.9,
    as_written_pass_rate=0.9,
    p_worse=0.5,
    p_different=0.5,
)
UNTESTED = VariationReport(None, False, None, None, None, None, 0, 0, 0, 0, None, None, None, None)


def worse(varied_input="Where is my pracel?", varied_output="billing"):
    example = VariationExample(
        "late", "Where is my parcel?", "shipping", varied_input, varied_output, "wrong"
    )
    figures = {"difference": -0.12, "low": -0.2, "high": -0.04, "pass_rate": 0.78}
    return dataclasses.replace(
        UNCHANGED, sensitive=True, worse=True, affected_cases=["late", "lost"], example=example, **figures
    )


def mutation(spoiled="Within 41 days.", add="- has_number: 30"):
    example = SpoiledExample("returns", "Within 30 days.", spoiled)
    mutants = [
        MutantReport("empty", True, 20, 20, "The answer is empty.", "hold", ["contains"]),
        MutantReport("wrong_number", False, 20, 0, "A number is wrong.", "ship", [], example, add, "Add it."),
        MutantReport("cut_off", True, 20, 3, "The answer stops.", "inconclusive", ["contains"]),
    ]
    return MutationReport("r1", MADE, 0, mutants, ["no_documents"], "ship", notes=["One note."])


def prompt_rules(unnoticed="Be polite."):
    rules = [
        RuleReport("Cite the policy.", "noticed", 20, -0.5, -0.7, -0.3, ["returns"]),
        RuleReport("Answer in German.", "not_established", 0, None, None, None),
        RuleReport(unnoticed, "not_noticed", 90, 0.0, -0.04, 0.04),
    ]
    return PromptRulesReport("bot", MADE, 140, rules)


def with_results(report, variations=None, **found):
    """The report, with these variations on each target, and `mutation` or `prompt_rules`."""
    targets = {
        name: dataclasses.replace(target, variations=variations or {})
        for name, target in report.targets.items()
    }
    return dataclasses.replace(report, targets=targets, **found)
