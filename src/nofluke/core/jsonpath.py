"""JSONPath (RFC 9535), and JSON found in an output."""

import contextlib
import functools
import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator

from nofluke.core.errors import NoflukeError
from nofluke.core.limits import LONGEST_SEARCH
from nofluke.core.values import parse_json, quote

_FENCE = re.compile(r"```[\w+-]*+[ \t]*+\r?+\n?+(.*?)```", re.DOTALL)


@functools.cache
def _environment() -> Any:
    """The library's, but its `match` and `search` give up in time."""
    import regex
    from jsonpath_rfc9535 import JSONPathEnvironment

    def timed(original: Any, find: Callable[..., Any]) -> Any:
        def call(self: Any, text: Any, pattern: Any) -> Any:
            try:
                with contextlib.suppress(TypeError, regex.error):
                    find(pattern, text, timeout=LONGEST_SEARCH)
            except TimeoutError:
                raise NoflukeError("no result: the pattern in the JSONPath backtracks too much") from None
            return original(text, pattern)

        return type("Timed", (type(original),), {"__call__": call})()

    functions = (environment := JSONPathEnvironment()).function_extensions
    for name, find in (("match", regex.fullmatch), ("search", regex.search)):
        functions[name] = timed(functions[name], find)
    return environment


@functools.lru_cache(maxsize=512)
def _compile(path: str) -> Any:
    import jsonpath_rfc9535

    environment = _environment()
    for spelling in [path] if path.startswith("$") else [f"$.{path}", f"$[{quote(path, len(path))}]"]:
        try:
            return environment.compile(spelling)
        except jsonpath_rfc9535.JSONPathError as error:
            problem = error
    raise ValueError(f"{quote(path)} is not a JSONPath ({problem}). Write it like $.choices[0].text")


def _valid(path: str) -> str:
    _compile(path)
    return path


JsonPath = Annotated[str, AfterValidator(_valid)]


def select(path: str, data: Any) -> Any:
    """The one value at a path, or a list where the path can match many. Raises LookupError for none."""
    query = _compile(path)
    found = query.find(data).values()
    if not found:
        raise LookupError(path)
    return found[0] if query.singular_query() else found


def unfenced(text: str) -> str:
    """What a Markdown fence holds, if the text has exactly one."""
    blocks = _FENCE.findall(text)
    return blocks[0].strip() if len(blocks) == 1 else text


def json_in(output: Any) -> Any:
    """An output as data. Raises AssertionError, which fails the check, if it is text but not JSON."""
    if not isinstance(output, str):
        return output
    try:
        return parse_json(output)
    except ValueError as error:
        if unfenced(output) != output:
            raise AssertionError(
                "not JSON: the output has a Markdown fence. If your code strips it, add `unwrap: true`"
            ) from None
        raise AssertionError(f"not JSON: {error}") from None
