"""Whether a model's name is one fixed version, or an alias that the provider can point elsewhere.

A blocker failure counts against later runs only if they test the same model, and only a fixed version
shows that. A name may be neither pinned nor a likely alias, such as that of a model that the user hosts.
"""

import re
from typing import NamedTuple


class Generation(NamedTuple):
    """The version number in a model's name: 4.6 in `claude-opus-4-6`."""

    major: int
    minor: int


CLAUDE_4_6 = Generation(4, 6)
_UNKNOWN_GENERATION = Generation(0, 0)

_DATE = re.compile(r"(20\d\d-?\d\d-?\d\d|-\d{4}|-\d{3})(-|$)")  # 2024-08-06, 20240806, -0613 or -002
_BEDROCK_VERSION = re.compile(r"^bedrock:.+-v\d+:\d+$")
_FAMILY_WITH_ALIASES = re.compile(r"(^|[:/])(gpt-\d|chatgpt|o\d|claude|gemini)|latest$")
_MOVING_SUFFIX = re.compile(r"latest|preview|-exp\b|-chat\b")

# With these providers the user chooses a model's name, so looking like a fixed version means nothing.
_PROVIDERS_WITH_USERS_NAMES = ("azure:", "azure-responses:", "ollama:")

_VERSION = r"(?P<major>\d{1,2})(?:[.-](?P<minor>\d{1,2}))?(?!\w)"
_CLAUDE = re.compile(rf"(?:^|[:/.])claude-[a-z]+-{_VERSION}")
# A suffix is required, since a bare gpt-5.6 points at one of several models.
_GPT = re.compile(rf"(?:^|[:/.])gpt-(?=\d\b){_VERSION}-[a-z]")
_GEMINI = re.compile(rf"(?:^|[:/.])gemini-{_VERSION}-[a-z]")

# Each family's first generation whose names are fixed versions though they have no date.
_PINNED_WITHOUT_A_DATE_FROM = {_CLAUDE: CLAUDE_4_6, _GPT: Generation(5, 6), _GEMINI: Generation(2, 5)}


def is_dated(model: str) -> bool:
    """Whether the name holds a date or a revision number."""
    return bool(_DATE.search(model))


def is_pinned(model: str) -> bool:
    """Whether the name stands for one version. It may have its `provider:` in front."""
    if is_dated(model) or _BEDROCK_VERSION.search(model):
        return True
    if model.startswith(_PROVIDERS_WITH_USERS_NAMES) or _MOVING_SUFFIX.search(model):
        return False
    return any(_generation(family, model) >= first for family, first in _PINNED_WITHOUT_A_DATE_FROM.items())


def may_be_an_alias(model: str) -> bool:
    """Whether the name deserves a warning: it is not pinned, and its family is known to have aliases."""
    return not is_pinned(model) and bool(_FAMILY_WITH_ALIASES.search(model))


def claude_generation(model: str) -> Generation:
    """The generation in a Claude model's name. It is 0.0 for a name of another form."""
    return _generation(_CLAUDE, model)


def _generation(family: re.Pattern[str], model: str) -> Generation:
    match = family.search(model)
    if match is None:
        return _UNKNOWN_GENERATION
    return Generation(int(match["major"]), int(match["minor"] or 0))
