"""Once released, no name may leave public-names.txt. `make generated` adds new names."""

import dataclasses
import inspect
import re
import typing
from pathlib import Path

import typer.main
from ruamel.yaml import YAML

import nofluke
import nofluke.mutants
import nofluke.variations
from nofluke.api.run import option_names
from nofluke.cli.app import TASKS, build_app
from nofluke.core import canary
from nofluke.core.declared import Declared
from nofluke.core.suite_sections import Budget, CaseFile, GitBaseline, Recordings, SavedBaseline
from nofluke.core.world import World
from nofluke.features.calibration import result as audit
from nofluke.features.calibration.align.result import Aligned
from nofluke.features.canary.result import Rollout
from nofluke.features.cases.acceptance.result import Acceptance
from nofluke.features.choose.result import Choice
from nofluke.features.plan import result as plan
from nofluke.features.scan import result as assessment
from nofluke.features.tries.result import TryResult
from nofluke.features.versions import result as past
from tests.support import REPOSITORY

PINNED = Path(__file__).with_name("public-names.txt")
PUBLIC_MODULES = (
    nofluke,
    nofluke.checks,
    nofluke.gates,
    nofluke.targets,
    nofluke.providers,
    nofluke.plugins,
    nofluke.frameworks,
    nofluke.mutants,
    nofluke.variations,
)


def commands(command=None, words=("nofluke",)):
    """Each command, by its words."""
    command = command or typer.main.get_command(build_app())
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def parts_of(value):
    if isinstance(value, type) and issubclass(value, Declared):
        return [*value.model_fields, *(value.key_for(field) for field in value.model_fields)]
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    if isinstance(value, type) and issubclass(value, tuple):
        return value._fields
    return list(inspect.signature(value).parameters) if inspect.isfunction(value) else []


def json_fields(kind, path):
    for inner in typing.get_args(kind):
        yield from json_fields(inner, path)
    if dataclasses.is_dataclass(kind):
        # `as_json` leaves a report's typed advice out.
        yield f"json {path}", [name for name in parts_of(kind) if (path, name) != ("Report", "advice")]
        for name, inner in typing.get_type_hints(kind).items():
            yield from json_fields(inner, f"{path}.{name}")


def public_names():
    for module in PUBLIC_MODULES:
        yield from ((f"{module.__name__}.{name}", parts_of(getattr(module, name))) for name in module.__all__)
    yield "run options", option_names()
    for kind in (Budget, CaseFile, GitBaseline, Recordings, SavedBaseline, World, canary.CanaryPlan):
        yield f"keys of {kind.__name__}", parts_of(kind)
    for words, command in commands():
        yield " ".join(words), [flag for option in command.params for flag in option.opts if flag[0] == "-"]
    for kind in (
        nofluke.Report,
        Rollout,
        Choice,
        plan.Plan,
        past.History,
        past.Noise,
        audit.Audit,
        audit.CategoryAudit,
        audit.Probed,
        Aligned,
        assessment.Assessment,
        Acceptance,
        TryResult,
    ):
        yield from json_fields(kind, kind.__name__)
    yield "action inputs", YAML().load(REPOSITORY / "action.yml")["inputs"]
    source = "".join(path.read_text() for path in (REPOSITORY / "src").rglob("*.py"))
    yield "variables", re.findall(r"\bNOFLUKE_[A-Z]+\b", source)


def listing():
    return "".join(
        f"{name}: {' '.join(sorted(set(parts)))}".rstrip() + "\n"
        for name, parts in sorted(public_names(), key=lambda pair: pair[0])
    )


def test_the_public_names_are_those_that_are_pinned():
    assert listing() == PINNED.read_text()


def test_help_lists_every_command_once_and_those_to_start_with_first(project):
    listed = re.findall(r"(?m)^  ([a-z]+)  ", project.cli("--help").out)
    assert listed[:4] == TASKS["Start here"].split()
    assert sorted(listed) == sorted(words[1] for words, _ in commands() if len(words) == 2)


def test_a_command_that_takes_a_suite_takes_it_as_a_flag_too():
    for words, command in commands():
        if any(option.name == "suite" for option in command.params):
            assert any("--suite" in option.opts for option in command.params), words


if __name__ == "__main__":
    PINNED.write_text(listing())
