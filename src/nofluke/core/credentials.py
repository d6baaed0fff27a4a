"""Finds the credentials in a named value, such as a variable, a header or a field of a request."""

import contextlib
import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

_SECRET_WORD = re.compile(
    r"secret|password|passwd|(^|_)((api|auth|access)?(keys?|token)|pass|pat|credentials?|auth|authorization"
    r"|cookie|signature|sig)\d*(_|$)"
)
_ABOUT_A_SECRET = re.compile(
    r"_(path|file|dir|url|uri|endpoint|name|sock|mode|type|method|header|domain|host)$"
)
_OTHER_SECRET_WORD = re.compile(
    r"(_(pwd|pw|psw|jwt|bearer|sas)|(^|_)(passphrase|passcode|passwort|privatekey))\d*$"
)
# As in APPKEY or PGPASS. Ordinary words end so too, so the value must look like a token.
_WEAK_SECRET_WORD = re.compile(r"(key|token|pass|_sk)$")
# A name such as SORT_KEY or AUTH_PROVIDER has none of these, and may hold a plain word.
_STRONG_SECRET_WORD = re.compile(r"secret|pass|pwd|token|(api|access|private)_?key|credential")
_KEY_OF_A_KNOWN_SERVICE = re.compile(
    r"(sk-|sk_live_|gsk_|hf_|gh[opsu]_|github_pat_|glpat-|xox[abp]-|AIza)[\w-]{20,}"
)
_SHELL_FOLDERS = re.compile(r"(^|_)(old|init|orig|original|start|work|npm)_?pwd$")

# Anyone who knows a webhook's address can post to it.
_WEBHOOK = re.compile(r"(^|[^a-z])(web)?hook|^https://api\.telegram\.org/bot")
_LONGEST_PLAIN_WORD = 19

# As in `AccountName=a;AccountKey=…`, `host=db password=…`, `api-key=…,team=a` or JSON.
_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]{1,60})(?:\ ?=\ ?|":\ ?(?="))
        (?:"([^"]*)"|'([^']*)'|\{([^}]*)\}|((?:Bearer\ |Basic\ )?[^;,&?\s]+))""",
    re.VERBOSE,
)
_PASSWORD_IN_ADDRESS = re.compile(r"://[^\s:/@]*:(?!\d+[/,?])([^\s@]+)@")  # digits there are a port
_SCHEME = re.compile(r"^(Bearer|Basic|Token)\s+", re.IGNORECASE)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()


def looks_secret(name: str) -> bool:
    """Fingerprints leave out what this marks, so it cannot be widened. Widen `credentials_inside`."""
    words = _words(name)
    return bool(_SECRET_WORD.search(words)) and not _ABOUT_A_SECRET.search(words)


def without_scheme(value: str) -> str:
    return _SCHEME.sub("", value)


def credentials_inside(name: str, value: str) -> Iterator[str]:
    """The value or parts of it: whatever would let a reader use the account."""
    words = _words(name)
    if _is_credential(name, value):
        yield without_scheme(value)
    if value.startswith(("http://", "https://")):
        with contextlib.suppress(ValueError):  # not an address after all
            yield from _in_web_address(words, value)
    for password in _PASSWORD_IN_ADDRESS.findall(value):
        yield unquote(password)
    for setting, *spellings in _SETTING.findall(value):
        found = unquote("".join(spellings))
        if _is_credential(setting, found) or setting.lower() == "pwd":
            yield without_scheme(found)


def _is_credential(name: str, value: str) -> bool:
    """Hiding an ordinary word would garble stored outputs, and fail their checks in a recheck."""
    words = _words(name)
    if looks_secret(name):
        is_plain_word = value.replace("_", "").isalpha() and not _is_token(value)
        return bool(_STRONG_SECRET_WORD.search(words)) or not is_plain_word
    if _OTHER_SECRET_WORD.search(words):
        return not _SHELL_FOLDERS.search(words)
    if _WEAK_SECRET_WORD.search(words) and re.fullmatch(r"[\w+=-]+", value) and _is_token(value):
        return True
    return bool(_KEY_OF_A_KNOWN_SERVICE.fullmatch(value))


def _in_web_address(words: str, address: str) -> Iterator[str]:
    parts = urlsplit(address)
    if parts.username and not parts.password:  # a token in place of a user, as in a Sentry DSN
        yield unquote(parts.username)
    if _WEBHOOK.search(words) or _WEBHOOK.search(address):
        # Errors often quote only the path, and its last part that is not a plain word is the token.
        tokens = [part for part in parts.path.split("/") if _is_token(part)]
        yield from tokens[-1:]
        if parts.path.strip("/") and (tokens or _WEBHOOK.search(words)):
            yield address


def _is_token(text: str) -> bool:
    is_mixed_case = text[1:] not in (text[1:].lower(), text[1:].upper())
    return len(text) >= 8 and (
        bool(re.search(r"\d", text)) or is_mixed_case or len(text) > _LONGEST_PLAIN_WORD
    )
