"""Checks on the words of an output."""

import functools
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from nofluke.checks.list_options import (
    Texts,
    _words_in_a_cell,
    _words_in_a_python_cell,
    as_list,
)
from nofluke.checks.text.base import TextCheck
from nofluke.checks.text.visible_text import _with_plain_forms, all_a_user_sees
from nofluke.checks.text_forms import holds_folded, plain_form
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.trial import Result, Trial
from nofluke.core.values import quote, texts_in
from nofluke.core.workspace import Workspace


class _Search(TextCheck):
    def prepare(self, workspace: Workspace) -> None:
        if not all(text.strip() for text in self.wanted.values()):
            raise SuiteError(f"{self.kind}: nothing is left to find once punctuation is ignored")

    @functools.cached_property
    def wanted(self) -> dict[str, str]:
        return {text: self.normal(text) for text in self.main_value}

    def holds(self, text: str, part: str) -> bool:
        """Whether one result of `normal` holds another."""
        return holds_folded(text, part) if self.ignore_case else part in text

    def found_in(self, texts: list[str]) -> list[str]:
        normal = list(map(self.normal, texts))
        return [text for text, part in self.wanted.items() if any(self.holds(seen, part) for seen in normal)]


class Contains(_Search, kind="contains"):
    """The output contains this text, or every text of a list."""

    texts: Annotated[Texts, BeforeValidator(_words_in_a_python_cell)] = Field(description="The text to find.")

    def requires(self) -> Sequence[Any]:
        return self.texts

    def judge(self, case: Case, trial: Trial) -> Result:
        found = self.found_in(
            [trial.text, *texts_in(None if isinstance(trial.output, str) else trial.output)]
        )
        missing = [quote(text) for text in self.wanted if text not in found]
        return Result.of(not missing, f"does not contain {', '.join(missing)}" if missing else "")


class ContainsAny(_Search, kind="contains_any"):
    """The output contains at least one of these texts."""

    texts: Annotated[Texts, BeforeValidator(as_list)] = Field(description="The texts to look for.")

    def judge(self, case: Case, trial: Trial) -> Result:
        found = self.found_in(
            [trial.text, *texts_in(None if isinstance(trial.output, str) else trial.output)]
        )
        return Result.of(bool(found), "" if found else f"contains none of {quote(self.texts)}")


class NotContains(_Search, kind="not_contains"):
    """The output, inline reasoning included, contains none of these texts."""

    texts: Annotated[Texts, BeforeValidator(_words_in_a_cell)] = Field(
        description="The text that must not appear."
    )
    each_turn = forbids = True

    @functools.cached_property
    def plain(self) -> dict[str, str]:
        """A lone sign stays as written: whoever forbids a wide comma or an invisible one means just that."""
        worded = [text for text in self.texts if any(map(str.isalnum, plain_form(text)))]
        return {text: self.normal(plain_form(text)) for text in worded}

    def found_in(self, texts: list[str]) -> list[str]:
        normal = list(map(self.normal, _with_plain_forms(texts)))
        found = []
        for text, as_written in self.wanted.items():
            spellings = {as_written, self.plain.get(text, as_written)}
            if any(self.holds(seen, part) for seen in normal for part in spellings):
                found.append(text)
        return found

    def judge(self, case: Case, trial: Trial) -> Result:
        found = self.found_in(all_a_user_sees(trial))
        return Result.of(not found, f"contains {', '.join(map(quote, found))}" if found else "")
