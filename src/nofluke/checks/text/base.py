import contextlib
import re
import unicodedata
from typing import Any

from pydantic import Field

from nofluke.checks.text_forms import fold_case, same_folded
from nofluke.core.cells import PythonCell, cell_data_or_text
from nofluke.core.check import Check
from nofluke.core.units import Flag
from nofluke.core.values import as_text, parse_json, same_json
from nofluke.core.writing_systems import WORD_START

# A sign or separator inside a number is not punctuation: -5 is not 5, and 3.14 is not 314.
_PUNCTUATION_OR_NUMBER = rf"((?:{WORD_START}[-－])?\d+(?:[.,:/．：／٫]\d+)*)|[^\w\s]|_"


def _drop_punctuation(match: re.Match[str]) -> str:
    return match[0] if match[1] or not unicodedata.category(match[0]).startswith("P") else ""


class TextCheck(Check):
    reads_case = False

    ignore_case: Flag = Field(False, description="Treat upper and lower case alike.")
    ignore_punctuation: Flag = Field(False, description="Drop punctuation, and treat all spacing alike.")

    def normal(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        if self.ignore_punctuation:
            text = " ".join(re.sub(_PUNCTUATION_OR_NUMBER, _drop_punctuation, text).split())
        return fold_case(text) if self.ignore_case else text

    def equal(self, output: Any, wanted: Any) -> bool:
        if isinstance(wanted, PythonCell) and (data := cell_data_or_text(wanted)) is not wanted:
            return self.equal(output, str(wanted)) or self.equal(output, data)
        if isinstance(wanted, str) and not isinstance(output, str):  # a table's cell spells data as text
            with contextlib.suppress(ValueError):
                return same_json(output, parse_json(wanted.lower() if isinstance(output, bool) else wanted))
        if isinstance(wanted, str):
            first, second = self.normal(as_text(output)).strip(), self.normal(wanted).strip()
            return same_folded(first, second) if self.ignore_case else first == second
        if isinstance(output, str) and self.at is None:  # a whole reply is text even when it spells data
            try:
                return same_json(parse_json(output), wanted)
            except ValueError:
                return isinstance(wanted, bool | int | float) and self.equal(output, as_text(wanted))
        return same_json(output, wanted)
