"""An example plugin. nofluke imports this module through its entry point, which registers its kinds."""

from faq_kit.check import MaxSentences
from faq_kit.gate import InTime
from faq_kit.judge import Tone
from faq_kit.mutant import UnfilledTemplate
from faq_kit.target import Faq
from faq_kit.variation import Signed

__all__ = ["Faq", "InTime", "MaxSentences", "Signed", "Tone", "UnfilledTemplate"]
