"""Writes the suite. What cannot be carried over stays in it as a check that never passes."""

import contextlib
import re
from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError, describe
from nofluke.core.templates import names_in
from nofluke.core.values import Fields, as_text
from nofluke.core.workspace import shown
from nofluke.features.promptfoo.assertion_templates import with_templates
from nofluke.features.promptfoo.case_prompts import add_prompts
from nofluke.features.promptfoo.cases import (
    as_conversations,
    assert_options,
    cases_of,
    gaps_in,
    shared_checks,
    tests_in,
)
from nofluke.features.promptfoo.conversion import BRIDGE, TEST_FIELD, Conversion, NotCarried, data_of
from nofluke.features.promptfoo.javascript import finish_scripts
from nofluke.features.promptfoo.judged_assertions import take_shared_judge
from nofluke.features.promptfoo.models import providers_in
from nofluke.features.promptfoo.prompts import Prompt, prompts_in
from nofluke.features.promptfoo.providers import add_target
from nofluke.features.promptfoo.scripts import SCRIPTS, Scripts
from nofluke.features.promptfoo.text_assertions import exact_values
from nofluke.render.printable import one_line
from nofluke.suitefile.load import DEFAULT_NAME
from nofluke.suitefile.new_files import write_new, yaml_text

_USED = {
    "assertionTemplates",
    "prompts",
    "providers",
    "targets",
    "tests",
    "defaultTest",
    "description",
    "evaluateOptions",
}
# These keys change no verdict, so leaving them out needs only a note.
_HARMLESS = {
    "outputPath",
    "sharing",
    "derivedMetrics",
    "tags",
    "metadata",
    "writeLatestResults",
    "commandLineOptions",
    "env",
    "$schema",
}
_USUAL_NAME = "promptfooconfig"
_DATA_SUFFIXES = (".yaml", ".yml", ".json")
_LANGUAGES = dict.fromkeys((".js", ".cjs", ".mjs"), "JavaScript") | dict.fromkeys(
    (".ts", ".cts", ".mts"), "TypeScript"
)
_HEADER = "# Converted from {}. Raise `repeats` and choose a tolerance to get a decision with an interval.\n"


class Converted(NamedTuple):
    """What the command prints."""

    written: list[Path]
    targets: int
    cases: int
    notes: list[str]  # carried over, with a difference
    missing: list[str]  # not carried over
    blanks: dict[int, str]  # the provider that each line to fill in stands for, by the line's number


def convert(path: Path) -> Converted:
    """Writes the suite, and the Python and JavaScript that it needs, beside a configuration."""
    path = _configuration_at(path)
    config = data_of(path)
    conversion = Conversion(path, Scripts(path.parent))
    try:
        with contextlib.closing(conversion.scripts):
            suite = _suite(with_templates(config), conversion)
    except (AttributeError, TypeError, LookupError, ValueError, NotCarried) as error:
        # The configuration has no schema here, so a value of the wrong shape shows as one of these.
        raise SuiteError(
            f"this is not a promptfoo configuration that can be read ({describe(error)})", shown(path)
        ) from None
    text, blanks = conversion.blanks.marked(_HEADER.format(one_line(path.name)) + yaml_text(suite))
    contents = {DEFAULT_NAME: text}
    if conversion.functions:
        contents[BRIDGE] = _bridge_text(conversion)
    if conversion.scripts.is_used:
        contents[SCRIPTS] = conversion.scripts.text()
        if conversion.scripts.has_users_code:
            conversion.note(
                "A script that throws or hangs gives no evidence, where promptfoo fails the test. Its output "
                "never starts with the model's `Thinking:`."
            )
        else:
            conversion.note("Checks get tool calls and parsed JSON in promptfoo's form through Node.js.")
        if not conversion.scripts.has_node:
            conversion.note("Its JavaScript needs Node.js, which is not installed. Install it before a run.")
    written = write_new(path.parent, contents)
    notes, missing = list(conversion.notes), list(conversion.missing)
    return Converted(written, len(suite["targets"]), len(suite["cases"]), notes, missing, blanks)


def _configuration_at(path: Path) -> Path:
    """The file that a path stands for, with any of promptfoo's endings. Raises SuiteError if it is code."""
    path = path / f"{_USUAL_NAME}.yaml" if path.is_dir() else path
    if path.name == f"{_USUAL_NAME}.yaml":
        others = (path.with_suffix(suffix) for suffix in (*_DATA_SUFFIXES, *_LANGUAGES))
        path = next(filter(Path.is_file, others), path)
    if language := _LANGUAGES.get(path.suffix.lower()):
        raise SuiteError(
            f"this is a {language} configuration, which would have to be run to be read. "
            "Save what it exports as YAML or JSON, and convert that",
            shown(path),
        )
    return path


def _bridge_text(conversion: Conversion) -> str:
    helpers = (files("nofluke.features.promptfoo") / "bridge.py.txt").read_text("utf-8")
    blocks = [helpers.rstrip()]
    # The bridge loads files by path, which a fingerprint cannot follow. It follows imports, even unrun.
    modules = [Path(file).with_suffix("").parts for file in conversion.python_files]
    imports = [f"    import {'.'.join(parts)}" for parts in modules if all(map(str.isidentifier, parts))]
    if imports:
        blocks.append("\n".join(["if False:  # so that an edit to these counts as new code", *imports]))
    blocks += [code.replace("NAME", name, 1) for code, name in conversion.functions.items()]
    return "\n\n\n".join(blocks) + "\n"


def _suite(config: dict[str, Any], conversion: Conversion) -> dict[str, Any]:
    """The suite file's content."""
    default = config.get("defaultTest") or {}
    if isinstance(default, str):
        default = conversion.data(default)
    conversion.suite_checks += gaps_in(default, conversion)
    settings = _settings(config, conversion)
    prompts = _compatible(prompts_in(config.get("prompts"), conversion), conversion)
    conversion.prompt_variables = names_in([prompt.content for prompt in prompts])
    conversion.is_conversation = any(prompt.turn_variable for prompt in prompts)
    targets = _targets(config.get("providers", config.get("targets")), prompts, conversion)
    tests = list(tests_in(config.get("tests"), conversion))
    if not tests:  # promptfoo then runs the prompts once
        tests = [{}]
    cases = _cases(tests, default, prompts, conversion)

    suite: dict[str, Any] = {}
    if config.get("description"):
        suite["name"] = as_text(config["description"]).replace("${", "$${")
    suite["targets"] = targets
    case_checks = [check for case in cases for check in case.get("checks", ())]
    if judge := take_shared_judge([*conversion.suite_checks, *case_checks]):
        suite["judge"] = judge
    if conversion.suite_checks:
        suite["checks"] = conversion.suite_checks
    # promptfoo fails on any one failure.
    return {**suite, **settings, "gates": [{"pass_rate": "100%"}], "cases": cases}


def _settings(config: Mapping[str, Any], conversion: Conversion) -> dict[str, Any]:
    """The repeats and the concurrency. Each other setting gets a note or a `todo`."""
    for key in sorted(config.keys() - _USED - _HARMLESS):
        conversion.add_suite_todo(f"the configuration's `{key}`")
    options = dict(config.get("evaluateOptions") or {})
    settings = {"repeats": options.pop("repeat", 1), "concurrency": options.pop("maxConcurrency", 4)}
    unused = (config.keys() & _HARMLESS) | options.keys()
    for key in sorted(unused - {"$schema"}):
        advice = " Set those variables in the environment or in .env." if key == "env" else ""
        conversion.note(f"`{key}` is not used.{advice}")
    return settings


def _compatible(prompts: list[Prompt], conversion: Conversion) -> list[Prompt]:
    """The prompts that can share cases. If one is a conversation, all must take their turns alike."""
    variable = next((prompt.turn_variable for prompt in prompts if prompt.turn_variable), None)
    for prompt in prompts:
        if prompt.turn_variable != variable:
            conversion.add_suite_todo(f"the prompt {prompt.label}, beside a conversation")
    return [prompt for prompt in prompts if prompt.turn_variable == variable]


def _targets(entries: Any, prompts: Sequence[Prompt], conversion: Conversion) -> dict[str, Any]:
    """A target for each provider with each of its prompts, by name. There is at least one."""
    targets: dict[str, Any] = {}
    for provider in providers_in(entries, conversion):
        for prompt in _prompts_of(provider, prompts, conversion):
            words = str(provider.get("label") or provider.get("id"))
            if len(prompts) > 1:
                words += f" {prompt.label}"
            name = _unused(re.sub(r"[^\w.]+", "-", words).strip("-"), targets)
            try:
                targets[name] = add_target(name, provider, prompt, conversion)
            except NotCarried as why:
                conversion.add_suite_todo(f"the provider {provider.get('id')} ({why})")
    if not targets:
        reasons = "; ".join(conversion.missing) or "it names none"
        raise SuiteError(f"no prompt and provider can be carried over: {reasons}", shown(conversion.path))
    return targets


def _prompts_of(
    provider: Mapping[str, Any], prompts: Sequence[Prompt], conversion: Conversion
) -> list[Prompt]:
    """The prompts that the provider asks for by label, or else all."""
    labels = provider.get("prompts", ["*"])
    for label in labels:
        if prompts and not any(_is_named(prompt, label) for prompt in prompts):
            conversion.add_suite_todo(f"the provider {provider.get('id')} (no prompt is labelled {label})")
    return [prompt for prompt in prompts if any(_is_named(prompt, label) for label in labels)]


def _is_named(prompt: Prompt, label: str) -> bool:
    """Whether a label names the prompt: "math*" names "math-1", and "math" names "math:basic" too."""
    start = label.removesuffix("*") if label.endswith("*") else f"{label}:"
    return any(name == label or name.startswith(start) for name in prompt.names)


def _unused(name: str, taken: Collection[str]) -> str:
    """The name, with a number after it if it is taken."""
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name}-{number}"
    return candidate


def _cases(
    tests: Sequence[Mapping[str, Any]],
    default: Mapping[str, Any],
    prompts: Sequence[Prompt],
    conversion: Conversion,
) -> list[dict[str, Any]]:
    """The suite's cases, each with an id of its own, every variable that is read, and some check."""
    # The default assertions become the suite's checks, unless some test's options change them.
    default_options = assert_options({}, default)
    are_alike = all(assert_options(test, default) == default_options for test in tests)
    if are_alike:
        conversion.suite_checks[:0] = shared_checks(default.get("assert"), default_options, conversion)
    cases = [
        case for test in tests for case in cases_of(test, default, conversion, suite_has_defaults=are_alike)
    ]
    finish_scripts(conversion)
    for case in cases:
        case["checks"] += exact_values([*conversion.suite_checks, *case["checks"]], Fields(case), conversion)
        if not conversion.scripts.reads_context:
            del case[TEST_FIELD]
        add_prompts(case, prompts, conversion)
    if turn_variable := prompts[0].turn_variable:
        cases = as_conversations(cases, turn_variable, conversion)
    variables_read = conversion.prompt_variables | names_in(conversion.suite_checks)
    suite_has_assertions = are_alike and bool(default.get("assert"))
    ids: set[str] = set()
    for case in cases:
        case["id"] = _unused(case["id"], ids)
        ids.add(case["id"])
        for name in sorted(variables_read - {"input"}):
            case.setdefault(name, "")  # promptfoo renders a missing variable as nothing
        checks = case.pop("checks")  # they are put back last, where they read best
        if not checks and not suite_has_assertions:
            checks = [conversion.todo("a test with no assertion, which cannot fail")]
        if checks:
            case["checks"] = checks
    return cases
