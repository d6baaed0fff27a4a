"""Makes the case that a varied trial is given and checked against.

The target, the checks' templates, Python checks and judges all see the varied case, since a check must judge
the answer to what was really asked. Which checks apply is decided by the case as it was written.
"""

import dataclasses
import json
import re
import zlib
from collections.abc import Mapping
from typing import Any, cast

from nofluke.checks.judges.base import JudgeCheck
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError, describe
from nofluke.core.files import map_files
from nofluke.core.secrets import Secrets
from nofluke.core.templates import has_template
from nofluke.core.trial import Slot
from nofluke.core.variation_plan import VariationPlan
from nofluke.engine.prepare.check_binder import BoundCheck
from nofluke.engine.prepare.prepared_suite import Prepared
from nofluke.runner.ready_case import ReadyCase, VariedCase
from nofluke.targets.trial_setup import turns_of


class VariedCases:
    """The varied cases of one run."""

    def __init__(self, prepared: Prepared, seed: int, secrets: Secrets) -> None:
        self._prepared, self._seed, self._secrets = prepared, seed, secrets
        self._variations = {
            variation.key: variation.for_cases(prepared.every_case) for variation in prepared.suite.variations
        }
        self.keys = list(self._variations)

    def changes_to_store(self, key: str, repeats: int) -> dict[str, list[dict[str, Any] | None]]:
        """One variation's entry of `VariationPlan.changes`. Raises SuiteError."""
        changes = {}
        for case_id, ready in self._prepared.cases.items():
            by_repeat = [self._changes(key, ready.case, repeat) for repeat in range(repeats)]
            if all(fields == by_repeat[0] for fields in by_repeat):
                by_repeat = by_repeat[:1]
            if any(by_repeat):
                for fields in filter(None, by_repeat):
                    self._ready(ready, fields)  # so that a check that cannot take it costs no call
                changes[case_id] = [fields and self._as_stored(fields) for fields in by_repeat]
        return changes

    def for_slot(self, plan: VariationPlan, slot: Slot) -> VariedCase:
        """What the runner needs for a derived slot."""
        key, ready = plan.origins[slot.target].variation, self._prepared.cases[slot.case]
        if stored := plan.changed_fields(slot):
            ready = self._ready(ready, self._in_full(stored, key, ready.case, slot.repeat))
        # Trials that shared a seed would not be independent, which the tests and the interval assume.
        return VariedCase(ready, seed=zlib.crc32(repr((self._seed, key)).encode()))

    def _in_full(self, stored: Mapping[str, Any], key: str, case: Case, repeat: int) -> Mapping[str, Any]:
        """The stored changes with their files, their hidden values and today's `expected`, if it can be."""
        today = self._changes(key, case, repeat) if key in self._variations else None
        if today and _without_expected(self._as_stored(today)) == _without_expected(stored):
            return today
        restored: dict[str, Any] = self._secrets.restore_in(dict(stored))
        return restored

    def _changes(self, key: str, case: Case, repeat: int) -> dict[str, Any] | None:
        from nofluke.variations import varied_values  # only a suite with variations pays for this import

        variation = self._variations[key]
        try:
            changes = varied_values(variation, case, repeat, self._seed)
        except SuiteError:
            raise
        except Exception as error:  # a plugin's kind may raise anything
            raise SuiteError(f"the variation {key} failed: {describe(error)}", variation.place) from error
        return None if changes is None or self._alters_a_secret(case, changes) else changes

    def _as_stored(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self._secrets.hide_in(_as_json(value)) for name, value in changes.items()}

    def _alters_a_secret(self, case: Case, changes: Mapping[str, Any]) -> bool:
        """A secret or personal data that was changed, as into capitals, could no longer be hidden."""
        written = case.values()
        return any(
            value and self._marks_in(written.get(name)) - self._marks_in(value)
            for name, value in changes.items()
        )

    def _marks_in(self, value: Any) -> set[str]:
        """The words that hiding puts into a value."""
        data = _as_json(value)
        hidden = self._secrets.hide_in(data)
        if hidden == data:
            return set()
        return set(re.findall(r"\w+", str(hidden))) - set(re.findall(r"\w+", str(data)))

    def _ready(self, ready: ReadyCase, changes: Mapping[str, Any]) -> ReadyCase:
        case = ready.case.model_copy(update=changes)
        filled: dict[str, BoundCheck] = {}
        for check in (*self._prepared.suite.checks, *case.checks):
            if check.applies_to(ready.case) and has_template(check.given()):
                self._prepared.binder.add(filled, check, case)
        checks = {name: filled[name].check if name in filled else old for name, old in ready.checks.items()}
        setup = ready.trial_setup
        if setup.is_conversation:
            setup = dataclasses.replace(setup, turns=turns_of(case))
        judges = {name: cast(JudgeCheck, checks[name]) for name in ready.judges}
        return dataclasses.replace(
            ready, case=case, checks=checks, visible=case.visible(), judges=judges, trial_setup=setup
        )


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(map_files(value, str), default=str))


def _without_expected(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != "expected"}
