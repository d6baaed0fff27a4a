import random
from collections import Counter

from nofluke.core.gate import CaseSample
from nofluke.core.ledger import Observation
from nofluke.core.run import CaseRecord, CheckRecord, Run, TargetRecord
from nofluke.core.trial import Outcome, Slot, Status
from nofluke.core.values import Fields
from nofluke.engine.history.snapshots import changed_parts, sample_from_counts, snapshot_of

POLITE = CheckRecord("polite", "contains", False, "a" * 16, "a" * 16)
SHORT = CheckRecord("short", "max_length", False, "b" * 16, "b" * 16)
TARGET = TargetRecord("bot", "python", "f", pinned=True, live=True, reads=[], planned={"a": 40})


def case_with(*checks):
    return CaseRecord("a", Fields({"input": "hello"}), False, checks)


def saved_trials():
    """Forty trials of every sort, and their counts in a snapshot."""
    luck, case = random.Random(1), case_with(POLITE, SHORT)
    trials = []
    for repeat in range(40):
        status = luck.choice([Status.ANSWERED] * 4 + [Status.CRASHED, Status.UNAVAILABLE])
        names = ("polite", "short") if status is Status.ANSWERED else ()
        outcomes = {name: luck.choice([Outcome.PASS, Outcome.FAIL, Outcome.ERROR]) for name in names}
        trials.append(Observation(repeat, Slot("bot", "a", repeat), status, outcomes, {}))
    run = Run("r", "s", "", 1, None, [TARGET], [case], [], {})
    snapshot = snapshot_of(run, TARGET, [CaseSample(case, ("polite", "short"), 40, trials)])
    return trials, snapshot.cases["a"]


def tally(trials, *checks):
    return Counter((trial.status, *map(trial.outcomes.get, checks)) for trial in trials)


def test_a_snapshot_keeps_which_checks_failed_together():
    trials, counts = saved_trials()
    restored = sample_from_counts(case_with(POLITE, SHORT), counts)
    assert tally(restored.trials, "polite", "short") == tally(trials, "polite", "short")


def test_a_renamed_check_keeps_its_results_and_an_edited_one_has_none():
    trials, counts = saved_trials()
    today = case_with(SHORT._replace(name="brief"), POLITE._replace(declared="c" * 16))
    restored = sample_from_counts(today, counts)
    assert restored.checks == ("brief",)
    assert tally(restored.trials, "brief") == tally(trials, "short")


def test_a_part_that_came_or_went_has_changed():
    before, after = {"model": "1", "prompt": "1", "tools": "1"}, {"model": "1", "prompt": "2", "world": "1"}
    assert changed_parts(before, after) == ["prompt", "tools", "world"]
