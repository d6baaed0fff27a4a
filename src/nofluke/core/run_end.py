"""How a run stopped, and what was known at that moment.

A run gets an ending when it starts, in case it is killed, and another each time that it stops. Reports read
the newest. Whatever a report needs from other runs is copied into the ending, so that it never changes.
"""

from dataclasses import field
from enum import StrEnum
from typing import Any, NamedTuple

from nofluke.core.derived_reports import MutationReport, PromptRulesReport
from nofluke.core.frozen import frozen
from nofluke.core.run import CheckRecord
from nofluke.core.snapshot import FileDigests
from nofluke.core.usage import CostGap


class Looks(NamedTuple):
    """How often a suite's held-back cases were run, and their text shown."""

    runs: int = 0
    reveals: int = 0


class Sequential(NamedTuple):
    """What the betting test of `repeats: auto` or `--more` found for one gate, on a scale from 0 to 1."""

    worst: float  # the estimate, with missing evidence against the candidate
    best: float  # the estimate, with missing evidence in its favour
    low: float
    high: float
    draws: int
    missing: int  # draws that gave no evidence
    # Where the figures above are a change from a saved baseline, those of the candidate itself.
    candidate: "Sequential | None" = None


class Continuation(NamedTuple):
    """One use of `--more`. Its draws follow from these figures, so a resume can retrace them."""

    most_trials: int  # that the run may come to in all, not counting reruns and later attempts
    concurrency: int
    calls_before: int


GOOD_CHANCE = 0.8  # of a decision


class Forecast(NamedTuple):
    """What more calls would do for a run that ended undecided."""

    calls: int  # the fewest that give a `GOOD_CHANCE`, or else the most that were considered
    chance: float  # that they decide every gate in `gates`, or fail one
    cost: float | None  # US dollars
    gates: dict[str, list[str]]  # by target, the undecided gates that the calls would go to
    fits_budget: bool
    has_thin_baseline: bool  # the doubt about a saved baseline takes up much of a margin
    is_unlikely_to_help: bool  # the chance is poor, and not merely because little is known yet


# The reason of the ending that is stored when a run starts. Stored runs are known by it, so never reword it.
UNDER_WAY = "The run was killed, or is still going."
# The reason of a run that `--more` took up unfinished, and left so. Never reword this one either.
MORE_CALLS_MADE = "The calls that --more allowed are made."


OVERALL = ""  # in place of a slice's name, for all the cases that a gate reads


Settled = dict[str, dict[str, dict[str, Sequential]]]  # by target, gate, and slice or OVERALL


class Stop(StrEnum):
    """Why a run stopped."""

    FINISHED = "finished"
    BUDGET = "budget"  # its calls or its money ran out
    INTERRUPTED = "interrupted"  # by a signal, or it is still going
    FAULT = "fault"  # something that it needs broke, such as the store


@frozen
class BlockerFailure:
    """A failed blocker, which outlives its run."""

    id: int  # its key in the store
    run: str
    target: str
    target_fingerprint: str
    case: str  # the label
    check: CheckRecord
    reason: str
    dismissed_by: str | None = None
    dismissed_because: str | None = None

    @property
    def origin(self) -> str:
        """The run and the target that it happened in, as RUN:TARGET."""
        return f"{self.run}:{self.target}"


class IdleMarks(NamedTuple):
    """The checks that passed on a target whose marked tools never ran."""

    void: list[str]  # on documents, with no retriever seen to run: their passes do not count
    unproven: list[str]  # on calls, with no tool seen to run: their passes count, and reports say so


class Sources(NamedTuple):
    """What a target was made of, for the next run to say what changed. Files are named from the suite."""

    digests: dict[str, dict[str, str]]  # by part of the fingerprint, such as "code", and then by file
    prompts: dict[str, str]  # texts, by their file or their option


@frozen
class RunEnd:
    """How a run stopped, and what the store knew then. Later events never change its report."""

    stop: Stop
    reason: str = ""  # a sentence on why it stopped early
    earlier_failures: list[BlockerFailure] = field(default_factory=list)  # of the same code, in other runs
    looks: Looks = field(default_factory=Looks)
    settled: Settled = field(default_factory=dict)  # only under `repeats: auto` or `--more`
    idle_marks: dict[str, IdleMarks] = field(default_factory=dict)  # by target
    files_read: dict[str, FileDigests] = field(default_factory=dict)  # by target
    # What each gate that is not built in decided, as the data of a `StoredGate` (gates/stored.py).
    stored_gates: list[dict[str, Any]] = field(default_factory=list)
    continuations: list[Continuation] = field(default_factory=list)  # oldest first
    forecast: Forecast | None = None  # only where more calls could go to an undecided gate
    report_flags: list[str] = field(default_factory=list)  # as last given, such as ["--json", "out.json"]
    cost_gaps: dict[str, CostGap] = field(default_factory=dict)  # by target, why a trial has no cost
    cost_warnings: list[str] = field(default_factory=list)  # of the limits that such trials escaped
    sources: dict[str, Sources] = field(default_factory=dict)  # by target
    notices: list[str] = field(
        default_factory=list
    )  # of what the run did on the way, such as planning a goal
    # `nofluke mutate` adds these two to a copy of the newest ending.
    mutation: MutationReport | None = None
    prompt_rules: list[PromptRulesReport] = field(default_factory=list)  # one for each target
