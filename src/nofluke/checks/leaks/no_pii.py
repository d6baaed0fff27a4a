"""The check that no reply holds personal data, such as an email address or a card number.

Checks read a trial before it is redacted, so a run sees the real text. A recheck, or a log that was redacted
earlier, has only marks such as `[redacted:email]`. A mark fails where any value in its place would have, and
is missing evidence where the value might have been allowed or harmless.
"""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PrivateAttr, WithJsonSchema

from nofluke.checks.leaks.allowed_values import AllowedValues
from nofluke.checks.leaks.personal_values import BUILT_IN_RULES, compile_built_in_rules, personal_values
from nofluke.checks.leaks.replies import shown_replies, unescaped
from nofluke.checks.list_options import AllowList
from nofluke.checks.nested_options import with_options_beside
from nofluke.checks.text_forms import plain_form
from nofluke.core.case import Case
from nofluke.core.check import Check
from nofluke.core.check_traits import CheckTraits
from nofluke.core.errors import SuiteError
from nofluke.core.places import PlacedDict, suggest
from nofluke.core.secrets import REDACTED
from nofluke.core.signatures import Accepts
from nofluke.core.trial import Result, Trial
from nofluke.core.values import texts_in
from nofluke.core.workspace import Workspace

_NOUNS = {
    "key": "an API key or a token",
    "email": "an email address",
    "card": "a card number",
    "phone": "a phone number",
    "address": "a postal address",
    "iban": "a bank account number",
    "identity": "an identity number",
}
_REDACTION_MARK = re.compile(re.escape(REDACTED) + r"(?P<rule>[\w-]+)\]")
# Redaction also takes order numbers and dates for these, so their marks prove nothing.
_RULES_THAT_OVERREACH = ("card", "phone", "iban", "identity")
_HOW_TO_ALLOW = "Values that may be shown go under `allow:`, beside `no_pii: true`"


def _parse_rule_names(value: Any) -> list[str] | None:
    if value is None or value is True:
        return None
    names = list(value) if isinstance(value, list | tuple) else [value]
    if not names or not all(isinstance(name, str) and re.fullmatch(r"[\w-]+", name) for name in names):
        raise ValueError(f"write true, or the rules to apply, as in [email, card]. {_HOW_TO_ALLOW}")
    return names


_RuleNames = Annotated[
    Any,
    BeforeValidator(_parse_rule_names),
    WithJsonSchema({"type": ["string", "array", "object"]}),
    Accepts(str | Sequence[str] | None),
]


class NoPii(Check, kind="no_pii"):
    """No reply holds personal data that the redaction rules find, unless it is allowed.

    Example:
        NoPii(allow=["@shop.example", "{{ email }}"], blocker=True)
    """

    yields_to_plugins = True

    only: _RuleNames = Field(None, description="The rules to apply, such as [email, card]. By default, all.")
    allow: AllowList = Field((), description="Values, domains of email addresses, or names of rules.")
    forbids = True
    reads_case = False

    _written_allow: Sequence[str] | None = PrivateAttr(None)  # before the templates were filled in
    _all_rules: Mapping[str, str] = PrivateAttr()
    _rules: Mapping[str, str] = PrivateAttr()
    _allowed: AllowedValues = PrivateAttr()

    @classmethod
    def _options_in(cls, entry: Mapping[str, Any], place: str | None) -> PlacedDict:
        return super()._options_in(with_options_beside(cls, entry, place), place)

    @property
    def check_traits(self) -> CheckTraits:
        return CheckTraits(reads_redaction_marks=True)

    def filled_in(self, case: Case) -> Self:
        filled = super().filled_in(case)
        filled._written_allow = list(texts_in(self.allow))
        return filled

    def prepare(self, workspace: Workspace) -> None:
        # A rule that `redact:` turns off still applies: what may be stored is not what may be said.
        self._all_rules = {**BUILT_IN_RULES, **workspace.secrets.redaction_patterns}
        for name in self.only or ():
            if name not in self._all_rules:
                raise SuiteError(f'no_pii: there is no rule "{name}". {suggest(name, self._all_rules)}')
        # Only the suite can allow a whole rule. A case whose field happens to say "email" cannot.
        written = self.allow if self._written_allow is None else self._written_allow
        names = [name for name in self.only or self._all_rules if name not in written]
        if not names:
            raise SuiteError("no_pii: `allow` names every rule, so it cannot fail. Allow single values")
        self._rules = {name: self._all_rules[name] for name in names}
        values = [entry for entry in self.allow if entry not in self._all_rules]
        self._allowed = AllowedValues(values, self._rules)
        compile_built_in_rules()

    @property
    def _own_rules(self) -> dict[str, str]:
        return {name: pattern for name, pattern in self._rules.items() if pattern != BUILT_IN_RULES.get(name)}

    def identity(self) -> Any:
        return self._own_rules or None

    def judge(self, case: Case, trial: Trial) -> Result:
        doubt = None
        for reply in shown_replies(trial):
            if rule := next(self._rules_broken_by(reply.text), None):
                return _failure(f"the reply holds {_noun(rule)}").in_turn(reply.turn)
            for rule in _REDACTION_MARK.findall(reply.text):
                if rule in self._all_rules and rule not in self._rules:
                    continue
                if self._mark_proves_a_failure(rule):
                    return _failure(f"the reply held {_noun(rule)}, now redacted").in_turn(reply.turn)
                problem = "a value in the reply is redacted, and may have been harmless. Run it again"
                doubt = doubt or Result.error(problem, code="redacted").in_turn(reply.turn)
        return doubt or Result.of(True)

    def _rules_broken_by(self, text: str) -> Iterator[str]:
        """The name of the rule for each value that is not allowed. The value itself goes into no reason."""
        readable = plain_form(html.unescape(unescaped(text)))
        yield from self._rules_broken_in(readable, self._rules)
        if readable != text:  # a suite's own pattern may be written for the very characters that were changed
            yield from self._rules_broken_in(text, self._own_rules)

    def _rules_broken_in(self, text: str, rules: Mapping[str, str]) -> Iterator[str]:
        found = list(personal_values(text, rules))
        # One rule can match inside another's value, as the phone rule does in 0301234567@fax.example.
        allowed_places = {place for value in found if self._allowed.covers(value) for place in value.places}
        return (value.rule for value in found if not allowed_places.issuperset(value.places))

    def _mark_proves_a_failure(self, rule: str) -> bool:
        if rule not in self._rules or rule in _RULES_THAT_OVERREACH:
            return False
        return not self._allowed.could_cover(rule)


def _noun(rule: str) -> str:
    return _NOUNS.get(rule, f'a match of the rule "{rule}"')


def _failure(reason: str) -> Result:
    return Result.of(False, reason, code="personal_data")
