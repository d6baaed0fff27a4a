"""Writes docs/reference.md from the code: python -m tests.manual.reference"""

import inspect
import re

import nofluke
from nofluke.checks import Check, Judge
from nofluke.core.attachments import Attachments
from nofluke.core.canary import CanaryPlan
from nofluke.core.gate import Gate
from nofluke.core.suite_sections import Budget, CaseFile, GitBaseline, Recordings, SavedBaseline
from nofluke.core.values import as_text
from nofluke.core.world import World
from nofluke.mutants import Mutant
from nofluke.providers.models import Price
from nofluke.targets import Target
from nofluke.targets.simulated_user import SimulatedUser
from nofluke.variations import Variation
from tests.promises.test_public_names import commands
from tests.support import REPOSITORY

PAGE = REPOSITORY / "docs/reference.md"
PARTS = {
    "A case": nofluke.Case,
    "A file of cases": CaseFile,
    "simulated_user": SimulatedUser,
    "judge": Judge,
    "price": Price,
    "attachments": Attachments,
    "budget": Budget,
    "baseline": SavedBaseline,
    "baseline from git": GitBaseline,
    "world": World,
    "recordings": Recordings,
    "canary": CanaryPlan,
}


def one_line(text):
    return re.sub(r"[|*<]", r"\\\g<0>", " ".join((text or "").split()))


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return ["\n".join(f"| {' | '.join(line)} |" for line in lines)] if rows else []


def default_of(field):
    if field.is_required():
        return "required"
    return (
        f"`{as_text(field.default)}`"
        if isinstance(field.default, str | int | float) and field.default != ""
        else ""
    )


def options(declared, but=()):
    fields = {name: field for name, field in declared.model_fields.items() if name not in but}
    rows = [
        [f"`{declared.key_for(name)}`", one_line(f.description), default_of(f)] for name, f in fields.items()
    ]
    return table(["Key", "Meaning", "Default"], rows)


def kinds(title, family):
    yield f"## {title}"
    if family.model_fields:
        yield from ("All of them take:", *options(family))
    for name, kind in sorted(family.kinds().items()):
        if kind.__module__.startswith("nofluke."):
            summary = one_line(inspect.getdoc(kind).partition("\n\n")[0])
            yield from (f"### {name}", f"`{title.lower()}.{kind.__name__}`. {summary}")
            yield from options(kind, but=family.model_fields)


def command_lines():
    for words, command in commands():
        if not hasattr(command, "commands"):
            yield from (f"### {' '.join(words)}", one_line(command.help))
            rows = []
            for option in command.params:
                flags = ", ".join(flag for flag in option.opts if flag[0] == "-")
                spelling = (
                    f"{flags} {option.metavar or ''}" if flags else option.metavar or option.name.upper()
                )
                default = "required" if option.required else f"`{option.default}`" if option.default else ""
                rows.append([f"`{spelling.strip()}`", one_line(option.help), default])
            yield from table(["Takes", "Meaning", "Default"], rows)


def python_names():
    values = {name: getattr(nofluke, name) for name in nofluke.__all__}
    rows = [
        [f"`nofluke.{name}`", one_line((value.__doc__ or "").partition("\n\n")[0])]
        for name, value in values.items()
    ]
    return table(["Name", "Is"], rows)


def text():
    parts = [
        "# Reference",
        "Generated from the code by `make generated`. [Commands](#commands), [suite](#suite), "
        "[targets](#targets), [checks](#checks), [gates](#gates), [variations](#variations), "
        "[mutants](#mutants), [Python](#python-names).",
        "## Commands",
        *command_lines(),
        "## Suite",
        *options(nofluke.Suite),
        *(part for title, declared in PARTS.items() for part in (f"### {title}", *options(declared))),
        *kinds("Targets", Target),
        *kinds("Checks", Check),
        *kinds("Gates", Gate),
        *kinds("Variations", Variation),
        *kinds("Mutants", Mutant),
        "## Python names",
        *python_names(),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text())
