"""Guesses a message's language, so that what is added to it can be in the same one."""

import re

# Frequent words that are rare in the other languages here.
_COMMON_WORDS = {
    "en": "the is are my i you your what where how can please it to of and for with this not have want",
    "de": "der die das ist sind ich mein meine meinen wie wo wann bitte und nicht ein eine einen für mit "
    "möchte kann habe sie mir zu wurde kostet gibt bestellung rechnung danke",
    "fr": "le les est je mon ma mes où vous pas une et pour avec ne veux quel quelle commande merci",
    "es": "el los las está mi dónde cómo qué por una para con quiero puedo cuál pedido gracias",
}
_WORDS_BY_LANGUAGE = {language: set(words.split()) for language, words in _COMMON_WORDS.items()}
# Japanese comes before Chinese, whose characters it also uses.
_SCRIPTS = {"ja": "[\u3041-\u30fa]", "ko": "[\uac00-\ud7a3]", "zh": "[\u3400-\u9fff]"}


def language_of(text: str) -> str | None:
    """A code such as "de", or None for a language that is not known here. Plain ASCII counts as English."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    counts = {code: sum(word in common for word in words) for code, common in _WORDS_BY_LANGUAGE.items()}
    likeliest = max(counts, key=lambda code: counts[code])
    for code, letter in _SCRIPTS.items():
        # An English sentence may hold a Chinese name.
        if len(re.findall(letter, text)) > counts[likeliest]:
            return code
    if counts[likeliest]:
        return likeliest
    if re.search("[äöüß]", text.lower()):
        return "de"
    return "en" if all(word.isascii() for word in words) else None
