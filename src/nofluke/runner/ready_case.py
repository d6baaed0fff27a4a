"""A case as the engine hands it to the runner."""

import dataclasses
from collections.abc import Mapping
from dataclasses import field
from typing import TYPE_CHECKING, NamedTuple

from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.frozen import frozen
from nofluke.core.run import CheckRecord
from nofluke.core.values import Fields
from nofluke.targets.trial_setup import SINGLE_CALL, TrialSetup

if TYPE_CHECKING:
    from nofluke.checks.judges.base import JudgeCheck


@frozen
class ReadyCase:
    """A case with its checks filled in and prepared.

    Each criterion of a judge has a result of its own. So a judge stands in `checks` and in `judges` once
    under the name of each criterion, as the same object.
    """

    case: Case
    checks: dict[str, Check]  # by the name of the result
    visible: Fields  # the fields that a target may see
    judges: "Mapping[str, JudgeCheck]" = field(default_factory=dict)  # those of `checks` that ask a model
    judge_records: tuple[CheckRecord, ...] = ()  # one for each entry of `judges`, with its licence looked up
    trial_setup: TrialSetup = SINGLE_CALL

    def without_judges(self) -> "ReadyCase":
        """This case with only the checks that ask no model."""
        checks = {name: check for name, check in self.checks.items() if name not in self.judges}
        return dataclasses.replace(self, checks=checks, judges={}, judge_records=())


class VariedCase(NamedTuple):
    """What a varied trial is made from."""

    ready: ReadyCase
    seed: int  # in place of the run's
