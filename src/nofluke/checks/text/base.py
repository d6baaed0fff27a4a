"""The options that all checks on words share, and the normalising that those options ask for."""

import re
import unicodedata

from pydantic import Field

from nofluke.checks.text_forms import fold_case
from nofluke.core.check import Check
from nofluke.core.option_types import Flag
from nofluke.core.writing_systems import WORD_START

# Numbers are matched first, in order to be kept. A sign or separator inside one is not punctuation: -5 is
# not 5, and 3.14 is not 314. This is left as text, because a pattern with WORD_START is slow to compile.
_NUMBER_OR_SIGN = rf"(?P<number>(?:{WORD_START}[-－])?\d+(?:[.,:/．：／٫]\d+)*)|[^\w\s]|_"


class TextCheck(Check):
    """The base of the checks that compare the output with texts from the suite."""

    reads_case = False

    ignore_case: Flag = Field(False, description="Treat upper and lower case alike.")
    ignore_punctuation: Flag = Field(False, description="Drop punctuation, and treat all spacing alike.")

    def normalised(self, text: str) -> str:
        """The text without the differences that this check ignores.

        Under `ignore_case` it is folded, and must be compared with `same_folded` or `contains_folded`.
        """
        text = unicodedata.normalize("NFC", text)  # é can be one character or two
        if self.ignore_punctuation:
            words = re.sub(_NUMBER_OR_SIGN, _unless_punctuation, text).split()
            text = " ".join(words)
        return fold_case(text) if self.ignore_case else text


def _unless_punctuation(match: re.Match[str]) -> str:
    """The matched text if it is a number or a symbol such as $ or +, and else nothing."""
    is_punctuation = not match["number"] and unicodedata.category(match[0]).startswith("P")
    return "" if is_punctuation else match[0]
