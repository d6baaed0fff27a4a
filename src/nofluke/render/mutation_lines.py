"""What `nofluke mutate` found, in words that the command and every report share.

The command prints `mutation_lines` or `prompt_rules_lines`. Reports draw the same listings, but for the
terminal's summary, which has room only for `brief_listings`.
"""

from collections.abc import Iterator, Sequence

from nofluke.core.derived_reports import MutantReport, MutationReport, PromptRulesReport, RuleReport
from nofluke.core.report import Decision, Report
from nofluke.core.units import change_text, counted, listed
from nofluke.render.listing import Item, Listing, Quote, compared, text_lines

_MOST_NAMES_IN_BRIEF = 8
_MOST_CHECKS = 3
_MOST_CASES = 3

# In the order in which they are listed: the title of a verdict's rules, and what the verdict means.
RULE_VERDICTS = {
    "not_noticed": (
        "Not noticed",
        "No case notices the loss of these. Either the suite does not test them, "
        "or the prompt does not need them.",
    ),
    "not_established": ("Not established", "There is too little evidence to say whether these matter."),
    "noticed": ("Noticed", ""),
}


def mutation_lines(mutation: MutationReport, width: int | None = None) -> list[str]:
    """What `nofluke mutate` prints. The lines are safe to print, and wrapped only if there is a `width`."""
    return text_lines(mutation_listings(mutation), width)


def prompt_rules_lines(rules: PromptRulesReport, width: int | None = None) -> list[str]:
    """What `nofluke mutate --prompt` prints for one target."""
    return text_lines(prompt_rules_listings(rules), width)


def full_listings(report: Report) -> Iterator[Listing]:
    """All that `nofluke mutate` has found of a run. Nothing if it has not been run."""
    if report.mutation:
        yield from mutation_listings(report.mutation)
    for rules in report.prompt_rules:
        yield from prompt_rules_listings(rules)


def brief_listings(report: Report) -> Iterator[Listing]:
    """The same in a line or two."""
    items = []
    if mutation := report.mutation:
        names = [mutant.name for mutant in survivors(mutation)]
        headline = mutation_headline(mutation)
        if names:
            headline = f"{_headline_of_decided(mutation)}: {listed(names, _MOST_NAMES_IN_BRIEF)}"
        items.append(Item("", headline))
    items += [Item("", prompt_rules_headline(rules)) for rules in report.prompt_rules]
    if items:
        yield Listing(
            "Tests of the suite", [*items, Item("", "The --html and --json reports have the rest.")]
        )


# Mutants.


def survivors(mutation: MutationReport) -> list[MutantReport]:
    return [mutant for mutant in mutation.mutants if not mutant.caught]


def survivors_title(mutation: MutationReport) -> str:
    return "Would still ship" if _ships_unspoiled(mutation) else "No gate gets worse"


def _ships_unspoiled(mutation: MutationReport) -> bool:
    """Whether the run ships as it is. If it does not, a mutant is caught only by making a gate worse."""
    return mutation.unspoiled_decision in ("", Decision.SHIP)


def mutation_headline(mutation: MutationReport) -> str:
    if not mutation.not_established:
        return _headline_of_decided(mutation)
    undecided = len(mutation.not_established)
    if not mutation.mutants:
        return f"Nothing is established for {counted(undecided, 'broken version')}"
    return f"{_headline_of_decided(mutation)}; for {undecided} more it is not established"


def _headline_of_decided(mutation: MutationReport) -> str:
    total, surviving = len(mutation.mutants), len(survivors(mutation))
    if not total:
        return "No broken version could be made of this run"
    share = f"{surviving} of {counted(total, 'broken version')}"
    if not _ships_unspoiled(mutation):
        opening = f"The run is {mutation.unspoiled_decision.upper()} even unspoiled"
        if surviving:
            return f"{opening}, and {share} would do no worse"
        return f"{opening}, so no broken version would ship either"
    if surviving:
        return f"{share} would still ship"
    if total == 1:
        return (
            "One broken version would not ship"
            if mutation.not_established
            else "The one broken version would not ship"
        )
    return f"None of {total} broken versions would ship"


def mutation_byline(mutation: MutationReport) -> str:
    """Which run was spoiled and when, and what that cost."""
    calls = f"{counted(mutation.calls, 'call')} of a target"
    if mutation.judge_calls:
        calls += f" and {mutation.judge_calls:,} of a judge"
    return f"Run {mutation.run}, with the checks and gates of {_day(mutation.made)}; {calls}."


def mutation_listings(mutation: MutationReport) -> Iterator[Listing]:
    yield Listing(mutation_headline(mutation), [Item("", mutation_byline(mutation))])
    if surviving := survivors(mutation):
        yield Listing(
            survivors_title(mutation), [_survivor_item(mutant) for mutant in surviving], is_part=True
        )
    if caught := [mutant for mutant in mutation.mutants if mutant.caught]:
        items = [Item(mutant.name, caught_text(mutant)) for mutant in caught]
        yield Listing("Caught", items, is_part=True)
    if mutation.not_established:
        yield Listing("Not established", [Item("", not_established_sentence(mutation))], is_part=True)
    if mutation.left_out:
        yield Listing("Left out", [Item("", left_out_sentence(mutation))], is_part=True)
    yield from _notes(mutation.notes)


def not_established_sentence(mutation: MutationReport) -> str:
    names = ", ".join(mutation.not_established)
    return f"These may still ship, since the checks that might stop them cannot see the change: {names}."


def left_out_sentence(mutation: MutationReport) -> str:
    return f"These change no trial of this run, and are not counted: {', '.join(mutation.left_out)}."


def survivor_text(mutant: MutantReport) -> str:
    """How a survivor is broken, and how far the checks noticed."""
    if mutant.trials_caught:
        tally = f"{_failed_trials(mutant)}, which the gates allow."
    else:
        tally = f"{counted(mutant.trials, 'spoiled trial')} passed every check."
    if mutant.allowed:
        tally += " It is allowed to survive."
    return f"{mutant.description} {tally}".lstrip()


def caught_text(mutant: MutantReport) -> str:
    # Only a HOLD says that the feature is broken. Any other decision merely keeps it from shipping.
    if mutant.decision in ("", Decision.HOLD):
        return _failed_trials(mutant)
    return f"{_failed_trials(mutant)}; {mutant.decision.upper()}"


def _failed_trials(mutant: MutantReport) -> str:
    text = f"{mutant.trials_caught:,} of {counted(mutant.trials, 'spoiled trial')} failed"
    return f"{text} {listed(mutant.caught_by, _MOST_CHECKS)}" if mutant.caught_by else text


def _survivor_item(mutant: MutantReport) -> Item:
    quotes = []
    if example := mutant.example:
        quotes += [
            Quote("case", example.case),
            compared("original", example.original, example.spoiled),
            compared("spoiled", example.spoiled, example.original),
        ]
    if mutant.add:
        quotes.append(Quote("add", mutant.add, is_code=True))
    if mutant.advice:
        quotes.append(Quote("" if mutant.add else "advice", mutant.advice, is_sentence=True))
    return Item(mutant.name, survivor_text(mutant), quotes)


# The rules of a prompt.


def rules_with(rules: PromptRulesReport, verdict: str) -> list[RuleReport]:
    return [rule for rule in rules.rules if rule.verdict == verdict]


def prompt_rules_headline(rules: PromptRulesReport) -> str:
    counts = [
        f"{len(found)} {title.lower()}"
        for verdict, (title, _) in RULE_VERDICTS.items()
        if (found := rules_with(rules, verdict))
    ]
    if not counts:
        return f"No rule was left out of the prompt of {rules.target}"
    return (
        f"{counted(len(rules.rules), 'rule')} left out of the prompt of {rules.target}: {', '.join(counts)}"
    )


def prompt_rules_byline(rules: PromptRulesReport) -> str:
    return f"One rule at a time, on {_day(rules.made)}; {counted(rules.calls, 'call')} of the target."


def prompt_rules_listings(rules: PromptRulesReport) -> Iterator[Listing]:
    yield Listing(prompt_rules_headline(rules), [Item("", prompt_rules_byline(rules))])
    for verdict, (title, meaning) in RULE_VERDICTS.items():
        if found := rules_with(rules, verdict):
            opening = [Item("", meaning)] if meaning else []
            yield Listing(title, [*opening, *map(_rule_item, found)], is_part=True)
    yield from _notes(rules.notes)


def rule_result(rule: RuleReport) -> str:
    """What the loss of a rule did to the pass rate."""
    if rule.difference is None:
        return f"no estimate from {counted(rule.trials, 'trial')}" if rule.trials else "not tried"
    change = change_text(rule.difference, rule.low, rule.high, rate=True)
    text = f"{change} in {counted(rule.trials, 'trial')}"
    return f"{text}; fell on {listed(rule.noticed_by, _MOST_CASES)}" if rule.noticed_by else text


def _rule_item(rule: RuleReport) -> Item:
    return Item("", f'"{rule.rule}"', [Quote("without it", rule_result(rule), is_sentence=True)])


def _notes(notes: Sequence[str]) -> Iterator[Listing]:
    if notes:
        yield Listing("Notes", [Item("", note) for note in notes], is_part=True)


def _day(moment: str) -> str:
    """The date of a moment in ISO 8601."""
    return moment.partition("T")[0]
