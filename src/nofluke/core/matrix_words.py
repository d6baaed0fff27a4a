"""The words that one value in a matrix can be called by: a model's name, a file's stem, a prompt's text.

Names are stored and printed, so no word may come from a secret. A variable gives its name and never its
value, unless it holds the model. An address gives its host and plain words of its path, and a header or a
key gives nothing.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from nofluke.core.credentials import credentials_inside, looks_secret
from nofluke.core.secrets import Secrets
from nofluke.core.target import Target

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)(?::-[^}]*)?\}")
_TEMPLATE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}")
_ADDRESS = re.compile(r"[\w+]+://\S+")
_AFTER_A_VARIABLE = re.compile(_VARIABLE.pattern + r"[/?]\S*")  # as in ${SERVER}/chat
_FILE = re.compile(r"[^\s?]+\.[A-Za-z]\w{0,7}")
_FUNCTION = re.compile(r"(?P<module>[^\s:]+):(?P<name>[^\W\d][\w.]*)")
_USER_FLAGS = ("-u", "-U", "--user", "--proxy-user", "--auth")
_FLAG_WITH_PASSWORD = re.compile(rf"(?<!\S)({'|'.join(_USER_FLAGS)})=?[^\s:]*:\S+")  # as one word
_PLAIN_PATH_PART = re.compile(r"v\d{1,3}|[a-z][a-z_-]{0,11}")  # anything else in an address may be a token
_NUMBERED_HOST = re.compile(r"[\d.]+|.*:.*")
_LIKE_A_TOKEN = re.compile(r"(?=[\w+=-]*\d)[\w+=-]{20,}", re.ASCII)
_COMPRESSION_SUFFIXES = (".gz", ".zst", ".bz2", ".xz")
_LONGEST_TEXT = 20_000  # characters that are read of one value


class Wording(NamedTuple):
    """Ways to call one value, from the shortest to the fullest. There are none for a secret."""

    texts: Sequence[str] = ()
    is_prose: bool = False  # it is called by its first few words


def wording_of(
    key: str, value: Any, kind: type[Target] | None, secrets: Secrets, fill: Callable[[str], str]
) -> Wording:
    """The wording of one of the values that a matrix lists under a key."""
    path = key.split(".")
    is_main_value = kind is not None and key == kind.kind
    if isinstance(value, os.PathLike):
        return _file(os.fspath(value))
    if value is None or (isinstance(value, str | list | dict) and not value):
        return Wording([f"no {path[-1]}"])
    if _holds_secrets(path, kind):
        return Wording([" ".join(_VARIABLE.findall(repr(value))).lower()])
    if kind and is_main_value and isinstance(value, str):
        if kind.names_a_model:
            return _model(value, secrets, fill)
        if not kind.live:
            return _file(_public_text(value, secrets))
    return _any_value(path[-1], value, secrets)


def _holds_secrets(path: Sequence[str], kind: type[Target] | None) -> bool:
    """Whether the option is named like a credential, or is one that its kind keeps out of `repr`."""
    field = kind.model_fields.get(path[0]) if kind else None
    return any(map(looks_secret, path)) or (field is not None and not field.repr)


def _any_value(option: str, value: Any, secrets: Secrets) -> Wording:
    if isinstance(value, str):
        return _text(value, secrets)
    if isinstance(value, bool | int | float):
        sign = "minus" if value < 0 else ""
        return Wording([f"{option} {sign} {str(value).lower().removeprefix('-')}"])
    if isinstance(value, os.PathLike):
        return _file(os.fspath(value))
    if isinstance(value, Mapping):
        return _mapping(value, secrets)
    if isinstance(value, list | tuple):
        return _list(option, value, secrets)
    if name := getattr(value, "__name__", None):  # a function or a class
        return Wording([name, f"{getattr(value, '__module__', '')} {name}"])
    return Wording()


def _model(written: str, secrets: Secrets, fill: Callable[[str], str]) -> Wording:
    """`openrouter:meta/llama-3` is `llama-3`, then `meta llama-3`, then all of it."""
    full_name = fill(written)
    if secrets.hide(full_name) != full_name or _VARIABLE.search(full_name):
        return Wording([_public_text(written, secrets)])
    without_provider = full_name.partition(":")[2] or full_name
    return Wording(
        [without_provider.rpartition("/")[2], without_provider, full_name, _public_text(written, secrets)]
    )


def _text(written: str, secrets: Secrets) -> Wording:
    text = _public_text(written, secrets)
    if _ADDRESS.fullmatch(written):
        return _address(_with_variables_named(written), secrets)
    if _AFTER_A_VARIABLE.fullmatch(written) and not _FILE.fullmatch(text) and not _FUNCTION.fullmatch(text):
        return _address(f"//{_with_variables_named(written)}", secrets)
    if any(map(_is_secret_flag, text.split()[:-1])):
        return _list("", text.split(), secrets)  # a command on one line
    if function := _FUNCTION.fullmatch(text):
        name, module = function["name"], function["module"].removesuffix(".py")
        return Wording([name, f"{PurePosixPath(module).name} {name}", f"{module} {name}"])
    if _FILE.fullmatch(text):
        return _file(text)
    if len(text.split()) == 1 and text.isascii():  # a setting, such as `high` or a version
        return Wording([text])
    words = _TEMPLATE.sub(" ", text)
    has_own_words = any(map(str.isalnum, words))
    return Wording([words, text] if has_own_words else [text], is_prose=True)


def _with_variables_named(text: str) -> str:
    return _VARIABLE.sub(lambda variable: variable[1].lower(), text)


def _public_text(written: str, secrets: Secrets) -> str:
    """The text without its secrets and addresses, and with each variable's name in its place."""
    text = secrets.hide(_with_variables_named(written))
    for credential in list(credentials_inside("value", text)):
        if credential:
            text = text.replace(credential, "secret")
    text = _FLAG_WITH_PASSWORD.sub(r"\1", _ADDRESS.sub(" ", text))
    words = re.split(r"(\s+)", text[:_LONGEST_TEXT])
    is_one_word = len(words) == 1  # then it is a name or a version, which may well be long
    return "".join(word for word in words if is_one_word or not _LIKE_A_TOKEN.fullmatch(word))


def _file(path: str) -> Wording:
    """`prompts/new/router.md` is `router`, then `new router`, then all of it."""
    file = PurePosixPath(path.replace("\\", "/"))
    if file.suffix in _COMPRESSION_SUFFIXES:
        file = file.with_suffix("")
    folder = file.parent.name
    return Wording([file.stem, f"{folder} {file.stem}", f"{folder} {file.stem} {file.suffix}", path])


def _address(url: str, secrets: Secrets) -> Wording:
    """`https://staging.example.test:8443/v2/chat` is `staging`, then with its port, path and domain."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or ""
    except ValueError:
        return Wording()
    if host == "localhost" or _NUMBERED_HOST.fullmatch(host):
        short_host = with_port = f"{host} {port}"
    else:
        short_host = host.removeprefix("www.").removeprefix("api.").partition(".")[0]
        with_port = f"{short_host} {port}"
    path = " ".join(filter(_PLAIN_PATH_PART.fullmatch, parts.path.split("/")))
    texts = [short_host, with_port, f"{with_port} {path}", f"{host} {port} {path}"]
    return Wording([secrets.hide(text) for text in texts])


def _mapping(mapping: Mapping[Any, Any], secrets: Secrets) -> Wording:
    if list(mapping) == ["file"]:
        return _file(_public_text(str(mapping["file"]), secrets))
    if "role" in mapping and "content" in mapping:  # a message
        return _any_value("content", mapping["content"], secrets)
    # Sorted, since the order of a mapping's keys means nothing.
    keys = sorted((key for key in mapping if not looks_secret(str(key))), key=str)
    wordings = [_any_value(str(key), mapping[key], secrets) for key in keys]
    return _joined(wordings, is_prose=False)


def _list(option: str, items: Sequence[Any], secrets: Secrets) -> Wording:
    """Of a command, tools or messages. A command's words start at its script, and leave out `--token X`."""
    kept = [item for before, item in zip([None, *items], items, strict=False) if not _is_secret(item, before)]
    wordings = [_any_value(option, item, secrets) for item in kept]
    whole = _joined(wordings, is_prose=any(wording.is_prose for wording in wordings))
    runs_a_script = len(kept) > 1 and all(isinstance(item, str) for item in kept) and _FILE.fullmatch(kept[1])
    if runs_a_script and ":" not in kept[1] and not _FILE.fullmatch(kept[0]):
        return whole._replace(texts=[*_joined(wordings[1:], is_prose=False).texts[:1], *whole.texts])
    return whole


def _is_secret(item: Any, before: Any) -> bool:
    """Whether an item of a list looks like a token, or follows a flag that takes a secret."""
    if isinstance(item, str) and _LIKE_A_TOKEN.fullmatch(item):
        return True
    if before in _USER_FLAGS:
        return ":" in str(item)  # or else it may be the script in `python -u bot.py`
    return isinstance(before, str) and _is_secret_flag(before)


def _is_secret_flag(word: str) -> bool:
    """Whether the next word of a command may be a secret. That of curl's `-u` is `name:password`."""
    return word.startswith("-") and (looks_secret(word.lstrip("-")) or word in _USER_FLAGS)


def _joined(wordings: Sequence[Wording], *, is_prose: bool) -> Wording:
    """The parts' shortest texts in a row, and then their fullest."""
    known = [wording.texts for wording in wordings if wording.texts]
    return Wording([" ".join(texts[0] for texts in known), " ".join(texts[-1] for texts in known)], is_prose)
