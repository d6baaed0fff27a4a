"""Whether a model's name is one fixed version, or an alias that the provider can point elsewhere."""

import re

_DATE = re.compile(r"(20\d\d-?\d\d-?\d\d|-\d{4}|-\d{3})(-|$)")
_HOSTED = re.compile(r"(^|[:/])(gpt-\d|chatgpt|o\d|claude|gemini)|latest$")
_MOVING = re.compile(r"latest|preview|-exp\b|-chat\b")

_VERSION = r"(?P<major>\d{1,2})(?:[.-](?P<minor>\d{1,2}))?(?!\w)"
_CLAUDE = re.compile(rf"(?:^|[:/.])claude-[a-z]+-{_VERSION}")
CLAUDE_4_6 = (4, 6)

# Each family's first generation whose ids are fixed versions though they have no date.
_DATELESS_FROM = (
    (_CLAUDE, CLAUDE_4_6),
    # A suffix is required, since a bare gpt-5.6 points at one of several models.
    (re.compile(rf"(?:^|[:/.])gpt-(?=\d\b){_VERSION}-[a-z]"), (5, 6)),
    (re.compile(rf"(?:^|[:/.])gemini-{_VERSION}-[a-z]"), (2, 5)),
)


def is_dated(model: str) -> bool:
    return bool(_DATE.search(model))


def is_pinned(model: str) -> bool:
    """Whether the name stands for one version. It may have its `provider:` in front."""
    if is_dated(model):
        return True
    if model.startswith(("azure:", "ollama:")) or _MOVING.search(model):  # there, the user chose the name
        return False
    return any(_generation(family, model) >= first for family, first in _DATELESS_FROM)


def may_be_an_alias(model: str) -> bool:
    return not is_pinned(model) and bool(_HOSTED.search(model))


def claude_generation(model: str) -> tuple[int, int]:
    """(4, 6) for claude-opus-4-6, and (0, 0) for a name of another form."""
    return _generation(_CLAUDE, model)


def _generation(family: re.Pattern[str], model: str) -> tuple[int, int]:
    found = family.search(model)
    return (int(found["major"]), int(found["minor"] or 0)) if found else (0, 0)
