"""Finds the credentials in a named value, such as a variable, a header or a field of a request.

A mistake costs either way. A credential that is missed gets stored. An ordinary word that is taken for one
is hidden in every stored output, which garbles them and fails their checks in a recheck. So the less a name
says, the more its value must look like a token.

The patterns for names are matched against the name in snake case: `apiKey` and `API-KEY` are both `api_key`.
"""

import contextlib
import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

# These two make up `looks_secret`, which can never change.
_SECRET_WORD = re.compile(
    r"secret|password|passwd|(^|_)((api|auth|access)?(keys?|token)|pass|pat|credentials?|auth|authorization"
    r"|cookie|signature|sig)\d*(_|$)"
)
# As in TOKEN_PATH or AUTH_URL, which say where a secret is and hold none.
_ABOUT_A_SECRET = re.compile(
    r"_(path|file|dir|url|uri|endpoint|name|sock|mode|type|method|header|domain|host)$"
)

# A name that `looks_secret` and has none of these, such as SORT_KEY or AUTH_PROVIDER, may hold a plain word.
_STRONG_SECRET_WORD = re.compile(r"secret|pass|pwd|token|(api|access|private)_?key|credential")
# Sure signs that `looks_secret` does not know.
_OTHER_SECRET_WORD = re.compile(
    r"(_(pwd|pw|psw|jwt|bearer|sas)|(^|_)(passphrase|passcode|passwort|privatekey))\d*$"
)
# In these, PWD is a working folder and no password.
_SHELL_FOLDER = re.compile(r"(^|_)(old|init|orig|original|start|work|npm)_?pwd$")
# As in APPKEY or PGPASS. Ordinary words end so too, so the value must look like a token.
_WEAK_SECRET_WORD = re.compile(r"(key|token|pass|_sk)$")

# These values are credentials under any name.
_KEY_OF_A_KNOWN_SERVICE = re.compile(
    r"(sk-|sk_live_|gsk_|hf_|gh[opsu]_|github_pat_|glpat-|xox[abp]-|AIza)[\w-]{20,}"
)
# Anyone who knows a webhook's address can post to it.
_WEBHOOK = re.compile(r"(^|[^a-z])(web)?hook|^https://api\.telegram\.org/bot")

# As in `AccountName=a;AccountKey=…`, `host=db password=…`, `api-key=…,team=a` or JSON. The first group is
# the setting's name. One of the other four is its value: in double quotes, single quotes, braces or bare.
_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]{1,60})(?:\ ?=\ ?|":\ ?(?="))
        (?:"([^"]*)"|'([^']*)'|\{([^}]*)\}|((?:Bearer\ |Basic\ )?[^;,&?\s]+))""",
    re.VERBOSE,
)
# As in `://user:password@`. Digits after the colon and before a slash are a port.
_PASSWORD_IN_ADDRESS = re.compile(r"://[^\s:/@]*:(?!\d+[/,?])([^\s@]+)@")
_AUTHORIZATION_SCHEME = re.compile(r"^(Bearer|Basic|Token)\s+", re.IGNORECASE)
_ONLY_TOKEN_CHARACTERS = re.compile(r"[\w+=-]+")

_SHORTEST_TOKEN = 8
_LONGEST_PLAIN_WORD = 19


def looks_secret(name: str) -> bool:
    """Whether a name says that its value is a secret.

    Fingerprints leave out what this marks, so it can never change. Widen `credentials_inside` instead.
    """
    snake_name = _snake_case(name)
    return bool(_SECRET_WORD.search(snake_name)) and not _ABOUT_A_SECRET.search(snake_name)


def without_scheme(value: str) -> str:
    """A header's value without its `Bearer `, since an error may quote the token alone."""
    return _AUTHORIZATION_SCHEME.sub("", value)


def credentials_inside(name: str, value: str) -> Iterator[str]:
    """The value or parts of it: whatever would let a reader use the account."""
    if _is_credential(name, value):
        yield without_scheme(value)
    if value.startswith(("http://", "https://")):
        with contextlib.suppress(ValueError):  # not an address after all
            yield from _credentials_in_web_address(name, value)
    for password in _PASSWORD_IN_ADDRESS.findall(value):
        yield unquote(password)
    yield from _credentials_in_settings(value)


def _credentials_in_settings(text: str) -> Iterator[str]:
    for name, *value_groups in _SETTING.findall(text):
        value = unquote("".join(value_groups))  # all the groups but one are empty
        # A variable called PWD is a folder, but in a connection string it is the password.
        if _is_credential(name, value) or name.lower() == "pwd":
            yield without_scheme(value)


def _credentials_in_web_address(name: str, address: str) -> Iterator[str]:
    parts = urlsplit(address)
    if parts.username and not parts.password:  # a token in place of a user, as in a Sentry DSN
        yield unquote(parts.username)

    is_named_as_webhook = bool(_WEBHOOK.search(_snake_case(name)))
    if not is_named_as_webhook and not _WEBHOOK.search(address):
        return
    tokens = [segment for segment in parts.path.split("/") if _looks_like_token(segment)]
    if tokens:
        yield tokens[-1]  # errors often quote only the path, so its token is hidden by itself too
    has_path = bool(parts.path.strip("/"))
    if has_path and (tokens or is_named_as_webhook):
        yield address


def _is_credential(name: str, value: str) -> bool:
    """Whether the whole value is a credential."""
    snake_name = _snake_case(name)
    if looks_secret(name):
        return bool(_STRONG_SECRET_WORD.search(snake_name)) or not _is_plain_word(value)
    if _OTHER_SECRET_WORD.search(snake_name):
        return not _SHELL_FOLDER.search(snake_name)
    has_weak_name = _WEAK_SECRET_WORD.search(snake_name)
    if has_weak_name and _ONLY_TOKEN_CHARACTERS.fullmatch(value) and _looks_like_token(value):
        return True
    return bool(_KEY_OF_A_KNOWN_SERVICE.fullmatch(value))


def _is_plain_word(text: str) -> bool:
    return text.replace("_", "").isalpha() and not _looks_like_token(text)


def _looks_like_token(text: str) -> bool:
    """Whether a text is unlike a word: it has a digit, or capitals in its middle, or is very long."""
    if len(text) < _SHORTEST_TOKEN:
        return False
    after_initial = text[1:]  # a word may begin with a capital
    is_mixed_case = after_initial not in (after_initial.lower(), after_initial.upper())
    has_digit = bool(re.search(r"\d", text))
    return has_digit or is_mixed_case or len(text) > _LONGEST_PLAIN_WORD


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
