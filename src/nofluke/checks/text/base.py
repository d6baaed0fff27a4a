"""The options that all checks on words share, and how texts are compared under those options."""

import contextlib
import re
import unicodedata
from typing import Any

from pydantic import Field

from nofluke.checks.text_forms import fold_case, same_folded
from nofluke.core.cells import PythonCell, cell_data_or_text
from nofluke.core.check import Check
from nofluke.core.option_types import Flag
from nofluke.core.values import as_text, parse_json, plain_scalar, same_json
from nofluke.core.writing_systems import WORD_START

# Numbers are matched first, in order to be kept. A sign or separator inside one is not punctuation: -5 is
# not 5, and 3.14 is not 314. This is left as text, because a pattern with WORD_START is slow to compile.
_NUMBER_OR_SIGN = rf"(?P<number>(?:{WORD_START}[-－])?\d+(?:[.,:/．：／٫]\d+)*)|[^\w\s]|_"


class TextCheck(Check):
    """The base of the checks that compare the output with texts from the suite."""

    reads_case = False

    ignore_case: Flag = Field(False, description="Treat upper and lower case alike.")
    ignore_punctuation: Flag = Field(False, description="Drop punctuation, and treat all spacing alike.")

    def normal(self, text: str) -> str:
        """The text without the differences that this check ignores.

        Under `ignore_case` it is folded, and must be compared with `same_folded` or `contains_folded`.
        """
        text = unicodedata.normalize("NFC", text)  # é can be one character or two
        if self.ignore_punctuation:
            words = re.sub(_NUMBER_OR_SIGN, _unless_punctuation, text).split()
            text = " ".join(words)
        return fold_case(text) if self.ignore_case else text

    def equal(self, output: Any, wanted: Any) -> bool:
        """Whether the output is the wanted value. Where only one of them is text, the text is parsed."""
        wanted = plain_scalar(wanted)
        if isinstance(wanted, PythonCell):
            data = cell_data_or_text(wanted)
            if data is not wanted:  # `['a', 'b']` may mean that very text, or the list
                return self._equals_text(output, str(wanted)) or self.equal(output, data)
        if isinstance(wanted, str):
            return self._equals_text(output, wanted)
        return self._equals_data(output, wanted)

    def _equals_text(self, output: Any, wanted: str) -> bool:
        if not isinstance(output, str):
            spelling = wanted.lower() if isinstance(output, bool) else wanted  # a sheet writes TRUE
            with contextlib.suppress(ValueError):
                return same_json(output, parse_json(spelling))
        output_text = self.normal(as_text(output)).strip()
        wanted_text = self.normal(wanted).strip()
        return same_folded(output_text, wanted_text) if self.ignore_case else output_text == wanted_text

    def _equals_data(self, output: Any, wanted: Any) -> bool:
        # A whole reply is text even when it spells data. A part that `at` picked out has a JSON type of its
        # own, so there "1" is not 1.
        if not isinstance(output, str) or self.at is not None:
            return same_json(output, wanted)
        try:
            return same_json(parse_json(output), wanted)
        except ValueError:
            # "True" and "42." are not JSON, but can match once case or punctuation is ignored.
            return isinstance(wanted, bool | int | float) and self._equals_text(output, as_text(wanted))


def _unless_punctuation(match: re.Match[str]) -> str:
    """The matched text if it is a number or a symbol such as $ or +, and else nothing."""
    is_punctuation = not match["number"] and unicodedata.category(match[0]).startswith("P")
    return "" if is_punctuation else match[0]
