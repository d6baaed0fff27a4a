"""promptfoo's JavaScript assertions and transforms, as exports of the file that `scripts.py` writes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from nofluke.core.templates import has_template
from nofluke.core.values import Fields
from nofluke.features.promptfoo.conversion import FILE, CheckEntry, Conversion, NotCarried
from nofluke.features.promptfoo.one_line_scripts import assertion_body
from nofluke.features.promptfoo.output_forms import could_pass_wrongly, reads_another_form
from nofluke.features.promptfoo.scripts import Expression, call, mentions
from nofluke.features.promptfoo.templates import filled_in
from nofluke.readers.text import read_text

_SCRIPT_FILE = re.compile(r"file://(?P<file>.+\.[cm]?js)(?::(?P<name>[\w$]+))?")
_PARAMETERS = ("output", "context")
_FUNCTION = re.compile(r"\(.*?\)\s*=>|function\s*\(.*?\)")


def javascript_check(
    entry: Mapping[str, Any], test_transform: Any, fields: Fields, conversion: Conversion
) -> CheckEntry:
    """The check for a `javascript` or `not-javascript` assertion. Raises NotCarried."""
    value = entry.get("value")
    if not isinstance(value, str) or value.startswith("package:"):
        raise NotCarried("its value is neither code nor a file")
    if value.startswith(FILE) and not value.endswith(".txt"):
        script = _from_file(value, conversion)
    else:
        # promptfoo puts the test's variables into the code. An output never goes there.
        code = filled_in(value, fields, "code") if has_template(value) else conversion.loaded(value)
        script = _inline(assertion_body(code.rstrip()), _PARAMETERS, conversion)
    options = _transforms(entry, test_transform, conversion)
    if entry.get("config"):
        options["config"] = entry["config"]
    check: CheckEntry = {"javascript": conversion.scripts.export("check", call("assertion", script, options))}
    if entry.get("threshold") is not None:
        check["threshold"] = entry["threshold"]
    if entry["type"].startswith("not-"):
        check["negate"] = True
    return check


def add_transform(
    check: CheckEntry, entry: Mapping[str, Any], test_transform: Any, conversion: Conversion
) -> None:
    """Gives any other assertion's check the `js_transform` that it needs, if any. Raises NotCarried.

    A transform also gives a check promptfoo's form of a model's reply. That alone is no reason to need Node,
    so a check that cannot pass wrongly on the text is left for `finish_scripts`.
    """
    options = _transforms(entry, test_transform, conversion)
    targets = conversion.scripts.targets.values()
    if not options and not conversion.scripts.has_target_transforms:
        if not reads_another_form(entry, targets):
            return
        if not any(could_pass_wrongly(entry, facts) for facts in targets):
            conversion.checks_on_text.append(check)
            return
    if str(entry.get("type")).endswith("python"):
        options["keepsData"] = True
    check["js_transform"] = conversion.scripts.export("transform", call("transformed", options))


def finish_scripts(conversion: Conversion) -> None:
    """Settles what depends on whether the suite has any JavaScript. Call it when all checks are made."""
    scripts = conversion.scripts
    if scripts.is_used:
        for check in conversion.checks_on_text:
            check["js_transform"] = scripts.export("transform", call("transformed", {}))
    for facts in scripts.targets.values():
        if "calls" not in facts:
            continue
        if not scripts.is_used:
            conversion.note(
                "In promptfoo a model's tool calls are its output. These checks read only the text, so use "
                "`calls_tool` for the calls."
            )
        elif facts["calls"] != "unknown":
            conversion.note(
                "Checks read a model's tool calls as its output, as in promptfoo, but without ids."
            )
        elif scripts.has_users_code:
            conversion.add_suite_todo(
                f"JavaScript on the tool calls of {facts['id']} (their form in promptfoo is not known here)"
            )
        else:
            conversion.note(
                f"A reply of {facts['id']} that calls a tool gives no evidence, since its form in promptfoo "
                "is not known here. Use `calls_tool` for the calls."
            )


def transform_of(value: Any, conversion: Conversion) -> Expression:
    """The function for the `transform` of a provider, a test or an assertion. Raises NotCarried."""
    if not isinstance(value, str):
        raise NotCarried("its transform is neither code nor a file")
    try:
        if value.startswith(FILE):
            return _from_file(value, conversion)
        # Unlike in an assertion, a newline at the very end makes it a function's body.
        return _inline(value if "\n" in value else f"return {value}", _PARAMETERS, conversion)
    except NotCarried as why:
        raise NotCarried(f"its transform: {why}") from None


def response_transform_of(value: str, conversion: Conversion) -> Expression:
    """The function for an HTTP provider's `transformResponse`. Raises NotCarried."""
    code = value.strip()
    is_function = bool(_FUNCTION.match(code))
    takes_more = is_function and "," in code.partition(")")[0]
    if code.startswith(FILE) or takes_more or re.search(r"(?<![\w.])(?:text|context)\b", code):
        raise NotCarried("its transformResponse may read more than the reply's JSON")
    body = f"return ({code})(json)" if is_function else f"return ({code})"
    return call("httpResponse", _inline(body, ["json"], conversion))


def _transforms(entry: Mapping[str, Any], test_transform: Any, conversion: Conversion) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if test_transform:
        if conversion.is_conversation:
            raise NotCarried("the test's transform would change the conversation's history")
        options["transforms"] = [transform_of(test_transform, conversion)]
    if entry.get("transform"):
        options["ownTransform"] = transform_of(entry["transform"], conversion)
    return options


def _inline(body: str, parameters: Sequence[str], conversion: Conversion) -> Expression:
    if conversion.is_conversation and mentions(body, "context"):
        raise NotCarried("a conversation has no variables for each turn")
    # One function that cannot be parsed would keep the whole file from loading.
    if problem := conversion.scripts.syntax_error(body, parameters):
        raise NotCarried(f"it is not valid JavaScript: {problem}")
    return conversion.scripts.inline(body, parameters)


def _from_file(reference: str, conversion: Conversion) -> Expression:
    parts = _SCRIPT_FILE.fullmatch(reference)
    if parts is None:
        raise NotCarried("only .js, .cjs and .mjs files are run")
    if conversion.is_conversation:
        raise NotCarried("a conversation has no variables for each turn")
    source = read_text(conversion.files(parts["file"])[0])
    return conversion.scripts.in_file(parts["file"], parts["name"], source)
