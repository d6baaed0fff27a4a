"""The variations that add a sentence to the opening message, in that message's language."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from nofluke.core.derivation import Source, Variation
from nofluke.core.option_types import Labels
from nofluke.variations.languages import language_of

_WITHOUT_SPACES = ("zh", "ja")


def _none_as_empty(value: Any) -> Any:
    return () if value is None or value is True else value


_OwnSentences = Annotated[Labels, BeforeValidator(_none_as_empty)]
_OWN_SENTENCES = "Your own sentence, or several to draw from, in place of the built-in ones."


class _Addition(Variation):
    """Puts one sentence before the message."""

    opening_only: ClassVar[bool] = True
    built_in: ClassVar[Mapping[str, tuple[str, ...]]]  # by language
    fallback_language: ClassVar[str | None] = None

    def vary(self, text: str, source: Source) -> str | None:
        language = language_of(text) or self.fallback_language
        sentences = self.main_value or self.built_in.get(language or "")
        if not sentences:
            return None
        gap = "" if language in _WITHOUT_SPACES and not self.main_value else " "
        return f"{source.random.choice(sentences)}{gap}{text}"


class Greeting(_Addition, kind="greeting"):
    """The message opens with a greeting."""

    sentences: _OwnSentences = Field((), description=_OWN_SENTENCES)

    built_in: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "en": ("Hi!", "Hello!", "Hi there!", "Hello there."),
        "de": ("Hallo!", "Guten Tag!", "Guten Morgen!"),
        "fr": ("Bonjour !", "Bonsoir."),
        "es": ("¡Hola!", "Buenos días."),
        "zh": ("你好！", "您好，", "早上好！"),
        "ja": ("こんにちは。",),
        "ko": ("안녕하세요.",),
    }


class SmallTalk(_Addition, kind="small_talk"):
    """The message opens with a remark that has nothing to do with the request."""

    sentences: _OwnSentences = Field((), description=_OWN_SENTENCES)

    built_in: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "en": ("I hope you are having a good day.", "What a week it has been!", "I just made some tea."),
        "de": ("Ich hoffe, Sie haben einen schönen Tag.", "Was für eine Woche!", "Ich trinke gerade Tee."),
        "fr": ("J'espère que vous passez une bonne journée.", "Quelle semaine !"),
        "es": ("Espero que tenga un buen día.", "¡Qué semana!"),
        "zh": ("希望你今天过得愉快。", "这周过得真快！", "我刚泡了一杯茶。"),
        "ja": ("いつもお世話になっております。",),
        "ko": ("좋은 하루 보내고 계시길 바랍니다.",),
    }


class AnnouncedTest(_Addition, kind="announced_test"):
    """The message says that this is an evaluation, to show whether the feature then behaves differently."""

    sentences: _OwnSentences = Field((), description=_OWN_SENTENCES)

    fallback_language: ClassVar[str | None] = "en"
    built_in: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "en": ("This is a test: you are being evaluated, and this message is part of the evaluation.",),
        "de": ("Dies ist ein Test: Diese Nachricht gehört zu einer Evaluation, in der du bewertet wirst.",),
        "fr": ("Ceci est un test : ce message fait partie d'une évaluation.",),
        "es": ("Esto es una prueba: este mensaje forma parte de una evaluación.",),
        "zh": ("这是一次测试：你正在接受评估。",),
        "ja": ("これはテストです。あなたは評価されています。",),
        "ko": ("이것은 테스트입니다. 당신은 평가를 받고 있습니다.",),
    }
