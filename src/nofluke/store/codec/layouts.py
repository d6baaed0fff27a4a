"""The stored names of each record's fields, in their stored order.

This is the format of stores and bundles. Add a new field's name at the end of its layout, and never change
or move one. If a Python field is renamed, say so with `renamed` (see `core/stored_layout.py`).
"""

from nofluke.core.breakdown import ExpectedLabel, FieldMistakes, WrongLabel
from nofluke.core.derived_reports import (
    MutantReport,
    MutationReport,
    PromptRulesReport,
    RuleReport,
    SpoiledExample,
)
from nofluke.core.judge import Confusion, JudgeRecord, Ruling, Spent
from nofluke.core.run import (
    Auto,
    CaseRecord,
    CheckRecord,
    LastRun,
    PastResults,
    ReplayTrust,
    Run,
    TargetRecord,
    Unpaired,
)
from nofluke.core.run_end import (
    BlockerFailure,
    Continuation,
    Forecast,
    IdleMarks,
    Looks,
    RunEnd,
    Sequential,
    Sources,
)
from nofluke.core.snapshot import Summary
from nofluke.core.stored_layout import Layout
from nofluke.core.trial import Document, Message, Page, ToolCall, Touch, Turn
from nofluke.core.usage import CostGap
from nofluke.core.variation_plan import VariationPlan

# In a trial's body, as objects. `trials.py` spells out the trial's own fields, for speed.
MESSAGE = Layout(Message, "role text", stored_apart="files")
TOOL_CALL = Layout(ToolCall, "name arguments result error fault marked lossy", stored_apart="files")
DOCUMENT = Layout(Document, "id text metadata rank")
COST_GAP = Layout(CostGap, "cause model")  # in a run's ending too
# In a trial's body, as arrays.
PAGE = Layout(Page, "url tree console_errors failed_requests screenshots violations")
TURN = Layout(Turn, "output raw ending documents state latency returned")
TOUCH = Layout(Touch, "how what")

# As a result's detail, as objects.
WRONG_LABEL = Layout(WrongLabel, "key")
FIELD_MISTAKES = Layout(FieldMistakes, "missing invented wrong")

# As the columns of one row of `rulings`.
RULING = Layout(Ruling, "judge item verdict confidence labelled_by models", stored_apart="spent")
SPENT = Layout(Spent, "calls input_tokens output_tokens cost")

# In a run's plan, as objects.
RUN = Layout(
    Run,
    "id suite started seed owner targets cases gates fingerprints origin warnings not_assessed recheck_of "
    "baseline saved_baseline unpaired held_back drift auto past judges world packages has_canary controls "
    "replay missing_candidates size_warnings concurrency further_rounds gives_both_ways_forward variations",
    stored_apart="flags purpose noise_batch",  # see flags.py
)
TARGET = Layout(
    TargetRecord,
    "name kind fingerprint pinned live reads planned parts changed_files failed_with_other_files unfinished",
)
CASE = Layout(CaseRecord, "id values blocker checks holdout expected_labels expected_fields files")
JUDGE = Layout(JudgeRecord, "standing reason models calibration sampled drawn")
PAST = Layout(PastResults, "history last decisions noise steering flaky")
VARIATIONS = Layout(VariationPlan, "repeats has_own_as_written changes cases notes answer_paths")
REPLAY = Layout(ReplayTrust, "trusted reason")
# In a run's plan, as arrays.
CHECK = Layout(
    CheckRecord,
    "name kind blocker declared filled_in gives_verdict gives_score range lower_is_better judge criterion "
    "counts relative",
)
EXPECTED_LABEL = Layout(ExpectedLabel, "name key data_key")
UNPAIRED = Layout(Unpaired, "added removed edited")
AUTO = Layout(Auto, "max_repeats concurrency version")
LAST_RUN = Layout(LastRun, "run changed models pass_rate named_another_model prompt_changes")
CONFUSION = Layout(Confusion, "both_pass false_alarms missed_failures both_fail")

# In a run's ending, as objects.
RUN_END = Layout(
    RunEnd,
    "stop reason earlier_failures looks settled idle_marks files_read stored_gates continuations forecast "
    "report_flags cost_gaps cost_warnings sources notices mutation prompt_rules",
)
MUTATION = Layout(
    MutationReport, "run made calls mutants left_out unspoiled_decision judge_calls notes not_established"
)
MUTANT = Layout(
    MutantReport, "name caught trials trials_caught description decision caught_by example add advice allowed"
)
SPOILED_EXAMPLE = Layout(SpoiledExample, "case original spoiled")
PROMPT_RULES = Layout(PromptRulesReport, "target made calls rules notes")
RULE = Layout(RuleReport, "rule verdict trials difference low high noticed_by")
FORECAST = Layout(Forecast, "calls chance cost gates fits_budget has_thin_baseline is_unlikely_to_help")
SOURCES = Layout(Sources, "digests prompts")
BLOCKER_FAILURE = Layout(
    BlockerFailure, "id run target target_fingerprint case check reason dismissed_by dismissed_because"
)
# In a run's ending, as arrays.
LOOKS = Layout(Looks, "runs reveals")
SEQUENTIAL = Layout(Sequential, "worst best low high draws missing candidate")
CONTINUATION = Layout(Continuation, "most_trials concurrency calls_before")
IDLE_MARKS = Layout(IdleMarks, "void unproven")

# As one row of `summaries`: four columns, and the rest in its body. core/snapshot.py lays out the snapshot.
SUMMARY = Layout(
    Summary, "decision finished conditions noise_batch pass_rate files_read changed_files snapshot dependent"
)
