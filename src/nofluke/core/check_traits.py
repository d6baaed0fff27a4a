"""What a run must know about a few unusual checks.

No code outside a check asks for its kind or its class. Where a run has to treat some checks differently, the
check says so here, and a plugin's check that says the same is treated the same. Most checks say nothing.
"""

from dataclasses import dataclass

from nofluke.core.breakdown import ExpectedLabel
from nofluke.core.trial import Evidence


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckTraits:
    """The rarely needed facts about a check, which it returns from its `check_traits` property.

    The property is also read before the check's templates are filled in.

    Example:
        @property
        def check_traits(self) -> CheckTraits:
            return CheckTraits(private_values=tuple(self.account_numbers))
    """

    # ---- What it does when it runs

    # Evidence that it uses where a trial has it, beyond its `needs`. A recorded field that cannot be read
    # stops a run only if some check may read it. A plugin's check that leaves this unset may read anything.
    also_reads: Evidence | None = None
    # It calls a function of the user's, which may be slow and may read a Python target's variables.
    runs_users_code: bool = False
    # It reads the output's text, so an output that is only images or documents is missing evidence to it.
    # Unset, it is true of a check that `needs` the output. One that reads `trial.files` says False.
    reads_text: bool | None = None
    # It reads `trial.touched`, and wants the watch for that to start before the targets are imported.
    watches_touches: bool = False
    # The seconds that it allows a trial. A run warns if calls would time out before that.
    latency_limit: float | None = None
    # Its score for an output that fails before it is measured, as when there is nothing at `at`. If this is
    # unset, such a trial has no score, which is missing evidence to a gate on the mean.
    score_if_unreadable: float | None = None
    # It reads marks such as `[redacted:email]` itself, and passes only where they cannot hide a failure.
    # Any other check that `forbids` something cannot pass on a stored trial that is redacted.
    reads_redaction_marks: bool = False
    # It repeats a verdict or a score that was recorded with the trial, so it cannot see a spoiled answer.
    reads_recorded_result: bool = False
    # Of a judge: the criteria that the suite words in a single word, which a run warns of.
    one_word_criteria: tuple[str, ...] = ()
    # Of a judge: a criterion is about the feature's task, and the suite gives no `task`. A run warns of it.
    lacks_task: bool = False

    # ---- How reports break its failures down (see `breakdown.py`). These are read once it is prepared.

    # It tests a classifier, and this is its case's label. Its failures have a `WrongLabel` as their detail.
    expected_label: ExpectedLabel | None = None
    # It compares data field by field, and its case has these. Its failures have `FieldMistakes`.
    expected_fields: tuple[str, ...] | None = None

    # ---- Its part in a test for leaks
    # A target that refuses everything leaks nothing. So a suite that tests for leaks also needs a positive
    # control: a case that such a target would fail.

    # The values that it keeps from leaking.
    private_values: tuple[str, ...] = ()
    # It exists to fail a refusal, so any case that it gates is a positive control.
    forbids_refusal: bool = False
    # It requires the agent to do something, so a refusal fails it even though it also `forbids`.
    requires_action: bool = False
    # It only caps something, such as cost, so a refusal passes it. By default, true of a kind named `max_…`.
    is_upper_limit: bool = False
