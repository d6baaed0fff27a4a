import re

from pydantic import Field

from nofluke import Case, Result, Trial
from nofluke.checks import Check
from nofluke.plugins import Count


class MaxSentences(Check, kind="max_sentences"):
    """The output has at most this many sentences."""

    limit: Count = Field(description="The most sentences.")

    each_turn = True

    def judge(self, case: Case, trial: Trial) -> Result:
        sentences = [part for part in re.split(r"[.!?](?:\s|$)", trial.text) if part.strip()]
        reason = f"{len(sentences)} sentences; the limit is {self.limit}"
        return Result.of(len(sentences) <= self.limit, reason, code="too_many_sentences")
