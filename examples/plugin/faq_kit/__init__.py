"""An example plugin. nofluke imports this module through its entry point, which registers the four kinds."""

from faq_kit.check import MaxSentences
from faq_kit.gate import InTime
from faq_kit.judge import Tone
from faq_kit.target import Faq

__all__ = ["Faq", "InTime", "MaxSentences", "Tone"]
