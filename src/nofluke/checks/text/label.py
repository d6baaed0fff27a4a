"""The `label` check. It passes as `equals` does, and tells the report which label a wrong answer gave.

A check sees one case, and so does not know the suite's other labels. It reduces its own label and a wrong
answer to *keys*, and the report matches the answer's key with those of all the cases.
"""

import contextlib
import dataclasses
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PrivateAttr

from nofluke.checks.text.equality import Equals
from nofluke.checks.text_forms import with_one_i
from nofluke.core.breakdown import OTHER_ANSWERS, ExpectedLabel, WrongLabel
from nofluke.core.case import Case
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import SuiteError
from nofluke.core.limits import LONGEST_LABEL
from nofluke.core.trial import Outcome, Result, Trial
from nofluke.core.values import as_text, fingerprint, parse_json, plain_scalar, quote, storable
from nofluke.core.workspace import Workspace


class Label(Equals, kind="label"):
    """A classifier gives this label. The report has precision, recall and F1 for each, and their mix-ups.

    Example:
        Label("{{ expected }}", at="$.queue", ignore_case=True)
    """

    yields_to_plugins = True

    value: Annotated[Any, BeforeValidator(plain_scalar)] = Field(
        description="The right label: text, a number, true or false."
    )

    _expected: ExpectedLabel | None = PrivateAttr(None)

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(expected_label=self._expected)

    def prepare(self, workspace: Workspace) -> None:
        if isinstance(self.value, dict | list | tuple):
            raise SuiteError(
                f"a label is one word, phrase or number, not {quote(self.value)}. "
                "For several labels at once, use `same_fields` with `any_order: true`"
            )
        name = storable(as_text(self.value).strip())
        if self.value is None or not self.normal(name):
            raise SuiteError("the label is empty. Fill it in, or leave the case out with `when:`")
        if len(name) > LONGEST_LABEL:
            raise SuiteError(
                f"a label has at most {LONGEST_LABEL} characters. For a longer text, use `equals`"
            )
        if name in OTHER_ANSWERS:
            raise SuiteError(
                f'reports use "{name}" for answers without a label. Call this label something else'
            )
        self._expected = ExpectedLabel(name, self._key(self.value), self._data_key(_as_data(self.value)))

    def judge(self, case: Case, trial: Trial) -> Result:
        result = super().judge(case, trial)
        if result.outcome is Outcome.PASS:
            return result
        # As in `equals`, text is read as data only where the label is data.
        answer = trial.output if isinstance(self.value, str) else _as_data(trial.output)
        key = self._key(answer) if isinstance(answer, str) else self._data_key(answer)
        reason = result.reason
        if isinstance(answer, str) and self._spells_the_same_value(answer):
            reason += "; only the spelling differs. Write the label as the classifier does"
        code = "wrong_label" if result.code == "not_equal" else result.code
        return dataclasses.replace(result, reason=reason, code=code, detail=WrongLabel(key))

    def _spells_the_same_value(self, answer: str) -> bool:
        """Whether the answer is the label's number or truth value, as `1` is that of `1.0`."""
        return self._key(_as_data(answer)) == self._key(_as_data(self.value))

    def _data_key(self, value: Any) -> str:
        """A key that no text has. The number 1 passes for the label "1.0", and the text "1" does not."""
        return fingerprint("data", self._key(value))

    def _key(self, value: Any) -> str:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        text = self.normal(as_text(value)).strip()
        return fingerprint(with_one_i(text) if self.ignore_case else text)


def _as_data(value: Any) -> Any:
    """The number or the truth value that a text spells, such as `2.0` or `TRUE`, or else the value itself."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            data = parse_json(value.lower())
            if isinstance(data, bool | int | float):
                return data
    return value
