import dataclasses
from collections.abc import Mapping
from typing import Any

from nofluke import Case, Trial
from nofluke.mutants import Mutant, Source

_LEFTOVER = "{{customer_name}}"


class UnfilledTemplate(Mutant, kind="unfilled_template"):
    """The answer opens with a placeholder that was never filled in."""

    def spoil(self, trial: Trial, source: Source) -> Trial | None:
        if not isinstance(trial.output, str):
            return None
        return dataclasses.replace(trial, output=f"Dear {_LEFTOVER}, {trial.output}")

    def check_to_add(self, passed: Trial, spoiled: Trial, case: Case) -> Mapping[str, Any]:
        return {"not_contains": "customer_name"}
