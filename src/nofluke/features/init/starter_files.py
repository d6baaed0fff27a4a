"""Write a suite that runs at once with no key, a CI workflow, or a skill for coding agents."""

import importlib.metadata
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.cells import cell_data_or_text
from nofluke.core.errors import SuiteError
from nofluke.core.places import plain, suggest
from nofluke.core.units import counted
from nofluke.core.values import fingerprint
from nofluke.core.workspace import shown
from nofluke.readers.append_rows import with_rows
from nofluke.readers.names import CASE_NAMES, Names
from nofluke.readers.rows import read_rows
from nofluke.readers.text import read_text
from nofluke.readers.yaml import parse_yaml
from nofluke.suitefile.load import DEFAULT_NAME
from nofluke.suitefile.new_files import write_new
from nofluke.suitefile.schema import schema_text

TEMPLATES = ("basic", "classifier", "rag", "agent", "conversation")
_SKILL_FOLDERS = (".claude/skills", ".agents/skills", ".cursor/skills")
_PROFILES = {"pr": "{repeats: auto}", "nightly": "{repeats: 20}"}
_UNKNOWN_REPOSITORY = "OWNER/nofluke"


class Started(NamedTuple):
    written: list[Path]
    notes: list[str]


def _starter(name: str) -> str:
    return (files("nofluke.features.init") / "starter" / name).read_text("utf-8")


def init(folder: Path, template: str | None, inputs: Path | None, ci: str | None, *, agent: bool) -> Started:
    """Nothing of the user's is overwritten."""
    if template not in (None, *TEMPLATES):
        raise SuiteError(f'there is no template "{template}". {suggest(template, TEMPLATES)}')
    if template and inputs:
        raise SuiteError("choose one of --template and --from")
    contents, notes, has_suite = dict[str, str](), list[str](), (folder / DEFAULT_NAME).exists()
    if template or inputs or not (agent or ci) or (ci and not has_suite):
        contents.update(_suite_files(folder, "inputs" if inputs else template or "basic", inputs, notes))
    if agent:
        contents.update({f"{place}/nofluke/SKILL.md": _starter("SKILL.md") for place in _SKILL_FOLDERS})
    if ci:
        contents.update(_workflow(folder, ci, notes))
    written = write_new(folder, contents)
    if ci and has_suite:
        notes += _add_profiles(folder / DEFAULT_NAME)
    return Started(written, notes)


def _suite_files(folder: Path, template: str, inputs: Path | None, notes: list[str]) -> dict[str, str]:
    def free(name: str) -> str:
        return free(f"starter_{name}") if (folder / name).exists() else name

    suite = _starter(f"{template}/{DEFAULT_NAME}") + _starter("profiles.yaml")
    bot, cases = free("bot.py"), free("cases.yaml")
    contents = {
        DEFAULT_NAME: "# yaml-language-server: $schema=nofluke.schema.json\n"
        + suite.replace("bot.py", bot).replace("cases.yaml", cases),
        bot: _starter(f"{template}/bot.py"),
    }
    contents.update({cases: _cases_from(inputs, notes)} if inputs else {})
    return {
        **contents,
        **({} if (folder / "nofluke.schema.json").exists() else {"nofluke.schema.json": schema_text()}),
    }


def _cases_from(path: Path, notes: list[str]) -> str:
    """With every field, and without repeated rows. A text file has one input on each line."""
    if path.suffix.lower() == ".txt":
        rows: Iterable[Mapping[str, Any]] = (
            {"input": line.strip()} for line in read_text(path).splitlines() if line.strip()
        )
    else:
        rows = read_rows(path, Names(CASE_NAMES, {}))
    every = [{name: plain(cell_data_or_text(value)) for name, value in row.items()} for row in rows]
    cases = {fingerprint(row): row for row in every if row.get("input") not in (None, "") or "turns" in row}
    inputs = Counter(fingerprint(case.get("input")) for case in cases.values())
    for key, case in cases.items():
        if inputs[fingerprint(case.get("input"))] > 1:
            case.setdefault("id", f"case-{key[:8]}")
    if left_out := len(every) - len(cases):
        notes.append(f"Left out {counted(left_out, 'row')} with no input, or the same as another.")
    if not cases:
        raise SuiteError(
            "it has no inputs. Call their column `input`, or put one on each line of a .txt file", shown(path)
        )
    return with_rows("", ".yaml", list(cases.values()))


def _workflow(folder: Path, ci: str, notes: list[str]) -> dict[str, str]:
    if ci not in ("github", "gitlab"):
        raise SuiteError("--ci takes github or gitlab")
    origin = json.loads(importlib.metadata.distribution("nofluke").read_text("direct_url.json") or "{}")
    found = re.search(r"github\.com[/:]([\w-]+/[\w.-]+?)(?:\.git)?$", origin.get("url", ""))
    repository, version = (
        (found[1], origin.get("vcs_info", {}).get("commit_id", "main"))
        if found
        else (_UNKNOWN_REPOSITORY, "main")
    )
    notes += [
        f"In the workflow, replace {_UNKNOWN_REPOSITORY} with the repository that you got nofluke from."
    ] * (not found)
    notes.append("Give the job your model's key, and NOFLUKE_WEBHOOK for alerts on drift.")
    name = ".github/workflows/nofluke.yml" if ci == "github" else ".gitlab-ci.yml"
    if ci == "gitlab" and (folder / name).exists():
        name = ".gitlab/nofluke.yml"
        notes.append(f"Add `include: {name}` to .gitlab-ci.yml.")
    return {name: _starter(f"{ci}.yml").replace("REPOSITORY", repository).replace("VERSION", version)}


def _add_profiles(path: Path) -> list[str]:
    text, suite = read_text(path), parse_yaml(read_text(path), shown(path))
    own = suite.get("profiles") if isinstance(suite, dict) else None
    if not (lacking := [f"{name}: {keys}" for name, keys in _PROFILES.items() if name not in (own or ())]):
        return []
    if own is not None or not re.search(r"(?m)^\w+:", text):
        return [f"The workflow needs these under `profiles:` in {path.name}: {', '.join(lacking)}."]
    path.write_text(text.rstrip("\n") + "\n" + _starter("profiles.yaml"), "utf-8")
    return [f"Added the profiles pr and nightly to {path.name}."]
