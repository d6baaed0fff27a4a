"""What reports say of derived trials: variations, mutants, and the rules of a prompt that were left out."""

from dataclasses import field

from nofluke.core.frozen import frozen


@frozen
class VariationExample:
    """One case as it was written and as it was varied, each with a real answer. It is never held back."""

    case: str
    input: str
    output: str
    varied_input: str
    varied_output: str
    reason: str = ""  # why the varied trial failed, if it did


@frozen
class VariationReport:
    """How a target did under one variation, beside the same cases as they were written."""

    # Whether it is worse or answers differently, beyond rerun noise. None where nothing could be tested.
    sensitive: bool | None
    worse: bool
    different: bool | None  # None where the answers cannot be compared, such as with one repeat
    difference: float | None  # the varied pass rate less that as written
    low: float | None
    high: float | None
    cases: int  # those that the variation changed; the others were not run again
    trials: int
    passed: int
    errors: int
    pass_rate: float | None
    as_written_pass_rate: float | None  # on the same cases
    p_worse: float | None
    p_different: float | None
    affected_cases: list[str] = field(default_factory=list)  # labels, the most changed first
    example: VariationExample | None = None
    note: str = ""  # a sentence on what could not be tested, and why


@frozen
class SpoiledExample:
    """A spoiled trial that passed every check. It is never of a held-back case."""

    case: str
    original: str  # the answer, or the step where a step was spoiled
    spoiled: str


@frozen
class MutantReport:
    """Whether the suite would stop a feature that is broken in one way."""

    name: str
    caught: bool  # the run would not ship
    trials: int  # those that it spoiled
    trials_caught: int  # those of them that failed a check
    description: str = ""  # a sentence on how the feature is broken
    decision: str = ""  # what the spoiled run would decide
    caught_by: list[str] = field(default_factory=list)  # the checks that failed spoiled trials
    # For a survivor. `add` is a line for the suite file, and `advice` a sentence on where it goes and why.
    example: SpoiledExample | None = None
    add: str = ""
    advice: str = ""
    allowed: bool = False  # `--allow` names it, so its survival is deliberate


@frozen
class MutationReport:
    """What `nofluke mutate` found."""

    run: str
    made: str  # when, in ISO 8601, since it applies the checks and gates of that day
    calls: int  # of targets, which is always 0
    mutants: list[MutantReport]
    left_out: list[str] = field(default_factory=list)  # the mutants that apply to no trial
    unspoiled_decision: str = ""  # of the run as it is, under the same checks and gates
    judge_calls: int = 0
    notes: list[str] = field(default_factory=list)  # sentences on what it could not tell
    # The mutants that are neither caught nor survivors, since a check that might catch them cannot see them.
    not_established: list[str] = field(default_factory=list)


@frozen
class RuleReport:
    """What happened when one rule was left out of a system prompt."""

    rule: str
    verdict: str  # "noticed", "not_noticed" or "not_established"
    trials: int
    difference: float | None  # the pass rate without the rule, less that with the whole prompt
    low: float | None
    high: float | None
    noticed_by: list[str] = field(default_factory=list)  # the labels of the cases that fell


@frozen
class PromptRulesReport:
    """What `nofluke mutate --prompt` found for one target."""

    target: str
    made: str  # when, in ISO 8601
    calls: int
    rules: list[RuleReport]
    notes: list[str] = field(default_factory=list)  # sentences on what it could not tell
