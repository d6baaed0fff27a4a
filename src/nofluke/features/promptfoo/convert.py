"""Writes the suite. What cannot be carried over stays in it as a check that never passes."""

import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError, describe
from nofluke.core.templates import names_in
from nofluke.core.values import Fields, as_text, quote
from nofluke.core.workspace import shown
from nofluke.features.promptfoo.assertions import exact_values
from nofluke.features.promptfoo.cases import as_conversations, cases_of, gaps_in, shared_checks, tests_in
from nofluke.features.promptfoo.conversion import BRIDGE, NotCarried, Source, data_of
from nofluke.features.promptfoo.prompts import Prompt, prompts_in
from nofluke.features.promptfoo.providers import model_of, providers_in, target_of
from nofluke.render.printable import one_line
from nofluke.suitefile.load import DEFAULT_NAME
from nofluke.suitefile.new_files import write_new, yaml_text

_USED = {"prompts", "providers", "targets", "tests", "defaultTest", "description", "evaluateOptions"}
_HARMLESS = {
    "outputPath",
    "sharing",
    "tags",
    "metadata",
    "writeLatestResults",
    "commandLineOptions",
    "env",
    "$schema",
}
_USUAL_JUDGE = {"model": "openai:gpt-4.1-2025-04-14"}
_HEADER = "# Converted from {}. Raise `repeats` and choose a tolerance to get a decision with an interval.\n"


class Converted(NamedTuple):
    written: list[Path]
    targets: int
    cases: int
    notes: list[str]
    missing: list[str]


def convert(path: Path) -> Converted:
    path = path / "promptfooconfig.yaml" if path.is_dir() else path
    config, source = data_of(path), Source(path)
    try:
        suite = _suite(config, source)
    except (AttributeError, TypeError, LookupError, ValueError, NotCarried) as error:
        raise SuiteError(
            f"this is not a promptfoo configuration that can be read ({describe(error)})", shown(path)
        ) from None
    contents = {DEFAULT_NAME: _HEADER.format(one_line(path.name)) + yaml_text(suite)}
    if source.functions:
        functions = [code.replace("NAME", name, 1) for code, name in source.functions.items()]
        helpers = (files("nofluke.features.promptfoo") / "bridge.py.txt").read_text("utf-8")
        contents[BRIDGE] = "\n\n\n".join([helpers.rstrip(), *_followed(source.code), *functions]) + "\n"
    written = write_new(path.parent, contents)
    return Converted(
        written, len(suite["targets"]), len(suite["cases"]), list(source.notes), list(source.missing)
    )


def _followed(code: Collection[str]) -> list[str]:
    """Imports that never run, for a fingerprint to follow."""
    modules = [Path(file).with_suffix("").parts for file in code]
    lines = [f"\n    import {'.'.join(parts)}" for parts in modules if all(map(str.isidentifier, parts))]
    return ["if False:  # so that an edit to these counts as new code" + "".join(lines)] * bool(lines)


def _suite(config: dict[str, Any], source: Source) -> dict[str, Any]:
    default = config.get("defaultTest") or {}
    default = source.data(default) if isinstance(default, str) else default
    checks = [*shared_checks(default, source), *gaps_in(default, source)]
    checks += [
        source.todo(f"the configuration's `{key}`") for key in sorted(config.keys() - _USED - _HARMLESS)
    ]
    options = dict(config.get("evaluateOptions") or {})
    settings = {"repeats": options.pop("repeat", 1), "concurrency": options.pop("maxConcurrency", 4)}
    for key in sorted({*(config.keys() & _HARMLESS), *options} - {"$schema"}):
        source.notes[
            f"`{key}` is not used." + " Set those variables in the environment or in .env." * (key == "env")
        ] = None
    prompts = prompts_in(config.get("prompts"), source, checks)
    if variable := next((prompt.turn_variable for prompt in prompts if prompt.turn_variable), None):
        checks += [
            source.todo(f"the prompt {p.label}, beside a conversation")
            for p in prompts
            if p.turn_variable != variable
        ]
        prompts = [prompt for prompt in prompts if prompt.turn_variable == variable]
    source.asked_for = names_in([prompt.content for prompt in prompts])
    targets = _targets(config.get("providers", config.get("targets")), prompts, source, checks)
    tests = list(tests_in(config.get("tests"), source, checks)) or [{}]
    cases = [case for test in tests for case in cases_of(test, default, source)]
    for case in cases:
        case["checks"] += exact_values([*checks, *case["checks"]], Fields(case), source)
    cases = as_conversations(cases, variable, source) if variable else cases
    _complete(
        cases, names_in([[prompt.content for prompt in prompts], checks]), source, has_checks=bool(checks)
    )
    every = [*checks, *(check for case in cases for check in case.get("checks", ()))]
    judge = (
        {"judge": _judge([default, *tests], source, checks)}
        if any({"rubric", "grounded"} & c.keys() for c in every)
        else {}
    )
    name = {"name": as_text(config["description"]).replace("${", "$${")} if config.get("description") else {}
    shared = {"checks": checks} if checks else {}
    return {
        **name,
        "targets": targets,
        **judge,
        **shared,
        **settings,
        "gates": [{"pass_rate": "100%"}],
        "cases": cases,
    }


def _targets(
    entries: Any, prompts: Sequence[Prompt], source: Source, gaps: list[dict[str, Any]]
) -> dict[str, Any]:
    targets: dict[str, Any] = {}
    for provider in providers_in(entries, source):
        wanted = provider.get("prompts", ["*"])
        gaps += [
            source.todo(f"the provider {provider.get('id')} (no prompt is labelled {label})")
            for label in wanted
            if prompts and not any(_is_named(prompt, label) for prompt in prompts)
        ]
        for prompt in (prompt for prompt in prompts if any(_is_named(prompt, label) for label in wanted)):
            name = re.sub(
                r"[^\w.]+",
                "-",
                f"{provider.get('label') or provider.get('id')}" + f" {prompt.label}" * (len(prompts) > 1),
            )
            try:
                targets[_unused(name.strip("-"), targets)] = target_of(provider, prompt, source)
            except NotCarried as gap:
                gaps.append(source.todo(f"the provider {provider.get('id')} ({gap})"))
    if not targets:
        raise SuiteError(
            f"no prompt and provider can be carried over: {'; '.join(source.missing) or 'it names none'}",
            shown(source.path),
        )
    return targets


def _is_named(prompt: Prompt, label: str) -> bool:
    start = label.removesuffix("*") if label.endswith("*") else f"{label}:"
    return prompt.label == label or prompt.label.startswith(start)


def _unused(name: str, taken: Collection[str]) -> str:
    return next(
        own
        for own in itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
        if own not in taken
    )


def _complete(cases: list[dict[str, Any]], used: set[str], source: Source, *, has_checks: bool) -> None:
    ids: set[str] = set()
    for case in cases:
        ids.add(id_ := _unused(case["id"], ids))
        # promptfoo renders a missing variable as nothing.
        case.update({name: "" for name in sorted(used) if name not in case and name != "input"}, id=id_)
        checks = case.pop("checks") or (
            [] if has_checks else [source.todo("a test with no assertion, which cannot fail")]
        )
        case.update({"checks": checks} if checks else {})


def _judge(tests: Sequence[Mapping[str, Any]], source: Source, gaps: list[dict[str, Any]]) -> dict[str, Any]:
    chosen = [own for test in tests if (own := (test.get("options") or {}).get("provider"))]
    if any(own != chosen[0] for own in chosen):
        source.notes["Tests name different graders. The suite's judge is the first."] = None
    try:
        return model_of(next(providers_in(chosen[0], source)), source) if chosen else _USUAL_JUDGE
    except NotCarried as gap:
        gaps.append(source.todo(f"the grader {quote(chosen[0])} ({gap})"))
        return _USUAL_JUDGE
