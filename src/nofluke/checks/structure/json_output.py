import json
from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema

from nofluke.checks.list_options import as_list
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.jsonpath import JsonPath, json_in, select
from nofluke.core.trial import Result, Trial


class IsJson(Check, kind="is_json"):
    """The output is valid JSON."""

    each_turn, reads_case = True, False

    def judge(self, case: Case, trial: Trial) -> Result:
        data = json_in(trial.output)
        if data is trial.output:
            try:
                json.dumps(data, allow_nan=False)
            except ValueError:
                return Result.of(False, "not JSON: it holds NaN or Infinity")
        return Result.of(True)


class Required(Check, kind="required"):
    """The output is JSON that has these fields. A field that holds null is there."""

    paths: Annotated[
        list[JsonPath], BeforeValidator(as_list), WithJsonSchema({"type": ["array", "string"]})
    ] = Field(description="Field names or JSONPaths.")
    each_turn, reads_case = True, False

    def judge(self, case: Case, trial: Trial) -> Result:
        data, missing = json_in(trial.output), []
        for path in self.paths:
            try:
                select(path, data)
            except LookupError:
                missing.append(path)
        return Result.of(not missing, f"lacks {', '.join(missing)}" if missing else "")
