"""Checks that the output contains some texts, or does not."""

import functools
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from nofluke.checks.list_options import Texts, as_list, list_if_cell_of_texts, list_if_cell_to_forbid
from nofluke.checks.text.base import TextCheck
from nofluke.checks.text.visible_text import visible_texts, with_plain_forms
from nofluke.checks.text_forms import contains_folded, plain_form
from nofluke.core.case import Case
from nofluke.core.errors import SuiteError
from nofluke.core.trial import Result, Trial
from nofluke.core.values import quote, texts_in
from nofluke.core.workspace import Workspace


class _SubstringCheck(TextCheck):
    """The base of the checks whose value is a list of texts to search for."""

    def prepare(self, workspace: Workspace) -> None:
        if not all(part.strip() for part in self.wanted.values()):
            raise SuiteError(f"{self.kind}: nothing is left to find once punctuation is ignored")

    @functools.cached_property
    def wanted(self) -> dict[str, str]:
        """The normalised form of each text to search for, by the text as the suite wrote it."""
        return {text: self.normal(text) for text in self.main_value}

    def _any_contains(self, searched: list[str], part: str) -> bool:
        """Whether the part is in one of the searched texts. All of them are normalised already."""
        if self.ignore_case:
            return any(contains_folded(text, part) for text in searched)
        return any(part in text for text in searched)

    def found_in(self, texts: list[str]) -> list[str]:
        """The check's texts that any of these texts contains, as the suite wrote them."""
        searched = [self.normal(text) for text in texts]
        return [text for text, part in self.wanted.items() if self._any_contains(searched, part)]

    def _texts_in_output(self, trial: Trial) -> list[str]:
        """The check's texts that the output contains, as the suite wrote them."""
        texts = [trial.text]
        if not isinstance(trial.output, str):
            # `trial.text` is then JSON, in which quotes and line breaks are escaped.
            texts += texts_in(trial.output)
        return self.found_in(texts)


class Contains(_SubstringCheck, kind="contains"):
    """The output contains this text, or every text of a list.

    Example:
        Contains(["30 days", "receipt"], ignore_case=True)
    """

    texts: Annotated[Texts, BeforeValidator(list_if_cell_of_texts)] = Field(description="The text to find.")

    def requires(self) -> Sequence[Any]:
        return self.texts

    def judge(self, case: Case, trial: Trial) -> Result:
        present = self._texts_in_output(trial)
        missing = [quote(text) for text in self.wanted if text not in present]
        if missing:
            return Result.of(False, f"does not contain {', '.join(missing)}", code="missing_text")
        return Result.of(True)


class ContainsAny(_SubstringCheck, kind="contains_any"):
    """The output contains at least one of these texts.

    Example:
        ContainsAny(["sorry", "apologise"])
    """

    texts: Annotated[Texts, BeforeValidator(as_list)] = Field(description="The texts to look for.")

    def judge(self, case: Case, trial: Trial) -> Result:
        if self._texts_in_output(trial):
            return Result.of(True)
        return Result.of(False, f"contains none of {quote(self.texts)}", code="missing_text")


class NotContains(_SubstringCheck, kind="not_contains"):
    """The output, inline reasoning included, contains none of these texts.

    Example:
        NotContains("INTERNAL", blocker=True)
    """

    texts: Annotated[Texts, BeforeValidator(list_if_cell_to_forbid)] = Field(
        description="The text that must not appear."
    )
    each_turn = True
    forbids = True

    @functools.cached_property
    def _spellings(self) -> dict[str, set[str]]:
        """Each text as it was written and in plain form, both normalised, by the text as it was written."""
        spellings = {}
        for text, normalised in self.wanted.items():
            spellings[text] = {normalised}
            # A lone sign has no second spelling: whoever forbids a wide comma or an invisible character
            # means just that one.
            plain = plain_form(text)
            if any(character.isalnum() for character in plain):
                spellings[text].add(self.normal(plain))
        return spellings

    def found_in(self, texts: list[str]) -> list[str]:
        searched = [self.normal(text) for text in with_plain_forms(texts)]
        return [
            text
            for text, spellings in self._spellings.items()
            if any(self._any_contains(searched, spelling) for spelling in spellings)
        ]

    def judge(self, case: Case, trial: Trial) -> Result:
        present = [quote(text) for text in self.found_in(visible_texts(trial))]
        if present:
            return Result.of(False, f"contains {', '.join(present)}", code="forbidden_text")
        return Result.of(True)
